# The rows that each print a table of their own: other tools, and what the features of aggr cost.
# shellcheck disable=SC2154 # harness.bash has the variables of a race

row_tools() {
    local peer
    input orders "$ORDERS"
    enter aggr aggr -g customer_id -o "$TOTALS" orders.ndjson
    enter_peer duckdb -c "$(totals_sql orders.ndjson customer_id INTEGER)"
    enter_peer mlr --ijsonl --ojsonl stats1 -a count,sum -f total -g customer_id orders.ndjson
    # setpath is two to three times as fast as |= here.
    # shellcheck disable=SC2016 # the variables are jq's
    enter_peer jq -nc 'reduce inputs as {$customer_id, $total} ([]; setpath([$customer_id];
        .[$customer_id] | {$customer_id, n: (.n + 1), total: (.total + $total)})) | .[] | values' orders.ndjson
    enter 'wc -l, which only reads' wc -l orders.ndjson
    race
    for ((peer = 1; peer < ${#labels[@]} - 1; peer++)); do
        agree 0 $peer
    done
    results 'Orders in other tools'
}

row_start_up() {
    "$tools/generate" orders 1 >one.ndjson
    enter aggr aggr -g customer_id -o "$TOTALS" one.ndjson
    enter_peer jq -c '{customer_id, n: 1, total}' one.ndjson
    RUNS=$((RUNS * 20)) race
    ! have jq || agree 0 1
    results "Start-up: one line of input, best of $((RUNS * 20)) runs"
}

row_shapes() {
    input shuffled "$ORDERS"
    enter 'the general scanner alone (AGGR_SHAPES=0)' env AGGR_SHAPES=0 aggr -g customer_id -o "$TOTALS" shuffled.ndjson
    enter 'with learned shapes' env AGGR_SHAPES=1 aggr -g customer_id -o "$TOTALS" shuffled.ndjson
    race
    agree 0 1
    results 'Orders whose members change order on every line'
}

# enter_totals FILE OPTION...: count and sum, labelled by the options.
enter_totals() {
    enter "\`${*:2}\`" aggr "${@:2}" -o "$TOTALS" "$1"
}

all_counted() {
    local entrant
    for entrant in "${!labels[@]}"; do
        counted "$entrant" "$(scaled "$ORDERS")"
    done
}

row_collect() {
    input orders "$ORDERS"
    enter 'count and sum' aggr -g customer_id -c 100 -o "$TOTALS" orders.ndjson
    enter 'count and collect()' aggr -g customer_id -c 100 -o 'n=count(), orders=collect()' orders.ndjson
    race
    all_counted
    results 'Batches of 100 orders for each of 1,000 keys'
}

row_memory() {
    input orders "$ORDERS"
    enter_totals orders.ndjson -g customer_id
    enter_totals orders.ndjson -g cart
    enter_totals orders.ndjson -g id -c 1
    enter_totals orders.ndjson -g id --max-groups 1000
    enter_totals orders.ndjson -g id -w 5ms
    race
    all_counted
    results 'Memory for count and sum; no id repeats'
    remark "From the first two, a group takes" \
        "$(calculate %.0f "(${peak[1]} - ${peak[0]}) / ($(count_lines out.1) - $(count_lines out.0))") bytes."
}

row_slide() {
    input orders "$ORDERS"
    enter_totals orders.ndjson -t ts -w 1h
    enter_totals orders.ndjson -t ts -w 1h --slide 10s
    enter_totals orders.ndjson -t ts -w 1h -g region
    enter_totals orders.ndjson -t ts -w 1h --slide 10s -g region
    race
    counted 0 "$(scaled "$ORDERS")"
    counted 1 $(($(scaled "$ORDERS") * 360))
    counted 2 "$(scaled "$ORDERS")"
    counted 3 $(($(scaled "$ORDERS") * 360))
    results 'Sliding windows over orders'
}

# grows OPTION...: a row of the table, for a job at both sizes.
grows() {
    new_race
    enter small aggr -t ts "$@" -o 'n=count(), ms=sum(ms)' small.ndjson
    enter large aggr -t ts "$@" -o 'n=count(), ms=sum(ms)' large.ndjson
    race
    counted 0 "$(count_lines small.ndjson)"
    counted 1 "$(count_lines large.ndjson)"
    table_row "\`$*\`" "$(seconds "${best[0]}")" "$(seconds "${best[1]}")" "$(ratio "${best[1]}" "${best[0]}")" \
        "$(megabytes "${peak[0]}")" "$(megabytes "${peak[1]}")"
}

row_growth() {
    input visits 500000 small
    input visits 2000000 large
    table "Page visits in order of time: $(scaled 365) days, and a quarter of that" Job 'Small, s' 'Large, s' \
        'Growth in time' 'Small, peak MB' 'Large, peak MB'
    grows -w 1m -g user --lateness 1m
    grows --gap 30m -g user --lateness 1m
    grows --gap 30m -g user
    grows -w 1s --lateness 1m
    grows -w 1s
}

# beside TITLE: a row of the table, for the second of the two that have been entered.
beside() {
    race
    table_row "$1" "$(seconds "${best[0]}")" "$(seconds "${best[1]}")" "$(ratio "${best[1]}" "${best[0]}")"
    new_race
}

row_traps() {
    local sliding=(-t ts -w 1h --slide 10s orders.ndjson)
    input orders "$ORDERS"
    input_through node.log logs "$LOGS" "$tools/wrap" kubernetes
    { echo '[pod/a/b] 2023-01-01T00:00:00Z stderr P {' && cat node.log && echo '[pod/a/b] 2023-01-01T00:00:00Z stderr F }'; } >waiting.log
    echo "{\"a\":[$(seq -s , "$(scaled 1000000)")]}" >large.json
    table 'Jobs that could outgrow their work, beside a plain count' Job 'Count, s' 'Job, s' 'Times as long'
    enter count aggr "${sliding[@]}"
    enter job aggr "${sliding[@]}" -c 100000
    beside 'sliding windows with a count that never fires'
    enter count aggr --each x=a large.json
    enter job aggr --each x=a -c 10000000 -o 'last(.)' large.json
    beside "\`last(.)\` with a count, for each of $(scaled 1000000) elements of a record"
    enter count aggr orders.ndjson
    enter job aggr --lookup allowed=large.json --where 'customer_id in allowed.a' orders.ndjson
    beside 'a filter by a list of as many'
    enter count aggr node.log
    enter job aggr waiting.log
    beside "a node's log, while a piece waits from its first line to its last"
}

row_step() {
    have node || return 0
    input orders 200000 few
    echo 'exports.step = (orders) => ({ n: orders.length, id: orders[0].id });' >step.js
    enter 'aggregates' aggr -c 2 -o 'n=count(), id=first(id)' few.ndjson
    enter 'a step script' aggr -c 2 --step step.js few.ndjson
    race
    agree 0 1
    results 'One call of a step script for every two orders'
}

row_state() {
    local job=(-g cart -o "$TOTALS" orders.ndjson)
    input orders "$ORDERS"
    enter 'without state' aggr "${job[@]}"
    enter 'the same, and save' sh -c 'rm -f state && exec "$@"' sh aggr --state state "${job[@]}"
    enter 'nothing new: load, write the rows, save' aggr --state state "${job[@]}"
    race
    agree 0 1
    agree 0 2
    results 'Saving and loading a group for every two orders'
    remark "The state file has $(megabytes "$(count_bytes state)") MB."
}

# The processor time of a process so far, in seconds, and its resident bytes.
cpu_of() {
    cat /proc/"$1"/task/*/schedstat | awk '{ total += $1 } END { print total / 1e9 }'
}

resident_of() {
    awk '/^VmRSS:/ { print $2 * 1024 }' "/proc/$1/status"
}

# append_and_wait FILE: prints the seconds until the row for one more line of the file comes from descriptor 3.
append_and_wait() {
    local began=$EPOCHREALTIME
    echo '{"new":true}' >>"$1"
    read -r -t 10 -u 3 || fail "-F did not see a line in $1"
    calculate '%.4f\n' "$EPOCHREALTIME - $began"
}

# churn FROM TO: rotates a busy log so many times, and keeps three of its forms.
churn() {
    local turn
    for ((turn = $1; turn < $2; turn++)); do
        seq -f "{\"turn\":$turn,\"n\":%g}" 1000 >>quiet/busy
        append_and_wait quiet/busy >/dev/null
        mv quiet/busy "quiet/busy-$((1714557600 + turn))"
        rm -f "quiet/busy-$((1714557600 + turn - 3))"
    done
}

row_follow() {
    [[ -e /proc/self/schedstat ]] || return 0
    local follower before idle slowest early turns quiet_seconds
    turns=$(scaled 200) quiet_seconds=$(calculate %.1f "1 + 9 * $SCALE")
    mkdir quiet
    seq -f '{"n":%g}' 2000 | split -l 2 -a 3 - quiet/log
    exec 3< <(exec aggr -Fq --where 'new ?? false' -c 1 quiet)
    follower=$!
    append_and_wait quiet/logaaa >/dev/null
    sleep 1
    before=$(cpu_of $follower)
    sleep "$quiet_seconds"
    idle=$(calculate %.2f%% "100 * ($(cpu_of $follower) - $before) / $quiet_seconds")
    slowest=$(for file in quiet/logab?; do append_and_wait "$file"; done | sort -n | tail -n 1)
    churn 0 $((turns / 2))
    early=$(resident_of $follower)
    churn $((turns / 2)) "$turns"
    table 'Following 1,000 files' 'Share of a core while they are quiet' 'Slowest of 26 new lines, s' \
        "MB after $((turns / 2)) rotations" "MB after $turns"
    table_row "$idle" "$slowest" "$(megabytes "$early")" "$(megabytes "$(resident_of $follower)")"
    kill $follower
    exec 3<&-
}

# partial_size TITLE OPTION...: a row of the table.
partial_size() {
    new_race
    aggr --partial "${@:2}" orders.ndjson >partial.ndjson
    enter 'one run' aggr "${@:2}" orders.ndjson
    enter 'the merge' aggr --merge "${@:2}" partial.ndjson
    RUNS=1 race
    agree 0 1
    table_row "$1" "$(count_lines partial.ndjson)" "$(count_bytes partial.ndjson)" \
        "$(calculate %.2f%% "100 * $(count_bytes partial.ndjson) / $(count_bytes orders.ndjson)")"
}

row_partial() {
    input orders "$ORDERS"
    table 'Partial lines for the orders' Job Lines Bytes 'Share of the input'
    partial_size 'count and sum by 1,000 keys' -g customer_id -o "$TOTALS"
    partial_size 'count and sum by minute and region' -t ts -w 1m -g region -o "$TOTALS"
    partial_size 'exact p99 and distinct by 1,000 keys' -g customer_id -o 'percentile(total, 99), count_distinct(cart)'
    partial_size 'approximate p99 and distinct by 1,000 keys' -g customer_id \
        -o 'approx_percentile(total, 99), approx_count_distinct(cart)'
}
