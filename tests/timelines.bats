#!/usr/bin/env bats
# bats file_tags=address
# increase() and time_avg().

load helpers

TEN=1714557600 # 2024-05-01T10:00:00Z

# readings SECOND=VALUE...: records so many seconds after ten o'clock.
readings() {
    local each
    for each; do
        lines "{\"t\":$((TEN + ${each%=*})),\"v\":${each#*=}}"
    done
}

@test "they agree with their definitions, in any order, window and number of runs" {
    python3 "$ROOT/tests/timeline_oracle.py"
}

@test "without -t a counter is taken as read, and its rows add up to the whole across flushes, runs and pieces" {
    try aggr -o 'n=increase(.)' -c 2 <<<'10 15 null 3 4.5'
    gives 0 '{"n":5}' '{"n":3}' '{"n":1.5}'
    try aggr -o 'n=increase(.)' --state s <<<'10 15'
    try aggr -o 'n=increase(.)' --state s --drain <<<17
    gives 0 '{"n":7}'
    try aggr -o 'n=increase(.)' --state s <<<20
    gives 0 '{"n":3}'
    try aggr -o 'n=increase(.)' --merge <(aggr -o 'n=increase(.)' --partial <<<'10 15') \
        <(aggr -o 'n=increase(.)' --partial <<<'3 4')
    gives 0 '{"n":9}'
}

@test "a late reading revises the next window too, but only if it is the last of its own" {
    local job=(-t t -w 1m --lateness 0 -q -o "from=time(window.start) - $TEN, n=increase(v)")
    try aggr "${job[@]}" <<<"$(readings 0=10 30=20 60=50 120=60 20=15 180=61 40=45)"
    gives 0 '{"from":0,"n":10}' '{"from":60,"n":30}' '{"from":0,"n":10,"revised":true}' '{"from":120,"n":10}' \
        '{"from":0,"n":35,"revised":true}' '{"from":60,"n":5,"revised":true}' '{"from":180,"n":1}'
}

@test "a mean runs to the end of its window or of --until, and in a partial row only to the present" {
    try aggr -t t -w 1h --until $((TEN + 40)) -o 'time_avg(v)' --map time_avg_v <<<"$(readings 0=1 30=5)"
    gives 0 '{"time_avg_v":2}'
    try aggr -t t -o 'time_avg(v)' <<<"$(readings 0=1 30=5 40=100)"
    gives 0 '{"time_avg_v":2}'
    start_stream -t t -w 1000y -o 'mean=round(time_avg(v))' --map mean --max-bad any
    send '{"t":"1990-01-01","v":0}' "{\"t\":$((EPOCHSECONDS - 1)),\"v\":100}" '}'
    eventually has_lines err 1
    kill -s TERM "$STREAM_PID"
    await_stream
    gives 143 '{"mean":0,"partial":true}'
}

@test "a stream sums up its old readings, and reports one that would belong among them" {
    seq 0 60 600000 | awk -v ten=$TEN '{ print "{\"t\":" ten + $1 ",\"v\":" $1 % 6000 "}" }' >in
    local job=(-t t -w 1y -o 'increase(v), time_avg(v)')
    aggr "${job[@]}" --state s --lateness 0 in
    aggr "${job[@]}" --state whole --lateness end in
    (($(wc -c <s) * 2 < $(wc -c <whole)))
    readings 599999=7 >>in
    same "$(aggr "${job[@]}" --state s --lateness 0 --drain in)" "$(aggr "${job[@]}" in)"
    try aggr "${job[@]}" --lateness 0 in - <<<"$(readings 1=7)"
    gives 1 "$(aggr "${job[@]}" in)"
    says 'stdin:1: this record is left out.*it needed --lateness [0-9dhms]+$'
}

@test "a job that cannot put the readings in order is refused" {
    refuses 'as in -t at' -w 1m -o 'time_avg(v)'
    refuses 'several at once' -o 'increase(disks[].bytes)'
    refuses 'over sliding windows' -w 1m --slide 1s -o 'increase(v)'
    refuses 'needs whole windows' -t t -w 1m -c 5 -o 'increase(v)'
    refuses 'leave --on-late add out' -t t -w 1m --on-late add -o 'increase(v)'
}
