// count and count_if. Every buffer knows how many records it has, so count() needs no state.
#include "agg/families.h"

static void merge_nothing(void *into, const void *from) {
    (void)into, (void)from;
}

static void save_nothing(const void *state, Bytes *out) {
    (void)state, (void)out;
}

static void load_nothing(void *state, Decoder *in) {
    (void)state, (void)in;
}

const Accumulator records_accumulator = {
    .name = "records",
    .divides = true,
    .merge = merge_nothing,
    .save = save_nothing,
    .load = load_nothing,
};

Value finish_records(void *state, Finishing *finishing) {
    (void)state;
    return value_of_count(finishing->records);
}

static int64_t add_unless_null(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    *(uint64_t *)state += !value_is_null(arguments[0]);
    return 0;
}

static int64_t add_if_true(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    *(uint64_t *)state += value_is_true(arguments[0]);
    return 0;
}

static void merge_count(void *into, const void *from) {
    *(uint64_t *)into = add_tallies(*(uint64_t *)into, *(const uint64_t *)from);
}

static void save_count(const void *state, Bytes *out) {
    put_unsigned(out, *(const uint64_t *)state);
}

static void load_count(void *state, Decoder *in) {
    *(uint64_t *)state = take_tally(in);
}

const Accumulator count_accumulator = {
    .name = "count",
    .size = sizeof(uint64_t),
    .arguments = {ARGUMENT_ANY},
    .divides = true,
    .add = add_unless_null,
    .merge = merge_count,
    .save = save_count,
    .load = load_count,
};

const Accumulator count_if_accumulator = {
    .name = "count_if",
    .size = sizeof(uint64_t),
    .arguments = {ARGUMENT_ANY},
    .divides = true,
    .add = add_if_true,
    .merge = merge_count,
    .save = save_count,
    .load = load_count,
};

Value finish_count(void *state, Finishing *finishing) {
    (void)finishing;
    return value_of_count(*(uint64_t *)state);
}
