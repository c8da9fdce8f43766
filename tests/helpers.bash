# Loaded by every test file. Each test runs in an empty folder of its own, with the program under test on PATH.
#
#   AGGR_PROGRAM  the program under test (default: ./aggr)
#   AGGR_BUILD    the folder of its build, which holds the C unit tests (default: ./build)
#   AGGR_THREADS  its -j, where a test gives none

bats_require_minimum_version 1.5.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
export AGGR_PROGRAM=${AGGR_PROGRAM:-$ROOT/aggr}
AGGR_BUILD=${AGGR_BUILD:-$ROOT/build}
PATH=$ROOT/tests/bin:$AGGR_BUILD/tests/unit:$PATH

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# lines LINE...: prints each argument on a line.
lines() {
    printf '%s\n' "$@"
}

# same ACTUAL EXPECTED_LINE...
same() {
    local IFS=$'\n'
    [[ $1 == "${*:2}" ]] || diff -u --label expected --label actual <(lines "${@:2}") <(lines "$1")
}

# gives STATUS LINE...: the last `run --separate-stderr` ended with this status and wrote exactly these lines.
gives() {
    same "${output?}" "${@:2}" && same "status ${status?}" "status $1" && return
    lines "standard error: ${stderr-}"
    return 1
}

# says REGEX: its standard error has a line that matches.
says() {
    grep -Eq -- "$1" <<<"${stderr?}" && return
    lines "standard error lacks /$1/:" "$stderr"
    return 1
}

# says_nothing: its standard error is empty.
says_nothing() {
    same "${stderr?}" ""
}

# try COMMAND...: runs it for `gives` and `says`.
try() {
    run --separate-stderr "$@"
}

# refuses REGEX ARGUMENT...: aggr with these arguments writes no row, says this, and ends with status 2.
refuses() {
    try aggr "${@:2}" </dev/null
    gives 2 && says "$1"
}

# eventually COMMAND...: waits until it succeeds, and fails if that takes a minute.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.01
    done
}

# has_lines FILE N: the file has at least N lines.
has_lines() {
    [[ -e $1 ]] && (($(wc -l <"$1") >= $2))
}

# start_stream ARGUMENT...: starts aggr on a pipe that `send` writes to, with its output in ./out and ./err.
start_stream() {
    mkfifo stream
    # Without job control, a shell starts background commands with SIGINT ignored.
    set -m
    aggr "$@" <stream >out 2>err 3>&- &
    STREAM_PID=$!
    set +m
    exec {STREAM_FD}>stream
}

# send LINE...
send() {
    lines "$@" >&"$STREAM_FD"
}

# await_stream: waits for aggr to end, and leaves the results for `gives` and `says`.
await_stream() {
    status=0
    wait "$STREAM_PID" || status=$?
    exec {STREAM_FD}>&-
    rm stream
    output=$(<out)
    stderr=$(<err)
}

# end_stream: ends the input first.
end_stream() {
    exec {STREAM_FD}>&-
    exec {STREAM_FD}>/dev/null
    await_stream
}
