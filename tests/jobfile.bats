#!/usr/bin/env bats
# bats file_tags=address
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
    for name in $(aggr --help | grep -oE -- '--[a-z-]+' | cut -c 3- | sort -u | grep -Evx 'job|completions|help|version'); do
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

@test "a whole flow in YAML runs, with its target and its own dead letter" {
    mkdir flows
    cat >flows/totals.yaml <<'END'
flow: totals
source:
  connector: shop
  aggregate:
    window: 5m # or at the end
    group_by: [source.ship.'zip-code']
    output: {no: count(), on: sum(source.total)}
target: {connector: crm, endpoint: /totals, method: PUT}
mapping:
  text: Got {{source.no}} for {{source.on}}
  sure: true
on_error: {retry: 1x exponential(1ms), then: dead-letter}
END
    # shellcheck disable=SC2016 # for aggr's shell
    try aggr -f flows/totals.yaml --exec 'echo "$AGGR_CONNECTOR $AGGR_METHOD $AGGR_ENDPOINT"; false' <<<"$ORDERS"
    gives 1 'crm PUT /totals' 'crm PUT /totals'
    same "$(jq -c .row flows/totals.dead.ndjson)" '{"text":"Got 2 for 3.5","sure":true}'
}

@test "YAML's scalars stay text, and its aliases, merges and blocks work" {
    cat >job.yml <<'END'
description: &shared {batch: total > 0, batch_field: 010, quiet: false}
aggregate:
  batch_field: no
  <<: *shared
  output:
    - a: &rate 0.12345678901234567890
    - b: *rate
  where: |
    total > 0 &&
      total < 9
  having:
---
END
    try aggr -f job.yml <<<"$ORDERS"
    gives 0 '{"no":true,"a":0.12345678901234567890,"b":0.12345678901234567890}'
    try aggr -f <(lines 'batch: 1' 'batch_field: 010') <<<1
    gives 0 '{"010":1,"count":1}'
}

@test "bad YAML is refused with its line and column" {
    refuses_yaml() {
        lines "$1" >job.yaml
        refuses "^aggr: job.yaml$2" -f job.yaml
    }
    refuses_yaml $'count: 1\n  window: 5m' ':2:9: mapping values are not allowed'
    refuses_yaml $'count: 1\nwhere: "é\xff"' ':2:10: invalid'
    refuses_yaml $'count: 1\ncount: 2' ':2:1: duplicate key'
    refuses_yaml $'map:\n  a: {{count}}' ':2:7: .*quotes around a value that starts with \{\{'
    refuses_yaml 'where: !paid' ':1:8: .*quotes around a value that starts with !'
    refuses_yaml 'where: "a\0"' ':1:8: .*NUL'
    refuses_yaml 'name: &a [*a]' ':1:11: this alias has no complete anchor'
    refuses_yaml $'count: 1\n---\ncount: 2' ':3:1: this is a second document'
    refuses_yaml 'fill: on' ':1:1: fill: must be true or false'
    refuses_yaml $'flow:\xc2\xa0a\ncount: 1' ':1: this line has a no-break space'
    refuses_yaml $'output:\n\xc2\xa0n: count()' ':2: this line has a no-break space'
    refuses_yaml $'where: a ==\xc2\xa01' ':1:1: where: .*that is a no-break space'
    refuses_yaml $'```yaml\ncount: 1\n```' ':1:1: .*Markdown code fence'
    refuses_yaml $'language: groovy\ngroup_by: k="${a}-x"' ':2:1: group_by: .*write \{\{x\}\}'
    refuses_yaml '' ': a job file must be'
    refuses_yaml "name: $(printf '[%.0s' {1..5000})" ':1:.*nested'
    local bomb='name: [&a0 [x, x]'
    for level in {1..60}; do
        bomb+=", &a$level [*a$((level - 1)), *a$((level - 1))]"
    done
    refuses_yaml "$bomb]" ':1:.*aliases written out'
}

@test "all that is wrong is told at once, and nothing that only follows from it" {
    cat >job.yaml <<'END'
windw: 1m
window: 5
slide: 1m
count: many
fill: 1
output:
  a: summ(x)
  b: window.start
  c: 1 +
having: a > c
map: {d: e}
on_error: {then: ignore}
END
    refuses . -f job.yaml
    same "$(grep -Eo '^aggr: job.yaml:[0-9:]+ [a-z_.]+' <<<"${stderr?}" | cut -d ' ' -f 3 | sort)" \
        count fill map.d on_error.then output.a output.c window windw
    same "$(grep -c '^aggr: ' <<<"$stderr")" 8
}

@test "a mapping may be nested, with an expression or a template for each scalar" {
    cat >job.yaml <<'END'
output: {n: count(), sums: [sum(total), max(total)]}
mapping:
  order:
    "the total": source.sums[0] | decimal(2)
    lines: [{n: source.n, paid: true}, []]
    note: |
      "{{n}}" \ {{sums |
        join('\t}}"')}}
    coupon:
END
    try aggr -f job.yaml <<<"$ORDERS"
    gives 0 '{"order":{"the total":3.50,"lines":[{"n":2,"paid":true},[]],"note":"\"2\" \\ 3.5\t}}\"2\n","coupon":null}}'
    refuses_job '{"mapping": {"a": {"b": "cont"}}}' 'mapping.a: .*"cont"'
    refuses_job '{"post": "http://localhost", "header": {"A": ["b"]}}' 'header.A: must be a string'
}

@test "fields that a form left empty, or that do not apply, are passed over" {
    try_job '{"language": "groovy", "batch": "total > 0", "batch_expr": "", "discard": " \n"}'
    gives 0 '{"batch":true,"count":2}'
    try_job '{"eventTimeField": "at", "timeoutType": "ProcessingTime", "timeoutDuration": "100 days", "map": "count"}'
    gives 0 '{"count":2}'
}

@test "the other spellings say what they need" {
    refuses_job '{"triggerType": "Timeout", "timeoutDuration": "1h"}' 'triggerType: .*needs "timeoutType"'
    refuses_job '{"triggerType": "Timeout", "timeoutType": "ProcessingTime"}' 'needs "timeoutDuration"'
    refuses_job '{"triggerType": "Cron"}' 'triggerType: must be "Timeout"'
    refuses_job '{"timeoutType": "EventTime", "timeoutDuration": "1h"}' 'needs "eventTimeField"'
    refuses_job '{"timeoutType": "Wall"}' 'must be "EventTime" or "ProcessingTime"'
    refuses 'on_error.then: .*--dead-letter' -f <(lines '{"exec": "cat", "on_error": {"then": "dead-letter"}}')
    refuses_job '{"language": "python"}' 'language: must be "javascript" or "groovy"'
    refuses_job '{"on_error": {"then": "ignore"}}' 'must be "dead-letter"'
    refuses_job '{"on_error": {"retry": "3x linear(1s)"}}' 'on_error.retry: cannot read'
    refuses_job '{"target": {"connector": "crm"}}' 'job.json: target: .*--post.*--exec'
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
    refuses_job $'{"count": 1,\n\n}' 'job.json:3: a trailing comma'
    refuses_job $'// hourly\n{}' 'job.json:1: JSON has no comments'
    refuses_job '{“count”: 1}' 'job.json:1: strings need straight'
    refuses_job '' 'job.json: the job file is empty'
    refuses_job 'window: 5m' 'job.json:1: .*yaml'
    refuses_job '[]' 'must be one JSON object'
    iconv -f UTF-8 -t UTF-16 <<<'{"count": 1}' >job.json
    refuses 'job.json: this is UTF-16 text' -f job.json
    seq 200000 >large
    refuses 'large: .*at most 1 MiB' -f large
}
