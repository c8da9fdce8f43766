#!/usr/bin/env bats
# bats file_tags=address,clang,thread
# Signals that flush, and signals that end the run.

load helpers

WHY='sum(.), why=window.reason'

# feed LINE...: sends them, and waits until they are read, which the message about a bad line after them shows.
feed() {
    send "$@" '}'
    eventually has_lines err $((++FED))
}

# start_stream, with SIGHUP and SIGINT ignored.
start_with_nohup() {
    mkfifo stream
    nohup aggr "$@" <stream >out 2>err 3>&- &
    STREAM_PID=$!
    exec {STREAM_FD}>stream
}

signal() {
    kill -s "$1" "$STREAM_PID"
}

# Sends SIGTERM, and succeeds once there is no process to take it.
is_terminated() {
    ! signal TERM 2>/dev/null
}

@test "SIGINT, SIGTERM and SIGHUP flush all, and then aggr dies by them" {
    for name in INT TERM HUP; do
        FED=0
        rm -f err
        start_stream -g 'odd=. % 2' -w 1h -o "$WHY"
        feed 1 2 3
        signal $name
        await_stream
        gives $((128 + $(kill -l $name))) '{"odd":1,"sum":4,"why":"signal"}' '{"odd":0,"sum":2,"why":"signal"}'
    done
}

@test "what is in the pipe when the signal comes is counted" {
    start_stream -o "$WHY"
    feed 1
    signal STOP
    send 2 3
    signal TERM
    signal CONT
    await_stream
    gives 143 '{"sum":6,"why":"signal"}'
}

@test "a signal is heeded while input floods" {
    start_stream -o why=window.reason
    feed 1
    yes 1 >&"$STREAM_FD" 3>&- &
    signal TERM
    await_stream
    gives 143 '{"why":"signal"}'
}

@test "a signal flushes windows that are still open, and late rows" {
    start_stream -t . -w 1d --lateness 0 -q --dead-letter err -o 'day=window.start, why=window.reason'
    feed '"2024-05-02"' '"2024-05-01"'
    signal TERM
    await_stream
    gives 143 '{"day":"2024-05-01T00:00:00Z","why":"late","late":true}' \
        '{"day":"2024-05-02T00:00:00Z","why":"signal","partial":true}'
}

@test "a job that a script started in the background heeds kill -INT, and nohup still shields it from SIGHUP" {
    start_with_nohup -c 2 -o "$WHY"
    send 1 2
    eventually has_lines out 1
    signal HUP
    send 3 4
    eventually has_lines out 2
    send 5
    signal INT
    await_stream
    gives 130 '{"sum":3,"why":"count"}' '{"sum":7,"why":"count"}' '{"sum":5,"why":"signal"}'
}

@test "a signal ends the open batches" {
    start_stream --batch v --ports end
    feed '{"v":1}'
    signal INT
    await_stream
    gives 130 '{"v":1,"batch":1,"_port":"end"}'
}

@test "two signals together are one" {
    mkfifo gate
    start_stream --exec 'cat gate -'
    feed 1
    kill -s TERM "$STREAM_PID" "$STREAM_PID"
    : >gate
    await_stream
    gives 143 '{"count":1}'
}

@test "a second signal, later, ends aggr without waiting for its row" {
    [[ -z ${TSAN_OPTIONS-} ]] || skip "ThreadSanitizer holds signals back while a thread waits for a child"
    mkfifo gate
    start_stream --exec 'cat gate -'
    feed 1
    eventually is_terminated
    await_stream
    gives 143
}

@test "SIGUSR1 flushes all, and aggr goes on" {
    start_stream -o "$WHY" --max-bad any
    feed 1 2
    signal USR1
    eventually has_lines out 1
    send 4
    end_stream
    gives 0 '{"sum":3,"why":"signal"}' '{"sum":4,"why":"end"}'
}

@test "SIGUSR1 leaves no empty row for the end" {
    start_stream --max-bad any
    feed 1
    signal USR1
    eventually has_lines out 1
    end_stream
    gives 0 '{"count":1}'
}

@test "SIGUSR1 closes neither a window nor a batch" {
    start_stream -t t -w 1d --batch v --discard 'newValue != currentValue' -o 'day=window.start, count()' --max-bad any
    feed '{"t":"2024-05-01","v":1}'
    signal USR1
    eventually has_lines out 1
    send '{"t":"2024-05-01","v":2}' '{"t":"2024-05-01","v":1}'
    end_stream
    gives 0 '{"batch":1,"day":"2024-05-01T00:00:00Z","count":1,"partial":true}' \
        '{"batch":1,"day":"2024-05-01T00:00:00Z","count":1}'
}

@test "SIGUSR1 keeps a buffer whose row can be revised, so that its last row is whole" {
    start_stream -t t -w 1d -o 'day=window.start, avg(n)' --map avg_n --max-bad any
    feed '{"t":"2024-05-01","n":1}'
    signal USR1
    eventually has_lines out 1
    send '{"t":"2024-05-01","n":2}'
    end_stream
    gives 0 '{"avg_n":1,"partial":true}' '{"avg_n":1.5}'
}
