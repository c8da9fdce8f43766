# The row for jobs that hold about ten times what --memory allows, beside DuckDB under the same memory_limit.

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

# bounded WORKLOAD QUERY ARGUMENT...: the bound is a tenth of what aggr takes without one.
bounded() {
    local bound limited duckdb_seconds=- duckdb_megabytes=- status=0 patience
    patience=$(scaled 60)
    new_race
    enter 'aggr' aggr "${@:3}" slim.ndjson
    run_entrant 0
    bound=$((${peak[0]?} / 10000000 + 1))
    enter 'aggr with a bound' aggr --memory "${bound}000000" "${@:3}" slim.ndjson
    limited=(duckdb -c "SET memory_limit = '${bound}MB'; SET preserve_insertion_order = false; $(as_json "$2")")
    if have duckdb; then
        # Under a tight limit DuckDB may give up, or run on for many minutes.
        timeout -s KILL "$patience" "${limited[@]}" </dev/null >/dev/null 2>refusal || status=$?
        case $status in
        0) enter duckdb "${limited[@]}" ;;
        137) duckdb_seconds="over $patience" ;;
        *)
            grep -qi 'out of memory' refusal || fail "DuckDB failed: $(<refusal)"
            duckdb_seconds='out of memory'
            ;;
        esac
    fi
    race
    cmp out.0 out.1 || fail "$1: the bound has changed the rows"
    if [[ -n ${best[2]-} ]]; then
        (($(count_lines out.0) == $(count_lines out.2))) || fail "$1: DuckDB has another number of rows"
        duckdb_seconds=$(seconds "${best[2]}")
        duckdb_megabytes=$(megabytes "${peak[2]}")
    fi
    table_row "$1" "$(seconds "${best[0]}")" "$(megabytes "${peak[0]}")" "$bound" "$(seconds "${best[1]}")" \
        "$(megabytes "${peak[1]}")" "$duckdb_seconds" "$duckdb_megabytes"
}

row_spill() {
    local slim
    provide slim.ndjson "slim-$(scaled $SLIM).ndjson" make_slim
    slim=$(read_json slim.ndjson "$SLIM_COLUMNS")
    table 'Ten times more than fits' Workload 'Unbounded, s' 'Unbounded, peak MB' 'Bound, MB' 'aggr, s' 'aggr, peak MB' \
        'DuckDB, s' 'DuckDB, peak MB'
    bounded 'a group for each id' "SELECT id, sum(x) FROM $slim GROUP BY 1" -g id -o 'sum(x)'
    bounded 'those groups, sorted' "SELECT id, sum(x) FROM $slim GROUP BY 1 ORDER BY 2, 1" -g id -o 'x=sum(x)' --sort x,id
    bounded 'windows of a second by 97 keys' "SELECT t, k, count(*) FROM $slim GROUP BY 1, 2" -t t -w 1s -g k
    bounded 'distinct ids' "SELECT count(DISTINCT id) FROM $slim" -o 'count_distinct(id)'
    bounded 'an exact median' "SELECT median(x) FROM $slim" -o 'median(x)'
    bounded 'the first record of each id' "SELECT sum(x) FROM (SELECT DISTINCT ON (id) x FROM $slim)" --dedupe id -o 'sum(x)'
}
