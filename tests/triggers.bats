#!/usr/bin/env bats
# bats file_tags=address,clang,thread
# What flushes a buffer: counts, limits, timers and the end of input.

load helpers

WHY='n=count(), why=window.reason'

@test "random jobs on random streams give the rows of a plain model" {
    window_random
}

@test "-c flushes each group at its own Nth record, and the end flushes the rest" {
    seq 7 >in
    try aggr -g 'odd=. % 2' -c 2 -o 'all=collect(), why=window.reason' in
    gives 0 '{"odd":1,"all":[1,3],"why":"count"}' '{"odd":0,"all":[2,4],"why":"count"}' \
        '{"odd":1,"all":[5,7],"why":"count"}' '{"odd":0,"all":[6],"why":"end"}'
}

@test "-c does not wait for another record" {
    start_stream -c 2
    send 1 2
    eventually has_lines out 1
    end_stream
    gives 0 '{"count":2}'
}

@test "the lesser of -b and -c flushes, and -c has the name if they are equal" {
    seq 3 >in
    try aggr -b 2 -c 3 -o "$WHY" in
    gives 0 '{"n":2,"why":"buffer"}' '{"n":1,"why":"end"}'
    says_nothing
    try aggr -b 3 -c 3 -o "$WHY" in
    gives 0 '{"n":3,"why":"count"}'
}

@test "records that pile up under a timer or a gap are cut at 10,000, with one note" {
    seq 20001 >in
    for trigger in --window=1h --gap=1h; do
        try aggr $trigger -o 'n=length(collect()), why=window.reason' --map 'n, why' in
        gives 0 '{"n":10000,"why":"buffer"}' '{"n":10000,"why":"buffer"}' '{"n":1,"why":"end"}'
        same "$(grep -c -- --max-buffer <<<"${stderr?}")" 1
    done
}

@test "nothing else is cut unasked" {
    seq 1714557600 1714567600 >in
    for options in '' '-w 1h -b 0' '-w 1h -c 20000' '-w 100y --align' '-w 1d -t .' '--gap 1h -t .'; do
        # shellcheck disable=SC2086
        try aggr $options -o 'n=length(collect())' --map n in
        gives 0 '{"n":10001}'
    done
    try aggr -w 1h in
    gives 0 '{"count":10001}'
}

@test "--max-bytes flushes before the record that would pass it, line ends aside" {
    printf '11\r\n22\n3\n4444444\n5\n' >in
    try aggr --max-bytes 4 -o 'all=collect(), why=window.reason' in
    gives 0 '{"all":[11,22],"why":"bytes"}' '{"all":[3],"why":"bytes"}' '{"all":[4444444],"why":"bytes"}' \
        '{"all":[5],"why":"end"}'
}

@test "--max-bytes leaves out the line ends inside a record too" {
    printf '{\n"a":1\n}\n{\r\n"a":2\r\n}\r\n{"a":3}\n' >in
    try aggr --max-bytes 14 in
    gives 0 '{"count":2}' '{"count":1}'
}

@test "--max-groups flushes the buffer that was opened first, however recently it was used" {
    lines 1 2 1 3 1 >in
    try aggr -g k=. --max-groups 2 -o "$WHY" in
    gives 0 '{"k":1,"n":2,"why":"groups"}' '{"k":2,"n":1,"why":"groups"}' '{"k":3,"n":1,"why":"end"}' \
        '{"k":1,"n":1,"why":"end"}'
}

@test "a timer fires on silent input, and the next record starts another" {
    start_stream -w 50ms -o "$WHY"
    send 1
    eventually has_lines out 1
    send 2
    eventually has_lines out 2
    end_stream
    gives 0 '{"n":1,"why":"window"}' '{"n":1,"why":"window"}'
}

@test "a timer fires while half a line is waiting" {
    start_stream -w 50ms -o 'sum(n)'
    printf '{"n":1}\n{"n":2' >&"$STREAM_FD"
    eventually has_lines out 1
    send '0}'
    end_stream
    gives 0 '{"sum_n":1}' '{"sum_n":20}'
}

@test "a timer fires while input floods, with records or without" {
    try bash -c "yes 1 | aggr -w 20ms -o why=window.reason | head -2"
    gives 0 '{"why":"window"}' '{"why":"window"}'
    try bash -c "{ echo 1; yes 0; } | aggr -w 20ms --where '. == 1' -o '$WHY' | head -1"
    gives 0 '{"n":1,"why":"window"}'
}

@test "a timer's window runs from its first record to its flush" {
    start_stream -w 100ms -o 'span=time(window.end) - time(window.start), since=time(window.start) - now()'
    send 1
    eventually has_lines out 1
    end_stream
    jq -e '.span >= 0.1 and .since >= 0' out
}

@test "--gap without -t ends a run when input pauses, and -w cuts one that goes on" {
    start_stream --gap 50ms -o "$WHY" --map 'n, why, same=window_start == window_end'
    send 1
    eventually has_lines out 1
    end_stream
    gives 0 '{"n":1,"why":"window","same":true}'
    try bash -c "yes 1 | aggr --gap 1h -w 20ms -o why=window.reason --map why | head -1"
    gives 0 '{"why":"window"}'
}

@test "--align follows the wall clock, and --fill goes on through silence" {
    start_stream -w 50ms --fill -o 'ms=time(window.start) * 1000, count()'
    send 1
    eventually has_lines out 3
    end_stream
    jq -es '.[0].ms as $first | $first % 50 == 0 and .[:3] == [[0, 1], [50, 0], [100, 0] | {ms: ($first + .[0]), count: .[1]}]' out
}

@test "a large count or size fires in sliding windows at the very record, also after a save" {
    local job=(-t . -w 1h --slide 10m --lateness end -o "$WHY") limit
    { seq 1700000000 1700007199 && seq 1700003000 1700003399; } >in
    for limit in '-c 4000' '--max-bytes 39999'; do
        rm -f s
        # shellcheck disable=SC2086 # an option and its value
        aggr "${job[@]}" $limit --batch 1 --map window_start,n,why in >unshared
        # shellcheck disable=SC2086
        {
            head -n 5000 in | aggr "${job[@]}" $limit --state s
            tail -n +5001 in | aggr "${job[@]}" $limit --state s --drain
        } | jq -c '{window_start, n, why}' | cmp - unshared
        grep -qv '"end"' unshared
    done
}
