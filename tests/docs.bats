#!/usr/bin/env bats
# bats file_tags=check
# The README, the guide, the manual, --help and the recipes say what the program does.

load helpers
load support/receiving
load support/transcripts

# manual_entries SECTION REGEX: what the list in that section of the manual describes.
manual_entries() {
    rendered_manual | awk -F '  +' -v section="$1" -v entry="^     $2" '
        /^[A-Z]/ { inside = $0 == section }
        inside && $0 ~ entry { print $2 }'
}

# An option or a call, and then the gap before its description.
OPTION='(-., )?--[a-z-]+( [^ ]+)?($|  )'
CALL='[a-z0-9_]+[(][a-z0-9, .?]*[)]  +[^ ]'

@test "the manual is clean mdoc" {
    try mandoc -Tlint "$ROOT/aggr.1"
    gives 0
    says_nothing
}

@test "the manual lists the program's options" {
    same "$(manual_entries OPTIONS "$OPTION" | sort)" "$(aggr --help | sed -n '/^Common/,/^Aggregates/p' | awk -F '  +' '{ for (i = 2; i <= NF; i++) if ($i ~ /^-/) print $i }' | sort)"
}

@test "the manual lists the program's aggregates" {
    same "$(manual_entries AGGREGATES "$CALL")" "$(tables aggregates)"
}

@test "the manual lists the program's functions" {
    same "$(manual_entries FUNCTIONS "$CALL")" "$(tables functions)"
}

@test "the manual's examples print what it shows" {
    copy_examples
    start_server
    cd examples/manual
    API=$URL is_true_to_life "$(manual_transcript)"
    same "$(posted)" '/paths {"path":"/","count":2}' '/paths {"path":"/cart","count":3}'
}

@test "the manual's timestamps are all read" {
    rendered_manual | awk -F '  +' '/^[A-Z]/ { inside = $0 == "TIMESTAMPS" } inside && /recognised/ { listed = 1 }
        inside && listed && /^       / { print $2 }' >spellings
    try aggr -t . -w 1d -o 'day=window.start, count()' < <(jq -R . spellings)
    gives 0 '{"day":"2024-05-01T00:00:00Z","count":11}'
}

@test "the README's examples print what it shows" {
    copy_examples
    ln -s "$ROOT/tests/bin/aggr" aggr
    is_true_to_life "$(markdown_transcript "$ROOT/README.md")"
}

@test "the README's cron line appends each hour that is over, once" {
    copy_examples
    sed -n 's|^\*/5 .* /usr/local/bin/\(.*\)/var/log/nginx|\1examples/recipes|p' "$ROOT/README.md" >job
    sh job
    sh job
    same "$(jq -r '"\(.window_start) \(.status) \(.count)"' hourly.ndjson)" \
        '2024-05-01T09:00:00Z 200 5' '2024-05-01T09:00:00Z 502 2'
}

@test "the guide's examples print what it shows" {
    copy_examples
    cd examples
    is_true_to_life "$(markdown_transcript "$ROOT/docs/guide.md")"
}

@test "the recipes print what they show" {
    copy_examples
    start_server
    cd examples/recipes
    API=$URL is_true_to_life "$(markdown_transcript "$ROOT/docs/recipes.md")"
    same "$(posted | cut -d ' ' -f 2- | jq -c '.orders | map(.id)? // .')" '[1001,1002,1003]' '[1004,1005,1006]' 8
    # The batch that was not full waits in the state.
    try aggr --state bulk.state --drain -c 3 -w 2s --max-bytes 500K -o 'orders=collect()' --map 'ids=orders[].id' ../orders.ndjson
    gives 0 '{"ids":[1007,1008]}'
}

@test "the examples in --help work on files like those they name" {
    copy_examples
    lines '{"time":"2024-05-01T10:00:07Z","path":"/","status":503,"ms":12}' | tee app.log | gzip >app.log.1.gz
    aggr --help | sed -n '/^Examples:/,/^$/s/^  //p' >commands
    head -n 1 commands | bash | grep '^status .* number '
    try bash -e <(sed 1d commands)
    gives 0 '{"status":503,"count":1}' \
        'path  count                                  p99_ms' '/         1  ██████████████████████████████      12' \
        '{"window_start":"2024-05-01T10:00:00Z","window_end":"2024-05-01T11:00:00Z","count":1}' \
        '{"window_start":"2024-05-01T10:00:00Z","window_end":"2024-05-01T10:01:00Z","status":503,"count":1}'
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
    for page in "$ROOT"/{README.md,docs/{guide,recipes,scaling}.md,examples/*/README.md}; do
        while read -r target; do
            ls -d "${page%/*}/$target"
        done < <(grep -o ']([^):#]*)' "$page" | tr -d ']()')
    done
}
