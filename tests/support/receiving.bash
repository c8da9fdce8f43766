# For the tests that deliver rows.

# start_server [CERTIFICATE KEY]: starts flaky_server.js at $URL, with its log in ./requests.
start_server() {
    unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
    : >requests
    node "$ROOT/tests/support/flaky_server.js" port requests "$@" 3>&- &
    SERVER_PID=$!
    eventually has_lines port 1
    # shellcheck disable=SC2034 # for the tests
    URL=http${1:+s}://127.0.0.1:$(<port)
}

# posted: the path and the body of each request so far.
posted() {
    jq -r '"\(.url) \(.body)"' "$BATS_TEST_TMPDIR/requests"
}

teardown() {
    [[ -z ${SERVER_PID-} ]] || kill "$SERVER_PID"
}

# is_gone PID: the process has ended, whether or not its status has been fetched.
is_gone() {
    [[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

# signal_until_gone: a signal counts as a second one only a second after the first.
signal_until_gone() {
    until is_gone "$STREAM_PID"; do
        kill -TERM "$STREAM_PID" || break
        sleep 0.1
    done
}
