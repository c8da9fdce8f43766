#!/usr/bin/env bats
# bats file_tags=address,clang,thread,portable
# -F, and the saves of a live run. How rotation is understood is tested in rotation.bats.

load helpers
load support/logs

# follow ARGUMENT...: starts aggr -F, with its output in ./out and ./err.
follow() {
    aggr -F "$@" >out 2>err 3>&- &
    FOLLOWER=$!
}

# follow_each ARGUMENT...: the same, with each record's n on a line of its own.
follow_each() {
    follow -c 1 -o 'first(n)' --format raw "$@"
}

# stop [SIGNAL]: ends it, and leaves the results for `gives` and `says`.
stop() {
    kill "-${1:-TERM}" "$FOLLOWER"
    status=0
    wait "$FOLLOWER" 2>/dev/null || status=$?
    FOLLOWER=
    # shellcheck disable=SC2034 # for helpers.bash
    output=$(<out) stderr=$(<err)
}

teardown() {
    [[ -z ${FOLLOWER-} ]] || stop KILL
}

# has_seen N: waits until it has written the numbers up to N, and nothing else.
has_seen() {
    eventually has_lines out "$1" && same "$(<out)" "$(seq "$1")"
}

@test "a log is followed through every kind of rotation" {
    local n=2 how
    records 1 2 >log
    follow_each log
    for how in create copytruncate 'create compress' 'copytruncate compress' 'nocreate compress'; do
        has_seen $n
        records $((n + 1)) $((n + 2)) >>log
        # shellcheck disable=SC2086 # several directives
        rotate $how
        records $((n + 3)) $((n += 4)) >>log
    done
    has_seen $n
    stop
    says_nothing
}

@test "a log that is deleted or moved away is read to its end" {
    mkdir away
    records 1 2 >log
    follow_each log
    has_seen 2
    exec {writer}>>log
    rm log
    records 3 4 >&"$writer"
    has_seen 4
    records 5 6 >log
    has_seen 6
    mv log away
    records 7 8 >log
    has_seen 8
    records 9 9 >>away/log
    has_seen 9
    stop
    says_nothing
}

@test "a log that is truncated starts again, and one that is edited goes on" {
    records 1 9 >log
    follow_each log
    has_seen 9
    sed -i.bak 2d log
    records 10 10 >>log
    has_seen 10
    records 11 11 >log
    has_seen 11
}

@test "a truncation is reported only if aggr was not watching when it came" {
    records 1 2 >log
    follow_each log
    has_seen 2
    sleep 0.3 # the quiet is the input here
    records 3 3 >log
    has_seen 3
    [[ ! -s err ]]
    kill -STOP "$FOLLOWER"
    records 9 9 >>log
    records 4 4 >log
    sleep 1.6
    kill -CONT "$FOLLOWER"
    has_seen 4
    stop
    says 'log: it was replaced or truncated'
}

@test "a file that is fetched again slowly, in place or after its removal, goes on" {
    local n=20 remove
    records 1 $n >log
    follow_each log
    for remove in true rm; do
        has_seen $n
        sleep 0.3 # the pauses are the input here
        $remove log
        { sleep 0.4 && records 1 5 && sleep 0.4 && records 6 $((n + 1)); } >log
        n=$((n + 1))
    done
    has_seen $n
    stop
    says_nothing
}

@test "an input that stays absent is reported after a while, and one that comes is not" {
    records 1 1 >first
    follow_each first soon 'never/*.log'
    has_seen 1
    records 2 2 >soon
    eventually test -s err
    stop
    [[ $stderr == 'aggr: never/*.log: it does not exist yet; waiting for it' ]]
}

@test "a file that is written anew in place, with its old lines first, goes on" {
    records 1 5 >log
    follow_each log
    has_seen 5
    records 1 7 >new
    cp new log
    has_seen 7
}

@test "the temporary file of an edit in a followed folder is no input" {
    mkdir d
    records 1 3000 >d/log
    follow_each d
    for n in 3000 3001 3002; do
        has_seen $n
        sed -i "1d; \$a {\"n\":$((n + 1))}" d/log
    done
    has_seen 3003
}

@test "half a line waits for its rest" {
    printf '{"n":1}\n{"n"' >log
    follow_each log
    has_seen 1
    printf ':2}\n' >>log
    has_seen 2
}

@test "folders and patterns gain files, and a file may come later" {
    mkdir d
    records 1 1 >d/a
    follow_each d 'p/*/app.log' later/log
    has_seen 1
    mkdir -p d/below p/x later
    records 2 2 >d/below/b
    has_seen 2
    records 3 3 | tee p/x/other.log >p/x/app.log
    has_seen 3
    records 4 4 >later/log
    has_seen 4
    records 5 5 | gzip >d/c.gz
    has_seen 5
}

@test "its own outputs in a followed folder are no input, nor are their rotated forms" {
    records 1 2 >a
    records 9 9 >rows.1
    follow --state s --append rows --dead-letter letters -c 1 -o 'n=first(n)' .
    eventually has_lines rows 2
    { lines oops && records 3 3; } >>a
    eventually has_lines rows 3
    stop
    same "$(<rows)" "$(records 1 3)"
    same "$(wc -l <letters)" 1
}

@test "more files than descriptors" {
    mkdir d
    records 1 200 | split -l 1 - d/part
    ulimit -n 80
    follow_each d
    has_seen 200
    records 201 201 >>d/parthr
    has_seen 201
}

@test "pipes are read beside the files, and a named one outlives its writers" {
    mkfifo one two
    records 1 1 >log
    follow_each one two log
    has_seen 1
    exec {writer}>one
    printf '{"n":' >&"$writer"
    records 2 2 >two
    has_seen 2
    records 3 3 >two
    has_seen 3
    printf '4}\n{"n' >&"$writer"
    has_seen 4
    stop
    says '^aggr: one:2: '
}

@test "it ends when its only inputs are pipes that have ended" {
    try aggr -F - <(seq 2) < <(seq 3)
    gives 0 '{"count":5}'
}

@test "a backlog makes nothing late" {
    seq -f '{"t":%.0f}' 1714557600 1714564800 | tee a >b
    follow -t t -w 1h --lateness 0 -o 'count()' --map count a b
    eventually has_lines out 2
    stop
    gives 143 '{"count":7200}' '{"count":7200}' '{"count":2,"partial":true}'
    says_nothing
}

@test "lines that are there when a signal comes still count" {
    lines oops >log
    follow --dead-letter letters log
    eventually has_lines letters 1
    seq 3 >>log
    stop
    gives 143 '{"count":3}'
}

@test "it saves its state as soon as it knows its files, and a run from cron can take over" {
    records 1 2 >log
    follow --state s -o 'count(), sum(n)' log
    eventually test -e s
    stop KILL
    records 3 3 >>log
    rotate create compress
    try aggr --state s -o 'count(), sum(n)' log
    gives 0 '{"count":3,"sum_n":6}'
}

@test "a run on a pipe saves too, every 10 seconds" {
    start_stream --state s
    send 1 2
    eventually test -e s
    kill -KILL "$STREAM_PID"
    await_stream
    try aggr --state s <<<3
    gives 0 '{"count":3}'
}

@test "with --append, each row is written once however often it is killed" {
    rotations follow 3
}

@test "--drain reads the last lines when a signal ends the run, with a state or without" {
    local state
    for state in '' '--state s'; do
        printf '{"n":1}\n2024-05-01T10:00:00Z stdout F {"n":2}' >a
        printf 'text' >b
        : >c
        # shellcheck disable=SC2086 # an option and its value
        follow_each --drain --text n $state a b c
        has_seen 1
        stop
        gives 143 1 2 text
    done
    lines '' '{"n":3}' >>a
    try aggr -c 1 -o 'first(n)' --format raw --text n --state s a b c
    gives 0 3
}
