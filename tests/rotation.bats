#!/usr/bin/env bats
# bats file_tags=address,clang,portable
# --state: each line of a file counts once, as the file grows and is rotated.

load helpers
load support/logs

# counts COUNT SUM FILE...: a run gives these running totals, and no message.
counts() {
    try aggr --state s -o 'count(), sum(n)' "${@:3}"
    gives 0 "{\"count\":$1,\"sum_n\":$2}" && says_nothing
}

# doubts REGEX COUNT SUM FILE...: a run gives these running totals, and says that they may be wrong.
doubts() {
    try aggr --state s -o 'count(), sum(n)' "${@:4}"
    gives 1 "{\"count\":$2,\"sum_n\":$3}" && says "$1"
}

# in_order "N..." FILE...: a run reads these records, and no others.
in_order() {
    try aggr --state s --drain -o 'n=collect_field(n)' "${@:2}"
    gives 0 "{\"n\":[${1// /,}]}"
}

# beats COUNT: adds the same line so many times to the log.
beats() {
    seq "$1" | sed 's/.*/{"n":1}/' >>log
}

@test "random histories under logrotate are exact, or say why they may not be" {
    rotations cron 12
}

@test "forms are found under the names that rotation gives, and read oldest first" {
    local names name n
    for names in 'app.log.10 app.log.9.gz app.log.8 app.log.7 app.log.6 app.log.5 app.log.4 app.log.3 app.log.2 app.log.1' \
        'app.2.log.zst app.1.log' 'app.log-20240430.xz app.log-20240501.bz2' 'app.log.2024-04-30_23 app.log.2024-05-01_00' \
        'app-2024-04-30T10-00-00.000.log.gz app-2024-05-01T10-00-00.000.log' 'app.log.1 app.log.0' app.log.old; do
        rm -f s app*
        records 0 0 >app.log
        in_order 0 app.log
        n=0
        for name in $names; do
            records $((++n)) $n >>app.log
            case $name in
            *.gz) gzip ;; *.zst) zstd -q ;; *.xz) xz ;; *.bz2) bzip2 ;; *) cat ;;
            esac <app.log >"$name"
            : >app.log
        done
        records 99 99 | tee app.log.bak app-1.log app.log.x1 >app.log
        in_order "$(seq -s ' ' $n) 99" app.log
    done
}

@test "forms whose numbers grow with each rotation" {
    records 1 2 >log
    in_order '1 2' log
    records 3 3 >>log
    mv log log.1
    records 4 4 >log.2
    records 5 5 >log
    touch -t 202405011000 log.1
    in_order '3 4 5' log
    records 6 6 >>log
    mv log log.3
    records 7 7 >log
    in_order '6 7' log
}

@test "forms from before the first run count only for what they gain, unless they are named" {
    records 1 2 >log
    rotate create compress delaycompress
    records 3 4 >>log
    rotate create compress delaycompress
    records 5 5 >>log
    in_order 5 log
    cp s unnamed
    in_order '1 2 3 4' log*
    mv unnamed s
    records 6 6 >>log.1
    rotate create compress delaycompress
    records 7 7 >>log
    in_order '6 7' log
}

@test "a log that is not there for now is not missed, and its forms are read" {
    records 1 1 >log
    counts 1 1 log
    records 2 2 >>log
    rotate nocreate compress
    counts 2 3 log
    records 3 3 >log
    rotate nocreate compress
    counts 3 6 log
    records 4 4 >log
    counts 4 10 log
}

@test "a folder has several logs, and a new one may already have been rotated" {
    mkdir d
    records 1 2 >d/a.log
    counts 2 3 'd/*.log'
    records 3 3 >>d/a.log
    mv d/a.log d/a.log.1
    records 4 4 >d/b.log.1
    records 5 5 >d/b.log
    counts 5 15 'd/*.log'
    counts 5 15 d
}

@test "the forms of a link lie beside its target, which may change" {
    mkdir pod
    records 1 1 >pod/0.log
    ln -s pod/0.log link
    counts 1 1 link
    records 2 2 >>pod/0.log
    mv pod/0.log pod/0.log.20240501-100000
    gzip pod/0.log.2*
    records 3 3 >pod/0.log
    counts 3 6 link
    records 4 4 >>pod/0.log
    records 5 5 >pod/other.log
    ln -sf pod/other.log link
    counts 5 15 link
}

@test "an old archive is not decompressed again" {
    records 1 100000 >log
    counts 100000 5000050000 log
    rotate create compress delaycompress
    counts 100000 5000050000 log
    records 1 1 >>log
    rotate create compress delaycompress
    # Only its start is left to be looked at.
    touch -r log.2.gz time
    truncate -s 100000 log.2.gz
    touch -r time log.2.gz
    counts 100001 5000050001 log*
    counts 100001 5000050001 log
}

@test "an archive that is still being written is left alone" {
    records 1 3 >log
    counts 3 6 log
    records 4 5 >>log
    mv log log.1
    records 6 6 >log
    gzip <log.1 | head -c 30 >log.1.gz
    counts 6 21 log
    gzip -f log.1
    counts 6 21 log
}

@test "a form may be overwritten by the next" {
    touch log.1
    records 1 2 >log
    counts 2 3 log
    for n in 3 6; do
        records $n $n >>log
        cp log log.1
        records $((n + 1)) $((n + 2)) >log
        counts $((n + 2)) $(((n + 2) * (n + 3) / 2)) log
    done
}

@test "a container's line may be rotated between its pieces" {
    lines '2024-05-01T10:00:00Z stdout P {"n":' >log
    counts 0 0 log
    lines '2024-05-01T10:00:00Z stdout P 4' >>log
    rotate create
    lines '2024-05-01T10:00:00Z stdout F 2}' >>log
    counts 1 42 log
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
    rotate create 'rotate 1'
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

@test "a form that was deleted unread is reported once, and can be made good" {
    local mode
    for mode in create copytruncate; do
        rm -f s log*
        records 1 2 >log
        counts 2 3 log
        records 3 3 >>log
        rotate $mode
        records 4 4 >>log
        mv log.1 "$BATS_FILE_TMPDIR"
        doubts '^aggr: ./log: .*lines may have been missed' 3 7 ./log
        counts 3 7 log
        mv "$BATS_FILE_TMPDIR/log.1" .
        counts 4 10 log
    done
}

@test "so is one between others, and the form of a log that was empty" {
    records 1 2 >log
    counts 2 3 log
    for n in 3 4 5; do
        rotate create compress
        records $n $n >log
    done
    rm log.2.gz
    doubts 'the rotated form after log.3.gz is missing' 4 12 log
    rotate create compress
    counts 4 12 log
    records 6 6 >log
    rotate create compress
    rm log.1.gz
    doubts 'missed' 4 12 log
}

@test "a log of one repeated line is unsure only until it is known how it is rotated" {
    beats 2
    counts 2 2 log
    rotate copytruncate
    beats 3
    doubts 'cannot be sure .*log.1 also begins the next file' 5 5 log
    rotate copytruncate
    beats 1
    counts 6 6 log
    rotate copytruncate
    beats 9
    counts 15 15 log
}

@test "a banner of several lines is not taken for a copy" {
    records 1 3 >log
    counts 3 6 log
    records 7 7 >>log
    rotate copytruncate
    records 1 3 >log
    counts 7 19 log
    rotate copytruncate
    { records 1 3 && records 8 8; } >log
    counts 11 33 log
}

@test "lines that were read after the log was copied are not missed in the copy" {
    records 1 5 >log
    counts 5 15 log
    cp log log.1
    records 6 6 >>log
    counts 6 21 log
    records 7 7 >log
    counts 7 28 log
    gzip log.1
    counts 7 28 log
}

@test "nor are they if later forms are empty" {
    records 1 5 >log
    counts 5 15 log
    cp log log.1
    counts 5 15 log
    : >log
    rotate copytruncate
    records 6 7 >log
    counts 7 28 log
}

@test "a file that is moved goes on, also where it gets another inode" {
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
    cp -p elsewhere further
    rm elsewhere
    counts 5 15 further
    gzip further
    counts 5 15 further.gz
}

@test "a log may be renamed to anything, or rotated into another folder that is an input" {
    mkdir old
    records 1 2 >log
    counts 2 3 log old/../log
    records 3 3 >>log
    mv log previous
    records 4 5 >log
    counts 5 15 log
    records 6 6 >>log
    rotate copytruncate compress 'olddir old'
    counts 6 21 old log
}

@test "any other file counts, whatever it resembles" {
    for n in 1 2 3; do
        records 1 1 >"order$n"
        counts $n $n "order$n"
        rm "order$n"
    done
    records 1 3000 >a
    sed 's/:1500}/:1501}/' a >b
    counts 3003 4501503 a
    touch -r a b
    rm a
    counts 6003 9003004 b
    cp b c
    counts 9003 13504505 b c
}

@test "a short file that begins with all of one that is gone is a doubt" {
    records 1 2 >a
    counts 2 3 a
    records 1 3 >b
    rm a
    doubts '^aggr: b: cannot be sure .* all of a, which is gone' 5 9 b
}

@test "a file that is fetched again goes on, compressed or not" {
    local n
    for n in 1 2 3000; do
        records 1 $n >new
        gzip <new >new.gz
        mv new export
        mv new.gz other.gz
        counts $((2 * n)) $((n * (n + 1))) export other.gz
    done
}

@test "an edited file goes on after the last lines that were read" {
    { records 1 20 && lines oops && records 21 22; } >log
    try aggr --state s -o 'count(), sum(n)' log
    records 23 23 >>log
    sed -i.bak '/oops/d; 1d' log
    lines again >>log
    try aggr --state s -o 'count(), sum(n)' log
    gives 1 '{"count":23,"sum_n":276}'
    says '^aggr: log:23: .*again'
    records 24 24 >>log
    counts 24 300 log
    # So does one that is rotated before the next run, and a form.
    sed -i.bak 2d log
    records 25 25 >>log
    rotate create
    try aggr --state s -o 'count(), sum(n)' log
    gives 0 '{"count":25,"sum_n":325}'
    sed -i.bak /again/d log.1
    counts 25 325 log
}

@test "only a terminal is told that a file was edited" {
    records 1 20 >log
    counts 20 210 log
    sed -i.bak 1d log
    counts 20 210 log
    sed -i.bak 1d log
    try python3 "$ROOT/tests/support/terminal.py" 80 sh -c 'aggr --state s -o "count(), sum(n)" log 2>&1 >/dev/null'
    [[ $output == *'aggr: log: it has been edited; going on at line 19,'* ]]
}

@test "a short log that is replaced by a copy of itself raises no doubt" {
    records 1 2 >log
    counts 2 3 log
    rotate create
    records 3 3 >>log
    counts 3 6 log
    cp log new && mv new log
    counts 3 6 log
    mkdir copies && cp -p log log.1 copies && mv copies/* .
    counts 3 6 log
}

@test "if they are not to be found, the job stops until that is put right" {
    local edit
    records 1 20 >whole
    cp whole log
    counts 20 210 log
    cp s before
    # shellcheck disable=SC2016 # for sed
    for edit in '$d' '10,$d' 's/n/N/' 's/}/,"v":2}/' '/:5}/!d'; do
        sed "$edit" whole >new
        mv new log
        refuses '^aggr: log: it has been edited, and the last of the 20 lines .* delete all those' --state s -o 'count(), sum(n)' log
        cmp s before
    done
    records 21 21 >log
    doubts 'may have been missed' 21 231 log
}

@test "--drain reads a last line without a newline, also one that an earlier run left" {
    printf '1\n2' >a
    printf '3' >b
    aggr --state s -c 9 -o 'collect()' a
    try aggr --state s -c 9 -o 'collect()' --drain a b
    gives 0 '{"collect":[1,2,3]}'
    lines '' 4 >>b
    try aggr --state s -c 9 -o 'collect()' --drain a b
    gives 0 '{"collect":[4]}'
}

@test "a capability to read is as good as a permission" {
    local capability=(setpriv --reuid 65534 --clear-groups --regid 65534 --inh-caps +dac_read_search --ambient-caps +dac_read_search)
    "${capability[@]}" true || skip 'capabilities cannot be given here'
    mkdir -m 700 closed
    mkdir -m 777 open
    records 1 2 >closed/log
    "${capability[@]}" "$AGGR_PROGRAM" --state open/s closed/log
    mv closed/log closed/log.1
    records 3 3 | tee -a closed/log.1 >closed/log
    try "${capability[@]}" "$AGGR_PROGRAM" --state open/s closed/log
    gives 0 '{"count":4}'
}

@test "a file of the kernel is read whole each time" {
    local file=/sys/class/net/lo/mtu
    [[ -r $file ]] || skip "there is no $file"
    try aggr $file
    gives 0 '{"count":1}'
    aggr --state s $file /proc/self/oom_score
    try aggr --state s $file /proc/self/oom_score
    gives 0 '{"count":4}'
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
    ulimit -n 64
    counts 300 45150 part*
    counts 300 45150 part*
}

@test "a run with little new input does not read a large log again" {
    { records 1 50000 && printf '%20000000s\n' '' && records 50002 100000; } >log
    counts 99999 4999999999 log
    printf 'not JSON any more' | dd of=log bs=1 seek=500000 conv=notrunc 2>/dev/null
    lines '{"n":1}' oops >>log
    try aggr --state s -o 'count(), sum(n)' --stats log
    gives 1 '{"count":100000,"sum_n":5000000000}'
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
    lines 'exports.step = (records) => {' '    if (records[0].n === 1) process.kill(process.ppid, "SIGTERM");' \
        '    return { sum_n: records.reduce((sum, { n }) => sum + n, 0) };' '};' >s.js
    AGGR_BLOCK_SIZE=100 try aggr --state s -c 1500 --step s.js log
    gives 143 '{"sum_n":1125750}'
    try aggr --state s -c 1500 --step s.js log
    gives 0 '{"sum_n":3375750}'
}
