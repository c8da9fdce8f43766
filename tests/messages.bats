#!/usr/bin/env bats
# bats file_tags=address,portable,thread
# Messages, exit statuses, the dead letter and --stats.

load helpers

# on_terminal COMMAND: starts a shell command whose standard error is a terminal, shown in ./screen, and whose standard
# input is what `send` writes. `leave_terminal` ends the input and waits.
on_terminal() {
    script --version 2>/dev/null | grep -q util-linux || skip "needs the script(1) of util-linux"
    mkfifo stream
    SHELL=/bin/sh script -qfec "$1 <stream" /dev/null </dev/null >screen 3>&- &
    STREAM_PID=$!
    exec {STREAM_FD}>stream
}

leave_terminal() {
    exec {STREAM_FD}>&-
    wait "$STREAM_PID"
    rm stream
}

@test "a message gives the file, the line, the cause and the text" {
    lines '{"n":1}' '' '{"n":1 2}' >'a b'
    try aggr 'a b' - <<<oops
    gives 1 '{"count":1}'
    same "${stderr?}" "aggr: a b:3: not JSON: expected ',' or '}'; mend or remove it: {\"n\":1 2}" \
        'aggr: stdin:1: not JSON: it is plain text; --text NAME makes records of such lines: oops'
}

@test "ten messages are shown, and then one total" {
    try aggr -o 'sum(n)' < <(yes $'oops\n{"n":"x"}' | head -25)
    gives 1 '{"sum_n":0}'
    same "$(cut -d : -f 3 <<<"$stderr" | xargs)" '1 2 3 4 5 6 7 8 9 10'
    same "$(tail -n +11 <<<"$stderr")" \
        'aggr: 13 bad lines, 12 unusable values in all; --dead-letter FILE keeps every one'
}

@test "holes that --fill leaves out do not flood the terminal either" {
    try aggr -t . -w 1ms --fill < <(seq 1700000000 1000 1700030000)
    same "$status $(wc -l <<<"$stderr" | xargs)" '1 11'
    says '30 such omissions in all'
}

@test "quoted input is cut short around the fault, and cannot act on a terminal" {
    printf '{"s":"%0500d","x":oops,"t":"%0500d"}\n{"n":"\\u001b[2J\xc2\x9b\xe2\x80\xae"}\nx\033]0;\a\xff\n' 0 0 >$'a\nb\033'
    try aggr -o 'sum(n)' $'a\nb\033'
    says '^aggr: a\\nb\\u001b:1: .*: \.\.\.0+","x":oops,"t":"0+\.\.\.$'
    says ':2: .*\\u001b\[2J\\u009b\\u202e'
    says ':3: .*x\\u001b]0;\\u0007\\xff$'
    same "$(LC_ALL=C grep -Ec '^[ -~]{1,200}$' <<<"$stderr")" 3
}

@test "-q silences all but fatal messages, and leaves the status" {
    try aggr -q -o 'sum(n), sum(typo)' < <(yes $'oops\n{"n":"x"}' | head -30)
    gives 1 '{"sum_n":0,"sum_typo":0}'
    says_nothing
    refuses '^aggr: absent: cannot read it: No such file' -q absent
    try aggr -q --strict <<<oops
    says '^aggr: stdin:1: '
}

@test "an input that cannot be read stops the job before any is" {
    seq 3 >in
    refuses '^aggr: absent: ' -c 1 in absent
}

@test "--strict stops at the first fault, and writes no open buffer" {
    local fault
    for fault in oops '{"n":"x"}' 5 '{"n":'; do
        rm -f dead
        try aggr --strict -c 2 -o 'sum(n)' --dead-letter dead < <(lines '{"n":'{1,2,4}'}' "$fault" '{"n":8}' later)
        gives 2 '{"sum_n":3}'
        same "$(cut -d : -f 2,3 <<<"$stderr")" ' stdin:4'
        same "$(jq -r .text dead)" "$fault"
    done
    try aggr --strict -o 'sum(totl)' <<<'{"total":1}'
    gives 2
    says 'totl.*total'
}

@test "--strict does not wait for the end of a stream" {
    start_stream --strict
    send 1 oops
    await_stream
    gives 2
}

@test "--max-bad keeps the status 0 for so many bad lines and unusable values" {
    lines oops '{"n":"x"}' '{"n":1}' >in
    try aggr --max-bad 1 -o 'sum(n)' in
    gives 1 '{"sum_n":1}'
    try aggr --max-bad 2 -o 'sum(n)' in
    gives 0 '{"sum_n":1}'
    says '^aggr: in:1: '
    try aggr --max-bad any -o 'sum(n)' in in in
    gives 0 '{"sum_n":3}'
    try aggr --max-bad any --exec false in
    gives 1
}

@test "the dead letter gets one line for each fault, after what it held" {
    printf 'half a li' >dead
    printf 'oops\r\n{"n":"x"}\n\xff\0"\n' >in
    try aggr -o 'count(), sum(n), avg(n)' --dead-letter dead in
    gives 1 '{"count":1,"sum_n":0,"avg_n":null}'
    same "$(head -1 dead)" 'half a li'
    same "$(tail -n +2 dead | jq -c 'del(.error)')" '{"kind":"input","file":"in","line":1,"text":"oops"}' \
        '{"kind":"value","file":"in","line":2,"text":"{\"n\":\"x\"}"}' \
        '{"kind":"input","file":"in","line":3,"text":"�\u0000\"","base64":"/wAi"}'
    same "$(tail -n +2 dead | jq -r '"aggr: in:\(.line): \(.error)"')" "$stderr"
}

@test "the dead letter has the faults that were not shown, as they happen" {
    start_stream --dead-letter dead
    send oops{1..30}
    eventually has_lines dead 30
    end_stream
    says '30 bad lines in all; they are in dead$'
}

@test "a dead letter that is standard error or output overwrites nothing" {
    lines oops 1 again 2 >in
    AGGR_BLOCK_SIZE=1 aggr --max-bad any --dead-letter /dev/stderr in 2>err
    same "$(cut -c 1-11 err)" 'aggr: in:1:' '{"kind":"in' 'aggr: in:3:' '{"kind":"in'
    AGGR_BLOCK_SIZE=1 aggr -q --max-bad any -c 1 --dead-letter /dev/stdout in >out
    same "$(jq -r '.text // .count' out)" oops 1 again 1
}

@test "a path that no record has gets one warning, with the nearest key" {
    lines '{"total":1,"ship":{"city":"Oslo"},"user-agent":"x","items":[{"price":1}]}' '{"rare":null}' >in
    try aggr -g ship.cty,city -o 'sum(source.totl), max(source.totl), first(user_agent), first(rare)' in
    same "$status" 1
    same "$stderr" 'aggr: no record has ship.cty; did you mean ship.city?' \
        'aggr: no record has city; did you mean ship.city?' \
        'aggr: no record has source.totl; did you mean total?' \
        'aggr: no record has user_agent; did you mean ."user-agent"?'
    try aggr --each item=items -o 'sum(item.prise)' in
    says 'item.prise; did you mean item.price\?'
    try aggr -o 'sum(zzzzzzzzzzzz)' in
    says 'other keys, such as total, ship, ship.city, '
}

@test "a name is suggested for a likely slip or another language's word, and for nothing else" {
    local pair
    for pair in totl:total amuont:amount userId:user_id mgs:msg retries:retry ÉTÉ:été; do
        refuses "did you mean \"${pair#*:}\"" -o "${pair#*:}=count()" --sort "${pair%:*}"
    done
    for pair in refund:total id:ip p95:p99 rx_bytes:tx_bytes src_ip:src_id host:cost sport:port min:max; do
        refuses 'choose from' -o "${pair#*:}=count()" --sort "${pair%:*}"
    done
    refuses 'did you mean lowercase\(\)' --where 'LOWER(s)'
    refuses 'lists them all' --where 'pad(s)'
    refuses 'did you mean --sort' --order-by n
    refuses 'lists them$' --yellow
}

@test "a state of another job is explained in options as they are typed" {
    local where='!(a.b[0] > 1) && ."x-y" in [1, "z"] ? "{{-c}}!" : {"k": round(d, 2)}'
    aggr --state s -o 'n=sum(q)' --where "$where" </dev/null
    try aggr --state s -o 'n=sum(q)' --where ok </dev/null
    [[ $stderr == *"has \`--where '(!(a.b[0] > 1) && (.\"x-y\" in [1, \"z\"])) ? \"{{-c}}!\" : {\"k\""*"has \`--where ok\`;"* ]]
    refuses "has .--output 'n=sum\(q\)'. where this one has .--output 'count\(\)'." --state s --where "$where"
    refuses "has .--where .* and this one does not" --state s -o 'n=sum(q)'
    refuses "lacks this one's .--group-by user.id.;" --state s -o 'n=sum(q)' --where "$where" -g user.id
}

@test "a path is judged after 10,000 records" {
    try aggr -o 'sum(n)' < <(yes '{"m":1}' | head -9999 && lines '{"n":1}')
    says_nothing
    start_stream -o 'sum(n)'
    send "$(yes '{"m":1}' | head -10000)"
    eventually grep -q 'first 10,000 has n; .* m$' err
    send '{"n":1}'
    end_stream
    gives 0 '{"sum_n":1}'
    [[ $stderr != *$'\n'* ]]
}

@test "--stats ends standard error with the totals, also with -q" {
    lines '{"t":1700000100,"n":1}' '{"t":1700000900,"n":"x"}' oops '{"t":1700000101,"n":2}' '{"skip":true}' >in
    try aggr --stats -q --where '!skip' -t t -w 1m --lateness 0 -o 'sum(n)' in
    same "$(jq -c '.seconds |= type' <<<"$stderr")" \
        '{"records":4,"filtered":1,"bad":1,"unusable":1,"late":1,"duplicates":0,"rows":3,"bytes":90,"seconds":"number"}'
    try aggr --stats --strict in
    same "$(tail -1 <<<"$stderr" | jq -c '[.records, .bad, .rows]')" '[2,1,0]'
}

@test "a closed pipe ends aggr quietly, whether or not it has a row to write" {
    local job
    for job in '-c 1' '-w 1h'; do
        # shellcheck disable=SC2016 # for the inner shell
        try bash -c 'yes 1 2>/dev/null | aggr $1 | true; exit "${PIPESTATUS[1]}"' - "$job"
        gives 141
        says_nothing
    done
    mkfifo silent
    # shellcheck disable=SC2016
    try bash -c 'aggr <>silent | true; exit "${PIPESTATUS[0]}"'
    gives 141
}

@test "on a terminal, a -w that never elapsed gets a note" {
    local job
    for job in '-w 1h' '-w 100y --sort count'; do
        on_terminal "aggr $job"
        send 1700000000
        leave_terminal
        same "$(grep -c 'arrival time' screen)" 1
    done
    for job in '-w 1h -t .' '-w 1h -q' '-w 1h 2>&1 | cat; true'; do
        on_terminal "{ aggr $job; }"
        send 1700000000
        leave_terminal
        same "$(grep -c count screen) $(grep -c arrival screen)" '1 0'
    done
    on_terminal 'aggr -w 1ms'
    send 1
    eventually grep -q count screen
    leave_terminal
    same "$(grep -c arrival screen)" 0
}

@test "on a terminal, a long run shows progress, which a message or a row takes away" {
    on_terminal 'aggr --max-bad 1'
    send 1 2
    eventually grep -q 'read 2 records' screen
    send oops 3
    eventually grep -q 'read 3 records' screen
    leave_terminal
    grep -q $'no row yet\r\033\\[Kaggr: stdin:3: ' screen
    grep -q $'no row yet\r\033\\[K{"count":3}' screen
}

@test "a NaN that an aggregate kept is shown as NaN" {
    try aggr -o 'n=first(x) + 1' <<<'{"x":NaN}'
    gives 1 '{"n":null}'
    says 'in a row, first\(x\): NaN is not a finite number'
}

@test "a long string is shown with the escapes that it has" {
    try aggr -o 'n=sum(x[0])' <<<"{\"x\":[\"a\\tb$(printf %0300d 0)\"]}"
    gives 1 '{"n":0}'
    says 'x\[0\]: "a\\tb000'
}

@test "the advice on an ambiguous path leaves out the brackets around it" {
    try aggr --where source.ok --where true <<<'{"ok":true,"source":{"ok":false}}'
    gives 1 '{"count":0}'
    says 'write .ok for that one, or .source.ok for the one in the record'
}
