#!/usr/bin/env bats
# bats file_tags=address,portable
# --table.

load helpers

unset COLUMNS NO_COLOR

# blocks N: a bar of that length.
blocks() {
    printf '█%.0s' $(seq "$1")
}

# on_terminal WIDTH COMMAND...: what it writes to a terminal of that width.
on_terminal() {
    TERM=xterm python3 "$ROOT/tests/support/terminal.py" "$@"
}

# widest: the greatest width of the lines on standard input, in terminal columns. Only CJK counts as wide.
widest() {
    jq -Rn '[inputs | explode | map(if . >= 12288 then 2 else 1 end) | add] | max'
}

@test "columns line up, numbers at the point, and the bar is for the first output" {
    try aggr --table -g status -o 'who=first(who), ms=sum(ms), n=count()' \
        < <(lines '{"status":200,"who":"東京","ms":120}' '{"status":5,"who":"é","ms":60.25}' '{"who":""}')
    gives 0 \
        "status  who       ms                                  n" \
        "   200  東京  120     $(blocks 30)  1" \
        "     5  é      60.25  $(blocks 15)▏                1" \
        "  null  \"\"      0                                     1"
}

@test "a key gets no bar under the name that --map gives it" {
    try aggr --table -g k --map 'code=k, n=count' <<<'{"k":7}'
    gives 0 "code  n" "   7  1  $(blocks 30)"
}

@test "negative values go left of zero" {
    try aggr --table -g k -o 'n=sum(n)' < <(lines '{"k":"a","n":20}' '{"k":"b","n":-10}')
    gives 0 "k    n" "a   20            $(blocks 20)" "b  -10  $(blocks 10)"
}

@test "control characters are escaped in names and values" {
    try aggr --table -g '"a\u0007"=k, j' --map '"a\u0007"=.["a\u0007"], j' <<<'{"k":"\u001b[2J\n\u009b","j":["\u202e"]}'
    gives 0 'a\u0007            j' '\u001b[2J\n\u009b  ["\u202e"]'
}

@test "lines fit any width, and a number is whole or visibly cut" {
    lines '{"t":1714557600,"k":"東京都千代田区の長い長い名前です","n":123456789.125,"e":1.5e30}' '{"t":1714557600,"k":"b","n":-3}' >in
    for width in 1 5 9 14 20 33 50 80; do
        COLUMNS=$width aggr --table -t t -w 1h -g k -o 'n=sum(n), e=first(e)' in >out
        (($(widest <out) <= width))
        COLUMNS=$width aggr --table -o 'n=first(n), e=first(e)' in >out
        same "$(tr -s ' ' '\n' <out | grep '[0-9]' | grep -Evx '123456789(\.125|\.[0-9]*…)|1\.5e30')" ""
    done
}

@test "a narrow table says that columns are hidden" {
    COLUMNS=17 try aggr --table -o 'alpha=sum(.), beta=sum(.), gamma=sum(.)' <<<1234
    gives 0 'alpha  beta  …' ' 1234  1234'
}

@test "nothing is cut without a width, and one long value does not pad the other rows" {
    jq -nc '{k: ("x" * 5000)}, {k: "y"}' | aggr --table -g k >out
    grep -Eq '^x{5000} ' out
    (($(tail -n 1 out | widest) < 300))
}

@test "a terminal gets colour and its width, and NO_COLOR is obeyed" {
    jq -nc '{k: ("x" * 100)}' >in
    on_terminal 40 aggr --table -g k in | grep -c $'\e\\[' >coloured
    same "$(<coloured)" 2
    NO_COLOR=1 on_terminal 40 aggr --table -g k in >out
    same "$(grep -c $'\e' out)" 0
    same "$(widest <out)" 40
}

@test "a stream keeps its columns, marks a new scale, and repeats the header only when they must grow" {
    start_stream --table -c 1 -o 'n=first(.)'
    send 10
    eventually has_lines out 2
    send 5 20 123456789
    end_stream
    gives 0 "       n" "      10  $(blocks 30)" "       5  $(blocks 15)" "      20  $(blocks 29)▸" \
        "" "          n" "  123456789  $(blocks 29)▸"
}

@test "a file gives one table, whatever the block size" {
    seq 3000 >in
    aggr --table -c 7 -o 'total=sum(. * . * .)' in >whole
    same "$(grep -c total whole)" 1
    AGGR_BLOCK_SIZE=64 aggr --table -c 7 -o 'total=sum(. * . * .)' in | cmp - whole
}

@test "rows with differing names share their columns" {
    lines 'exports.step = () => [{ a: "x", b: "y" }, { c: "z", a: "w" }];' >step.js
    try aggr --table --step step.js <<<1
    gives 0 'a  b  c' 'x  y' 'w     z'
}

@test "rows whose names never repeat do not widen the table for ever" {
    lines 'exports.step = (events) => events.map((n) => ({ ["k" + n]: "x" }));' >step.js
    seq 500 | aggr --table --step step.js >out
    same "$(grep -c x out)" 500
    (($(widest <out) < 500))
}

@test "bounds are as brief as the windows allow, and windows with groups are kept apart" {
    lines '{"t":"2024-10-27T00:30:10Z","k":"a"}' '{"t":"2024-10-27T00:30:10Z","k":"b"}' \
        '{"t":"2024-10-27T22:30:00.5Z","k":"a"}' >in
    table() {
        aggr --table -t t "$@" in | tr -s ' ' | sed 's/ █.*//'
    }
    same "$(table -w 1h -g k)" 'window_start window_end k count' '2024-10-27 00:00 01:00 a 1' \
        '2024-10-27 00:00 01:00 b 1' '' '2024-10-27 22:00 23:00 a 1'
    same "$(table -w 1d | tail -n 1)" '2024-10-27 2024-10-28 3'
    same "$(table --gap 1m | tail -n 2)" '2024-10-27 00:30:10 00:30:10 2' '2024-10-27 22:30:00.5 22:30:00.5 1'
    same "$(table -w 1h --tz Europe/Paris | tail -n 2)" '2024-10-27 02:00+02:00 02:00+01:00 2' \
        '2024-10-27 23:00 2024-10-28 00:00 1'
}

@test "text gets quotes only beside the value that it looks like" {
    try aggr --table -g a,b --map a,b < <(lines '{"a":"200","b":"200"}' '{"a":200,"b":"null"}' '{"a":"x","b":null}')
    gives 0 'a      b' '"200"  200' '200    "null"' 'x      null'
}
