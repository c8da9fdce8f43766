#!/usr/bin/env bats
# bats file_tags=address,clang,thread
# When the system fails: each fault ends in the right result, or in a clear message and the right status.

load helpers

# The program of tests/unit/faulty_aggr.c, which lists its faults.
faulty() {
    AGGR_PROGRAM=faulty_aggr aggr "$@"
}

needs_faulty_allocator() {
    FAULTY_ALLOCATION=1+ faulty </dev/null &>/dev/null || true
    [[ -e failed ]] || skip "allocations and threads can be made to fail only with glibc, and not under a sanitizer"
}

needs_full_device() {
    [[ -c /dev/full ]] || skip "there is no /dev/full"
}

# with_room_for KILOBYTES COMMAND...: no file can grow past that, as on a full disk.
with_room_for() (
    ulimit -f "$1"
    "${@:2}"
)

# non_blocking DESCRIPTOR COMMAND...
non_blocking() {
    python3 -c 'import os, sys; os.set_blocking(int(sys.argv[1]), False); os.execvp(sys.argv[2], sys.argv[2:])' "$@"
}

make_orders() {
    lines '{"k":"a","t":"2024-05-01T10:00:00Z","n":1.5,"l":[1,2]}' oops '{' '  "k": "É",' '  "t": 1714561200, "n": "x"' '}' \
        '{"k":"a","t":"2024-05-01 14:00","n":2,"l":[3]}' '{"k":"a","t":' >in
}

outcome() {
    rm -f dead
    "$@" --dead-letter dead 2>err || echo "status $?"
    cat err dead
}

survives_each_failed_allocation() {
    local allocations
    allocations=$("$ROOT/tests/support/fail_each_allocation" "$@")
    ((allocations > 50))
}

@test "failed allocations in a job with a zone, a pattern and a table" {
    needs_faulty_allocator
    make_orders
    survives_each_failed_allocation -t t -w 1h --tz Europe/Paris -g 'capture(k, "\w")' -o 'median(n)' --table in
}

@test "failed allocations in a job with a job file and a state" {
    needs_faulty_allocator
    make_orders
    echo '{"group_by":"k","output":{"n":"sum(n)","all":"collect()"}}' >job.json
    survives_each_failed_allocation -f job.json --state state in
}

@test "memory that runs out is status 2, with the options that bound it" {
    (ulimit -v 60000 && aggr --version) &>/dev/null || skip "a sanitizer cannot start under ulimit -v"
    try bash -c 'ulimit -v 60000; yes 1 2>/dev/null | aggr -o "collect()"'
    gives 2
    says '^aggr: out of memory; .*--max-buffer'
}

@test "threads that cannot be started are done without" {
    needs_faulty_allocator
    seq 200000 >in
    FAULTY_THREADS=1 try faulty -j 4 -o 'sum(.)' in
    gives 0 '{"sum":20000100000}'
}

@test "short and interrupted reads and writes change nothing" {
    make_orders
    local job=(-g k -o 'sum(n), collect()')
    outcome aggr "${job[@]}" <in >expected
    FAULTY_IO=1 outcome faulty "${job[@]}" <in | cmp - expected
    FAULTY_IO=1 outcome faulty "${job[@]}" < <(cat in) | cmp - expected
    seq 3 >log
    FAULTY_IO=1 faulty --state state -o 'sum(.)' log
    seq 4 5 >>log
    FAULTY_IO=1 try faulty --state state -o 'sum(.)' log
    gives 0 '{"sum":15}'
}

@test "short and interrupted reads and writes reach children whole" {
    echo 'exports.step = (events) => ({ events });' >step.js
    FAULTY_IO=1 try faulty -c 20 --step step.js --exec cat < <(seq 40)
    gives 0 "{\"events\":[$(seq -s , 20)]}" "{\"events\":[$(seq -s , 21 40)]}"
}

@test "a read that fails is status 2, and no open buffer passes for a whole one" {
    seq 1000 >in
    AGGR_BLOCK_SIZE=100 FAULTY_READ=2000 try faulty in
    gives 2
    says '^aggr: in: cannot read it: Input/output error'
    FAULTY_READ=2000 try faulty < <(cat in)
    gives 2
    says '^aggr: stdin: cannot read it: '
}

@test "a non-blocking standard input is waited for" {
    mkfifo stream
    non_blocking 0 aggr -c 2 -o 'sum(.)' <stream >out 3>&- &
    {
        printf '1\n2\n3'
        eventually has_lines out 1
        lines 0 4
    } >stream
    wait $!
    same "$(<out)" '{"sum":3}' '{"sum":34}'
}

@test "a non-blocking standard output is waited for" {
    seq 30000 >in
    # The shell reads a byte at a time, so the pipe fills.
    non_blocking 1 aggr -c 1 -o 'n=sum(.)' in | { for _ in {1..500}; do read -r; done && cat; } >out
    seq 501 30000 | sed 's/.*/{"n":&}/' | cmp - out
}

@test "a closed standard error loses the messages, and nothing else" {
    lines oops 1 >in
    try bash -c 'aggr --stats --dead-letter dead in 2>&-'
    gives 1 '{"count":1}'
    same "$(jq -r .text dead)" oops
    try python3 -c 'import os; r, w = os.pipe(); os.close(r); os.dup2(w, 2); os.execlp("aggr", "aggr", "in")'
    gives 1 '{"count":1}'
}

@test "a row that can be neither delivered nor shown is status 2" {
    try bash -c 'aggr --exec false 2>&-' <<<1
    gives 2
}

@test "a closed standard input or output is status 2" {
    try bash -c 'aggr <&-'
    gives 2
    says '^aggr: stdin: cannot read it'
    try bash -c 'aggr --dead-letter dead >&-' <<<1
    gives 2
    says '^aggr: cannot write to standard output'
    [[ ! -s dead ]]
}

@test "a full disk under the rows, the dead letter or a port is status 2" {
    needs_full_device
    try bash -c 'aggr -q >/dev/full' <<<1
    gives 2
    says '^aggr: cannot write to standard output: No space'
    try aggr -q --dead-letter /dev/full <<<oops
    gives 2
    says '^aggr: /dev/full: cannot write the dead letter: No space'
    try aggr --batch . --ports data=/dev/full <<<1
    gives 2
    says '^aggr: cannot write to /dev/full: No space'
}

@test "a disk that fills leaves no half of a row or a dead letter" {
    seq 100000 >in
    try with_room_for 100 bash -c 'aggr -c 1 -o "n=sum(.)" in >out'
    gives 2
    same "$(tail -1 out)" "{\"n\":$(grep -c '' out)}"
    AGGR_BLOCK_SIZE=100 try with_room_for 100 aggr -q -o 'sum(n)' --dead-letter dead in
    gives 2
    says '^aggr: dead: cannot write the dead letter: '
    same "$(tail -1 dead | jq .line)" "$(grep -c '' dead)"
}

@test "a dead letter that cannot be opened stops the job before it reads" {
    seq 3 >in
    refuses '^aggr: absent/dead: cannot write the dead letter' -c 1 --dead-letter absent/dead in
}

@test "an input that is also an output is refused and left as it is" {
    lines oops 1 >in
    ln in link
    refuses '^aggr: in: this input is also the dead letter' --dead-letter link in
    refuses '^aggr: in: this input is also a port file' --batch . --ports data=./in in
    try bash -c 'aggr --dead-letter link <in'
    gives 2
    says '^aggr: stdin: this input is also the dead letter'
    try bash -c 'aggr in >>link'
    gives 2
    says 'also standard output'
    same "$(<in)" oops 1
}

@test "a signal in the middle of a flush loses no row" {
    seq 30000 >in
    mkfifo rows
    aggr -g n=. in >rows 3>&- &
    local pid=$! first ended=0
    {
        read -r first
        kill -TERM "$pid"
        lines "$first"
        cat
    } <rows >out
    wait "$pid" || ended=$?
    same "$ended" 143
    sed 's/.*/{"n":&,"count":1}/' in | cmp - out
}

@test "a signal in the middle of a retry leaves each row in the dead letter" {
    start_stream -c 2 -o 'n=sum(.)' --exec 'echo >>tries; false' --retry 9 --backoff 1h --dead-letter dead
    send 1 2 4
    eventually has_lines tries 1
    kill -HUP "$STREAM_PID"
    await_stream
    gives 129
    same "$(jq -c .row dead)" '{"n":3}' '{"n":4}'
}

@test "a line that a signal cuts short is reported, and --strict still flushes" {
    start_stream --strict -c 2 -o 'sum(.)' --dead-letter dead
    printf '1\n2\n4\n12' >&"$STREAM_FD"
    eventually has_lines out 1
    kill -TERM "$STREAM_PID"
    await_stream
    gives 143 '{"sum":3}' '{"sum":4}'
    says '^aggr: stdin:4: the record is cut short'
    same "$(jq -r .text dead)" 12
}
