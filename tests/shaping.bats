#!/usr/bin/env bats
# bats file_tags=address
# Rows and events as they are written: --having, --map, --sort, --limit, and the files of --ports.

load helpers

late_input() {
    lines '{"t":"2024-05-01T10:00:10Z","n":1}' '{"t":"2024-05-01T10:05:00Z","n":2}' '{"t":"2024-05-01T10:00:20Z","n":4}'
}

@test "names and keys of any spelling come out as JSON" {
    try aggr -g '"a \"b\""=k, j' -o 'twice=j * 2, n=count()' < <(lines '{"k":{"y":[1,"],"],"x":"\n"},"j":1.50}')
    gives 0 '{"a \"b\"":{"x":"\n","y":[1,"],"]},"j":1.5,"twice":3,"n":1}'
}

@test "--having keeps rows, and --map then replaces them" {
    try aggr -g k -o 'total=sum(n)' --having 'total > 1' --map 'label="{{k}}: {{total}}", total=total | decimal(2)' \
        < <(lines '{"k":"a","n":1}' '{"k":"b\"","n":2.5}')
    gives 0 '{"label":"b\": 2.5","total":2.50}'
    says_nothing
}

@test "a value that is unusable in a row is reported with that row" {
    try aggr -g k -o 'next=k + 1' --map 'k, double=k * 2' --dead-letter dead < <(lines '{"k":"n/a"}' '{"k":2}')
    gives 1 '{"k":"n/a","double":null}' '{"k":2,"double":4}'
    says 'n/a.*is not a number'
    same "$(jq -c '[.kind, .row]' dead)" '["value",{"k":"n/a","next":null}]' '["value",{"k":"n/a","next":null}]'
}

@test "--strict writes the rows before an unusable one, and no others" {
    try aggr --strict -c 1 -o 'n=first(n) + 1' < <(lines '{"n":1}' '{"n":"x"}' '{"n":3}')
    gives 2 '{"n":2}'
}

@test "a late row says so last, after --map too" {
    try aggr -q -t t -w 1m --lateness 0 -o 'n=sum(n)' --map 'was=late, n' < <(late_input)
    gives 0 '{"was":null,"n":1}' '{"was":true,"n":4,"late":true}' '{"was":null,"n":2}'
    try aggr -q -t t -w 1m --lateness 0 -o 'n=sum(n)' --on-late add --having late --map n < <(late_input)
    gives 0 '{"n":4,"late":true}'
}

@test "--sort orders every kind of value, with null last both ways" {
    lines '{"k":null}' '{"k":"b"}' '{"k":10}' '{"k":{}}' '{"k":"9"}' '{"k":true}' '{"k":"2024-01-01T00:00:00Z"}' '{"k":[1]}' \
        '{"k":"2024-01-01T01:00:00+02:00"}' '{"k":false}' '{"k":"a"}' '{"k":-1.5}' >in
    same "$(aggr -g k --sort k in | jq -sc 'map(.k)')" \
        '[false,true,-1.5,"9",10,"2024-01-01T01:00:00+02:00","2024-01-01T00:00:00Z","a","b",[1],{},null]'
    same "$(aggr -g k --sort -k in | jq -sc 'map(.k)')" \
        '[{},[1],"b","a","2024-01-01T00:00:00Z","2024-01-01T01:00:00+02:00",10,"9",-1.5,true,false,null]'
}

@test "--sort tells long numbers apart" {
    try aggr -g k --sort -k --map k < <(lines '{"k":9007199254740992}' '{"k":9007199254740993}')
    gives 0 '{"k":9007199254740993}' '{"k":9007199254740992}'
}

@test "--sort is stable, and --limit keeps the start of it" {
    seq 3000 | jq -c '{id: ., a: (. * 7919 % 13), b: (. * 104729 % 5)}' >in
    jq -sc 'sort_by(-.a, .b)[]' in >sorted
    job=(-g id -o 'a=first(a), b=first(b)' --sort '-a,b' in)
    aggr "${job[@]}" | cmp - sorted
    for limit in 1 17 700 5000; do
        aggr "${job[@]}" --limit "$limit" | cmp - <(head -n "$limit" sorted)
    done
}

@test "with groups each window has its own top, and without them the windows compete" {
    lines '{"t":1714557600,"k":"a","n":1}' '{"t":1714557601,"k":"b","n":2}' '{"t":1714557660,"k":"a","n":9}' \
        '{"t":1714557661,"k":"b","n":3}' >in
    try aggr -t t -w 1m -g k -o 'n=sum(n)' --map 'k, n' --sort -n --limit 1 in
    gives 0 '{"k":"b","n":2}' '{"k":"a","n":9}'
    try aggr -t t -w 1m -g k -o 'n=sum(n)' --map 'k, n' --limit 1 in
    gives 0 '{"k":"a","n":1}' '{"k":"a","n":9}'
    try aggr -t t -w 1m -o 'n=sum(n)' --map n --sort -n --limit 1 in
    gives 0 '{"n":12}'
    try aggr -t t --gap 5s -g k -o 'n=sum(n)' --map 'k, n' --sort -n --limit 2 in
    gives 0 '{"k":"a","n":9}' '{"k":"b","n":3}'
}

@test "sorted rows are written while the stream goes on" {
    start_stream -t t -w 1m --lateness 0 -g k --map 'k, count' --sort -count
    send '{"t":1714557600,"k":"a"}' '{"t":1714557601,"k":"b"}' '{"t":1714557602,"k":"b"}' '{"t":1714557660,"k":"c"}'
    eventually has_lines out 2
    end_stream
    gives 0 '{"k":"b","count":2}' '{"k":"a","count":1}' '{"k":"c","count":1}'
}

@test "an event replaces the members whose names it needs" {
    try aggr --batch v --ports data < <(lines '{"_port":0,"v":1,"b\u0061tch":0,"_error":"mine"}')
    gives 0 '{"v":1,"_error":"mine","batch":1,"_port":"data"}'
    try aggr --batch v --ports error < <(lines '{"_error":"mine"}')
    same "$(jq -c '[keys_unsorted, ._error == "mine"]' <<<"$output")" '[["batch","_port","_error"],false]'
}

@test "the event of a record that is no object has it as a member" {
    try aggr --batch . --ports start < <(lines 7)
    gives 0 '{"value":7,"batch":7,"_port":"start"}'
}

@test "events that go where rows go are shaped, and those in files are not" {
    try aggr --batch v --ports start,end=ends --having 'v > 1' --map v < <(lines '{"v":1}' '{"v":2}')
    gives 0 '{"v":2}'
    same "$(<ends)" '{"v":2,"batch":1,"_port":"end"}' '{"v":2,"batch":2,"_port":"end"}'
}

@test "ports that name one file share it in order" {
    lines '{"v":1}' '{"v":2}' >in
    aggr --batch v --ports start=edges,end=./edges in
    same "$(jq -r ._port edges)" start end start end
    aggr --batch v --ports start,end=/dev/stdout in | cmp - edges
}

@test "a port file starts afresh, except with --state" {
    lines old >events
    lines '{"v":1}' | aggr --batch v --ports data=events
    lines '{"v":2}' | aggr --batch v --ports data=events --state state
    same "$(jq .v events)" 1 2
}

@test "a port file that cannot be opened stops the job" {
    refuses 'cannot open nowhere/events for the data port' --batch v --ports data=nowhere/events
}

@test "a failed write leaves no half row in a file" {
    seq 20000 >in
    try bash -c 'ulimit -f 100; aggr -g n=. in >>rows'
    gives 2
    says 'cannot write to standard output'
    aggr -g n=. in | head -n "$(wc -l <rows)" | cmp - rows
}

@test "--sort agrees with sort(1) on numbers of any sign and length, and on texts that share their start" {
    python3 -c '
import random
random.seed(1)
for _ in range(3000):
    digits = "123456789012345678901234567890123456"[:random.randrange(36)] + str(random.randrange(100, 1000))
    point = random.choice([1, 2, len(digits) - 1])
    print(random.choice(["", "-"]) + digits[:point] + "." + digits[point:])
print(0)' >numbers
    aggr -g n=. --sort n --map n numbers | tr -cd '0-9.\n-' >up
    LC_ALL=C sort -cnu up
    same "$(wc -l <up)" "$(LC_ALL=C sort -nu numbers | wc -l)"
    aggr -g n=. --sort -n --map n numbers | tr -cd '0-9.\n-' | tac | cmp - up
    jq -Rc '{s: ("é\u0000" + .)}' numbers >texts
    aggr -g s --sort s --map s texts | cmp - <(jq -sc 'unique[]' texts)
}

@test "--sort compares arrays by their elements" {
    try aggr -g k=. --sort k --map k < <(lines '["a",null]' '[10]' '["a"]' '[9,1]' '["a",[2]]' '[9]' '["ab"]')
    same "$(jq -sc 'map(.k)' <<<"$output")" '[[9],[9,1],[10],["a"],["a",[2]],["a",null],["ab"]]'
}

@test "--map sees the whole row, and NaN as the null that is written" {
    try aggr -g k -o 'x=first(x)' --map 'row=., none=x == null, size=length(k)' <<<'{"k":"é\n","x":NaN}'
    gives 0 '{"row":{"k":"é\n","x":null},"none":true,"size":2}'
}

@test "rows with differing names keep them through --sort" {
    lines 'exports.step = () => [{ n: 2, "a\"": "é" }, {}, { b: [1], n: 1 }];' >step.js
    try aggr --step step.js --sort n <<<1
    gives 0 '{"b":[1],"n":1}' '{"n":2,"a\"":"é"}' '{}'
}

@test "--sort orders durations by length, and reports an amount that it cannot order" {
    try aggr -g k=. --sort -k --map k < <(lines '"900ms"' '"€95.00"' '"1.2s"')
    gives 1 '{"k":"1.2s"}' '{"k":"900ms"}' '{"k":"€95.00"}'
    says 'is an amount'
}
