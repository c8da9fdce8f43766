#!/usr/bin/env bats
# bats file_tags=address,clang,portable
# --state: buffers that carry on from run to run. rotation.bats is about the input files, crash.bats about failures.

load helpers
load support/saving

# carries_on OPTION...: many runs on a growing log give the bytes of one run.
carries_on() {
    [[ -e events ]] || cuts make 300 25 >events
    aggr "$@" events >expected
    [[ -s expected ]]
    cuts runs events "$@" >actual
    diff expected actual
}

# at SECONDS...: records with these times, counted from 2024-05-01T10:00:00Z.
at() {
    local seconds
    for seconds; do
        echo "{\"t\":$((1714557600 + seconds))}"
    done
}

# by_minute OPTION...: a job for those records.
by_minute() {
    aggr --state s -t t -w 1m -o 'at=substring(window.start, 14, 16), count()' "$@"
}

# writes_rows COMMAND...: leaves them for `gives`.
writes_rows() {
    try "$@" </dev/null
    [[ $output ]]
}

@test "every aggregate carries on, to its count or limit" {
    carries_on -g k -c 17 -o "$EVERY_AGGREGATE, window.reason"
    carries_on -g k -b 5 --max-bytes 600 --max-groups 4 -o "$EVERY_AGGREGATE, window.reason"
    carries_on -g k -w 1h -c 20 -o "$BOUNDED"
    carries_on -g k --gap 1h -c 20 -o "$BOUNDED" --map count,sum_n,last_v
}

@test "aligned and filled windows carry on" {
    carries_on -t t -w 1m -g k -o "$EVERY_AGGREGATE"
    carries_on -t t -w 1m -g k --tz Asia/Kathmandu --lateness 30s --sort -count --limit 2 -o 'count(), window.reason'
    carries_on -t t -w 20s -g k --fill
    carries_on -t t -w 20s -g k --fill --lateness 30s -c 2 -o 'collect_field(id), window.reason'
}

@test "sliding windows carry on" {
    carries_on -t t -w 1m --slide 25s -g k -o "$EVERY_AGGREGATE"
    carries_on -t t -w 1m --slide 10s -g k --fill --lateness 30s -o "$BOUNDED, window.reason"
    carries_on -t t -w 1m --slide 20s -g k --lateness 30s -c 3 --max-groups 12 -o 'collect_field(id), window.reason'
}

@test "gap windows carry on" {
    carries_on -t t --gap 9s -g k --lateness 1m -o "$EVERY_AGGREGATE, window.reason"
    carries_on -t t --gap 9s -g k --lateness 1m -c 4 --max-bytes 400 --max-groups 6 -o 'collect_field(id), window.reason'
}

@test "batches and their ports carry on" {
    carries_on --batch phase -g k -o "$BOUNDED, window.reason"
    carries_on --batch phase -g k -t t -w 1m --lateness 30s --max-groups 5 -o 'collect_field(id), window.reason'
    carries_on --batch phase -g k --discard 'rank == 2' --signal 'rank == 0' --ports all
}

@test "a port's file is added to by each run" {
    lines '{"v":1}' | aggr --state s --batch v --ports start=starts,end=ends
    lines '{"v":1}' '{"v":2}' | aggr --state s --batch v --ports start=starts,end=ends
    same "$(<starts)" '{"v":1,"batch":1,"_port":"start"}' '{"v":2,"batch":2,"_port":"start"}'
    same "$(<ends)" '{"v":2,"batch":1,"_port":"end"}'
}

@test "a step script gets the records of earlier runs" {
    lines 'exports.step = (events, { reason }) => ({ reason, events });' >step.js
    try aggr --state s -c 3 --step step.js < <(lines 1 '{"id":12345678901234567890}')
    gives 0
    try aggr --state s -c 3 --step step.js < <(lines '"three"' 4)
    gives 0 '{"reason":"count","events":[1,{"id":12345678901234567890},"three"]}'
    try aggr --state s -c 3 --step step.js --drain </dev/null
    gives 0 '{"reason":"end","events":[4]}'
}

@test "running totals are those of one run over all so far, until they are drained" {
    cuts make 3000 0 >events
    local job=(-g 'id % 10 > 0' -o "$EVERY_AGGREGATE")
    for count in 0 1 40 1500 1500 3000; do
        sed -n "$((count + 1))q; p" events >log
        cmp <(aggr --state s "${job[@]}" log) <(aggr "${job[@]}" log)
    done
    cmp <(aggr --state s "${job[@]}" --drain log) <(aggr "${job[@]}" log)
    try aggr --state s "${job[@]}" log
    gives 0
}

@test "by default windows are judged at the end of a run, allowing 5 minutes" {
    try by_minute < <(at 0 60 419 1)
    gives 0 '{"at":"00","count":2}'
    says_nothing
    try by_minute < <(at 420)
    gives 0 '{"at":"01","count":1}'
}

@test "a record for a window that an earlier run wrote gives a late row, in its own run" {
    at 0 400 | by_minute
    try by_minute --on-late add < <(at 2 3)
    gives 0 '{"at":"00","count":2,"late":true}'
    says --lateness
    try by_minute --drain </dev/null
    gives 0 '{"at":"06","count":1}'
}

@test "so it does after a drain, and for sliding and gap windows" {
    at 0 400 | by_minute --drain
    try by_minute --on-late add < <(at 2)
    gives 0 '{"at":"00","count":1,"late":true}'

    local sliding=(--state sliding -t t -w 2m --slide 1m --lateness 0 --on-late add
        -o 'at=substring(window.start, 14, 16), count()')
    at 60 130 | aggr "${sliding[@]}"
    try aggr "${sliding[@]}" --drain < <(at 70)
    gives 0 '{"at":"00","count":1,"late":true}' '{"at":"01","count":3}' '{"at":"02","count":1}'

    local gaps=(--state gaps -t t --gap 10s --lateness 0 --on-late add -o 'at=substring(window.start, 17, 19), count()')
    at 0 11 | aggr "${gaps[@]}"
    try aggr "${gaps[@]}" < <(at 0)
    gives 0 '{"at":"00","count":1,"late":true}'
}

@test "--lateness end keeps windows until a drain" {
    try by_minute --lateness end < <(at 0 86400)
    gives 0
    try by_minute --lateness end --drain < <(at 1)
    gives 0 '{"at":"00","count":2}' '{"at":"00","count":1}'
}

@test "runs that read nothing new count the time since the last record as silence" {
    try by_minute --lateness 0 < <(lines '{"t":1714557659.8}')
    gives 0
    eventually writes_rows by_minute --lateness 0
    gives 0 '{"at":"00","count":1}'
    at 61 | by_minute
    try by_minute </dev/null
    gives 0
}

@test "timers, gaps and windows of arrival time run on between runs" {
    local trigger
    for trigger in '-w 200ms' '--gap 200ms' '-w 200ms --align'; do
        read -ra job <<<"--state s $trigger -o count(),window.reason --map count,window_reason"
        rm -f s
        # On a slow machine the first run is over only when the row is due.
        try aggr "${job[@]}" < <(seq 3)
        [[ $output ]] || eventually writes_rows aggr "${job[@]}"
        gives 0 '{"count":3,"window_reason":"window"}'
    done
}

@test "a buffer keeps the time of its first record" {
    local first
    first=$(aggr --state s -o window.start <<<1)
    same "$(aggr --state s -o window.start <<<2)" "$first"
}

@test "--peek shows the open buffers too, and keeps them" {
    try by_minute --peek < <(at 0 400)
    gives 0 '{"at":"00","count":1}' '{"at":"06","count":1,"partial":true}'
    try by_minute --peek --format csv < <(at 401)
    gives 0 at,count,mark 06,2,partial
    try by_minute --drain </dev/null
    gives 0 '{"at":"06","count":2}'
    try aggr --state counted -c 2 --peek < <(seq 3)
    gives 0 '{"count":2}' '{"count":1,"partial":true}'
    try aggr --state totals --peek < <(seq 3)
    gives 0 '{"count":3}'
    refuses '--peek: needs --state' --peek
    refuses '--peek: cannot go with --drain' --state s --peek --drain
}

@test "a signal saves what is not due" {
    start_stream --state s -c 2 -o 'collect()'
    send 1 2 3
    eventually has_lines out 1
    kill -TERM "$STREAM_PID"
    await_stream
    gives 143 '{"collect":[1,2]}'
    try aggr --state s -c 2 -o 'collect()' <<<4
    gives 0 '{"collect":[3,4]}'
}

@test "SIGUSR1 shows running totals and keeps them" {
    start_stream --state s --dead-letter letters
    send 1 oops
    eventually has_lines letters 1
    kill -USR1 "$STREAM_PID"
    eventually has_lines out 1
    send 2
    end_stream
    gives 1 '{"count":1}' '{"count":2}'
}

@test "only the owner can read the state, and a link to it stays a link" {
    mkdir kept
    aggr --state kept/s <<<1
    chmod 666 kept/s
    ln -s kept/s link
    try aggr --state link <<<1
    gives 0 '{"count":2}'
    [[ -L link ]]
    same "$(find kept -type f -perm 600 | sort)" kept/s kept/s.lock
}

@test "a second aggr on the same state is refused" {
    aggr --state s -c 2 <<<1
    cp s before
    start_stream --state s -c 2
    send 2
    eventually has_lines out 1
    refuses '^aggr: s: another aggr is using this state' --state s -c 2
    cmp s before
    end_stream
    aggr --state s -c 2 <<<1
}

@test "a different job is refused, with the difference" {
    local job=(--state s -t t -w 1h -g k -o 'sum(n)')
    aggr "${job[@]}" </dev/null
    cp s before
    refuses '^aggr: s: .*different job, which has .--window 1h. where this one has .--window 2h.' "${job[@]/1h/2h}"
    for more in '-o count()' '-g j' '--where n' '--each n' '--tz Europe/Paris' '--slide 1m' '--fill' '-c 5' '--batch n'; do
        read -ra words <<<"$more"
        refuses 'different job' "${job[@]}" "${words[@]}"
    done
    cmp s before
}

@test "spelling, shaping and delivery may change between runs" {
    aggr --state s -g k -w 60m -o 'sum(n)' <<<'{"k":1,"n":2}'
    try aggr --state s --group-by .k --window '1 hour' -o 'sum( n )' -j 3 --having k --map sum_n --exec cat --drain </dev/null
    gives 0 '{"sum_n":2}'
}

@test "a newer format is refused" {
    lines '{"aggr_state":3}' 'anything' | tee s >before
    refuses '^aggr: s: its format, 3, is newer' --state s
    cmp s before
}

@test "the state cannot be a folder, a device, an input or an output" {
    mkdir folder
    mkfifo pipe
    refuses 'no regular file' --state folder
    refuses 'no regular file' --state pipe
    same "$(echo ./*.lock)" './*.lock'
    refuses 'cannot lock' --state missing/s
    aggr --state s </dev/null
    refuses 'also the state file' --state s ./s
    refuses 'also the dead letter' --state s --dead-letter ./s
}

# stored_states_open FORMAT
stored_states_open() {
    local name options count=0
    cp "$ROOT/tests/format-1/log" .
    cp "$ROOT/tests/format-$1"/* .
    lines 'exports.step = (events, { groupKey }) => ({ groupKey, ids: events.map((event) => event.id) });' >step.js
    while read -r name options; do
        eval "aggr --state $name.state --drain $options log" >rows </dev/null
        diff "$name.rows" rows
        count=$((count + 1))
    done <states
    same "$count" "$(find . -name '*.state' | grep -c '')"
}

@test "the stored states of format 1 open whole" {
    stored_states_open 1
}

@test "the stored states of format 2 open whole, and waiting rows keep their keys" {
    stored_states_open 2
    seq 2 >numbers
    # shellcheck disable=SC2016 # the variable is the command's
    aggr --state undelivered -c 1 -o 'sum(.)' --exec 'echo $AGGR_IDEMPOTENCY_KEY; cat' numbers | diff undelivered.rows -
}

@test "a state of format 1 goes on in a log that has since been rotated" {
    local options
    cp "$ROOT"/tests/format-1/{states,totals.*} .
    # The state does not know this one, as it was not named.
    lines '{"k":"old"}' | gzip >log.2.gz
    touch -t 202405011000 log.2.gz
    head -n 30 "$ROOT/tests/format-1/log" | gzip >log.1.gz
    sed 1,30d "$ROOT/tests/format-1/log" >log
    options=$(sed -n 's/^totals //p' states)
    eval "aggr --state totals.state --drain $options log" >rows
    diff totals.rows rows
}

@test "the examples in docs/formats.md are true" {
    load support/transcripts
    is_true_to_life "$(markdown_transcript "$ROOT/docs/formats.md")"
}

@test "a log is the same log when the job is run from another folder" {
    local change
    for change in 'sed -i 1d log' 'mv log log.2; echo 0 >log.1; gzip log.?'; do
        rm -rf logs && mkdir logs
        (cd logs && seq 10 >log && aggr --state s log && seq 11 20 >>log && eval "$change" && seq 21 30 >>log)
        try aggr --state logs/s -o 'count()' "$PWD/logs/log"
        gives 0 "{\"count\":$([[ $change == sed* ]] && echo 30 || echo 31)}"
    done
    rm -rf logs && mkdir logs
    (cd logs && seq 10 >log && aggr --state s log)
    cp -r logs copy && cd copy && seq 11 20 >>log
    try aggr --state s log
    gives 0 '{"count":20}'
}
