#!/usr/bin/env bats
# bats file_tags=address
# What rows take from other items and other rows: --map's earlier items, `...`, total(), previous(), running(), --per.

load helpers

# minute M N [KEY]: a record in minute M.
minute() {
    printf '{"t":%d,"n":%s,"k":"%s"}\n' $((1714557600 + 60 * $1)) "$2" "${3:-a}"
}

so_far=(-q -t t -w 1m -o 'n=sum(n)' --map 'n, was=previous(n), sum=running(n)')

@test "window.seconds is the length of a day, a month or a session" {
    lines '{"t":"2024-03-31T12:00:00Z"}' '{"t":"2024-03-31T12:00:01.5Z"}' >in
    same "$(aggr -t t -w 1d --tz Europe/Paris -o 's=window.seconds' in | jq .s)" 82800
    same "$(aggr -t t -w 1mo -o 's=window.seconds / 86400' in | jq .s)" 31
    same "$(aggr -t t --gap 1m -o 's=window.seconds' in | jq .s)" 1.5
    refuses 'no window' -o 'count() / window.seconds'
}

@test "an item of --map uses those before it, unless the row has that name" {
    try aggr -o 'q=sum(.)' --map 'q=q * 2, o={x: q}, y=o.x + 1, z="{{y}}!"' <<<5
    gives 0 '{"q":10,"o":{"x":5},"y":6,"z":"6!"}'
    refuses 'only those before it' --map 'a=b, b=count'
    refuses 'comes before --map' --map 'a=count' --having a
}

@test "... puts members in the row, and a later one takes the place of its namesake" {
    lines '{"v":2,"id":1,"s":"é\n"}' '{"id":1,"v":1}' '{"id":2,"v":3,"n":0,"x":1,"x":2}' >in
    try aggr -g id -o '...max_by(., v), n=count()' --sort -v in
    gives 0 '{"id":2,"v":3,"n":1,"x":2}' '{"id":1,"v":2,"s":"é\n","n":2}'
    try aggr -g id --having 'id == 1' --map '...., ...{a: count, id: 0}, b=a + 1, ...null' in
    gives 0 '{"id":0,"count":2,"a":2,"b":3}'
    try aggr -o '...first(v), count()' in
    gives 1 '{"count":3}'
    says '2 is not an object'
    refuses 'only -o and --map' -g '...o'
    lines '{"output":["...last(.)"]}' >job.json
    same "$(aggr -f job.json <<<'{"a":1}')" '{"a":1}'
}

@test "total() sums the rows of a window that --having keeps, before --limit" {
    { minute 0 1 a && minute 0 3 b && minute 0 100 c && minute 1 5 a; } >in
    try aggr -t t -w 1m -g k -o 'n=sum(n)' --having 'n < 100' --map 'k, share=n / total(n)' --sort -share --limit 1 in
    gives 0 '{"k":"b","share":0.75}' '{"k":"a","share":1}'
    refuses 'its own total' -c 2 --map 'total(count)'
    refuses 'only in --map' --having 'count > total(count) / 2'
}

@test "total() aligns a plain -w, as --sort does" {
    try aggr -q -w 10y -g k=. --map 'k, all=total(count)' < <(seq 2)
    gives 0 '{"k":1,"all":2}' '{"k":2,"all":2}'
}

@test "calls may use each other's results, and an unusable value is reported once" {
    { minute 0 1 && minute 1 2 && minute 2 '"x"' && minute 3 0; } >in
    try aggr -t t -w 1m -o 'n=first(n)' in \
        --map 'twice=n * 2, share=twice / total(twice), so_far=running(share), all=total(share), was=previous(so_far)'
    same "$(jq -c '[.twice, .so_far, .all, .was]' <<<"$output")" '[2,0.3333333333333333,1,null]' \
        '[4,1,1,0.3333333333333333]' '[null,1,1,1]' '[0,1,1,1]'
    same "$status $(wc -l <<<"${stderr?}")" '1 1'
}

@test "previous() and running() follow each group, with any trigger" {
    { minute 0 1 a && minute 0 10 b && minute 1 2 a && minute 5 20 b; } >in
    for trigger in '-t t -w 1m' '-t t --gap 1s' '-c 1' '--batch n'; do
        # shellcheck disable=SC2086
        aggr $trigger -g k -o 'n=sum(n)' --map 'k, was=previous({n: n}).n, sum=running(n)' in | sort >out
        same "$(<out)" '{"k":"a","was":1,"sum":3}' '{"k":"a","was":null,"sum":1}' '{"k":"b","was":10,"sum":30}' \
            '{"k":"b","was":null,"sum":10}'
    done
    aggr "${so_far[@]}" --partial in | aggr "${so_far[@]}" --merge | cmp - <(aggr "${so_far[@]}" in)
    refuses 'each group has only one' -g day --map 'running(count)'
    refuses 'rows of their own' --step any.js -c 1 --map 'previous(n)'
    refuses 'belongs in --map' -c 1 -o 'previous(count())'
}

@test "previous() and running() go on from run to run, as long as --map has the call" {
    job=(--state state -c 1 -g k -o 'n=sum(n) / 3')
    minute 0 1 | aggr "${job[@]}" --map 'running(n), previous(n), previous(k)' >/dev/null
    try aggr "${job[@]}" --map 'new=running(1), k=previous(k), was=previous(n) * 3, sum=running(n)' < <(minute 0 2)
    gives 0 '{"new":1,"k":"a","was":1,"sum":1}'
}

@test "a revised row takes the place of its first version in running() and previous(), in a later run too" {
    { minute 0 1 && minute 1 2 && minute 2 4 && minute 3 8; } >first
    { minute 1 100 && minute 4 16; } >second
    for window in '-w 1m' '--gap 30s'; do
        # shellcheck disable=SC2206
        job=(-q -t t $window --lateness 0 -o 'n=sum(n)' --map 'n, was=previous(n), sum=running(n)')
        aggr "${job[@]}" first second >whole
        same "$(jq -c '[.n, .was, .sum]' whole)" '[1,null,1]' '[2,1,3]' '[4,2,7]' '[102,1,103]' '[8,4,115]' '[16,8,131]'
        rm -f state
        { aggr "${job[@]}" --state state <first && aggr "${job[@]}" --state state --drain <second; } | cmp - whole
    done
}

@test "a revised row that --having drops no longer counts, and an extra late row counts once" {
    { minute 0 1 && minute 1 2 && minute 0 100 && minute 2 4; } >in
    same "$(aggr "${so_far[@]}" --lateness 0 --having 'n < 50' in | jq -c '[.was, .sum]')" '[null,1]' '[null,2]' '[2,6]'
    same "$(aggr "${so_far[@]}" --lateness 0 --on-late add in | jq -c '[.was, .sum]')" \
        '[null,1]' '[null,101]' '[1,103]' '[2,107]'
}

@test "a long stream forgets only the rows that cannot be revised" {
    for m in $(seq 0 300); do
        minute "$m" 1
        ((m < 59)) || minute $((m - 59)) 1
    done >in
    try aggr "${so_far[@]}" --lateness 0 in
    same "$(tail -n 1 <<<"$output")" '{"n":1,"was":1,"sum":543}'
    same "$(jq -s 'map(select(.revised)) | [.[].sum] == [range(2; 485; 2)]' <<<"$output")" true
}

@test "a revision changes the share of every row in its window" {
    { minute 0 1 a && minute 0 1 b && minute 1 5 a && minute 0 2 a; } >in
    aggr -q -t t -w 1m --lateness 0 -g k -o 'n=sum(n)' --map 'k, share=n / total(n)' in >out
    same "$(jq -c 'select(.revised) | [.k, .share]' out)" '["a",0.75]' '["b",0.25]'
}

@test "without a trigger, previous() is the last run's row" {
    seq 2 | aggr --state state --map 'new=count - previous(count)' >/dev/null
    same "$(seq 3 | aggr --state state --map 'new=count - previous(count)')" '{"new":3}'
    refuses 'already holds the totals' --state state --map 'running(count)'
}

@test "--per gives each value a limit of its own" {
    seq 3000 | jq -c '{id: ., c: (. * 31 % 7), d: (. % 2 == 0), v: (. * 7919 % 101)}' >in
    job=(-g id -o 'c=first(c), d=first(d), v=first(v)' --per 'c,d' in)
    for limit in 1 3 150; do
        aggr "${job[@]}" --sort -v --limit "$limit" |
            cmp - <(jq -sc "group_by(.c, .d) | map(sort_by(-.v)[:$limit][]) | sort_by(-.v, .id)[]" in)
    done
    aggr "${job[@]}" --limit 2 | cmp - <(head -n 28 in)
    refuses 'needs --limit' -g c --per c
    refuses 'no field "k"' -g c --limit 1 --per k
}

@test "a field may not be written under the name of a mark" {
    refuses 'named "partial"' -t t -w 1m -o 'partial=count()'
    try aggr -t t -w 1m -o 'partial=count()' --map 'parts=partial' < <(minute 0 1)
    gives 0 '{"parts":1}'
}
