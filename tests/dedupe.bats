#!/usr/bin/env bats
# bats file_tags=address,portable,thread
# --dedupe and --dedupe-for.

load helpers

# events ID:TIME...: a record for each, numbered from 1 in `n`.
events() {
    local event n=0
    for event; do
        lines "{\"n\":$((++n)),\"id\":\"${event%:*}\",\"t\":${event#*:}}"
    done
}

# kept ARGUMENT...: the numbers of the records that count.
kept() {
    aggr "$@" -o 'kept=collect_field(n)'
}

@test "the first record of each value counts, over all groups" {
    lines '{"id":1,"c":"a","n":1}' '{"id":2,"c":"b","n":2}' '{"id":1,"c":"b","n":4}' '{"id":2,"c":"c","n":8}' >in
    try aggr --dedupe id -g c -o 'sum(n)' --stats in
    gives 0 '{"c":"a","sum_n":1}' '{"c":"b","sum_n":2}'
    says '"records":4,"filtered":0,.*"duplicates":2,'
}

@test "values are compared as keys are, and only a record without any is always kept" {
    lines '{"n":1,"a":1}' '{"n":2,"a":1.0}' '{"n":3,"a":"1"}' '{"n":4,"a":"\u0031"}' '{"n":5,"b":1}' '{"n":6}' \
        '{"n":7,"a":null}' '{"n":8,"a":null,"b":1}' '{"n":9,"a":{"x":1,"y":2}}' '{"n":10,"a":{"y":2,"x":1}}' \
        '{"n":11,"a":9007199254740993}' '{"n":12,"a":9007199254740992}' '{"n":13,"a":""}' '{"n":14,"a":""}' >in
    try kept --dedupe a --dedupe b in
    gives 0 '{"kept":[1,3,5,6,7,9,11,12,13]}'
    try kept --dedupe a <<<'{"n":1,"a":NaN} {"n":2,"a":NaN}'
    gives 0 '{"kept":[1,2]}'
    try aggr --dedupe . < <(lines '{"a":1,"b":2}' '{ "b":2, "a":1 }' '{"a":1}')
    gives 0 '{"count":2}'
}

@test "duplicates go before --each and --where, with whatever is wrong in them" {
    lines '{"id":1,"l":[1,2]}' '{"id":1,"l":[4,"x"]}' '{"id":2,"l":[]}' '{"id":2,"l":[8]}' '{"id":3,"l":[-1]}' \
        '{"id":3,"l":[16]}' >in
    try aggr --dedupe id --each e=l --where 'e > 0' -o 'sum(e)' --stats in
    gives 0 '{"sum_e":3}'
    says '"records":7,"filtered":2,.*"duplicates":3,'
    lines "{\"id\":1,\"l\":[$(seq -s , 20000)]}" >long
    try aggr --dedupe id --each l long long - <<<'{"id":2,"l":[1]}'
    gives 0 '{"count":20001}'
}

@test "a bad record does not shut out its mended copy, and an unusable value makes no duplicate" {
    try kept --dedupe id -t t --time-format epoch_s -w 1d --map kept < <(events a:null a:1 a:2 a:null)
    gives 1 '{"kept":[2]}'
    says '^aggr: stdin:1: '
    try kept --dedupe id --where 't > 0' < <(events a:'{}' a:1 a:2)
    gives 1 '{"kept":[2]}'
    try kept --dedupe 'c, id + 0' < <(lines '{"n":1,"c":1,"id":"x"}' '{"n":2,"c":1,"id":"y"}')
    gives 1 '{"kept":[1,2]}'
}

@test "a mistyped field is reported" {
    try aggr --dedupe event_di <<<'{"event_id":1}'
    says 'event_di.*event_id'
}

@test "--dedupe-for forgets a value that long after its first record" {
    local job=(--dedupe id --dedupe-for 10s -t t --time-format epoch_s)
    try kept "${job[@]}" < <(events a:0 a:5 a:9.999 a:10 a:19 b:19 a:20)
    gives 0 '{"kept":[1,4,6,7]}'
    try kept "${job[@]}" < <(events a:0 b:9 a:0 c:10 a:0)
    gives 0 '{"kept":[1,2,4,5]}'
}

@test "--dedupe-for still works in older input, and after a timestamp in the future" {
    local job=(--dedupe id --dedupe-for 10s -t t --time-format epoch_s)
    try kept "${job[@]}" < <(events z:1000 a:0 a:0 a:9 a:10 a:11)
    gives 0 '{"kept":[1,2,5]}'
    try kept "${job[@]}" < <(events y:9000000000 a:0 z:9000000000 a:0 y:9000000000)
    gives 0 '{"kept":[1,2,3]}'
}

@test "without -t, values grow old by the wall clock, between runs too" {
    counts_again() { [[ $(aggr --state s --dedupe . --dedupe-for 20ms <<<1) != '{"count":1}' ]]; }
    aggr --state s --dedupe . --dedupe-for 1h <<<1
    try aggr --state s --dedupe . --dedupe-for 1h <<<1
    gives 0 '{"count":1}'
    eventually counts_again
}

@test "the values are part of the state, even after --drain, and a state fits only its own --dedupe" {
    seq 3 | aggr --state s --dedupe . --drain
    try aggr --state s --dedupe . < <(seq 5)
    gives 0 '{"count":2}'
    refuses 'dedupe' --state s
    refuses 'dedupe' --state s --dedupe '. + 1'
    refuses 'dedupe-for' --state s --dedupe . --dedupe-for 1d
}

@test "with --dedupe-for the state stays flat" {
    local job=(--state s --dedupe . --dedupe-for 100s -t . --time-format epoch_s) size
    seq 1000000 1001000 | aggr "${job[@]}"
    size=$(wc -c <s)
    seq 1001000 1050000 | aggr "${job[@]}"
    (($(wc -c <s) < size + 20))
}

@test "many values, in one run or several and at any thread count, agree with a model" {
    awk -v seed="${SEED:-1}" 'BEGIN {
        srand(seed)
        for (n = 1; n <= 30000; n++) {
            id = int(n / 3 + rand() * 2000); t = n - int(rand() * rand() * 3000) + 3000
            printf "{\"n\":%d,\"id\":\"%0*d\",\"t\":%d}\n", n, id % 200 ? 1 : 200, id, t >"in"
            if (!(id in first)) { first[id]; print n >"for-good" }
            if (t > clock) clock = t
            if (id in added && clock < added[id] + 2500 && t < time[id] + 2500) continue
            added[id] = clock; time[id] = t; print n >"for-a-while"
        }
    }'
    split -l 7000 in piece.
    agrees_with() {
        local job=(--dedupe id "${@:2}" -c 1 -o 'n=first(n)') piece
        sed 's/.*/{"n":&}/' "$1" >expected
        AGGR_BLOCK_SIZE=2K aggr -j 4 "${job[@]}" in | cmp - expected
        for piece in piece.*; do
            aggr --state "$1.state" "${job[@]}" <"$piece"
        done | cmp - expected
    }
    agrees_with for-good
    agrees_with for-a-while --dedupe-for 2500s -t t --time-format epoch_s
}

@test "what cannot be right is refused" {
    refuses 'cannot go with --dedupe: .*docs/scaling.md' --dedupe id --partial
    refuses 'cannot go with --dedupe' --dedupe id --merge
    refuses 'needs --dedupe' --dedupe-for 1h
    refuses 'longer than 0' --dedupe id --dedupe-for 0
    refuses 'this is an aggregate' --dedupe 'count()'
    refuses 'in an element of --each' --dedupe e.id --each e=l
    refuses 'in an element of --each' --dedupe a.l.id --each a.l
    refuses '--lateness: needs' --dedupe id --dedupe-for 1h -t t --lateness 1m
}

@test "a bad record after a duplicate is still reported" {
    try aggr --dedupe id < <(lines '{"id":1}' '{"id":1}' 7)
    gives 1 '{"count":1}'
    says '^aggr: stdin:3: .*no object'
}
