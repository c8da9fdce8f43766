#!/usr/bin/env bats
# bats file_tags=address,clang,thread
# --state when things go wrong: the totals come out exact, or aggr refuses and leaves the file as it is.

load helpers
load support/saving

crashes() {
    python3 "$ROOT/tests/support/crashes.py" "$@"
}

# with_room BLOCKS COMMAND...: no file may grow past that size, as on a full disk.
with_room() (
    ulimit -f "$1"
    "${@:2}"
)

@test "running totals are exact after runs are killed at random moments" {
    local job=(-g '. % 5000' -o 'count(), sum(.), last(.), median(.)')
    seq 30000 >numbers
    crashes numbers --state s "${job[@]}"
    cmp <(aggr --state s "${job[@]}" log) <(aggr "${job[@]}" numbers)
}

@test "killed runs may repeat rows, but lose none" {
    local job=(-g '. % 3000' -c 4 -o 'collect()')
    seq 30000 >numbers
    crashes numbers --state s "${job[@]}"
    aggr --state s "${job[@]}" --drain log >>rows
    # A row that a kill cut short has no closing brace.
    diff <(grep '}$' rows | sort -u) <(aggr "${job[@]}" numbers | sort)
}

@test "what a crash leaves behind does no harm" {
    seq 3 | aggr --state s -c 2 >rows
    printf '{"cou' >>rows
    lines 'not ours' >precious
    ln -s precious s.aggr-new
    aggr --state s -c 2 <<<4 >>rows
    same "$(<rows)" '{"count":2}' '{"cou' '{"count":2}'
    same "$(<precious)" 'not ours'
    [[ ! -e s.aggr-new ]]
}

@test "no room for the state leaves the old one whole" {
    local job=(--state s -o 'count(), count_distinct(.)' log)
    seq 10 >log
    aggr "${job[@]}"
    cp s before
    seq 11 5000 >>log
    try with_room 4 aggr "${job[@]}"
    gives 2 '{"count":5000,"count_distinct":5000}'
    says '^aggr: s: cannot save the state: .*repeat'
    cmp s before
    [[ ! -e s.aggr-new ]]
    try aggr "${job[@]}"
    gives 0 '{"count":5000,"count_distinct":5000}'
}

@test "no room for the rows or the dead letter leaves the state as it was" {
    local job=(--state s -c 2 -o 'sum(.)' log)
    seq 3 >log
    aggr "${job[@]}" >rows
    cp s before
    seq 4 5000 >>log
    # shellcheck disable=SC2016 # for the inner shell
    try with_room 4 sh -c 'aggr "$@" >>rows' sh "${job[@]}"
    gives 2
    says 'cannot write to standard output'
    cmp s before

    seq 200 | tr 0-9 x >junk
    try with_room 4 aggr -q --dead-letter letters "${job[@]}" junk
    same "$status" 2
    says 'cannot write the dead letter'
    cmp s before

    aggr "${job[@]}" >>rows
    diff <(awk '!seen[$0]++' rows) <(aggr -c 2 -o 'sum(.)' log)
}

@test "a run that stops early saves nothing" {
    seq 2 >log
    aggr --state s -c 1 log
    cp s before
    seq 100000 >>log
    same "$(aggr --state s -c 1 log | head -n 1)" '{"count":1}'
    cmp s before
    lines oops >>log
    try aggr --state s -c 1 --strict --having false log
    gives 2
    cmp s before
}

@test "a state that is cut or damaged at any byte is refused" {
    local job=(--state s -t t -w 1h -g k -o "$EVERY_AGGREGATE")
    cuts make 4 0 >log
    aggr "${job[@]}" log
    damaged_state "${job[@]}"
}

@test "the refusal leaves the file as it is, and writes no row" {
    seq 3 >log
    aggr --state s log
    mv s whole
    for damage in ': >s' 'head -c 70 whole >s' 'flip_bit s 3' 'flip_bit s 90' 'echo >>s' 'cp log s'; do
        cp whole s
        eval "$damage"
        cp s before
        refuses '^aggr: s: it is damaged' --state s log
        cmp s before
    done
}
