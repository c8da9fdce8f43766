#!/usr/bin/env bats
# bats file_tags=address,portable,thread
# Input past a limit is refused in bounded memory, and the next line still counts.

load helpers

# repeat TEXT N
repeat() {
    yes -- "$1" | head -n "$2" | tr -d '\n'
}

# in_little_memory ARGUMENT...: aggr in 60 MB of address space. A sanitizer cannot start in that, and gets no limit.
in_little_memory() (
    if bash -c 'ulimit -v 60000 && aggr --version; exit' &>/dev/null; then
        ulimit -v 60000
    fi
    aggr -j 2 "$@"
)

@test "a record may be as long as --max-record, line end aside" {
    printf '{"n":1234}\r\n{"n":12345}\n{"n":1000}\n{"n":12345}' >in
    try aggr --max-record 10 -o 'sum(n)' in
    gives 1 '{"sum_n":2234}'
    says '^aggr: in:2: the record is too long, over 10 bytes; raise --max-record'
    says '^aggr: in:4: '
    try aggr --max-record 3 -o 'sum(.)' < <(printf '123\n1234\n100\n1234')
    gives 1 '{"sum":223}'
}

@test "the default is 64 MiB" {
    try aggr < <(printf '"%067108862d"\n"%067108863d"\n' 0 0)
    gives 1 '{"count":1}'
    says '^aggr: stdin:2: .*over 67108864 bytes'
}

@test "the limits apply to each element of an array, and to a pretty-printed record as a whole" {
    lines '{"n":1}' "{\"n\":9,\"s\":[\"$(repeat '],' 50)\"]}" '{"n":2}' '{"n":4}' '{"n":8}' >records
    local layout
    for layout in -sc -s -M; do
        try aggr --stats --max-record 30 -o 'sum(n)' < <(jq "$layout" . records)
        gives 1 '{"sum_n":15}'
        says '"bad":1,'
    done
}

@test "a line longer than memory is bad, and the dead letter keeps its start" {
    try in_little_memory --max-record 2M --dead-letter dead -o 'sum(n)' \
        < <(printf '{"s":"' && head -c 70000000 /dev/zero | tr '\0' x && lines '"}' '{"n":1}')
    gives 1 '{"sum_n":1}'
    same "$(jq -c '[.line, (.text | length), .truncated]' dead)" '[1,1048576,true]'
}

@test "an array longer than memory is read" {
    try in_little_memory -o 'sum(n)' < <(printf '[' && repeat "{\"n\":1,\"s\":\"$(repeat x 9999)\"}," 7000 && echo '{}]')
    gives 0 '{"sum_n":7000}'
}

@test "what is computed for the elements of --each does not pile up" {
    printf '{"s":"\\t%010000d","l":[%s0]}\n' 0 "$(repeat 1, 9999)" >in
    try in_little_memory --each e=l -o 'n=count_if(starts_with("{{e}}{{s}}", "1\t0"))' in
    gives 0 '{"n":9999}'
}

@test "each element of a long array has its unusable value counted, and the parent's counts once" {
    printf '{"s":"\\t","l":[%s0]}\n' "$(repeat 1, 9999)" >in
    try aggr --each e=l -o 'a=sum("{{e}}{{s}}{{e}}"), b=sum(s ?? 0)' -q --stats in
    gives 1 '{"a":0,"b":0}'
    says '"unusable":10001,'
}

@test "the elements of --each do not each search their parent" {
    printf '{"l":[%s2]}\n' "$(repeat 1, 199999)" >in
    try aggr --each e=l -o 'a=sum(e / length(l)), b=sum(l[-1])' in
    gives 0 '{"a":1.000005,"b":400000}'
    try aggr --each e=l -o 'sum(l[-1].x)' in
    gives 0 '{"sum_l_-1_x":0}'
    try aggr --each l -o 'last(.)' in
    gives 0 '{"last":{"l":2}}'
}

@test "what the elements of --each share is worked out afresh for each parent" {
    lines '{"k":"a","l":[{"m":[1,2]},{"m":[3]}]}' '{"l":[{"m":[4]}],"k":"b"}' '{"l":[{"m":[5]}]}' >in
    try aggr --each e=l --each f=e.m -o 'all=collect_field("{{uppercase(k)}} {{length(l)}} {{e.m[-1]}} {{f}}")' in
    gives 0 '{"all":["A 2 2 1","A 2 2 2","A 2 3 3","B 1 4 4","null 1 5 5"]}'
}

@test "nesting may be 1,024 deep" {
    local deepest
    deepest=$(repeat '{"a":[' 512)$(repeat ']}' 512)
    try aggr -o 'all=collect()' < <(lines "$deepest" "{\"a\":$deepest}" "$deepest" "{\"a\":$deepest}" "[$deepest]")
    gives 1 "{\"all\":[$deepest,$deepest,$deepest]}"
    says '^aggr: stdin:2: the record is nested over 1024 deep'
    says '^aggr: stdin:4: the record is nested over 1024 deep'
}

@test "nesting a million deep is one bad line" {
    try in_little_memory -o 'sum(n)' < <(lines '{"n":1}' "$(repeat '[' 1000000)" '{"n":2}')
    gives 1 '{"sum_n":3}'
    [[ ${stderr?} != *$'\n'* ]]
}

@test "each of many torn lines costs only itself" {
    local torn
    for torn in '{"a":[' '{"a":' '[' '[{"a":'; do
        try in_little_memory -o 'sum(n)' < <(yes "$torn" | head -20000 && lines '{"n":1}')
        gives 1 '{"sum_n":1}'
        says '^aggr: 2000[01] bad lines in all'
    done
}

@test "a number with a huge exponent is unusable" {
    try in_little_memory -o 'count(), sum(n), max(n)' < <(lines '{"n":1e'{,-}'999999999999}' '{"n":1}')
    gives 1 '{"count":3,"sum_n":1,"max_n":1}'
    says '^aggr: stdin:1: n: 1e999999999999 has an exponent past 9,999'
}
