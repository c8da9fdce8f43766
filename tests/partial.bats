#!/usr/bin/env bats
# bats file_tags=address,portable
# --partial and --merge. The cuts and trees are random: SEED=N chooses others.

load helpers
load support/saving

# splits OPTION...: a tree of merges gives the bytes of one run, and a shuffle its rows.
splits() {
    [[ -e events ]] || cuts make 300 25 >events
    aggr "$@" events >expected
    [[ -s expected ]]
    cuts tree events "$@" >merged
    diff expected merged
    cuts shuffle events "$@" >shuffled
    diff <(sort expected) <(sort shuffled)
}

# keys OPTION...: of the partial lines for one record.
keys() {
    aggr --partial "$@" <<<'{"t":1714557601,"k":"a","j":1.0}' | jq -r .key
}

@test "every aggregate splits" {
    splits -o "$EVERY_AGGREGATE"
    splits -g k,rank -o "$EVERY_AGGREGATE"
    splits --each part=k.x --where 'rank > 0' -o 'collect_field(id), sum(part)'
}

@test "sketches split after they have outgrown their first form" {
    cuts make 4000 0 >events
    splits -o 'approx_count_distinct(id), approx_percentile(n, 50), count_distinct(id), median(n)'
}

@test "aligned and filled windows split" {
    splits -t t -w 1m -g k --tz Asia/Kathmandu -o "$EVERY_AGGREGATE"
    splits -t t -w 20s -g k --fill -o 'collect_field(id)'
}

@test "sliding windows split" {
    splits -t t -w 1m --slide 25s -g k -o "$EVERY_AGGREGATE"
    splits -t t -w 1m --slide 10s -g k -o "$BOUNDED"
    splits -t t -w 1m --slide 10s -g k --fill -o 'first(id), last(id)'
}

@test "gap windows split" {
    splits -t t --gap 9s -g k -o "$EVERY_AGGREGATE"
    splits -t t --gap 4s -o 'collect_field(id)'
}

@test "one session joins all those that it reaches over" {
    local job=(-t . --gap 2s --time-format epoch_s -o 'count()' --map count)
    try aggr "${job[@]}" --merge <(seq 0 4 200 | aggr "${job[@]}" --partial) <(seq 200 | aggr "${job[@]}" --partial)
    gives 0 '{"count":251}'
}

@test "parts that are alike in all but their values keep their order" {
    local job=(-t t -w 2m --slide 1m -g k -o 'collect_field(v)') part
    for part in 1 2; do
        lines "{\"t\":1714557660,\"k\":1,\"v\":${part}1}" "{\"t\":1714557600,\"k\":1,\"v\":${part}2}" |
            tee -a all | aggr "${job[@]}" --partial
    done >parts
    cmp <(aggr "${job[@]}" --merge parts) <(aggr "${job[@]}" all)
}

@test "first, last and collect follow the order of the lines" {
    local job=(-o 'first(.), last(.), collect()')
    seq 1 2 | aggr "${job[@]}" --partial >a
    seq 3 4 | aggr "${job[@]}" --partial >b
    try aggr "${job[@]}" --merge b a a
    gives 0 '{"first":3,"last":2,"collect":[3,4,1,2,1,2]}'
}

@test "shaping and step scripts act in the merge" {
    cuts make 100 0 >events
    lines 'exports.step = (events) => ({ ids: events.map((event) => event.id) });' >step.js
    local job=(-t t -w 1m -g k --having 'count > 1' --map 'k, n=count' --sort -n --limit 1)
    cmp <(cuts tree events "${job[@]}") <(aggr "${job[@]}" events)
    cmp <(cuts tree events -g k --step step.js) <(aggr -g k --step step.js events)
}

@test "empty input gives no line, and no line gives the row of empty input" {
    try aggr --partial </dev/null
    gives 0
    try aggr --merge </dev/null
    gives 0 '{"count":0}'
}

@test "the key names what must meet in one merge" {
    same "$(keys)" '[]'
    same "$(keys -g k,j)" '["a",1]'
    same "$(keys -g k -t t -w 1m)" '2024-05-01T10:00:00Z ["a"]'
    same "$(keys -g k -t t -w 2m --slide 1m)" '["a"]'
    same "$(keys -g k -t t --gap 1m)" '["a"]'
    same "$(keys -g k -t t -w 1m --fill)" '[]'
}

@test "the same input gives the same lines, which other tools may lay out anew" {
    local job=(-t t --gap 9s -g k -o "$EVERY_AGGREGATE")
    cuts make 100 25 >events
    aggr "${job[@]}" --partial -j 1 events >parts
    AGGR_BLOCK_SIZE=500 aggr "${job[@]}" --partial -j 4 <events | cmp - parts
    jq -S '.host = "a"' parts | aggr "${job[@]}" --merge | cmp - <(aggr "${job[@]}" events)
}

@test "values that only the merge finds unusable are reported there" {
    try aggr -o 'max(.)' --merge <(aggr -o 'max(.)' --partial <<<'"text"') <(aggr -o 'max(.)' --partial <<<1)
    gives 1 '{"max":1}'
    says 'max\(\.\)'
}

@test "a record nested as deeply as may be comes through" {
    { printf '[%.0s' {1..1024} && printf ']%.0s' {1..1024}; } | sed 's/\[\]/[1]/' >deep
    local job=(-g 'k=[.]' -o 'collect(), first([.]), distinct(.)')
    aggr "${job[@]}" deep >expected
    aggr "${job[@]}" --partial deep | aggr "${job[@]}" --merge | cmp - expected
}

@test "a line may be longer than the usual limit on a record" {
    aggr --partial <<<1 | tr -d '}\n' >line
    { head -c $((65 << 20)) /dev/zero | tr '\0' ' ' && echo '}'; } >>line
    try aggr --merge line
    gives 0 '{"count":1}'
}

@test "a line that is cut or damaged at any byte is a bad line, and costs only itself" {
    local job=(-t t -w 1m -g k -o 'count(), first(k)')
    aggr "${job[@]}" --partial <<<'{"t":1714557600,"k":"é"}' >line
    python3 -c '
import sys
line = sys.stdin.buffer.read().rstrip()
for at in range(len(line)):
    for bad in [line[:at] or b"x"] + [line[:at] + bytes([line[at] ^ 1 << bit]) + line[at + 1:] for bit in range(8)]:
        sys.stdout.buffer.write(bad.replace(b"\n", b"x") + b"\n" + line + b"\n")' <line >mixed
    local good=$(($(wc -l <mixed) / 2))
    try aggr "${job[@]}" --merge --map count --stats mixed
    gives 1 "{\"count\":$good}"
    says "\"records\":$good,"
}

@test "a piece that a signal cut short is reported, also after it was condensed, and even if it had no record" {
    aggr --partial <<<1 >whole
    for first in 1 ''; do
        rm -f err
        start_stream --partial
        send "$first" '}'
        eventually has_lines err 1
        kill -s TERM "$STREAM_PID"
        await_stream
        try aggr --merge whole out
        gives 1 "{\"count\":$((1 + first))}"
        says '^aggr: out:1: a signal cut'
    done
    run -1 --separate-stderr aggr --merge --partial whole out
    try aggr --merge <<<"$output"
    gives 1 '{"count":1}'
}

@test "the reports say what is wrong with a line" {
    aggr --partial <<<1 >line
    try aggr --merge --dead-letter letters line <(jq -c '.state = "AAAA"' line) <(jq -c '.aggr_partial = 3' line) - <<<'{"n":1}'
    gives 1 '{"count":1}'
    says ':1: this partial line is damaged; make it again'
    says ':1: .*from a newer aggr'
    says 'stdin:1: this is no partial line'
    same "$(jq -r .kind letters)" input input input
}

@test "a line from a different job stops the merge" {
    try aggr --merge <(aggr --partial <<<1) - < <(aggr --partial -o 'sum(.)' <<<1)
    gives 2
    says '^aggr: stdin:1: .*different job'
}

@test "jobs that depend on the cut are refused" {
    local mode more
    for mode in --partial --merge; do
        for more in --{count,max-buffer,max-bytes,max-groups}' 2' '--batch v' '--window 1m'{,' --align'} '--gap 1m'; do
            read -ra words <<<"$more"
            refuses "$mode: cannot go with ${words[0]}" $mode "${words[@]}"
        done
    done
}

# stored_lines_merge FORMAT
stored_lines_merge() {
    local name options count=0
    cp "$ROOT/tests/format-$1"/* .
    while read -r name options; do
        eval "aggr --merge $options $name.partial" >rows </dev/null
        diff "$name.rows" rows
        count=$((count + 1))
    done <partials
    same "$count" "$(find . -name '*.partial' | grep -c '')"
}

@test "the stored lines of format 1 merge whole" {
    stored_lines_merge 1
}

@test "the stored lines of format 2 merge whole" {
    stored_lines_merge 2
}

@test "the GNU parallel recipe in docs/scaling.md gives the bytes of one run" {
    load support/transcripts
    copy_examples
    export PARALLEL_HOME=$PWD/.parallel
    is_true_to_life "$(markdown_transcript <(sed '/^## Spark/,$d' "$ROOT/docs/scaling.md"))"
}
