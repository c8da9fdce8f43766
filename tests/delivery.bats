#!/usr/bin/env bats
# bats file_tags=address,clang,thread
# --exec, and what it shares with --post: retries, --timeout and the queue.
# shellcheck disable=SC2016 # the commands are for aggr's shell to expand

load helpers
load support/receiving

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

@test "status 65 is not tried again, and each try of a row has the same key" {
    try aggr -g n=. --retry 2 --backoff 1ms --exec 'echo "$AGGR_IDEMPOTENCY_KEY" >>keys; exit "$(jq .n)"' <<<'65 64'
    gives 1
    says 'in 1 try: .*status 65'
    same "$(uniq -c keys | awk '{ print $1 }')" 1 3
}

@test "--timeout kills a command and what it started, whether or not it reads its row" {
    try aggr --timeout 1s --exec 'sleep 600 & echo $! >started; wait' <<<1
    gives 1
    says 'the --exec command timed out'
    [[ ! -s started ]] || eventually is_gone "$(<started)"
    huge_record >in
    try aggr -o 'text=first(text)' --timeout 50ms --dead-letter dead --exec 'sleep 600' in
    gives 1
    jq -c .row dead | cmp - in
    try aggr --timeout 1h --exec cat <<<1
    gives 0 '{"count":1}'
}

@test "reading goes on while rows wait, in memory and then in a file without a name" {
    mkdir scratch
    jq -nc 'range(12) | {n: ., text: ("x" * 300000)}' >in
    TMPDIR=scratch start_stream -c 1 -o 'n=first(n), text=first(text)' --dead-letter dead \
        --exec 'until [ -e proceed ]; do sleep 0.01; done; cat >>rows'
    cat in - <<<oops >&"$STREAM_FD"
    eventually has_lines dead 1
    [[ ! -e rows && -z $(ls -A scratch) ]]
    touch proceed
    end_stream
    gives 1
    cmp rows in
    # Where there is no room for them, reading waits.
    TMPDIR=missing aggr -c 1 -o 'n=first(n), text=first(text)' --exec cat in | cmp - in
}

@test "from files, failed deliveries and other faults are reported in the order of the input" {
    lines 1 oops 2 '"x"' 3 >in
    try aggr -c 1 -o 'n=first(.)' --map 'm=n * 2' --exec false --dead-letter dead in
    same "$(jq -r .kind dead)" delivery input delivery value delivery delivery
}

@test "a second signal puts the waiting rows in the dead letter" {
    start_stream -g n=. -c 2 --dead-letter dead --exec 'echo $$ >running; sleep 600'
    send 1 1 2 2 3
    eventually has_lines running 1
    signal_until_gone
    await_stream
    gives 143
    same "$(jq -c '[.row.n, .tries, .answer, (.at | type)]' dead)" '[1,0,null,"string"]' '[2,0,null,"string"]' \
        '[3,0,null,"string"]'
    same "$(jq 'select(.error | contains("the receiver may have it")).row.n' dead)" 1
    eventually is_gone "$(<running)"
}

@test "with a state, a signal leaves the waiting rows in it, and they go first in the next run" {
    local job=(-c 1 -o 'n=first(.)' --state s --dead-letter dead)
    seq 3 >log
    start_stream "${job[@]}" --retry 9 --backoff 1h --exec 'echo "$AGGR_IDEMPOTENCY_KEY" >>keys; grep 1' log
    eventually has_lines keys 2
    kill -TERM "$STREAM_PID"
    await_stream
    gives 143 '{"n":1}'
    says 's: .*wait there for the next run'
    [[ ! -s dead && ! -e s.aggr-rows ]]
    refuses 'left rows waiting; .*--post or --exec' "${job[@]}" log
    echo 4 >>log
    try aggr "${job[@]}" --exec 'echo "$AGGR_IDEMPOTENCY_KEY" >>keys; cat' log
    gives 0 '{"n":2}' '{"n":3}' '{"n":4}'
    same "$(uniq -c keys | awk '{ print $1 }')" 1 2 1 1
    try aggr "${job[@]}" log
    gives 0
}

@test "a copy of a state gives the same keys to the same rows, and other keys to others" {
    key() {
        aggr -c 1 -o 'first(.)' --state "$1" --exec 'echo "$AGGR_IDEMPOTENCY_KEY"' <<<"$2"
    }
    key a 1 >keys
    cp a b
    cp a c
    { key a 1 && key b 1 && key c 2; } >>keys
    same "$(uniq -c keys | awk '{ print $1 }')" 1 2 1
}
