#!/usr/bin/env bats
# Job files.

load helpers

ORDERS='{"at":"2024-05-01T10:00:00Z","customer-id":"a","ship":{"zip-code":1},"total":1.5}
{"at":"2024-05-01T11:00:00Z","customer-id":"a","ship":{"zip-code":1},"total":2}'

# try_job JSON ARGUMENT...: runs the job over the orders.
try_job() {
    lines "$1" >job.json
    try aggr -f job.json "${@:2}" <<<"$ORDERS"
}

# refuses_job JSON REGEX
refuses_job() {
    lines "$1" >job.json
    refuses "$2" -f job.json
}

@test "keys are the long options" {
    try_job '{"time": "at", "window": "1d", "group_by": "zip=ship.\"zip-code\"", "max_buffer": 10, "fill": false,
              "output": {"sum": "sum(total)", "day": "window.start", "rate": 0.25}, "where": null, "quiet": true}'
    gives 0 '{"zip":1,"sum":3.5,"day":"2024-05-01T00:00:00Z","rate":0.25}'
}

@test "every option but those about the command itself has a key" {
    local name keys=()
    for name in $(aggr --help | sed -nE 's/^  (-., |    )--([a-z-]+).*/\2/p' | grep -Evx 'job|completions|help|version'); do
        keys+=("\"${name//-/_}\": null")
    done
    ((${#keys[@]} > 40))
    try_job "{$(IFS=, && echo "${keys[*]}")}"
    gives 0 '{"count":2}'
    refuses_job '{"job": "other.json"}' 'job.json: job: unknown key'
}

@test "options that add up take arrays" {
    try_job '{"group_by": ["total", "n=1"], "output": ["count()"], "where": ["total > 0", "total < 9"],
              "sort": ["-total", "n"]}'
    gives 0 '{"total":2,"n":1,"count":1}' '{"total":1.5,"n":1,"count":1}'
}

@test "keys may stand under aggregate or source.aggregate, and descriptions are ignored" {
    try_job '{"aggregate": {"output": {"t": "sum(source.total)"}}, "mapping": {"t": "source.t | decimal(2)"}}'
    gives 0 '{"t":3.50}'
    try_job '{"name": "n", "description": "d", "flow": "f", "version": 2,
              "source": {"connector": "shop", "trigger": {}, "event": "e", "aggregate": {"count": 1}}}'
    gives 0 '{"count":1}' '{"count":1}'
}

@test "a value that starts with {{ is a template" {
    try_job '{"output": {"range": "{{min(total)}} - {{max(total)}}"}, "map": {"text": "{{range}}, \"all\""}}'
    gives 0 '{"text":"1.5 - 2, \"all\""}'
}

@test "a condition in braces is not taken for text" {
    try_job '{"where": "{{total > 1.5}}"}'
    gives 0 '{"count":1}'
    refuses_job '{"where": "{{total}} > 1"}' 'job.json: where: a template gives text'
}

@test "a flag replaces the file's value" {
    try_job '{"count": 5, "output": {"a": "count()"}, "group_by": "total"}' -c 1 -o 'b=count()' -g n=1
    gives 0 '{"n":1,"b":1}' '{"n":1,"b":1}'
    try_job '{"step": "missing.js"}' -o 'count()'
    gives 0 '{"count":2}'
}

@test "the same job from a file and from flags shares a state" {
    try_job '{"aggregate": {"count": 3, "output": {"sum_total": "sum(source.total)"}}}' --state s
    gives 0
    try aggr --state s -c 3 -o 'sum(total)' <<<'{"total":10}'
    gives 0 '{"sum_total":13.5}'
}

@test "a script's path is relative to the file, unless the job came through a pipe" {
    mkdir jobs
    lines 'exports.step = () => ({ from: "jobs" });' >jobs/s.js
    lines 'exports.step = () => ({ from: "here" });' >s.js
    lines '{"step": "s.js"}' >jobs/job.json
    try aggr -f jobs/job.json <<<1
    gives 0 '{"from":"jobs"}'
    try aggr -f <(cat jobs/job.json) <<<1
    gives 0 '{"from":"here"}'
}

@test "a job may come on standard input, with a byte order mark" {
    lines 1 2 >in
    try aggr -f - in < <(printf '\xef\xbb\xbf{"output": "sum(.)"}\r\n')
    gives 0 '{"sum":3}'
    try aggr -f /dev/stdin in <<<'{"output": "max(.)"}'
    gives 0 '{"max":2}'
    refuses 'cannot hold both the job and the records' -f -
}

@test "event time in the other spelling, with plain field names" {
    try_job '{"triggerType": "Timeout", "timeoutType": "EventTime", "timeoutDuration": "1 day", "eventTimeField": "at",
              "groupFields": ["customer-id", "ship.zip-code"], "output": {"to": "window.end"}}'
    gives 0 '{"customer-id":"a","ship_zip-code":1,"to":"2024-05-02T00:00:00Z"}'
}

@test "ProcessingTime aligns the windows" {
    try_job '{"triggerType": "Timeout", "timeoutType": "ProcessingTime", "timeoutDuration": "1 day"}'
    [[ $status == 0 && $output == '{"window_start":"'*'T00:00:00Z","window_end"'* ]]
}

@test "on_error retries, and then keeps the row" {
    try_job '{"exec": "echo >>tries; false", "on_error": {"retry": "2x exponential(1ms)", "then": "dead-letter"}}' \
        --dead-letter dead
    gives 1
    (($(wc -l <tries) == 3))
    same "$(jq -c .row dead)" '{"count":2}'
}

@test "the other spellings say what they need" {
    refuses_job '{"triggerType": "Timeout", "timeoutDuration": "1h"}' 'triggerType: .*needs "timeoutType"'
    refuses_job '{"triggerType": "Timeout", "timeoutType": "ProcessingTime"}' 'needs "timeoutDuration"'
    refuses_job '{"triggerType": "Cron"}' 'triggerType: must be "Timeout"'
    refuses_job '{"timeoutType": "EventTime", "timeoutDuration": "1h"}' 'needs "eventTimeField"'
    refuses_job '{"timeoutType": "Wall"}' 'must be "EventTime" or "ProcessingTime"'
    refuses_job '{"exec": "cat", "on_error": {"then": "dead-letter"}}' 'on_error.then: .*--dead-letter'
    refuses_job '{"on_error": {"then": "ignore"}}' 'must be "dead-letter"'
    refuses_job '{"on_error": {"retry": "3x linear(1s)"}}' 'on_error.retry: cannot read'
    refuses_job '{"target": {"connector": "crm"}}' 'job.json: target: .*"exec"'
}

@test "an unknown key gets the nearest known one" {
    refuses_job '{"windw": "5m"}' '^aggr: job.json: windw: unknown key; did you mean "window"\?$'
    refuses_job '{"source": {"aggregate": {"max-buffer": 1}}}' 'source.aggregate.max-buffer: .*"max_buffer"'
    refuses_job '{"on_error": {"retries": 1}}' 'did you mean "retry"'
    refuses_job '{"source": {"window": "5m"}}' 'move it into source.aggregate'
}

@test "nothing may be set twice" {
    refuses_job $'{"count": 1,\n"count": 2}' 'job.json:2: duplicate'
    refuses_job '{"window": "1m", "aggregate": {"timeoutDuration": "2m"}}' 'aggregate.timeoutDuration: .*window has already'
}

@test "a fault in a value names the file and the key" {
    refuses_job '{"aggregate": {"window": 5}}' 'job.json: aggregate.window: "5": .*unit'
    refuses_job '{"fill": "yes"}' 'job.json: fill: must be true or false'
    refuses_job '{"count": [1]}' 'job.json: count: must be a string'
    refuses_job '{"aggregate": []}' 'job.json: aggregate: must be an object'
    refuses_job '{"output": {"a": 0.12345678901234567}}' 'job.json: output.a: must be a string'
    refuses_job '{"output": {"a": "summ(x)"}}' 'job.json: output.a: .*sum'
    refuses_job '{"group_by": ["a", "b +"]}' 'job.json: group_by\[1\]: '
    refuses_job '{"slide": "1m"}' 'job.json: slide: needs --window'
    lines '{"exec": "cat"}' >job.json
    refuses '--table: cannot go with exec in job.json' -f job.json --table
}

@test "a file that is no job is refused" {
    refuses 'missing.json: cannot read the job file' -f missing.json
    refuses '\.: cannot read the job file' -f .
    refuses_job $'{"count": 1,\n\n}' 'job.json:3: '
    refuses_job 'window: 5m' 'job.json:1: .*yq'
    refuses_job '[]' 'must be one JSON object'
    seq 200000 >large
    refuses 'large: .*at most 1 MiB' -f large
}
