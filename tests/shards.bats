#!/usr/bin/env bats
# bats file_tags=address,thread
# Jobs that fold, make rows and sort on all threads give what one thread would, one record at a time.

load helpers

# 20,000 keys, enough for rows to be made on all threads. Some keys are long, and many totals are equal.
setup_file() {
    awk 'BEGIN {
        for (i = 1; i <= 40000; i++) {
            k = i * 7919 % 20000
            if (i % 9001 == 0) print "oops"
            printf "{\"i\":%d,\"k\":\"%s%d\",\"v\":%s,\"s\":\"t\\u00e9xt %d\",\"m\":%s}\n", i,
                k % 50 ? "k" : "a key that is too long to lie in its entry ", k,
                i % 7001 ? i * 31 % 97 / 4 : "\"n/a\"", i % 13, (i > 30000 && i % 1000 == 0 ? "\"late text\"" : i % 11)
        }
    }' >"$BATS_FILE_TMPDIR/in"
}

outcome() {
    rm -f dead
    aggr --dead-letter dead "$@" <"$BATS_FILE_TMPDIR/in" 2>err || echo "status $?"
    cat err dead
}

# agrees ARGUMENT...: a limit that is never reached makes the job serial, and changes nothing else.
agrees() {
    outcome -j 1 --max-groups 1000000 "$@" >expected
    grep -q '^aggr: stdin:9001: ' expected
    AGGR_BLOCK_SIZE='' outcome -j 2 "$@" | cmp - expected
    AGGR_BLOCK_SIZE=8K outcome -j 5 "$@" | cmp - expected
}

@test "each buffer gets its records in order, and rows come by first record" {
    agrees -g k -o 'count(), sum(v), first(i), last(s), all=collect_field(i), max(s)'
    agrees -g 'i % 3' --where 'i % 5 > 1' -o 'count(), sum(v), first(i), last(s), median(v)'
    agrees -o 'count(), sum(v), last(s)'
    agrees -g s -o 'v=median(v), count_distinct(k)' --sort -v
}

@test "values that min and max cannot compare are reported in their place" {
    agrees -g k -o 'sum(v), min(m), max(m)'
    grep -q 'stdin:31003: .*cannot be compared' expected
}

@test "sorted rows keep the order of first records among equals" {
    agrees -g k -o 'n=count(), v=sum(v)' --sort -v
    agrees -g k -o 'v=sum(v), s=last(s)' --sort s,-v --limit 5000 --format csv
    agrees -g k -o '...first(.), v=sum(v)' --having 'v > 20' --sort v --format tsv
}

@test "a small limit takes the same rows" {
    agrees -g k -o 'v=sum(v)' --sort -v --limit 100
    agrees -g k -o 'v=sum(v), s=last(s)' --sort -v --limit 3 --per s
}

@test "unusable values in rows are reported once, in the order of the rows" {
    local job=(-g k -o 'i=first(i), s=first(s)' --map 'k, x=(i % 3000 ? i : s) + 1')
    agrees "${job[@]}"
    grep -q 'in a row' expected
    agrees "${job[@]}" --sort -x
}

@test "--strict stops at the same row" {
    seq 20000 | sed 's/^15000$/"x"/' >in
    try aggr -j 3 --strict -g k=. --map 'n=k + 1' in
    same "$status ${#lines[@]} ${lines[14998]}" '2 14999 {"n":15000}'
}

@test "a state goes on at another thread count, and partial lines are the same at any" {
    local job=(-q -g k -o 'count(), sum(v), first(i), max(m)')
    head -n 30000 "$BATS_FILE_TMPDIR/in" | aggr -j 3 "${job[@]}" --state state >/dev/null || true
    tail -n +30001 "$BATS_FILE_TMPDIR/in" | aggr -j 2 "${job[@]}" --state state >rows || true
    aggr -j 1 "${job[@]}" "$BATS_FILE_TMPDIR/in" | cmp - rows
    cmp <(aggr -j 1 --partial "${job[@]}" "$BATS_FILE_TMPDIR/in") <(aggr -j 4 --partial "${job[@]}" "$BATS_FILE_TMPDIR/in")
}

@test "subtotals of few keys add up to what one thread has" {
    local small='count(), count(m), count_if(m), sum(v), avg(v), min(v), max(s), first(i), last(i), max_by(i, v)'
    agrees -g 'i % 7' -o "$small, histogram(v, [1, 10])"
    agrees -g s --where 'i % 5 > 1' -o "$small"
    agrees -o "$small"
    agrees -g s -o 'sum(v), max(m)'
    grep -q 'stdin:31003: .*cannot be compared' expected
}

@test "a sum that is rounded has the same digits on any number of threads" {
    # Beside 5e37 a 0.4 is lost, but two of them that were added first would not be.
    awk 'BEGIN { for (i = 1; i <= 30000; i++) print "{\"v\":" (i == 15000 ? "5e37" : 0.4) "}" }' >in
    local rounded='{"sum":50000000000000000000000000000000006000}'
    for threads in 1 2 5; do
        same "$(AGGR_BLOCK_SIZE=4K aggr -j "$threads" -o 'sum=sum(v)' in)" "$rounded"
        head -n 15000 in | aggr -o 'sum=sum(v)' --state "state$threads" >/dev/null
        same "$(tail -n 15000 in | AGGR_BLOCK_SIZE=4K aggr -j "$threads" -o 'sum=sum(v)' --state "state$threads")" "$rounded"
    done
}
