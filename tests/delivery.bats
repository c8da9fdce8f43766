#!/usr/bin/env bats
# --exec, --retry and --backoff.
# shellcheck disable=SC2016 # the commands are for aggr's shell to expand

load helpers

teardown() {
    [[ -z ${SERVER_PID-} ]] || kill "$SERVER_PID"
}

huge_record() {
    jq -nc '{text: ("x" * 3000000)}'
}

@test "each row goes to the command, in order, and aggr writes none itself" {
    try aggr -g n=. --exec 'cat >>rows; echo sent' < <(seq 2)
    gives 0 sent sent
    same "$(<rows)" '{"n":1,"count":1}' '{"n":2,"count":1}'
}

@test "a row is never code" {
    try aggr -g k --map k --exec cat < <(lines '{"k":"$(touch a)`touch b`'\''; touch c"}')
    gives 0 '{"k":"$(touch a)`touch b`'\''; touch c"}'
    [[ ! -e a && ! -e b && ! -e c ]]
}

@test "a row of any size arrives whole, and the command need not read it" {
    huge_record >in
    aggr -o 'text=first(text)' --exec cat in | cmp - in
    try aggr -o 'text=first(text)' --exec true in
    gives 0
    says_nothing
}

@test "the command has the user's TZ and the usual SIGPIPE" {
    TZ=Asia/Tokyo try aggr -t . -w 1d --tz Europe/Berlin --exec 'echo "$TZ"; yes | head -n 1' <<<1714557600
    gives 0 Asia/Tokyo y
    says_nothing
}

@test "a row is tried --retry more times, and then goes to the dead letter" {
    try aggr -g n=. --retry 2 --backoff 1ms --dead-letter dead --exec 'tee -a tries | grep "\"n\":2" || exit 7' < <(seq 2)
    gives 1 '{"n":2,"count":1}'
    says 'in 3 tries: the --exec command ended with status 7'
    same "$(jq .n tries)" 1 1 1 2
    same "$(jq -c '[.kind, .row]' dead)" '["delivery",{"n":1,"count":1}]'
}

@test "without a dead letter the whole row goes to standard error, even with -q" {
    jq -nc '{text: ("x" * 10000)}' >in
    try aggr -q -o 'text=first(text)' --exec 'kill -KILL $$' in
    gives 1
    [[ ${stderr?} == *"$(<in)"* ]]
}

@test "a signal cuts the backoff short, and leaves each row one try" {
    start_stream -c 2 -g k --retry 9 --backoff 1h --dead-letter dead --exec 'cat >>tries; false'
    printf '{"k":"b"}\n{"k":"a"}\n{"k":"a"}\n' >together
    cat together >&"$STREAM_FD"
    eventually has_lines tries 1
    kill -TERM "$STREAM_PID"
    await_stream
    gives 143
    same "$(jq -r .row.k dead)" a b
    same "$(grep -c '"b"' tries)" 1
}

@test "Ctrl-C does not reach a command that is running" {
    start_stream -c 1 --exec 'touch running; until [ -e proceed ]; do sleep 0.01; done; cat'
    send 1
    eventually test -e running
    kill -INT -- "-$STREAM_PID"
    touch proceed
    await_stream
    gives 130 '{"count":1}'
}

@test "a command that the ending signal kills as it starts does not cost the row its try" {
    start_stream -c 1 --exec '[ -e hit ] || { touch hit; until [ -e proceed ]; do sleep 0.01; done; kill $$; }; cat'
    send 1
    eventually test -e hit
    kill -TERM "$STREAM_PID"
    touch proceed
    await_stream
    gives 143 '{"count":1}'
    says_nothing
}

@test "a command that is killed while aggr is not ending has had its try" {
    try aggr --exec 'echo tried; kill $$' <<<1
    gives 1 tried
}

@test "a closed pipe after the command ends aggr quietly" {
    try bash -c 'yes 1 2>/dev/null | aggr -c 1 --exec cat | head -n 1; exit "${PIPESTATUS[1]}"'
    gives 141 '{"count":1}'
    says_nothing
}

@test "through curl to a failing server, every row arrives in order or is in the dead letter" {
    node "$ROOT/tests/support/flaky_server.js" port received 3>&- &
    SERVER_PID=$!
    eventually has_lines port 1
    jq -nc 'range(12) | {id: ., note: (if . == 5 then "poison" else "é\"$x" end)}' >in
    try aggr -g id,note --map id,note --retry 2 --backoff 1ms --dead-letter dead in \
        --exec "curl -q -fsS --noproxy '*' -m 30 --data-binary @- http://127.0.0.1:$(<port)/"
    gives 1
    grep -v poison in | cmp - received
    same "$(jq -c .row dead)" '{"id":5,"note":"poison"}'
}
