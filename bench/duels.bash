# The rows that set aggr beside DuckDB on plain JSON lines.

# as_json QUERY: DuckDB writes its rows as JSON too. When it fails it deletes its output file, which root could do to
# /dev/stdout.
as_json() {
    echo "COPY ($1) TO '/dev/fd/1' (FORMAT json, USE_TMP_FILE false)"
}

# read_json FILE COLUMNS: DuckDB is told the columns and their types, and the LAYOUT if that is not a record a line.
read_json() {
    echo "read_json('$1', format = '${LAYOUT:-newline_delimited}', columns = {$2})"
}

# sql FILE COLUMNS SELECTION CLAUSES
sql() {
    as_json "SELECT $3 FROM $(read_json "$1" "$2") $4"
}

# totals_sql FILE KEY TYPE
totals_sql() {
    sql "$1" "$2: '$3', total: $MONEY" "$2, count(*) AS n, sum(total) AS total" 'GROUP BY 1'
}

LOGS_JOB=(-g 'service,http.status' -o 'n=count(), bytes=sum(bytes), slowest=max(ms)')
LOGS_COLUMNS="service: 'VARCHAR', http: 'STRUCT(status INTEGER)', bytes: 'BIGINT', ms: 'DECIMAL(18,3)'"

# logs_sql TABLE
logs_sql() {
    as_json "SELECT service, http.status, count(*) AS n, coalesce(sum(bytes), 0) AS bytes, max(ms) AS slowest
        FROM $1 GROUP BY 1, 2"
}

row_orders() {
    input orders "$ORDERS"
    enter aggr aggr -g customer_id -o "$TOTALS" orders.ndjson
    enter_peer duckdb -c "$(totals_sql orders.ndjson customer_id INTEGER)"
    duel 'orders: count and sum by 1,000 keys' orders.ndjson
}

row_logs() {
    input logs "$LOGS"
    enter aggr aggr "${LOGS_JOB[@]}" logs.ndjson
    enter_peer duckdb -c "$(logs_sql "$(read_json logs.ndjson "$LOGS_COLUMNS")")"
    duel 'logs: count, sum and max by two keys' logs.ndjson
}

row_wide() {
    input wide 220000
    enter aggr aggr -g account.id -o 'n=count(), cost=sum(cost)' wide.ndjson
    enter_peer duckdb -c "$(sql wide.ndjson "account: 'STRUCT(id VARCHAR)', cost: $MONEY" \
        'account.id, count(*) AS n, sum(cost) AS cost' 'GROUP BY 1')"
    duel 'wide: count and sum by 5,000 nested keys' wide.ndjson
}

row_pipe() {
    local piped=(sh -c 'cat orders.ndjson | "$@"' sh)
    input orders "$ORDERS"
    enter aggr "${piped[@]}" aggr -g customer_id -o "$TOTALS"
    ! have duckdb || enter duckdb "${piped[@]}" duckdb -c "$(totals_sql /dev/stdin customer_id INTEGER)"
    duel 'orders through a pipe' orders.ndjson
}

row_keys() {
    input orders "$ORDERS"
    enter aggr aggr -g cart -o "$TOTALS" orders.ndjson
    enter_peer duckdb -c "$(totals_sql orders.ndjson cart VARCHAR)"
    duel 'orders by one key for every two records' orders.ndjson
}

# by_total CLAUSE: the carts with the highest totals first, and by name among equals.
by_total() {
    sql orders.ndjson "cart: 'VARCHAR', total: $MONEY" 'cart, count(*) AS n, sum(total) AS total' \
        "GROUP BY 1 ORDER BY 3 DESC, 1 $1"
}

row_top() {
    input orders "$ORDERS"
    enter aggr aggr -g cart -o "$TOTALS" --sort -total,cart --limit 10 orders.ndjson
    enter_peer duckdb -c "$(by_total 'LIMIT 10')"
    duel 'the top ten of those keys' orders.ndjson
}

row_sorted() {
    input orders "$ORDERS"
    enter aggr aggr -g cart -o "$TOTALS" --sort -total,cart orders.ndjson
    enter_peer duckdb -c "$(by_total '')"
    duel 'all of those keys, sorted' orders.ndjson
}

row_capture() {
    local browser='(Chrome|Firefox|Version|curl)/[0-9]+'
    input requests 2000000
    enter aggr aggr -g "browser=capture(agent, \"$browser\")" -o 'n=count(), bytes=sum(bytes)' requests.ndjson
    enter_peer duckdb -c "$(sql requests.ndjson "agent: 'VARCHAR', bytes: 'BIGINT'" \
        "nullif(regexp_extract(agent, '$browser', 1), '') AS browser, count(*) AS n, sum(bytes) AS bytes" 'GROUP BY 1')"
    duel 'requests by a capture() from the user agent' requests.ndjson
}

row_one_thread() {
    input orders "$ORDERS"
    enter aggr aggr -j 1 -g customer_id -o "$TOTALS" orders.ndjson
    enter_peer duckdb -c "SET threads = 1; $(totals_sql orders.ndjson customer_id INTEGER)"
    duel 'orders, both on one thread' orders.ndjson
}

row_minutes() {
    local minute="time_bucket(INTERVAL 1 MINUTE, ts)"
    input orders "$ORDERS"
    enter aggr aggr -t ts -w 1m -g region -o "minute=window.start, $TOTALS" orders.ndjson
    enter_peer duckdb -c "$(sql orders.ndjson "ts: 'TIMESTAMP', region: 'VARCHAR', total: $MONEY" \
        "region, strftime($minute, '%Y-%m-%dT%H:%M:%SZ') AS minute, count(*) AS n, sum(total) AS total" \
        "GROUP BY region, $minute")"
    duel 'orders by minute and region' orders.ndjson
}

row_filter() {
    input orders "$ORDERS"
    enter aggr aggr --where 'status == "refunded"' -g customer_id -o "$TOTALS" orders.ndjson
    enter_peer duckdb -c "$(sql orders.ndjson "status: 'VARCHAR', customer_id: 'INTEGER', total: $MONEY" \
        'customer_id, count(*) AS n, sum(total) AS total' "WHERE status = 'refunded' GROUP BY 1")"
    duel 'orders, with a filter that keeps 1%' orders.ndjson
}

# On a DECIMAL, DuckDB would cut the interpolated percentiles to its two places.
row_statistics() {
    input orders "$ORDERS"
    enter aggr aggr -g customer_id -o 'p50=median(total), p99=percentile(total, 99), carts=count_distinct(cart)' \
        orders.ndjson
    enter_peer duckdb -c "$(sql orders.ndjson "customer_id: 'INTEGER', total: 'DOUBLE', cart: 'VARCHAR'" \
        'customer_id, quantile_cont(total, [0.5, 0.99])[1] AS p50, quantile_cont(total, [0.5, 0.99])[2] AS p99,
         count(DISTINCT cart) AS carts' 'GROUP BY 1')"
    duel 'orders: p50, p99 and distinct by 1,000 keys' orders.ndjson
}

# The copies are equal, so DuckDB need not sort to find the first.
row_dedupe() {
    input_through retried.ndjson orders "$ORDERS" "${tools?}/wrap" retried
    enter aggr aggr --dedupe id -g customer_id -o "$TOTALS" retried.ndjson
    enter_peer duckdb -c "$(as_json "SELECT customer_id, count(*) AS n, sum(total) AS total
        FROM (SELECT DISTINCT ON (id) customer_id, total
            FROM $(read_json retried.ndjson "id: 'BIGINT', customer_id: 'INTEGER', total: $MONEY")) GROUP BY 1")"
    duel 'orders, of which a tenth come twice' retried.ndjson
}

# The table has a record for each cart that an order can have: five eighths as many as there are orders.
row_lookup() {
    input orders "$ORDERS"
    provide carts.ndjson "carts-$(scaled "$ORDERS").ndjson" generate carts "$ORDERS" cat
    enter aggr aggr --lookup 'carts[cart]=carts.ndjson' -g region -o 'n=count(), fees=sum(qty * carts[cart].fee)' orders.ndjson
    enter_peer duckdb -c "$(as_json "SELECT region, count(*) AS n, sum(qty * fee) AS fees
        FROM $(read_json orders.ndjson "region: 'VARCHAR', qty: 'INTEGER', cart: 'VARCHAR'")
        JOIN $(read_json carts.ndjson "cart: 'VARCHAR', fee: $MONEY") USING (cart) GROUP BY 1")"
    duel 'orders joined to a table of their carts' orders.ndjson carts.ndjson
}
