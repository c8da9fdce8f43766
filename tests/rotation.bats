#!/usr/bin/env bats
# --state: each line of a file counts once, as the file grows and is rotated.

load helpers

# rotate DIRECTIVE...: has logrotate rotate ./log.
rotate() {
    lines "\"$PWD/log\" {" 'rotate 2' "$@" '}' >logrotate.conf
    chmod 644 logrotate.conf
    PATH=$PATH:/usr/sbin logrotate --force --state logrotate.status logrotate.conf
}

# records FROM TO
records() {
    seq "$1" "$2" | sed 's/.*/{"n":&}/'
}

# counts COUNT SUM FILE...: a run gives these running totals, and no message.
counts() {
    try aggr --state s -o 'count(), sum(n)' "${@:3}"
    gives 0 "{\"count\":$1,\"sum_n\":$2}" && says_nothing
}

# survives MODE STEP: runs among random writes and up to two rotations. Each record's n is STEP more than the last.
survives() {
    local count=0 sum=0 round rotations
    RANDOM=${SEED:-1}
    touch log.2 log.1 log
    for ((round = 0; round < 15; round++)); do
        for ((rotations = round ? RANDOM % 3 : 0; ; rotations--)); do
            write_some "$2" >>log
            ((rotations)) || break
            rotate "$1"
        done
        counts "$count" "$sum" log.2 log.1 log
    done
}

write_some() {
    local sizes=(0 0 1 2 3 3 700) size
    size=${sizes[RANDOM % 7]}
    awk -v from="$count" -v to=$((count + size)) -v step="$1" \
        'BEGIN { for (i = from; i < to; i++) print "{\"n\":" 1 + i * step "}" }'
    sum=$((sum + size + $1 * size * (2 * count + size - 1) / 2))
    count=$((count + size))
}

@test "logrotate's create mode, with empty logs and two rotations between runs" {
    survives create 1
}

@test "logrotate's copytruncate mode, likewise" {
    survives copytruncate 1
}

@test "create mode, when all lines are the same" {
    survives create 0
}

@test "copytruncate mode, when all lines are the same" {
    survives copytruncate 0
}

@test "dated names, and names that keep their extension" {
    touch app.log
    counts 0 0 app.log
    records 1 2 >app.1.log
    counts 2 3 app.1.log app.log
    records 3 3 >app.1.log
    records 4 4 >log
    counts 4 10 app.1.log app.log log
    records 5 5 >>log
    rotate create dateext
    records 6 6 >>log
    counts 6 21 log-* log
}

@test "a writer finishes its line in the renamed file, runs later" {
    printf '{"n":1}\n{"n":' >log
    counts 1 1 log
    rotate create
    records 4 4 >>log
    counts 2 5 log.1 log
    printf '2}\n' >>log.1
    counts 3 7 log.1 log
}

@test "a line that copytruncate cuts in two is put together" {
    printf '{"n":1}\n{"n' >log
    counts 1 1 log
    printf '":' >>log
    rotate copytruncate
    printf '2' >>log
    counts 1 1 log.1 log
    printf '0}\n{"n":4}\n{"n":' >>log
    counts 3 25 log.1 log
    rotate copytruncate
    counts 3 25 log.1 log
    printf '100}\n' >>log
    rotate copytruncate
    counts 4 125 log.1 log
}

@test "a torn last line takes nothing from the next file, and is reported once its file is gone" {
    printf '{"n":1}\n{"n":' >log
    counts 1 1 log
    rotate create
    records 2 2 >log
    counts 2 3 log.1 log
    cp s s.copy
    rm log.1
    try aggr --state s -o 'count(), sum(n)' log
    gives 1 '{"count":2,"sum_n":3}'
    says '^aggr: log.1:2: .*\{"n":$'
    counts 2 3 log

    mv s.copy s
    rotate create
    try aggr --state s -o 'count(), sum(n)' log.1 log
    gives 1 '{"count":2,"sum_n":3}'
    says '^aggr: log.1:2: .*\{"n":$'
    counts 2 3 log.1 log
}

@test "a first line that completes nothing is read as usual" {
    printf '{"n":' >log.1
    lines oops '{' '"n": 1' '}' >log
    try aggr --state s log.1 log
    gives 1 '{"count":1}'
    says '^aggr: log:1: .*oops'
    lines '{' '"n": 1' '}' >log
    try aggr --state other log.1 log
    gives 0 '{"count":1}'
}

@test "a run between the copying and the truncating counts nothing twice" {
    records 1 1000 >log
    counts 1000 500500 log
    head -c 5000 log >log.1
    records 1001 1001 >>log
    counts 1001 501501 log.1 log
    cp log log.1
    counts 1001 501501 log.1 log
    records 1002 1002 | tee -a log.1 >>log
    records 1 1 >log
    counts 1003 502504 log.1 log
}

@test "a small log's copy is known by being younger than the log" {
    records 1 2 >log
    touch -t 202405011000 log
    counts 2 3 log
    rotate copy
    counts 2 3 log.1 log
    records 3 3 >>log
    counts 3 6 log.1 log
}

@test "a writer that does not append leaves a hole, which is skipped" {
    exec {writer}>log
    records 1 1000 >&"$writer"
    counts 1000 500500 log
    rotate copytruncate
    records 1 2 >&"$writer"
    counts 1002 500503 log.1 log
    records 3 3 >&"$writer"
    rotate copytruncate
    records 4 4 >&"$writer"
    counts 1004 500510 log.1 log
}

@test "a rotation that was not followed is reported once, and can be made good" {
    local mode
    for mode in create copytruncate; do
        rm -f s
        records 1 1 >log
        counts 1 1 log
        records 2 2 >>log
        rotate $mode
        records 4 4 >>log
        try aggr --state s -o 'count(), sum(n)' ./log
        gives 1 '{"count":2,"sum_n":5}'
        says '^aggr: ./log: .*lines may have been missed'
        counts 2 5 log
        counts 3 7 log.1 log
    done
}

@test "two rotations with only two names are reported" {
    records 1 1 >log.1
    records 2 2 >log
    counts 2 3 log.1 log
    for n in 3 4; do
        rotate create
        records $n $n >log
    done
    try aggr --state s -o 'count(), sum(n)' log.1 log
    gives 1 '{"count":4,"sum_n":10}'
    says '^aggr: log: .*lines may have been missed'
}

@test "a file is known by its content, whatever its name, inode or place in the list" {
    mkdir first
    records 1 2 >first/log.1
    records 3 4 >first/log
    counts 4 10 first/log.1 first/log
    cp -R first second
    rm -r first
    records 5 5 >>second/log
    counts 5 15 second/log second/log.1
    mv second/log elsewhere
    counts 5 15 elsewhere
}

@test "a new log that only starts like the old one is new" {
    records 1 2000 >log
    counts 2000 2001000 log
    cp log old
    { records 1 1999 && records 1 5; } >log
    counts 4004 4000015 old log
}

@test "two files with the same lines both count, and a file that is named twice counts once" {
    records 1 2 | tee a >b
    ln -s a link
    counts 4 6 a b a ./a link
    records 3 3 >>b
    counts 5 9 b a
}

@test "a file is remembered through runs that do not name it" {
    records 1 1 >a
    records 2 2 >b
    counts 1 1 a
    counts 2 3 b
    counts 2 3 </dev/null
    counts 2 3 a b
}

@test "a missing file gets a note, unless all are missing" {
    records 1 1 >log
    try aggr --state s log.1 log
    gives 0 '{"count":1}'
    says '^aggr: log.1: skipped'
    refuses 'log.2: cannot read it' --state s log.2 log.1
}

@test "more files than the usual limit of descriptors" {
    records 1 300 | split -l 1 - part
    ulimit -S -n 64
    counts 300 45150 part*
    counts 300 45150 part*
}

@test "a run with little new input does not read the old again" {
    records 1 100000 >log
    counts 100000 5000050000 log
    printf 'not JSON any more' | dd of=log bs=1 seek=500000 conv=notrunc 2>/dev/null
    lines '{"n":1}' oops >>log
    try aggr --state s -o 'count(), sum(n)' --stats log
    gives 1 '{"count":100001,"sum_n":5000050001}'
    says '^aggr: log:100002: '
    says '"bad":1,.*"bytes":13,'
}

@test "a file in any layout may stop at any byte between runs" {
    local text=$'\xEF\xBB\xBF{"a":"é"}\r\n12\n{\n  "b": [\n  ]\n}\n{"c":\n{}{} 3\n[\n {"d":4},\n {}\n]\nno\n5\n' at LC_ALL=C
    for ((at = 0; at < ${#text}; at++)); do
        printf %s "${text:at:1}" >>log
        aggr --state s -c 1 -o 'collect()' --max-bad any log
    done >rows 2>messages
    try aggr -c 1 -o 'collect()' --max-bad any log
    gives 0 "$(<rows)"
    same "$(cut -d ' ' -f 2 messages)" log:7: log:13:
}

@test "a signal leaves the rest of a file for the next run" {
    records 1 3000 >log
    # shellcheck disable=SC2016 # for the command's shell
    AGGR_BLOCK_SIZE=100 try aggr --state s -c 1500 -o 'sum(n)' --exec 'kill -TERM $PPID; cat' log
    gives 143 '{"sum_n":1125750}'
    try aggr --state s -c 1500 -o 'sum(n)' log
    gives 0 '{"sum_n":3375750}'
}
