#!/usr/bin/env bats
# bats file_tags=address,clang,portable,thread
# Windows by the records' own time: when they close, and late, sliding, gap and filled ones.

load helpers
load support/timed

# Rows in the same seconds.
JOB=(-t t -o "from=time(window.start) - $TEN, s=collect_field(s)")

# The same for runs.
RUNS=(-t t -o "from=time(window.start) - $TEN, to=time(window.end) - $TEN, s=collect_field(s)")

@test "the event clock keeps its promises in made-up time" {
    window_clock
}

@test "unsorted history gives one row a window, from a file or a pipe" {
    at 7200 0:b 3600 1 7201 >in
    local rows=('{"k":"b","from":0,"s":[0]}' '{"k":"a","from":0,"s":[1]}' '{"k":"a","from":3600,"s":[3600]}'
        '{"k":"a","from":7200,"s":[7200,7201]}')
    try aggr "${JOB[@]}" -w 1m -g k in
    gives 0 "${rows[@]}"
    try aggr "${JOB[@]}" -w 1m -g k < <(cat in)
    gives 0 "${rows[@]}"
    says_nothing
}

@test "a window is written when the clock reaches its end and the lateness" {
    try aggr "${JOB[@]}" -w 1m --lateness 30s -q <<<"$(at 0 89 1 90 2 3)"
    gives 0 '{"from":0,"s":[0,1]}' '{"from":0,"s":[2,3],"late":true}' '{"from":60,"s":[89,90]}'
}

@test "the first late record gets a note, and the lateness that it names is enough" {
    at 0 5 200 15 >in
    for window in --window=1m --gap=10s '--window=1m --slide=20s'; do
        # shellcheck disable=SC2086
        aggr -t t $window --lateness 0 --stats in in 2>err >/dev/null
        same "$(grep -c -- 'in:4: .*--lateness' err)" 1
        jq -e '.late == 4' <(tail -1 err)
        # shellcheck disable=SC2086
        try aggr -t t $window --lateness "$(sed -n 's/.*--lateness //p' err)" in
        says_nothing
    done
}

@test "a late row says so after --map, and keeps to -c" {
    try aggr "${JOB[@]}" -w 1m --lateness 0 -c 2 -q --map s <<<"$(at 60 1 2 3)"
    gives 0 '{"s":[1,2],"late":true}' '{"s":[3],"late":true}' '{"s":[60]}'
}

@test "records that --where drops move the clock, and need no time" {
    start_stream "${JOB[@]}" -w 1d --lateness 0 --where 'k == "a"'
    send "$(at 0)" '{"k":"b"}' "$(at 86400:b)"
    eventually has_lines out 1
    end_stream
    gives 0 '{"from":-36000,"s":[0]}'
    says_nothing
}

@test "the clock runs on while input is silent" {
    start_stream -t t -w 1d --lateness 0 -o 'end=window.end, why=window.reason'
    send '{"t":"2024-05-01T23:59:59.9Z"}'
    eventually has_lines out 1
    end_stream
    gives 0 '{"end":"2024-05-02T00:00:00Z","why":"window"}'
}

@test "-c flushes inside a window, whose bounds stay put" {
    try aggr "${JOB[@]}" -w 1m -c 2 <<<"$(at 1 61 2 3)"
    gives 0 '{"from":0,"s":[1,2]}' '{"from":0,"s":[3]}' '{"from":60,"s":[61]}'
}

@test "a record counts in each sliding window that holds it, in the order read" {
    try aggr "${JOB[@]}" -w 50s --slide 20s <<<"$(at 45 5 15)"
    gives 0 '{"from":-40,"s":[5]}' '{"from":-20,"s":[5,15]}' '{"from":0,"s":[45,5,15]}' '{"from":20,"s":[45]}' \
        '{"from":40,"s":[45]}'
}

@test "distinct values over many overlapping windows are those of each window by itself" {
    awk 'BEGIN { srand(1); for (i = 0; i < 400; i++) printf "{\"t\":%d,\"v\":[%d,%d]}\n", 1714557600 + i / 2 + rand() * 30, rand() * 30, rand() * 5 }' >in
    local job=(-t t -w 30s --slide 1s -q --on-late add -o 'count_distinct(v[0]), distinct(v[0]), top(v[0], 3), top(v, 40), sum(v[1])' in)
    for lateness in end 5s; do
        # With a count, every window has buffers of its own.
        diff <(aggr "${job[@]}" --lateness $lateness) <(aggr "${job[@]}" --lateness $lateness -c 1000)
    done
    diff <(aggr -t t -w 30s --slide 1s -o 'distinct(v[])' in) <(aggr -t t -w 30s --slide 1s -o 'distinct(v[])' -c 1000 in)
}

@test "a record is late only for those of its sliding windows that have closed" {
    try aggr "${JOB[@]}" -w 2m --slide 1m --lateness 0 -q <<<"$(at 0 60 1)"
    gives 0 '{"from":-60,"s":[0]}' '{"from":-60,"s":[1],"late":true}' '{"from":0,"s":[0,60,1]}' '{"from":60,"s":[60]}'
}

@test "a run lasts through a pause of exactly --gap, for each group" {
    try aggr "${RUNS[@]}" --gap 10s -g k <<<"$(at 0 5:b 10 21 16:b)"
    gives 0 '{"k":"a","from":0,"to":10,"s":[0,10]}' '{"k":"b","from":5,"to":5,"s":[5]}' \
        '{"k":"b","from":16,"to":16,"s":[16]}' '{"k":"a","from":21,"to":21,"s":[21]}'
}

@test "a record joins two runs only while both are open" {
    at 0 20 10 >in
    try aggr "${RUNS[@]}" --gap 10s --lateness 10s in
    gives 0 '{"from":0,"to":20,"s":[0,20,10]}'
    try aggr "${RUNS[@]}" --gap 10s --lateness 9s in
    gives 0 '{"from":0,"to":0,"s":[0]}' '{"from":10,"to":20,"s":[20,10]}'
}

@test "a record of a run that has closed is late" {
    try aggr "${RUNS[@]}" --gap 10s --lateness 0 -g k -q <<<"$(at 0 11:b 9)"
    gives 0 '{"k":"a","from":0,"to":0,"s":[0]}' '{"k":"a","from":9,"to":9,"s":[9],"late":true}' \
        '{"k":"b","from":11,"to":11,"s":[11]}'
}

@test "--fill covers each group from its first window to the last of any" {
    try aggr "${JOB[@]}" -w 1m --fill -g k <<<"$(at 180:b 60:b 0)"
    gives 0 '{"k":"a","from":0,"s":[0]}' '{"k":"a","from":60,"s":[]}' '{"k":"b","from":60,"s":[60]}' \
        '{"k":"a","from":120,"s":[]}' '{"k":"b","from":120,"s":[]}' '{"k":"a","from":180,"s":[]}' \
        '{"k":"b","from":180,"s":[180]}'
}

@test "--fill takes a window that -c flushed as written, and a late group as seen" {
    try aggr "${JOB[@]}" -w 1m --fill -c 1 <<<"$(at 0 120)"
    gives 0 '{"from":0,"s":[0]}' '{"from":120,"s":[120]}' '{"from":60,"s":[]}'
    try aggr "${JOB[@]}" -w 1m --fill -g k --lateness 0 -q <<<"$(at 60 0:b)"
    gives 0 '{"k":"b","from":0,"s":[0],"late":true}' '{"k":"b","from":60,"s":[]}' '{"k":"a","from":60,"s":[60]}'
}

@test "a hole of 100,000 windows is filled, and a longer one reported, at any lateness" {
    same "$(at 0 100001 | aggr -t t -w 1s --fill -o 'count()' --having 'count == 0' | wc -l | tr -d ' ')" 100000
    for lateness in end 0 1m; do
        try aggr "${JOB[@]}" -w 1s --fill --lateness $lateness <<<"$(at 0 100002 100004)"
        gives 1 '{"from":0,"s":[0]}' '{"from":100002,"s":[100002]}' '{"from":100003,"s":[]}' \
            '{"from":100004,"s":[100004]}'
        says '100,000 empty windows, from 2024-05-01T10:00:01Z to 2024-05-02T13:46:42Z'
    done
}

@test "--since and --until keep a range of time, with a window or without" {
    at 59 60 119 120 >in
    try aggr -t t --since 2024-05-01T12:01 --tz Europe/Berlin --until $((TEN + 120)) -o 'collect_field(s)' --stats in
    gives 0 '{"collect_field_s":[60,119]}'
    says '"filtered":2,'
    try aggr "${JOB[@]}" -w 1m --fill --lateness 0 --until 2024-05-01T10:01 - <<<"$(at 0 200)"
    gives 0 '{"from":0,"s":[0]}'
    try aggr -t . --since 2h --until 1h <<<"$(for ago in 9000 5400 60; do lines $((EPOCHSECONDS - ago)); done)"
    gives 0 '{"count":1}'
    refuses '--until: is not after --since' -t t --since 1h --until 2h
    refuses '--since: "soon" will not do' -t t --since soon
    refuses '--since: "1714557600" is one time by itself and another' -t t --time-format epoch_ms --since 1714557600
    try aggr -t . --time-format epoch_ms --since 1714557600000 <<<'1714557599999 1714557600000'
    gives 0 '{"count":1}'
    refuses '--since: needs --time' --since 1h
    refuses 'another time in each piece' -t t --since 1h --partial
    refuses 'pass over the newest records' -t t --until 1h --state s
    refuses '--lateness: needs --window or --gap' -t t --since 1h --lateness 1m
}

@test "a state fits the same range, however it is spelled, and no other" {
    aggr -t t --since 1h --until 2100-01 --state s </dev/null
    aggr -t t --since 60m --until 2100-01-01T00:00Z --state s </dev/null
    refuses 'different job' -t t --since 2h --until 2100-01-01 --state s
}

@test "--fill by arrival writes rows although no record ever comes" {
    start_stream -w 10ms --fill --having 'count == 0' --map count
    eventually has_lines out 2
    end_stream
    same "$(sort -u out)" '{"count":0}'
}

# exact_rows FILE TIME KEY NUMBER: the count, sum and greatest number for each minute and key, in decimal arithmetic.
exact_rows() {
    python3 - "$@" <<'END'
import datetime, decimal, json, re, sys
decimal.getcontext().prec = 100
path, time, key, number = sys.argv[1:]
groups = {}
for line in open(path, encoding="utf-8"):
    record = json.loads(line, parse_float=decimal.Decimal, parse_int=decimal.Decimal)
    moment = datetime.datetime.fromisoformat(re.sub(r"\.\d+", "", record[time]).replace("Z", "+00:00"))
    groups.setdefault((int(moment.timestamp()) // 60 * 60, record.get(key)), []).append(record.get(number))
for (start, value), numbers in sorted(groups.items(), key=lambda group: group[0][0]):
    known = [each for each in numbers if each is not None]
    total, most = (f"{each.normalize():f}" for each in (sum(known, decimal.Decimal(0)), max(known, default=decimal.Decimal(-1))))
    print(f'{{"k":{json.dumps(value)},"at":{start},"n":{len(numbers)},"sum":{total},"max":{most}}}')
END
}

# is_exact LOG TIME KEY NUMBER
is_exact() {
    local log=$ROOT/../shared/data/$1
    [[ -e $log ]] || skip "the public logs are not in ../shared/data"
    exact_rows "$log" "${@:2}" >expected
    local job=(-t "$2" -w 1m -g "k=$3" -o "at=time(window.start), n=count(), sum=sum($4), max=max($4) ?? -1")
    has_lines expected 2
    aggr "${job[@]}" "$log" >from-file
    aggr "${job[@]}" < <(cat "$log") >from-pipe
    diff expected from-file
    diff expected from-pipe
}

@test "a real log that is mostly out of order gives one exact row for each minute and key" {
    is_exact zeek/known_services.ndjson ts port_proto port_num
    is_exact zeek/known_services.ndjson ts host port_num
}

@test "other real logs give exact answers" {
    is_exact zeek/dns.ndjson ts id.orig_h rtt
    is_exact zeek/ntp.ndjson ts id.resp_h root_delay
    is_exact gotestsum/go-test-json.out Time Package Elapsed
}
