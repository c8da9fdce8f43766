# What the tests of saved buffers share.
# shellcheck disable=SC2034 # used by the files that load this one

# For the records of `cuts make`. With -o "$BOUNDED" alone, sliding windows merge their panes in another way.
BOUNDED='count(), count(v), count_if(n > 9), sum(n), avg(n), variance(n), stddev(n), min(n), max(n), min(word), max(day),
    first(v), last(v), min_by(id, rank), max_by(v, day)'
EVERY_AGGREGATE="$BOUNDED, collect(), collect_field(v), distinct(v), count_distinct(v), top(word, 3), median(n),
    percentile(n, 90), approx_count_distinct(id), approx_percentile(n, 90)"

cuts() {
    python3 "$ROOT/tests/support/cuts.py" "$@"
}

# flip_bit FILE OFFSET
flip_bit() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N 1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc 2>/dev/null
}
