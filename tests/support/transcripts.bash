# Runs the examples in a document, and compares what they print with what it shows.
#
# A transcript is commands, each after "$ " and followed by its output. A command goes on to the next line after a
# backslash. All the commands of a document run in one shell.

# copy_examples: gives the test a copy of examples/ to write in, and stand-ins for what it cannot run or wait for.
copy_examples() {
    tar -c -f - -X "$ROOT/examples/.gitignore" -C "$ROOT" examples | tar -x -f -
    export SAMPLES=$PWD/examples/recipes
    PATH=$ROOT/tests/support/stand-ins:$PATH
    unset COLUMNS
}

# markdown_transcript FILE
markdown_transcript() {
    awk '/^```/ { inside = $0 == "```console"; next } inside' "$1"
}

rendered_manual() {
    mandoc -Tascii "$ROOT/aggr.1" | sed $'s/.\b//g'
}

manual_transcript() {
    rendered_manual | awk '
        !margin && /^ +\$ / { margin = index($0, "$") }
        /^$/                { margin = 0 }
        margin              { print substr($0, margin) }'
}

# replay: reads a transcript, and writes the one that its commands give today.
replay() {
    local script
    script=$(awk '
        !command && !/^\$ / { next }
                            { command = command $0 "\n" }
        !/\\$/ {
            printf "cat <<\\END_OF_COMMAND\n%sEND_OF_COMMAND\n", command
            printf "{ %s} || echo \"failed with status $?\"\n", substr(command, 3)
            command = ""
        }')
    bash -c "$script" </dev/null 2>&1
}

# is_true_to_life TRANSCRIPT
is_true_to_life() {
    [[ $1 == '$ '* ]] && same "$(replay <<<"$1")" "$1"
}
