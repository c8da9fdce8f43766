#!/usr/bin/env bats
# bats file_tags=address,portable,thread
# --memory: what does not fit goes to disk, and the rows stay the same.

load helpers

# records N: each has an id of its own, one of three keys, a number, and a second of its own.
records() {
    awk -v count="$1" 'BEGIN {
        for (i = 1; i <= count; i++)
            printf "{\"id\":\"id-%d\",\"k\":%d,\"x\":%d,\"t\":%d}\n", i, i % 3, i * 7919 % 10007, 1700000000 + i
    }'
}

# spills ARGUMENT...: over ./in, the job needs TMPDIR with a tiny bound and not without, and gives the same rows.
spills() {
    TMPDIR=absent aggr "$@" <in >expected
    aggr --memory 4K "$@" <in | cmp - expected
    TMPDIR=absent try aggr --memory 4K "$@" <in
    same "status $status" 'status 2'
    says '^aggr: absent: cannot make a file for what does not fit in memory: No such file'
}

# A sanitizer takes far more address space than these tests allow, and hides the size of the heap.
skip_under_sanitizer() {
    (ulimit -v 1000000 && aggr --version) &>/dev/null || skip 'this build needs a large address space'
}

@test "groups, waiting windows and sessions go to disk" {
    records 5000 >in
    spills -g id -o 'count(), sum(x), last(k)'
    spills -t t -w 1s -g k
    spills -t t -w 10s --slide 5s --fill -g k -o 'max(x)'
    spills -t t --gap 2s -g k -o 'collect_field(x)'
}

@test "groups that a count, a limit or a timer flushes go to disk" {
    records 6000 >in
    spills -g 'n=x % 2500' -c 2 -o 'sum(t), window.reason'
    spills -g 'n=x % 1500' --max-bytes 150 -o 'collect_field(id), increase(x), window.reason'
    spills -g 'n=x % 2500' -w 1d -o 'sum(t)'
}

@test "increase() and time_avg() go to disk, with many groups or with many readings out of order" {
    records 6000 | sort -t : -k 4 >in
    spills -t t -o 'increase(x), time_avg(x)'
    spills -t t -g 'n=x % 2000' -o 'increase(x), time_avg(x)'
    spills -t t -w 10s -g k -o 'increase(x), time_avg(x)'
    spills -t t --gap 2s -g k -o 'increase(x), time_avg(x)'
}

@test "with made-up time, counts and timers flush the same buffers from disk as from memory" {
    window_spill
}

@test "on a stream that falls silent, counts and timers flush groups that are on disk" {
    start_stream -g id -c 2 --memory 4K
    { records 3000 && lines '{"id":"id-7"}' '{"id":"id-5"}'; } >&"$STREAM_FD"
    eventually has_lines out 2
    send '{"id":"id-1"}'
    eventually has_lines out 3
    same "$(jq -r .id out | xargs)" 'id-7 id-5 id-1'
    end_stream
    start_stream -g id -w 200ms -o 'count(), window.reason' --memory 4K
    records 3000 >&"$STREAM_FD"
    eventually has_lines out 3000
    send '{"id":"id-1"}'
    eventually has_lines out 3001
    end_stream
    { seq -f 'id-%.0f 1 window' 3000 && lines 'id-1 1 window'; } | cmp - <(jq -r 'map(.) | join(" ")' out)
}

@test "the rows that a count has flushed on disk are written when a fault stops the job" {
    { records 3000 && records 2 && lines '{"id":"id-3","k":"oops"}' && records 9; } >in
    try aggr -g id -c 2 -o 'n=sum(k)' --strict --memory 4K in
    gives 2 '{"id":"id-1","n":2}' '{"id":"id-2","n":4}'
}

@test "the values of one group go to disk" {
    records 20000 >in
    spills -o 'count_distinct(id)'
    spills -o 'top(x, 3), distinct(x)'
    spills -o 'collect_field(id)'
    spills -o 'p99(x), percentile(x, 0), percentile(x, 100), median(k), median(x / (k + 1))'
    same "$(aggr --memory 4K -o 'median(t), count_distinct(x)' in --format raw)" '1700010000.5 10007'
}

@test "--sort, total() and --dedupe go to disk" {
    records 5000 >in
    spills -g id -o 'k=first(k)' -c 1 --dedupe x --dedupe-for 1h
    spills -g id -o 'k=first(k)' --sort -k --per k --limit 1000
    spills -g id -o 'x=sum(x)' --map 'id, share=x / total(x)'
}

@test "the values of --per go to disk, with --sort and without" {
    records 5000 >in
    spills -g id -o 'k=first(k), v=first(x % 1500)' --sort -k --per v --limit 2
    spills -g id -o 'v=first(x % 1500)' --per v --limit 2
}

@test "--dedupe finds what is on disk in a replay, in any other order, and between new values" {
    records 6000 >first
    { cat first && head -n 4000 first && sort -t : -k 4 first && records 9000 | paste -d '\n' - <(records 9000 | tac); } >in
    spills --dedupe id -o 'count(), sum(x)'
    same "$(jq .count expected)" 9000
}

@test "a sort of more runs than are merged at once keeps equal rows in their order" {
    records 20000 >in
    aggr -g id -o 'k=first(k)' --sort k --format raw --memory 1K in >sorted
    jq -r '"\(.id) \(.k)"' in | sort -s -k 2,2 | cmp - sorted
}

@test "random jobs give the same with a tiny bound as with none" {
    "$ROOT/tests/support/bounds.py" 1 "${SPILL_SEEDS:-40}"
}

@test "windows and sessions on disk are released by a current one, and the stream goes on" {
    local trigger
    for trigger in --window --gap; do
        start_stream -t t "$trigger" 1s -g id --memory 4K
        records 3000 >&"$STREAM_FD"
        send "{\"id\":\"now\",\"t\":$((EPOCHSECONDS + 1))}" '{"id":"ahead","t":4000000000}'
        eventually has_lines out 3001
        end_stream
        same "$status $(jq -r .id out | sed -n '1p; 3000,$p' | xargs)" '0 id-1 id-3000 now ahead'
    done
}

@test "SIGUSR1 flushes the groups on disk, and new ones follow" {
    start_stream -g id --memory 4K
    { records 3000 && lines 'the end'; } >&"$STREAM_FD"
    eventually has_lines err 1
    kill -USR1 "$STREAM_PID"
    eventually has_lines out 3000
    send '{"id":"id-1"}'
    end_stream
    same "$(sed -n '1p; 3000,$p' out)" '{"id":"id-1","count":1}' '{"id":"id-3000","count":1}' '{"id":"id-1","count":1}'
}

@test "a value that a group on disk refuses is reported once, with its line and text" {
    { records 5000 && lines '{"id":"id-9","x":"nine"}'; } >in
    try aggr -g id -o 'min(x), max(x)' --memory 4K --dead-letter dead --limit 1 in
    gives 1 '{"id":"id-1","min_x":7919,"max_x":7919}'
    says '^aggr: in:5001: x: "nine" cannot be compared'
    same "$(grep -c nine dead)" 1
    try aggr -g id -o 'min(x)' --memory 4K --strict --state s -t t -w 1000d --lateness end < <(sed '$s/}/,"t":1700000001}/' in)
    gives 2
    [[ ! -e s ]]
}

@test "a value is reported once, though several groups on disk and another aggregate refuse it" {
    { records 5000 && lines '{"ids":["id-9","id-8","id-7"],"x":"nine"}'; } | sed 's/"id":\("[^"]*"\)/"ids":[\1]/' >in
    local output_list
    for output_list in 'min(x)' 'sum(x), min(x)'; do
        try aggr --each id=ids -g id -o "$output_list" --memory 4K --dead-letter dead in
        same "$status $(grep -c nine dead)" '1 1'
        rm dead
    done
}

@test "a full TMPDIR is status 2, and leaves the state as it was" {
    records 10 | aggr -g id --state s >/dev/null
    cp s before
    records 20000 >in
    try bash -c 'ulimit -f 64 && aggr -g id --state s --memory 4K <in'
    gives 2
    says 'cannot write what does not fit in memory: File too large; set TMPDIR to a folder with room'
    cmp s before
}

@test "wherever in a save the disk fills up, no half-written state is left" {
    local job=(-t t -w 1000d -g id --lateness end --state s --memory 4K) kilobytes failures=0
    records 3000 >in
    for kilobytes in 100 150 200 300 400 500 600 800; do
        try bash -c "ulimit -f $kilobytes && aggr ${job[*]} <in"
        ((status == 0)) || failures=$((failures + 1))
        rm -f s
        same "$(echo s.*)" s.lock
    done
    ((failures > 1 && status == 0))
}

@test "a state that is larger than the address space is saved and loaded" {
    skip_under_sanitizer
    local job=(-j 1 --dedupe . --state s)
    seq -f '"%01000.0f"' 70000 | (ulimit -v 60000 && aggr "${job[@]}") >/dev/null
    (($(wc -c <s) > 70000000))
    same "$(seq -f '"%01000.0f"' 69001 71000 | (ulimit -v 60000 && aggr "${job[@]}"))" '{"count":71000}'
}

# open_scratch_files: the links in /proc to the files that the stream has open in ./scratch.
open_scratch_files() {
    find "/proc/$STREAM_PID/fd" -lname "$(pwd -P)/scratch/*" | grep .
}

@test "the file on disk is private, and SIGKILL leaves nothing" {
    [[ -d /proc/self/fd ]] || skip 'there is no /proc'
    mkdir scratch
    TMPDIR=scratch start_stream -g id --memory 4K
    records 20000 >&"$STREAM_FD"
    eventually open_scratch_files
    same "$(stat -L -c %a "$(open_scratch_files)")" 600
    kill -KILL "$STREAM_PID"
    await_stream
    same "$(ls -A scratch)" ''
}

@test "without the option, the bound follows ulimit -v" {
    skip_under_sanitizer
    seq 1500000 >in
    # Each limit meets the growth of the tables at another step.
    for limit in 74000 110000; do
        (ulimit -v "$limit" && aggr -j 2 -g n=. --format raw in) | sed -n '1p; $p; $=' >out
        same "$(<out)" '1 1' '1500000 1' 1500000
    done
    try bash -c 'ulimit -v 100000 && aggr -j 2 -g n=. --memory 1G in'
    gives 2
    says 'out of memory'
}

@test "the memory limit is the least of the process's own control group and its parents" {
    mkdir -p v{1,2}/proc/self v2/sys/fs/cgroup/slice/job v1/sys/fs/cgroup/memory/job
    lines 0::/slice/job >v2/proc/self/cgroup
    lines max >v2/sys/fs/cgroup/slice/job/memory.max
    same "$(memory_limit v2)" -1
    lines 268435456 >v2/sys/fs/cgroup/slice/memory.max
    same "$(memory_limit v2)" 268435456
    lines 4:memory:/job 0::/ >v1/proc/self/cgroup
    lines 9223372036854771712 >v1/sys/fs/cgroup/memory/memory.limit_in_bytes
    lines 1048576 >v1/sys/fs/cgroup/memory/job/memory.limit_in_bytes
    same "$(memory_limit v1)" 1048576
}

@test "a row that cannot fit stops the job before the input ends" {
    local output_list
    for output_list in 'collect()' 'distinct(.)'; do
        try aggr -o "$output_list" --memory 32K < <(seq -f '"a text that is long enough to fill a row soon, %.0f"' 1000000000)
        gives 2
        says '--memory is too small for one row'
    done
}

@test "what cannot go to disk stops the job at the bound" {
    skip_under_sanitizer
    try aggr -g n=. --batch .  --memory 1M < <(seq 1000000000)
    gives 2
    says '--memory is too small for the groups of --batch'
}

@test "a table or a history that outgrows the bound stops the job" {
    skip_under_sanitizer
    try aggr --lookup 'table[.]=-' -o 'count(table[.])' --memory 1M /dev/null < <(seq 1000000000)
    gives 2
    says '--memory is too small for the tables of --lookup'
    try bash -c 'seq 1000000000 | aggr -g n=. -c 1 --map "p=previous(count)" --memory 1M >/dev/null'
    gives 2
    says '--memory is too small for what previous'
}

@test "--memory takes a size" {
    refuses '--memory: "lots" will not do' --memory lots
    refuses '--memory: "0" will not do' --memory 0
}
