# How bench/run makes its input, times commands, compares their answers and prints the results.
#
# A row enters some commands and races them. They take turns, so that a busy spell of the machine slows them all.
# Afterwards the output of entrant I is in out.I, and its figures are in best[I] and peak[I].

: "${tools:?the folder of the generator and the timer}"
labels=() commands=() best=() peak=()

fail() {
    echo "bench: $*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# calculate FORMAT EXPRESSION
calculate() {
    awk "BEGIN { printf \"$1\", ($2) }"
}

# scaled N: N at the chosen SCALE.
scaled() {
    calculate %.0f "$1 * $SCALE + 0.4999"
}

# provide NAME KEPT_AS COMMAND...: NAME is the file or folder that the command makes as ./made. That is kept for later
# runs, until one of the tools that make input changes.
provide() {
    local kept=$tools/data/$2
    if [[ ! $kept -nt $tools/generate || ! $kept -nt $tools/wrap ]]; then
        echo "bench: generating $2" >&2
        mkdir -p "$tools/data"
        "${@:3}"
        rm -rf "$kept"
        mv made "$kept"
    fi
    ln -sfn "$kept" "$1"
}

# generate KIND RECORDS FILTER...
generate() {
    "$tools/generate" "$1" "$(scaled "$2")" | "${@:3}" >made
}

# input KIND RECORDS [NAME]: provides NAME.ndjson, by default KIND.ndjson.
input() {
    provide "${3:-$1}.ndjson" "$1-$(scaled "$2").ndjson" generate "$1" "$2" cat
}

# input_through NAME KIND RECORDS FILTER...: provides NAME, which is such records as the filter passes them on.
input_through() {
    provide "$1" "$(scaled "$3")-$1" generate "${@:2}"
}

count_lines() {
    echo $(($(wc -l <"$1")))
}

# count_bytes FILE...
count_bytes() {
    echo $(($(cat "$@" | wc -c)))
}

megabytes() {
    calculate %.1f "$1 / 1e6"
}

seconds() {
    calculate "$(calculate %s "$1 < 0.01 ? \"%.4f\" : \"%.3f\"")" "$1"
}

ratio() {
    calculate %.2f "$1 / $2"
}

new_race() {
    labels=() commands=() best=() peak=()
}

# enter LABEL COMMAND...
enter() {
    labels+=("$1")
    commands+=("$(printf '%q ' "${@:2}")")
}

# enter_peer TOOL ARGUMENT...: enters it, if it is installed.
enter_peer() {
    ! have "$1" || enter "$1" "$@"
}

run_entrant() {
    local figures time memory
    figures=$(eval "\"\$tools/measure\" out.$1 ${commands[$1]}" </dev/null) || fail "could not run: ${commands[$1]}"
    read -r time memory <<<"$figures"
    best[$1]=$(calculate %f "$time < ${best[$1]:-1e9} ? $time : ${best[$1]:-0}")
    peak[$1]=$((memory > ${peak[$1]:-0} ? memory : ${peak[$1]:-0}))
}

# What takes five seconds or more is only run once.
race() {
    local round entrant time
    for ((round = 0; round < RUNS; round++)); do
        for entrant in "${!commands[@]}"; do
            time=${best[entrant]:-0}
            ((${time%.*} >= 5)) || run_entrant "$entrant"
        done
    done
}

# answer I: the values in its rows, without what tools may differ in: names, spacing, the order of rows, and the last
# digits of binary floating point. No true answer here has more than four decimals.
answer() {
    awk -F, '{
        row = ""
        for (i = 1; i <= NF; i++) {
            value = substr($i, index($i, "\":") + 2)
            gsub(/[ }]/, "", value)
            row = row " " (value ~ /^[-0-9]/ ? sprintf("%.4f", value) : value)
        }
        print row
    }' "out.$1" | sort
}

# agree I J: the two gave the same answer.
agree() {
    [[ -s out.$1 ]] || fail "${labels[$1]} wrote no rows"
    diff <(answer "$1") <(answer "$2") >differences && return
    head differences >&2
    fail "the answers of ${labels[$1]} and ${labels[$2]} differ"
}

# counted I RECORDS: the fields named n in its rows add up to this.
counted() {
    local total
    total=$(awk -F '"n":' '{ total += $2 } END { printf "%.0f", total }' "out.$1")
    ((total == $2)) || fail "${labels[$1]} counted $total records, not $2"
}

# table_row CELL...
table_row() {
    printf '| %s ' "$@"
    echo '|'
}

# table TITLE HEADING...: the columns after the first hold numbers.
table() {
    printf '\n### %s\n\n' "$1"
    table_row "${@:2}"
    printf '|---'
    printf '|--:%.0s' "${@:3}"
    echo '|'
}

# results TITLE: the table of a race.
results() {
    local entrant
    table "$1" Run 'Lines out' Seconds 'Time against the first' 'Peak MB'
    for entrant in "${!labels[@]}"; do
        table_row "${labels[entrant]}" "$(count_lines "out.$entrant")" "$(seconds "${best[entrant]}")" \
            "$(ratio "${best[entrant]}" "${best[0]}")" "$(megabytes "${peak[entrant]}")"
    done
}

remark() {
    printf '\n%s\n' "$*"
}

# duel TITLE FILE...: races aggr and DuckDB, entered in that order, for a row of their table and two bars of the chart.
duel() {
    local duckdb_seconds=- lead=- duckdb_megabytes=-
    race
    [[ -e duels ]] || table 'Against DuckDB' Workload 'Input MB' Rows 'aggr, s' 'DuckDB, s' 'Times as fast' \
        'aggr, peak MB' 'DuckDB, peak MB'
    touch duels
    if have duckdb; then
        agree 0 1
        duckdb_seconds=$(seconds "${best[1]}")
        lead=$(ratio "${best[1]}" "${best[0]}")
        duckdb_megabytes=$(megabytes "${peak[1]}")
        printf '%s\t%s\t%s\n' "$1" "${best[0]}" "${best[1]}" >>duels
    fi
    table_row "$1" "$(megabytes "$(count_bytes "${@:2}")")" "$(count_lines out.0)" "$(seconds "${best[0]}")" \
        "$duckdb_seconds" "$lead" "$(megabytes "${peak[0]}")" "$duckdb_megabytes"
}

processor_name() {
    local name=
    if [[ -r /proc/cpuinfo ]]; then
        name=$(awk -F ': ' '/^model name/ { print $2; exit }' /proc/cpuinfo)
    else
        name=$(sysctl -n machdep.cpu.brand_string)
    fi
    echo "${name:-$(uname -m)}"
}

describe_machine() {
    local peer version
    echo "- $(processor_name), $(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN) CPUs, $(uname -sm)"
    version=$(aggr --version)
    echo "- ${version%%$'\n'*}"
    for peer in duckdb mlr jq node; do
        if have $peer; then
            version=$($peer --version)
            echo "- $peer ${version#"$peer"[ -]}"
        else
            echo "- $peer is not on PATH, so its runs are left out"
        fi
    done
    echo "- SCALE=$SCALE. Wall time is the best of $RUNS runs (one, from 5 s up), with the input in the page cache." \
        "Memory is the highest resident size in those runs."
}
