#!/usr/bin/env bats
# The README, the manual, --help and the recipes say what the program does.

load helpers
load support/transcripts

# manual_entries SECTION REGEX: what the list in that section of the manual describes.
manual_entries() {
    rendered_manual | awk -F '  +' -v section="$1" -v entry="^     $2" '
        /^[A-Z]/ { inside = $0 == section }
        inside && $0 ~ entry { print $2 }'
}

# An option or a call, and then the gap before its description.
OPTION='(-., )?--[a-z-]+( [^ ]+)?($|  )'
CALL='[a-z_]+[(][a-z, ?]*[)]  +[^ ]'

@test "the manual is clean mdoc" {
    try mandoc -Tlint "$ROOT/aggr.1"
    gives 0
    says_nothing
}

@test "the manual lists the program's options" {
    same "$(manual_entries OPTIONS "$OPTION")" "$(aggr --help | awk -F '  +' '$2 ~ /^-/ { print $2 }')"
}

@test "the manual lists the program's aggregates" {
    same "$(manual_entries AGGREGATES "$CALL")" "$(tables aggregates)"
}

@test "the manual lists the program's functions" {
    same "$(manual_entries FUNCTIONS "$CALL")" "$(tables functions)"
}

@test "the manual's examples print what it shows" {
    copy_examples
    cd examples/manual
    is_true_to_life "$(manual_transcript)"
    same "$(<"$REQUESTS")" 'https://stats.example/paths {"path":"/","count":2}' \
        'https://stats.example/paths {"path":"/cart","count":3}'
}

@test "the manual's timestamps are all read" {
    rendered_manual | awk -F '  +' '/^[A-Z]/ { inside = $0 == "TIMESTAMPS" } inside && /^       / { print $2 }' >spellings
    try aggr -t . -w 1d -o 'day=window.start, count()' < <(jq -R . spellings)
    gives 0 '{"day":"2024-05-01T00:00:00Z","count":8}'
}

@test "the README's examples print what it shows" {
    copy_examples
    ln -s "$ROOT/tests/bin/aggr" aggr
    is_true_to_life "$(markdown_transcript "$ROOT/README.md")"
}

@test "the recipes print what they show" {
    copy_examples
    cd examples/recipes
    is_true_to_life "$(markdown_transcript "$ROOT/docs/recipes.md")"
    same "$(cut -d ' ' -f 2- "$REQUESTS" | jq -c '[.orders[].id]')" '[1001,1002,1003]' '[1004,1005,1006]' '[1007,1008]'
}

@test "the examples in --help work on files like those they name" {
    copy_examples
    lines '{"time":"2024-05-01T10:00:07Z","path":"/","status":503,"ms":12}' | tee access.ndjson log | gzip >log.1.gz
    lines '{"customer":"acme","price":9.95,"quantity":2}' >orders.json
    lines 1 2 >events.ndjson
    aggr --help | sed -n '/^Examples:/,/^$/s/^  //p' >commands
    try bash -e commands
    gives 0 '{"status":503,"count":1}' '{"customer":"acme","orders":1,"spent":19.9}' \
        'path  p99' '/      12  ██████████████████████████████' \
        '{"window_start":"2024-05-01T10:00:00Z","window_end":"2024-05-01T11:00:00Z","count":1}' '{"events":[1,2]}'
    says_nothing
}

@test "an example whose output has drifted is caught" {
    is_true_to_life $'$ seq 2 | aggr\n{"count":2}'
    run ! is_true_to_life $'$ seq 3 | aggr\n{"count":2}'
    run ! is_true_to_life '$ false'
    run ! is_true_to_life ''
}

@test "the links in the user's documents lead somewhere" {
    local page target
    for page in "$ROOT"/{README.md,docs/recipes.md,examples/*/README.md}; do
        while read -r target; do
            ls -d "${page%/*}/$target"
        done < <(grep -o ']([^):#]*)' "$page" | tr -d ']()')
    done
}
