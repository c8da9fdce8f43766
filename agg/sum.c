// sum and avg. A sum keeps the finest exponent that it has met, so soon every value only needs scaling up to it.
#include "agg/families.h"

typedef struct {
    Decimal sum;
    uint64_t count;
} Average;

__attribute__((noinline)) static int64_t add_any_to_sum(Decimal *sum, const Value *number) {
    if (!value_is_null(*number))
        *sum = sum->coefficient ? decimal_add(*sum, value_decimal(*number))
                                : decimal_derived(value_decimal(*number), *sum);
    return 0;
}

// The hottest function of the program.
static int64_t add_to_sum(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    if (LIKELY(arguments->kind == VALUE_SMALL && decimal_try_add_small(state, arguments->coefficient, arguments->size)))
        return 0;
    return add_any_to_sum(state, arguments);
}

static void merge_sum(void *into, const void *from) {
    *(Decimal *)into = decimal_add(*(Decimal *)into, *(const Decimal *)from);
}

static void save_sum(const void *state, Bytes *out) {
    decimal_save(out, *(const Decimal *)state);
}

static void load_sum(void *state, Decoder *in) {
    *(Decimal *)state = decimal_load(in);
}

const Accumulator sum_accumulator = {
    .name = "sum",
    .size = sizeof(Decimal),
    .arguments = {ARGUMENT_NUMBER},
    .divides = true,
    .add = add_to_sum,
    .merge = merge_sum,
    .save = save_sum,
    .load = load_sum,
};

Value finish_sum(void *state, Finishing *finishing) {
    return value_of_decimal(*(Decimal *)state, finishing->arena);
}

static int64_t add_to_average(void *state, const Value *arguments, uint64_t ordinal) {
    Average *average = state;
    average->count += !value_is_null(arguments[0]);
    return add_to_sum(&average->sum, arguments, ordinal);
}

static void merge_average(void *into, const void *from) {
    Average *average = into;
    const Average *other = from;
    merge_sum(&average->sum, &other->sum);
    average->count = add_tallies(average->count, other->count);
}

static void save_average(const void *state, Bytes *out) {
    const Average *average = state;
    put_unsigned(out, average->count);
    decimal_save(out, average->sum);
}

static void load_average(void *state, Decoder *in) {
    Average *average = state;
    average->count = take_tally(in);
    average->sum = decimal_load(in);
}

const Accumulator average_accumulator = {
    .name = "average",
    .size = sizeof(Average),
    .arguments = {ARGUMENT_NUMBER},
    .divides = true,
    .add = add_to_average,
    .merge = merge_average,
    .save = save_average,
    .load = load_average,
};

Value finish_average(void *state, Finishing *finishing) {
    const Average *average = state;
    Decimal mean;
    if (!decimal_divide(average->sum, decimal_of((int64_t)average->count), &mean))
        return NULL_VALUE;
    return value_of_decimal(mean, finishing->arena);
}
