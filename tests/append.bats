#!/usr/bin/env bats
# bats file_tags=address
# --append and --replace.

load helpers

JOB=(-c 1 -o 'n=first(.)' --state s --append out log)

# stop_in_append: out gets 1,000 bytes of other lines. A run over 1 to 9 then finds room for only the first 24 bytes of
# its rows, and leaves all as a crash at that point would.
stop_in_append() {
    seq -f 'foreign %g' 1000 | head -c 999 >out
    echo >>out
    cp out foreign
    seq 9 >log
    try bash -c 'ulimit -f 1; aggr "$@"' bash "${JOB[@]}"
    gives 2
    says 'cannot append to out: .*next run will append the rest'
    same "$(tail -c +1001 out)" "$(rows 1 3)"
}

# rows FIRST LAST
rows() {
    seq -f '{"n":%g}' "$1" "$2"
}

@test "without a state, rows are added after whatever is there, and to a new file once it is moved" {
    printf 'half' >rows
    start_stream -c 1 -o 'n=first(.)' --append rows
    send 1
    eventually has_lines rows 2
    mv rows rows.1
    send 2
    end_stream
    gives 0
    same "$(<rows.1)" half '{"n":1}'
    same "$(<rows)" '{"n":2}'
}

@test "runs that share a file keep each other's lines whole" {
    seq 100000 >in
    local runs=()
    for _ in 1 2 3; do
        aggr -c 1 -o 'n=first(.)' --append out in 3>&- &
        runs+=($!)
    done
    wait "${runs[@]}"
    same "$(sort out | uniq -c | awk '{ print $1 }' | uniq -c | awk '{ print $1, $2 }')" '100000 3'
}

@test "with a state, rows are appended only by a run that saves" {
    seq 2 >log
    aggr "${JOB[@]}"
    { seq 3 200000 && echo oops; } >>log
    try aggr "${JOB[@]}" --strict
    gives 2
    same "$(<out)" "$(rows 1 2)"
    aggr "${JOB[@]}" -q --max-bad 1
    cmp out <(rows 1 200000)
    # The next run must not take a file that was moved away for one that lacks its rows.
    mv out collected
    try aggr "${JOB[@]}"
    gives 0
    says_nothing
    [[ ! -s out && ! -e s.aggr-rows ]]
}

@test "each row is there once after runs are killed at random moments" {
    local job=(-g '. % 3000' -c 4 -o 'collect()')
    seq 30000 >numbers
    python3 "$ROOT/tests/support/crashes.py" numbers --state s --append out "${job[@]}"
    aggr --state s --append out "${job[@]}" --drain log
    cmp out <(aggr "${job[@]}" numbers)
}

@test "the next run finishes an append, in the middle of a line too" {
    stop_in_append
    printf '{"n' >>out
    echo 10 >>log
    try aggr "${JOB[@]}"
    gives 0
    says_nothing
    cmp out <(cat foreign && rows 1 10)
}

@test "what others wrote in the meantime stays" {
    stop_in_append
    printf 'theirs\n{"n":4}\nhalf' >>out
    try aggr "${JOB[@]}"
    gives 0
    cmp out <(cat foreign && rows 1 3 && lines theirs '{"n":4}' half && rows 5 9)
}

@test "a file that was moved in the meantime is found, and a copy is known" {
    stop_in_append
    cp -r . "$BATS_TEST_TMPDIR.copy"
    mv "$BATS_TEST_TMPDIR.copy" copy
    mv out out.1
    try aggr "${JOB[@]}"
    gives 0
    cmp out.1 <(cat foreign && rows 1 3)
    same "$(<out)" "$(rows 4 9)"
    cd copy
    aggr "${JOB[@]}"
    cmp out <(cat foreign && rows 1 9)
}

@test "if the file is gone, the rows are appended again and the run says so" {
    stop_in_append
    refuses 'left rows waiting; .*--append' -c 1 -o 'n=first(.)' --state s log
    echo new >out
    try aggr "${JOB[@]}"
    gives 1
    says 'some may also be in the old file'
    same "$(<out)" new "$(rows 1 9)"
}

@test "a header is written once, into a file that is empty, and another header stops the job" {
    for state in --quiet --state=s; do
        local job=(-c 1 -o 'n=first(.)' --format csv --append out "$state")
        rm -f out
        aggr "${job[@]}" </dev/null
        same "$(<out)" n
        aggr "${job[@]}" <<<1
        aggr "${job[@]}" <<<'"a\nb"'
        same "$(<out)" n 1 '"a' 'b"'
        mv out out.1
        aggr "${job[@]}" <<<3
        same "$(<out)" n 3
        refuses "does not start with this job's header" "${job[@]}" --map m=n
        same "$(<out)" n 3
        printf '\xef\xbb\xbfn\r\n3\r\n' >out # as a spreadsheet saves it
        aggr "${job[@]}" <<<4
        same "$(tail -n +2 out)" $'3\r' 4
    done
}

@test "--replace gives a new file with the old one's mode, also behind a link" {
    mkdir folder
    ln -s folder/totals link
    seq 2 | aggr --replace link
    chmod 640 folder/totals
    exec {reader}<folder/totals
    try aggr --replace link < <(lines 1 2 3 oops)
    gives 1
    same "$(cat - folder/totals <&"$reader")" '{"count":2}' '{"count":3}'
    same "$(stat -c %a folder/totals) $(ls -A folder)" '640 totals'
    seq 200000 | aggr -c 1 -o 'n=first(.)' --replace link
    cmp link <(rows 1 200000)
    aggr --having false --replace link <<<1
    [[ -L link && ! -s link ]]
}

@test "--replace leaves the file alone if the job stops" {
    mkdir folder
    echo old >folder/totals
    try aggr -c 1 --strict --replace folder/totals < <(lines 1 oops)
    gives 2
    seq 1000 >in
    try bash -c 'ulimit -f 1; aggr -c 1 --state s --replace folder/totals in'
    gives 2
    says 'cannot replace folder/totals'
    same "$(ls -A folder) $(<folder/totals)" 'totals old'
    [[ ! -e s ]]
    try bash -c 'ulimit -f 1; aggr -o "count_distinct(.)" --state s --replace folder/totals in'
    gives 2
    says 'cannot save the state'
    same "$(<folder/totals)" old
    aggr -o 'count_distinct(.)' --state s --replace folder/totals in
    same "$(<folder/totals)" '{"count_distinct":1000}'
}

@test "a file that has another part in the job is refused" {
    echo 1 >in
    for option in --append --replace; do
        refuses 'this input is also' "$option" ./in in
        refuses 'is also' "$option" new --state ./new in
        refuses 'is also' "$option" new --dead-letter ./new in
        refuses 'is also' "$option" new --batch . --ports start,end=./new in
        refuses 'cannot go with' "$option" new --exec cat
        refuses 'cannot go with' "$option" new --partial
        refuses 'cannot (append to|replace) missing/new' "$option" missing/new in
    done
    mkfifo pipe
    refuses 'regular file' --replace pipe in
    refuses 'regular file' --append pipe --state s in
    same "$(<in)" 1
    [[ ! -e new ]]
}
