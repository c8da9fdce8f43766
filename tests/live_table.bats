#!/usr/bin/env bats
# bats file_tags=address,thread
# The live table, in a real terminal: tmux.

load helpers

unset COLUMNS NO_COLOR

terminal() {
    tmux -u -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@"
}

teardown() {
    terminal kill-server 2>/dev/null || true
}

# watch WIDTH HEIGHT ARGUMENT...: starts aggr in a terminal of that size, on a pipe that `send` writes to. The terminal's
# modes are noted before and after, and then the shell says "ended" and its status.
watch() {
    mkfifo stream
    exec {STREAM_FD}<>stream
    # shellcheck disable=SC2016
    terminal new-session -d -x "$1" -y "$2" bash -c \
        'trap : INT; stty -g >before; aggr "$@" <stream; status=$?; stty -g >after; echo "ended $status"; exec sleep 600' \
        bash "${@:3}" 3>&- {STREAM_FD}>&-
}

# screen: what the terminal has shown and kept, without bars, runs of spaces, empty lines at the end, or the parts of the
# status that depend on time.
screen() {
    local lines
    lines=$(terminal capture-pane -p "$@" | sed -E 's/█|▏|▎|▍|▌|▋|▊|▉|▸//g; s/( records?) .*/\1/; s/ +/ /g; s/^ | $//g')
    echo "$lines"
}

# shows LINE...: waits until the screen is just that.
shows() {
    eventually screen_is "$@" || same "$(screen)" "$@"
}

screen_is() {
    [[ $(screen) == "$(lines "$@")" ]]
}

@test "a live top list is redrawn in place, fits each size, and stays after Ctrl-C" {
    watch 60 7 -g k=. --sort -count --table
    send 1 2 2
    shows '' 'k count' '2 2' '1 1' '3 records'
    send 1 1 3 4 5 6
    shows '' 'k count' '1 3' '2 2' '3 1' '4 1' '2 more rows · 9 records'
    same "$(screen -S -)" "$(screen)"

    terminal resize-window -x 60 -y 5
    shows '' 'k count' '1 3' '2 2' '4 more rows · 9 records'
    terminal resize-window -x 16 -y 5
    shows '' 'k count' '1 3' '2 2' '4 more rows ·…'
    terminal resize-window -x 16 -y 12
    eventually eval 'screen | grep -q "^6 1"'
    terminal resize-window -x 16 -y 6
    shows '' 'k count' '1 3' '2 2' '3 1' '3 more rows ·…'

    terminal send-keys C-c
    eventually eval 'screen | grep -q ended'
    same "$(screen -S - | tail -n 5)" 'k count' '1 3' '2 2' '4 more rows' 'ended 130'
    cmp before after
    same "$(terminal display -p '#{cursor_flag} #{wrap_flag} #{alternate_on}')" '1 1 0'
}

@test "messages stay above the table, and the end of the input writes every row" {
    watch 200 8 -g k=. --table --refresh 50ms
    send 1
    shows '' 'k count' '1 1' '1 record'
    send oops 2
    eventually eval 'screen | grep -q "2 records"'
    same "$(screen | sed 's/^aggr: stdin:2: .*/message/')" message '' 'k count' '1 1' '2 1' '2 records'
    send {3..9}
    exec {STREAM_FD}>&-
    eventually eval 'screen | grep -q ended'
    same "$(screen -S - | tail -n +2)" 'k count' {1..9}' 1' 'ended 1'
}

@test "closed windows scroll away above the open ones, which share the screen" {
    watch 70 12 -t t -w 1m --lateness 1h -g k -o 'at=window.start, count()' --table --refresh 50ms
    send '{"t":"2024-05-01T08:00:00Z","k":"old"}'
    shows '' 'k at count' 'old 2024-05-01 08:00 1' '1 record'
    send '{"t":"2024-05-01T10:0'{0,1}':00Z","k":"'{a..f}'"}'
    shows '' 'k at count' {a..d}' 2024-05-01 10:00 1' '' {a..d}' 2024-05-01 10:01 1' '4 more rows · 13 records'
    same "$(screen -S - -E -1)" 'k at count' 'old 2024-05-01 08:00 1'
}

@test "the rows past those that are sorted for the screen are counted too" {
    watch 60 5 -g k=. --sort -k --limit 900 --table --refresh 50ms
    seq 1000 >&"$STREAM_FD"
    shows '' 'k count' '1000 1' '999 1' '898 more rows · 1,000 records'
}
