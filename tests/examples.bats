#!/usr/bin/env bats
# The demo, and the complete jobs in examples/.

load helpers
load support/transcripts

# follow_readme FOLDER
follow_readme() {
    copy_examples
    cd "examples/$1" || return
    is_true_to_life "$(markdown_transcript README.md)"
}

@test "the demo runs from any folder, and shows commands with their rows" {
    try "$ROOT/examples/demo"
    same "status $status" "status 0"
    says_nothing
    grep -A 1 '^\$ aggr -g customer' <<<"$output" | grep -Fx '{"customer":"acme","orders":4,"spent":77.35}'
    grep -Fx '{"ids":[1001,1002,1003],"why":"count"}' <<<"$output"
}

@test "order summaries are as the README shows, and those are what is posted" {
    follow_readme order-summary
    same "$(<"$REQUESTS")" "$(aggr -f job.json --exec cat orders.ndjson | sed 's|^|https://crm.example/summaries |')"
}

@test "daily sales are as the README shows" {
    follow_readme daily-sales
}

@test "the daily sales script sets aside a day with a price that it cannot read" {
    lines '{"sold_at":"2024-05-01","customer":"acme","price":"1,20","quantity":1}' >in
    try aggr -f "$ROOT/examples/daily-sales/job.json" --dead-letter dead in
    gives 1
    says 'cannot read the price'
    same "$(jq -c '.records[]' dead)" "$(<in)"
}

@test "country changes are as the README shows, at all five ports" {
    follow_readme country-changes
    same "$(aggr -f job.json --ports all users.ndjson | jq -r ._port | sort -u)" data discarded end error start
}
