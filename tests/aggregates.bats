#!/usr/bin/env bats
# bats file_tags=address,clang
# What each aggregate gives. `agg` is tests/unit/agg.c.

load helpers

# over OUTPUTS X...: runs aggr on one record {"x":X} for each.
over() {
    try aggr -o "$1" < <(printf '{"x":%s}\n' "${@:2}")
}

@test "any split, order of merging, saving and loading gives the result of one pass" {
    agg merging
}

@test "a damaged state is refused or harmless" {
    agg damage
}

@test "a large state can take in many small ones, latest first" {
    agg absorbing
}

@test "the sketches keep within their errors" {
    agg sketches
}

@test "statistics agree with exact fractions in every digit" {
    python3 -B "$ROOT/tests/statistics_oracle.py"
}

@test "statistics agree with datamash" {
    seq 1000 | awk '{ print ($1 * $1 * 7919) % 10007 - 3000 }' >numbers
    aggr -o 'sum(.), avg(.), variance(.), stddev(.), min(.), max(.), median(.), percentile(., 95), count_distinct(.)' \
        numbers | jq '.[]' >actual
    LC_ALL=C datamash sum 1 mean 1 svar 1 sstdev 1 min 1 max 1 median 1 perc:95 1 countunique 1 <numbers >expected
    same "$(LC_ALL=C xargs printf '%.4f\n' <actual)" "$(LC_ALL=C xargs printf '%.4f\n' <expected)"
}

@test "without values, each aggregate gives its empty result" {
    try aggr -o 'a=count(), b=count(x), c=count_if(x), d=sum(x), e=count_distinct(x), f=approx_count_distinct(x)' </dev/null
    gives 0 '{"a":0,"b":0,"c":0,"d":0,"e":0,"f":0}'
    try aggr -o 'a=collect(), b=collect_field(x), c=distinct(x), d=top(x, 3)' </dev/null
    gives 0 '{"a":[],"b":[],"c":[],"d":[]}'
    local call
    for call in {avg,variance,stddev,min,max,first,last,median}'(x)' {min,max}'_by(x, y)' {,approx_}'percentile(x, 5)'; do
        try aggr -o "a=$call" </dev/null
        gives 0 '{"a":null}'
    done
}

@test "the counts tell records, values and truths apart" {
    over 'records=count(), values=count(x), truths=count_if(x)' null false 0 '""' true
    gives 0 '{"records":5,"values":4,"truths":1}'
}

@test "numeric aggregates skip null and read numbers in strings" {
    over 's=sum(x), a=avg(x), v=variance(x), m=median(x), lo=min(x), hi=max(x)' null '"19.90"' '""' '" -5 "' 3.10
    gives 0 '{"s":18,"a":6,"v":161.31,"m":3.1,"lo":-5,"hi":19.9}'
    says_nothing
}

@test "variance needs two values, and survives a large mean" {
    over 'v=variance(x), s=stddev(x)' 5
    gives 0 '{"v":null,"s":null}'
    over 'v=variance(x), s=stddev(x)' 1700000000000000000000000000000000000{1,3,5}
    gives 0 '{"v":4,"s":2}'
}

@test "min and max order timestamps as instants, and keep the first spelling" {
    over 'lo=min(x), hi=max(x)' '"2024-05-01T12:00:00+02:00"' '"2024-05-01T11:00:00Z"' '"2024-05-01T10:00:00Z"'
    gives 0 '{"lo":"2024-05-01T12:00:00+02:00","hi":"2024-05-01T11:00:00Z"}'
}

@test "min and max order other strings by code point" {
    over 'lo=min(x), hi=max(x)' '"b"' '"\u00e9"' '"B"' '"z"'
    gives 0 '{"lo":"B","hi":"é"}'
}

@test "min and max report values of a worse kind, whether they come before or after" {
    try aggr --stats -o 'max(.)' < <(lines '"n/a"' '"x"' '"2024-05-01"' 7 '"y"' 3)
    gives 1 '{"max":7}'
    says '"unusable": ?4'
}

@test "first and last keep null, and numbers as they were written" {
    over 'a=first(x), z=last(x)' null 2 1e3
    gives 0 '{"a":null,"z":1e3}'
    over 'a=first(x), z=last(x)' '{"p": 19.90}' '"a text that is longer than the room in the state"' '"b"'
    gives 0 '{"a":{"p":19.90},"z":"b"}'
}

@test "min_by and max_by take the first record of a tie" {
    over 'lo=min_by(x[0], x[1]), hi=max_by(x[0], x[1])' '[0,null]' '[1.0,5]' '[2.0,"9"]' '[3,5.0]' '[4,9]'
    gives 0 '{"lo":1.0,"hi":2.0}'
}

@test "collect keeps everything in the order read" {
    over 'all=collect(), xs=collect_field(x)' 19.90 null '[1, "a"]'
    gives 0 '{"all":[{"x":19.90},{"x":null},{"x":[1,"a"]}],"xs":[19.90,null,[1,"a"]]}'
}

@test "distinct values are told apart by meaning" {
    over 'd=distinct(x), n=count_distinct(x), about=approx_count_distinct(x)' \
        12.0 '"12"' null 1.2e1 '{"b":1,"a":2}' '{"a":2,"b":1}' false NaN
    gives 0 '{"d":[12,"12",{"a":2,"b":1},false],"n":4,"about":4}'
}

@test "top breaks ties by appearance" {
    over 't=top(x, 2), all=length(top(x, 100))' '"c"' '"b"' '"a"' null null null '"a"' '"b"'
    gives 0 '{"t":[{"value":"b","count":2},{"value":"a","count":2}],"all":3}'
}

@test "distinct values stay counted over many repeats" {
    seq 30000 >numbers
    try aggr -o 'n=count_distinct(. % 7001), t=top(. % 7001, 1), d=distinct(. % 7001)[-1]' numbers
    gives 0 '{"n":7001,"t":[{"value":1,"count":5}],"d":0}'
}

@test "percentiles run from the least to the greatest, linear between ranks" {
    over 'a=percentile(x, 0), b=percentile(x, 90), c=percentile(x, 100), m=median(x)' 4 1 3 2
    gives 0 '{"a":1,"b":3.7,"c":4,"m":2.5}'
}

@test "an approximate percentile is exact for round numbers and at both ends" {
    over 'a=approx_percentile(x, 0), b=approx_percentile(x, 30), c=approx_percentile(x, 100)' -1234.5 -20 0 150 98765
    gives 0 '{"a":-1234.5,"b":-16,"c":98765}'
}

@test "p and digits name a percentile" {
    seq 0 1000 >numbers
    try aggr -o 'p0(.), p5(.), p50(.), p99(.), p999(.), p9999(.), p100(.)' numbers
    gives 0 '{"p0":0,"p5":50,"p50":500,"p99":990,"p999":999,"p9999":999.9,"p100":1000}'
    refuses 'unknown function p1000' -o 'p1000(x)'
    refuses 'belongs in -o|aggregates go in -o' --where 'p95(x) > 1'
}

@test "a percentile of quotients is that of their dividends" {
    seq 1000 | awk '{ print ($1 * $1 * 7919) % 307 - 100 }' >numbers
    local percent outputs=()
    for percent in 0 3 33.3 50 99.9 100; do
        outputs+=(-o "'$percent'=percentile(. / 3, $percent) * 3 == percentile(., $percent)")
    done
    same "$(aggr "${outputs[@]}" numbers | jq -c '[.[]] | unique')" '[true]'
}

@test "a histogram puts each value in one bucket, whose bound is included" {
    over 'h=histogram(x, [-1, 0.5, 1s, 100])' -7 -1 '"0.50"' 0.51 1 null 1e9
    gives 0 '{"h":[{"le":-1,"count":2},{"le":0.5,"count":1},{"le":1,"count":2},{"le":100,"count":0},{"le":null,"count":1}]}'
    try aggr -o 'histogram(x, [1]), b=histogram(x, [2])' </dev/null
    gives 0 '{"histogram_x":[{"le":1,"count":0},{"le":null,"count":0}],"b":[{"le":2,"count":0},{"le":null,"count":0}]}'
    refuses 'must rise, but 1 follows 2' -o 'histogram(x, [2, 1])'
    refuses 'must be a number' -o 'histogram(x, ["a"])'
    refuses 'as an array of 1 to' -o 'histogram(x, [])'
    refuses 'as an array of 1 to' -o 'histogram(x, 10)'
    refuses 'write a constant' -o 'histogram(x, [y])'
    BOUND=1 aggr --state saved -o 'h=histogram(x, [env("BOUND")])' </dev/null
    BOUND=2 refuses 'job' --state saved -o 'h=histogram(x, [env("BOUND")])'
}

@test "max_by and min_by with a count give the best first, and the first of a tie" {
    over 'hi=max_by(x[0], x[1], 3), lo=min_by(x[0], x[1], 2), all=length(max_by(1, x[1], 99))' \
        '["a",5]' '["b",9]' '["c",null]' '["d",5]' '[null,7]' '["f",1]' '["g",5]' '["h",1]' '["i",1]'
    gives 0 '{"hi":["b",null,"a"],"lo":["f","h"],"all":8}'
    seq 1000 | awk '{ print ($1 * 7919) % 1009 }' >numbers
    same "$(aggr -o 'max_by(., ., 7)' numbers | jq '.[][]')" "$(sort -rn numbers | head -7)"
    refuses 'whole number, 1 or more' -o 'max_by(x, y, 0)'
}

@test "a path with [] feeds an aggregate every element" {
    local job=(-o 'n=count(), values=count(a[].p), sum(a[].p), avg(a[].p), hi=max(a[].k), first(a[].k), last(a[].k),
        all=collect_field(a[].p), d=distinct(a[].k), best=max_by(a[].k, a[].p), two=min_by(a[].k, a[].p, 2),
        of=max_by(id, a[].p), m=median(a[].p), words=count(split(id, " ")[])')
    local row='{"n":4,"values":4,"sum_a_p":12,"avg_a_p":3,"hi":"z\n","first_a_k":"z\n","last_a_k":"m","all":[2,"4",null,4,2],'
    row+='"d":["z\n","b","a","m"],"best":"b","two":["z\n","m"],"of":"x y","m":3,"words":3}'
    lines '{"id":"x y","a":[{"k":"z\n","p":2},{"k":"b","p":"4"},{"k":"a"},{"k":"a","p":4}]}' '{"a":[]}' >one
    lines '{}' '{"id":"w","a":{"k":"m","p":2}}' >two
    try aggr "${job[@]}" one two
    gives 0 "$row"
    says_nothing
    try aggr --merge "${job[@]}" <(aggr --partial "${job[@]}" one) <(aggr -q --partial "${job[@]}" two)
    gives 0 "$row"
    aggr --state saved "${job[@]}" one >/dev/null
    try aggr --state saved "${job[@]}" two
    gives 0 "$row"
}

@test "an element that is unusable is reported, and the others count" {
    try aggr --stats -o 'sum(a[]), max(b[])' <<<'{"a":[1,"n/a",NaN,2],"b":["x",1,"y"]}'
    gives 1 '{"sum_a":3,"max_b":1}'
    says 'a\[\]: "n/a" is not a number'
    says '"unusable":4,'
    refuses 'different arrays' -o 'max_by(a[].x, b[].y)'
    try aggr -o 'sum(a[].prise)' <<<'{"a":[{"price":1}]}'
    says 'no record has a\[\]\.prise'
}
