#!/usr/bin/env bats
# bats file_tags=address,portable,thread
# The same bytes at any thread count and block size.

load helpers

# Orders with faults of every kind among them, and records over several lines.
make_orders() {
    awk 'BEGIN {
        for (i = 1; i <= 30000; i++) {
            if (i % 4001 == 0) print "{\"id\":" i ",\"tags\":["
            else if (i % 3001 == 0) print "{\n  \"id\": " i ",\n  \"k\": 1,\n  \"t\": 1700000000,\n  \"l\": [\n    {}\n  ]\n}"
            else if (i % 2003 == 0) print ""
            else printf "{\"id\":%d,\"k\":%d,\"t\":%d,\"v\":%s,\"l\":[%d,%d]}\n", i, i * i % 97,
                1700000000 + i - i * 7 % 50, i % 5003 ? i % 1000 "." i % 7 : "\"n/a\"", i % 3, i % 5
        }
    }' >in
}

outcome() {
    rm -f dead
    aggr --dead-letter dead "$@" 2>err || echo "status $?"
    cat err dead
}

# agrees ARGUMENT...: rows, messages, status and dead letter are those of one thread with one block.
agrees() {
    AGGR_BLOCK_SIZE=16M outcome -j 1 "$@" <in >expected
    grep -q '^aggr: stdin:4008: ' expected
    AGGR_BLOCK_SIZE='' outcome -j 4 "$@" <in | cmp - expected
    AGGR_BLOCK_SIZE=1000 outcome -j 7 "$@" <in | cmp - expected
    AGGR_BLOCK_SIZE=4K outcome -j 3 "$@" < <(cat in) | cmp - expected
}

@test "plain groups, few and many" {
    make_orders
    agrees -g k -o 'count(), sum(v), min(v), first(id), last(id)'
    agrees -g id -o 'count(), sum(v), max(t)'
}

@test "counts and order-sensitive aggregates" {
    make_orders
    agrees -g k -c 50 -o 'first(id), last(id), sum(v), ids=collect_field(id)'
}

@test "event time with late records" {
    make_orders
    agrees -t t -w 10s --lateness 20s -g 'k % 3' -o 'count(), max(v), first(id)'
}

@test "unnesting, filtering and limits" {
    make_orders
    agrees --each e=l --where 'e != 1' -g e,k --max-groups 150 --max-bytes 1K -o 'count(), last(id)'
}

@test "--strict stops at the same line" {
    make_orders
    agrees --strict -c 100
}

@test "lines so short that a block makes too many items are all counted" {
    seq 300000 >in
    try aggr -j 3 -o 'count(), sum(.), last(.)' in
    gives 0 '{"count":300000,"sum":45000150000,"last":300000}'
}

@test "a record with more elements than a block may hold keeps its place in the order" {
    lines '{"l":[-1]}' '{"l":[-2]}' "{\"l\":[$(seq -s , 20000)]}" '{"l":[-3]}' >in
    try aggr -j 2 --each l -c 10001 -o 'count(), first(l), last(l)' in
    gives 0 '{"count":10001,"first_l":-1,"last_l":9999}' '{"count":10001,"first_l":10000,"last_l":20000}' \
        '{"count":1,"first_l":-3,"last_l":-3}'
}

@test "files keep their order and their own line numbers" {
    seq 50000 >a
    { seq 50001 70000 && echo oops && seq 70001 90000; } >b
    try aggr -j 4 -o 'count(), first(.), last(.)' a b - <<<90001
    gives 1 '{"count":90001,"first":1,"last":90001}'
    says '^aggr: b:20001: '
}

@test "standard input is read from where it stands" {
    seq 50000 >in
    skip_first() { read -r _ && aggr "$@"; }
    try skip_first -j 2 -o 'count(), first(.)' <in
    gives 0 '{"count":49999,"first":2}'
}

@test "a file that shrinks while it is read is reported" {
    seq 3000000 >in
    # The first row cuts the file short, when no more than a few blocks can have been read ahead.
    AGGR_BLOCK_SIZE=4K try aggr -j 2 -c 50000 --exec 'cat; truncate -s 1000000 in' -o 'last(.)' in
    same "$status ${lines[0]}" '1 {"last":50000}'
    says 'in:[0-9]+: the file shrank'
}

@test "a slow stream is not held back by threads" {
    start_stream -j 8 -c 100000
    seq 100000 >&"$STREAM_FD"
    eventually has_lines out 1
    send 1
    end_stream
    gives 0 '{"count":100000}' '{"count":1}'
}

# put FILE LINE...
put() {
    mkdir -p "${1%/*}"
    lines "${@:2}" >"$1"
}

@test "the CPU quota is the least of the process's own control group and its parents" {
    same "$(cpu_limit v2)" -1
    put v2/proc/self/cgroup 0::/system.slice/job.service
    put v2/sys/fs/cgroup/system.slice/job.service/cpu.max 'max 100000'
    same "$(cpu_limit v2)" -1
    put v2/sys/fs/cgroup/system.slice/job.service/cpu.max '450000 100000'
    same "$(cpu_limit v2)" 5
    put v2/sys/fs/cgroup/system.slice/cpu.max '150000 50000'
    same "$(cpu_limit v2)" 3

    put v1/proc/self/cgroup 5:cpuset:/other 4:cpu,cpuacct:/docker/1f 0::/
    put v1/sys/fs/cgroup/cpu/cpu.cfs_period_us 100000
    put v1/sys/fs/cgroup/cpu/cpu.cfs_quota_us -1
    same "$(cpu_limit v1)" -1
    put v1/sys/fs/cgroup/cpu/cpu.cfs_quota_us 50000
    same "$(cpu_limit v1)" 1
}
