#!/usr/bin/env bats
# bats file_tags=check
# The demo, and the complete jobs in examples/.

load helpers
load support/receiving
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
    start_server
    CRM=$URL follow_readme order-summary
    same "$(posted)" "$(aggr -f flow.yaml --exec cat orders.ndjson | sed 's|^|/summaries |')"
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

@test "the unit for systemd is sound, and its command works" {
    local unit=$ROOT/examples/service/aggr-hourly.service command
    command -v systemd-analyze >/dev/null || skip 'there is no systemd here'
    sed "s|/usr/local/bin/aggr|$AGGR_PROGRAM|; s|/var/log/nginx|$ROOT/examples/recipes|" "$unit" >aggr-hourly.service
    try systemd-analyze verify --man=no ./aggr-hourly.service
    gives 0
    [[ ${stderr?} != *aggr-hourly* ]]
    command=$(sed -n '/^ExecStart=/,/[^\\]$/{s/^ExecStart=//; s/--follow/--drain/; p;}' aggr-hourly.service)
    STATE_DIRECTORY=. sh -c "$command"
    same "$(<hourly.ndjson)" "$(aggr -t time -w 1h -g status "$ROOT/examples/recipes/json.log")"
}

@test "invoices are as the README shows, and an event of an unknown customer can be sent again" {
    follow_readme metering
    lines '{"id":"e9","at":"2024-06-04T13:00:00Z","customer":"delta","meter":"calls","quantity":200}' >>usage.log
    run -1 ./bill
    lines '{"name":"delta","zone":"Europe/Berlin"}' >>customers.ndjson
    jq -r .text books/*.dead >>usage.log
    ./bill
    same "$(grep -h delta books/*.ledger)" '{"month":"2024-06","customer":"delta","meter":"calls","used":200,"due":2,"partial":true}'
}

@test "invoices for random usage, over several runs, equal those that Python works out" {
    copy_examples
    cd examples/metering
    python3 "$ROOT/tests/support/metering.py" "${SEED:-1}"
}
