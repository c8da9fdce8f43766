# The rows that set aggr beside DuckDB on logs as they lie on a disk. The jobs are those of the rows `orders` and `logs`,
# and both programs read the same files with nothing in front of them.
# shellcheck disable=SC2154 # bench/run sets $tools

# orders_duel TITLE FILE
orders_duel() {
    enter aggr aggr -g customer_id -o "$TOTALS" "$2"
    enter_peer duckdb -c "$(totals_sql "$2" customer_id INTEGER)"
    duel "$@"
}

row_gzip() {
    input_through orders.json.gz orders "$ORDERS" gzip
    orders_duel 'orders in one gzip file' orders.json.gz
}

row_zstd() {
    input_through orders.json.zst orders "$ORDERS" zstd -q
    orders_duel 'orders in one zstd file' orders.json.zst
}

make_folder() {
    mkdir made
    split -a 3 -l "$(($(count_lines orders.ndjson) / 1000))" orders.ndjson made/
    local file
    for file in made/*; do
        gzip <"$file" >"$file.json.gz"
        rm "$file"
    done
}

row_folder() {
    input orders "$ORDERS"
    provide folder "$(scaled "$ORDERS")-folder" make_folder
    enter aggr aggr -g customer_id -o "$TOTALS" folder
    enter_peer duckdb -c "$(totals_sql 'folder/*.json.gz' customer_id INTEGER)"
    duel 'orders in a folder of 1,000 gzip files' folder/*
}

# logs_in_text TEXT TABLE: json_transform was as fast as any other way tried for DuckDB to read JSON from a string.
logs_in_text() {
    local structure='{"service":"VARCHAR", "http":{"status":"INTEGER"}, "bytes":"BIGINT", "ms":"DECIMAL(18,3)"}'
    logs_sql "(SELECT record.* FROM (SELECT json_transform($1, '$structure') AS record FROM $2))"
}

# DuckDB reads each line as one column of CSV. Cutting it with a pattern is faster there than with strpos.
row_kubernetes() {
    input_through node.log logs "$LOGS" "$tools/wrap" kubernetes
    enter aggr aggr "${LOGS_JOB[@]}" node.log
    enter_peer duckdb -c "$(logs_in_text "regexp_replace(line, '^[^{]*', '')" "read_csv('node.log',
        columns = {line: 'VARCHAR'}, delim = chr(1), quote = '', escape = '', header = false, auto_detect = false)")"
    duel 'logs as a Kubernetes node keeps them' node.log
}

row_docker() {
    input_through docker.log logs "$LOGS" "$tools/wrap" docker
    enter aggr aggr -g log.service,log.http.status -o 'n=count(), bytes=sum(log.bytes), slowest=max(log.ms)' docker.log
    enter_peer duckdb -c "$(logs_in_text log "$(read_json docker.log "log: 'VARCHAR'")")"
    duel 'logs as Docker keeps them, in a string' docker.log
}

row_array() {
    input_through array.json orders "$ORDERS" "$tools/wrap" array
    LAYOUT=array orders_duel 'orders in one array, on one line' array.json
}

row_array_lines() {
    input_through array-lines.json orders "$ORDERS" "$tools/wrap" array-lines
    LAYOUT=array orders_duel 'orders in one array, on many lines' array-lines.json
}

row_indented() {
    input_through indented.json logs "$LOGS" "$tools/wrap" indented
    enter aggr aggr "${LOGS_JOB[@]}" indented.json
    enter_peer duckdb -c "$(logs_sql "$(LAYOUT=unstructured read_json indented.json "$LOGS_COLUMNS")")"
    duel 'logs as indented JSON' indented.json
}
