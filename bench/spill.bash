# The row for jobs that hold about ten times what --memory allows, and for DuckDB under a memory_limit.
#
# DuckDB spills too, but needs some memory to work in: 32 MiB for each thread that reads JSON, to begin with. So it is
# tried under the same bound, and then under twice as much until it finishes. There it races aggr.

SLIM=10000000
SLIM_COLUMNS="t: 'BIGINT', id: 'VARCHAR', k: 'INTEGER', x: 'DECIMAL(18,2)'"

# Ten records a second, in the order of time. One id in twenty is a repeat.
make_slim() {
    awk -v count="$(scaled $SLIM)" 'BEGIN {
        for (i = 0; i < count; i++)
            printf "{\"t\":%d,\"id\":\"id-%d\",\"k\":%d,\"x\":%.2f}\n", 1600000000 + i / 10,
                (i % 20 ? i : i / 2) * 7919 % 100000007, i * 31 % 97, i * 104729 % 1000003 / 100
    }' >made
}

# bounded WORKLOAD QUERY ARGUMENT...: the bound is a tenth of what aggr takes without one. The query may be empty.
bounded() {
    local bound
    new_race
    enter 'aggr' aggr "${@:3}" slim.ndjson
    run_entrant 0
    bound=$((${peak[0]?} / 10000000 + 1))
    enter 'aggr with a bound' aggr --memory "${bound}000000" "${@:3}" slim.ndjson
    race
    cmp out.0 out.1 || fail "$1: the bound has changed the rows"
    ((peak[1] <= (bound + 32) * 1000000)) || fail "$1: a peak of $(megabytes "${peak[1]}") MB under a bound of $bound"
    table_row "$1" "$(seconds "${best[0]?}")" "$(megabytes "${peak[0]}")" "$bound" "$(seconds "${best[1]}")" \
        "$(megabytes "${peak[1]}")" "$(ratio "${best[1]}" "${best[0]}")"
    if [[ -n $2 ]] && have duckdb; then
        against_duckdb "$bound" "$@" >>least-limits
    fi
}

# limited_duckdb MEGABYTES THREADS QUERY: the statements. It need not keep the order of rows, though aggr does.
limited_duckdb() {
    echo "SET memory_limit = '$1MB'; SET threads = $2; SET temp_directory = '${TMPDIR:-/tmp}/duckdb-$$';" \
        "SET preserve_insertion_order = false; $(as_json "$3")"
}

# duckdb_finishes STATEMENTS: under a tight limit it may give up, or run on for many minutes.
duckdb_finishes() {
    local status=0
    timeout -s KILL "$(scaled 120)" duckdb -c "$1" </dev/null >/dev/null 2>refusal || status=$?
    rm -rf "${TMPDIR:-/tmp}/duckdb-$$"
    ((status == 0 || status == 137)) || grep -qi 'out of memory' refusal || fail "DuckDB failed: $(<refusal)"
    ((status == 0))
}

# race_duckdb MEGABYTES THREADS WORKLOAD QUERY ARGUMENT...
race_duckdb() {
    new_race
    enter aggr aggr --memory "${1}000000" "${@:5}" slim.ndjson
    enter duckdb duckdb -c "$(limited_duckdb "$1" "$2" "$4")"
    race
    table_row "$3" "$1" "$2" "$(seconds "${best[0]}")" "$(seconds "${best[1]}")" "$(megabytes "${peak[0]}")" \
        "$(megabytes "${peak[1]}")"
}

# against_duckdb BOUND WORKLOAD QUERY ARGUMENT...: one thread needs less memory than all, so both are tried.
against_duckdb() {
    local limit threads
    for ((limit = $1; limit < 16000; limit *= 2)); do
        for threads in "$(getconf _NPROCESSORS_ONLN)" 1; do
            duckdb_finishes "$(limited_duckdb "$limit" "$threads" "$3")" || continue
            # At its least limit DuckDB finishes only some of the time.
            (race_duckdb "$limit" "$threads" "${@:2}") 2>refusal || continue
            (($(count_lines out.0) == $(count_lines out.1))) || fail "$2: DuckDB has another number of rows"
            return
        done
    done
    fail "$2: DuckDB does not finish under any limit"
}

row_spill() {
    local slim
    provide slim.ndjson "slim-$(scaled $SLIM).ndjson" make_slim
    slim=$(read_json slim.ndjson "$SLIM_COLUMNS")
    table 'Ten times more than fits' Workload 'Unbounded, s' 'Unbounded, peak MB' 'Bound, MB' 'Bounded, s' \
        'Bounded, peak MB' 'Times as long'
    bounded 'a group for each id' "SELECT id, sum(x) FROM $slim GROUP BY 1" -g id -o 'sum(x)'
    bounded 'those groups, sorted' "SELECT id, sum(x) FROM $slim GROUP BY 1 ORDER BY 2, 1" -g id -o 'x=sum(x)' --sort x,id
    bounded 'windows of a second by 97 keys' "SELECT t, k, count(*) FROM $slim GROUP BY 1, 2" -t t -w 1s -g k
    bounded 'distinct ids' "SELECT count(DISTINCT id) FROM $slim" -o 'count_distinct(id)'
    bounded 'an exact median' "SELECT median(x) FROM $slim" -o 'median(x)'
    bounded 'the first record of each id' "SELECT sum(x) FROM (SELECT DISTINCT ON (id) x FROM $slim)" --dedupe id -o 'sum(x)'
    bounded 'the same, with the input replayed' '' --dedupe id -o 'sum(x)' slim.ndjson
    bounded 'a timer for each id' '' -g id -w 1h -o 'sum(x)'
    bounded 'pairs of each id' '' -g id -c 2 -o 'sum(x)'
    bounded 'increase() by a million keys' '' -t t -g x -o 'increase(k)'
    bounded '--per with a million values' '' -g id -o 'x=sum(x)' --sort -id --per x --limit 1
    [[ -e least-limits ]] || return 0
    table 'Under the least limit that DuckDB finishes in' Workload 'Limit, MB' 'DuckDB, threads' 'aggr, s' 'DuckDB, s' \
        'aggr, peak MB' 'DuckDB, peak MB'
    cat least-limits
}
