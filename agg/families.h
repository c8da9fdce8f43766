// What each family of aggregates gives to the table, and the little that they all share. For agg/ only.
#pragma once

#include "agg/agg.h"

typedef Value Finish(void *state, Finishing *finishing);

// count.c
extern const Accumulator records_accumulator, count_accumulator, count_if_accumulator;
Finish finish_records, finish_count;

// sum.c
extern const Accumulator sum_accumulator, average_accumulator;
Finish finish_sum, finish_average;

// variance.c
extern const Accumulator moments_accumulator;
Finish finish_variance, finish_stddev;

// extreme.c
extern const Accumulator min_accumulator, max_accumulator, min_by_accumulator, max_by_accumulator;
Finish finish_extreme, finish_extreme_by;

// leaders.c
extern const Accumulator least_leaders_accumulator, greatest_leaders_accumulator;
Finish finish_least_leaders, finish_greatest_leaders;

// buckets.c
extern const Accumulator buckets_accumulator;
Finish finish_histogram;

// first_last.c
extern const Accumulator first_accumulator, last_accumulator;
Finish finish_pick;

// collect.c
extern const Accumulator collect_accumulator;
Finish finish_collect;

// distinct.c
extern const Accumulator key_set_accumulator, tally_accumulator;
Finish finish_count_distinct, finish_distinct, finish_top;
void admit_distinct(void *state);

// percentile.c
extern const Accumulator sample_accumulator;
Finish finish_median, finish_percentile;

// timeline.c, whose accumulator is in timeline.h
Finish finish_increase, finish_time_avg;

// approx_distinct.c
extern const Accumulator hyperloglog_accumulator;
Finish finish_approx_count_distinct;

// approx_percentile.c
extern const Accumulator quantile_sketch_accumulator;
Finish finish_approx_percentile;

static inline uint64_t take_tally(Decoder *in) {
    return take_at_most(in, MAX_COUNT);
}

static inline uint64_t add_tallies(uint64_t a, uint64_t b) {
    return LESSER(a + b, MAX_COUNT);
}

static inline Value value_of_count(uint64_t count) {
    return value_of_small((int64_t)count, 0);
}

// Of an ARGUMENT_KEY. The canonical JSON of NaN is null, so it is no value either.
static inline bool key_is_null(Value key) {
    return value_is_null(key) || key.kind == VALUE_NAN;
}
