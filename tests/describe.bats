#!/usr/bin/env bats
# bats file_tags=address
# --describe: a first look at unknown input.
# shellcheck disable=SC2016

load helpers

# described FIELDS ARGUMENT...: those fields of each row, as an array.
described() {
    aggr --describe "${@:2}" | jq -c "[$1]"
}

@test "each path has a row, in order of appearance" {
    lines '{"at":"2024-05-01T12:00:00+02:00","user":{"id":7},"tags":["b","a","b"],"took":"900ms"}' \
        '{"at":1714557601,"user":{"id":"7"},"tags":[],"took":"1.2s","n":null}' \
        '{"user":{"id":7.0,"admin":false},"n":10,"n":9.50}' >in
    try aggr --describe in
    gives 0 \
        '{"path":"at","records":2,"types":["number","string"],"distinct":2,"min":1714557601,"max":1714557601,"example":"2024-05-01T12:00:00+02:00","timestamp":true}' \
        '{"path":"user","records":3,"types":["object"],"distinct":null,"min":null,"max":null,"example":null,"timestamp":false}' \
        '{"path":"user.id","records":3,"types":["number","string"],"distinct":2,"min":7,"max":7,"example":7,"timestamp":false}' \
        '{"path":"tags","records":2,"types":["array"],"distinct":null,"min":null,"max":null,"example":null,"timestamp":false}' \
        '{"path":"tags[]","records":1,"types":["string"],"distinct":2,"min":"a","max":"b","example":"b","timestamp":false}' \
        '{"path":"took","records":2,"types":["string"],"distinct":2,"min":"900ms","max":"1.2s","example":"900ms","timestamp":false}' \
        '{"path":"n","records":2,"types":["null","number"],"distinct":2,"min":9.50,"max":10,"example":10,"timestamp":false}' \
        '{"path":"user.admin","records":1,"types":["boolean"],"distinct":1,"min":null,"max":null,"example":false,"timestamp":false}'
    says_nothing
}

@test "a path is shown as it can be typed" {
    lines '{"id.host":1,"a.b":2,"a":{"b":3,"x y":4},"user-agent":5,"source":{"ip":6},"ip":7,"true":8,"":9,"\u00e9\"":10,"2x":11,"{{n}}":12}' >in
    local path example
    while read -r example path; do
        same "$path $(aggr -o "v=first($path)" in)" "$path {\"v\":$example}"
    done < <(aggr --describe --having 'example != null' --map 'example, path' in | jq -r '"\(.example) \(.path)"')
    same "$(described .path --limit 2 in)" '["id.host"]' '[".\"a.b\""]'
}

@test "it sees into JSON in a string, MongoDB's dates and records that are no objects" {
    try described '.path, .types, .timestamp' <<<'{"log":"{\"level\":[[1]]}\n","msg":"[INFO] {","t":{"$date":0}}'
    gives 0 '["log",["string"],false]' '["log.level",["array"],false]' '["log.level[]",["array"],false]' \
        '["log.level[][]",["number"],false]' '["msg",["string"],false]' '["t",["object"],true]'
    try described '.path, .records' < <(lines 1 '[2]' '{"a":3}')
    gives 0 '[".",3]' '[".[]",1]' '["a",1]'
}

@test "it takes --where and the options for rows, but no job of its own" {
    lines '{"a":1}' '{"b":1,"c":1}' '{"c":2}' oops >in
    try aggr --describe --where 'c != null' --sort -records --map 'path, records' in
    gives 1 '{"path":"c","records":2}' '{"path":"b","records":1}'
    try aggr --describe </dev/null
    gives 0
    local format
    for format in csv tsv raw prometheus table; do
        aggr --describe --format "$format" <<<'{"some_key":1}' | grep -q some_key
    done
    refuses 'did you mean "records"' --describe --sort record
    local option
    for option in -gk '-ocount()' -w1h -c1 --partial --state=s; do
        refuses '^aggr: --describe: cannot go with' --describe "$option"
    done
}

@test "endless keys share one row, and long values are cut" {
    seq 3000 | sed 's/.*/{"k&":1,"users":{"u&":{"age":&}}}/' >in
    aggr --describe in >rows
    same "$(wc -l <rows)" 1503
    same "$(jq -c 'select(.path | contains("*")) | [.path, .records, .max]' rows)" \
        '["users.*",2750,null]' '["users.*.age",2750,3000]' '["*",2001,1]'
    AGGR_BLOCK_SIZE=100 aggr -j 3 --describe in | cmp - rows
    try described '.example | length' <<<"{\"s\":\"x$(printf 'é%.0s' {1..300})\"}"
    gives 0 '[131]'
    try described .records <<<"$(printf '{"a":%.0s' {1..100})1$(printf '}%.0s' {1..100})"
    same "${#lines[@]}" 32
}

@test "a narrow table keeps the paths whole, and an example" {
    lines '{"kubernetes":{"pod_name":"checkout-7d9f8b6c5-x2x9z"},"amount":"$95.00"}' '{"amount":"$1,200.00"}' >in
    COLUMNS=80 try aggr --describe --table in
    gives 0 'path                 records  types   distinct  example             timestamp  …' \
        'kubernetes                 1  object      null  null                false' \
        'kubernetes.pod_name        1  string         1  checkout-7d9f8b6c…  false' \
        'amount                     2  string         2  $95.00              false'
    same "$(described '.min, .max' --having 'path == "amount"' in)" '[null,null]'
}
