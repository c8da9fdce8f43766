#!/usr/bin/env bats
# bats file_tags=address,portable
# Keys, and what a row holds.

load helpers

# keys VALUE...: groups records that have these as their k.
keys() {
    printf '{"k":%s}\n' "$@" | aggr -g k
}

@test "numbers are one key when they are equal, and a string is another" {
    try keys 12.0 '"12"' 12 1.2e1 -0 0.00 12345678901234567890 12345678901234567891
    gives 0 '{"k":12,"count":3}' '{"k":"12","count":1}' '{"k":0,"count":2}' '{"k":12345678901234567890,"count":1}' \
        '{"k":12345678901234567891,"count":1}'
}

@test "objects are one key in any order of members, and arrays only in the same order" {
    try keys '{"a":1,"b":[2.0]}' '{ "b": [2], "a": 1 }' '[1,2]' '[2,1]'
    gives 0 '{"k":{"a":1,"b":[2]},"count":2}' '{"k":[1,2],"count":1}' '{"k":[2,1],"count":1}'
}

@test "text is compared by code point, however it is escaped" {
    try keys '"é"' '"\u00e9"' '"e\u0301"' '"a\u0000"' '"a"' '""'
    same "$(jq -cs 'map(.count)' <<<"${output?}")" '[2,1,1,1,1]'
}

@test "missing and null are one group, apart from false and \"null\"" {
    try aggr -g k <<<'{} {"k":false} {"k":null} {"k":"null"}'
    gives 0 '{"k":null,"count":2}' '{"k":false,"count":1}' '{"k":"null","count":1}'
}

@test "several keys do not run into each other" {
    try aggr -g a,b <<<'{"a":"x,","b":"y"} {"a":"x","b":",y"} {"a":1,"b":23} {"a":12,"b":3}'
    gives 0 '{"a":"x,","b":"y","count":1}' '{"a":"x","b":",y","count":1}' '{"a":1,"b":23,"count":1}' \
        '{"a":12,"b":3,"count":1}'
}

@test "many keys of every length keep their counts and their order through flushes" {
    awk 'BEGIN { for (i = 0; i < 30000; i++) printf "\"%0" (5 + i % 40) "d\"\n", i * 7919 % 30000 }' >once
    cat once once once | aggr -g k=. -c 2 >rows
    diff rows <(sed 's/.*/{"k":&,"count":2}/' once && sed 's/.*/{"k":&,"count":1}/' once)
}

@test "group.key is the value, an array of several, or null" {
    lines '{"a":1,"b":"x"}' >in
    try aggr -g a -o group.key in
    gives 0 '{"key":1}'
    try aggr -g a,b -o group.key in
    gives 0 '{"key":[1,"x"]}'
    try aggr -o group.key in
    gives 0 '{"key":null}'
}

@test "a row starts with its window, keys and batch, but for what the outputs show" {
    lines '{"t":"2024-05-01","a":1,"b":2,"v":3}' >in
    local job=(-t t -w 1d -g 'a,b' --batch v in)
    try aggr "${job[@]}"
    gives 0 '{"window_start":"2024-05-01T00:00:00Z","window_end":"2024-05-02T00:00:00Z","a":1,"b":2,"batch":3,"count":1}'
    try aggr "${job[@]}" -o 'to=window.end, a, v=batch.value'
    gives 0 '{"b":2,"to":"2024-05-02T00:00:00Z","a":1,"v":3}'
}

@test "unnamed items are named after what they are" {
    try aggr -g source.ship.city -o 'count(), sum(total), percentile(ms, 99), sum(total) / 2' \
        <<<'{"ship":{"city":"Oslo"},"total":4,"ms":7}'
    gives 0 '{"ship_city":"Oslo","count":1,"sum_total":4,"percentile_ms_99":7,"sum(total) / 2":2}'
    try aggr -o 'sum(.)' <<<1
    gives 0 '{"sum":1}'
}

@test "two fields of one name are refused" {
    refuses count -g count
    refuses a_b -g 'a.b, a_b'
    refuses window_start -t t -w 1m -o 'window_start=count()'
}

@test "without groups or a trigger there is always a row" {
    try aggr -o 'count(), sum(n), avg(n), collect(), why=window.reason' </dev/null
    gives 0 '{"count":0,"sum_n":0,"avg_n":null,"collect":[],"why":"end"}'
    try aggr --where false <<<1
    gives 0 '{"count":0}'
}

@test "with either, empty input has none" {
    for options in '-g k' '-c 1' '-b 1' '--max-bytes 1' '-w 1s' '-w 1s --fill' '-t t -w 1s' '--gap 1s' '--batch v'; do
        # shellcheck disable=SC2086
        try aggr $options </dev/null
        gives 0
    done
}
