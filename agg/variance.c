// variance and stddev, from the sums of x and x^2. In floating point that formula loses everything to a large mean;
// here the sums are exact to 180 digits, so nothing is lost, order does not matter, and the result is rounded once.
#include "agg/families.h"
#include "number/wide.h"

#include <stdlib.h>

// The sum of both parts. Most never outgrow a Decimal, and then own no memory.
typedef struct {
    Decimal recent;
    Wide *overflow;
} ExactSum;

typedef struct {
    uint64_t count;
    ExactSum values, squares;
} Moments;

static void add_wide(ExactSum *sum, const Wide *addend) {
    if (!sum->overflow)
        sum->overflow = allocate_zeroed(1, sizeof(Wide));
    wide_add(sum->overflow, addend);
}

static void add_exactly(ExactSum *sum, Decimal addend) {
    if (LIKELY(decimal_try_add(&sum->recent, addend)))
        return;
    Wide full = wide_of(sum->recent);
    add_wide(sum, &full);
    sum->recent = addend;
}

static void add_square(ExactSum *sum, Decimal number) {
    if (LIKELY(decimal_is_small(number))) {
        add_exactly(sum, decimal_multiply(number, number));
        return;
    }
    Wide square = wide_of(number);
    wide_multiply(&square, &square);
    add_wide(sum, &square);
}

static Wide total_of(const ExactSum *sum) {
    Wide total = wide_of(sum->recent);
    if (sum->overflow)
        wide_add(&total, sum->overflow);
    return total;
}

static void merge_exactly(ExactSum *sum, const ExactSum *other) {
    add_exactly(sum, other->recent);
    if (other->overflow)
        add_wide(sum, other->overflow);
}

static void load_exactly(ExactSum *sum, Decoder *in) {
    Wide total = wide_load(in);
    if (natural_digits(&total.coefficient) <= DECIMAL_DIGITS)
        sum->recent = wide_round(&total, DECIMAL_DIGITS);
    else
        add_wide(sum, &total);
}

static int64_t add_to_moments(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    if (value_is_null(arguments[0]))
        return 0;
    Moments *moments = state;
    Value x = arguments[0];
    int64_t square;
    moments->count++;
    if (x.kind != VALUE_SMALL || !decimal_try_add_small(&moments->values.recent, x.coefficient, x.size))
        add_exactly(&moments->values, value_decimal(x));
    if (x.kind != VALUE_SMALL || __builtin_mul_overflow(x.coefficient, x.coefficient, &square) ||
        !decimal_try_add_small(&moments->squares.recent, square, 2 * (int64_t)x.size))
        add_square(&moments->squares, value_decimal(x));
    return 0;
}

static void merge_moments(void *into, const void *from) {
    Moments *moments = into;
    const Moments *other = from;
    moments->count = add_tallies(moments->count, other->count);
    merge_exactly(&moments->values, &other->values);
    merge_exactly(&moments->squares, &other->squares);
}

static void save_moments(const void *state, Bytes *out) {
    const Moments *moments = state;
    Wide values = total_of(&moments->values), squares = total_of(&moments->squares);
    put_unsigned(out, moments->count);
    wide_save(out, &values);
    wide_save(out, &squares);
}

static void load_moments(void *state, Decoder *in) {
    Moments *moments = state;
    moments->count = take_tally(in);
    load_exactly(&moments->values, in);
    load_exactly(&moments->squares, in);
}

static void release_moments(void *state) {
    Moments *moments = state;
    free(moments->values.overflow);
    free(moments->squares.overflow);
}

const Accumulator moments_accumulator = {
    .name = "moments",
    .size = sizeof(Moments),
    .arguments = {ARGUMENT_NUMBER},
    .add = add_to_moments,
    .merge = merge_moments,
    .save = save_moments,
    .load = load_moments,
    .release = release_moments,
};

// (n sum(x^2) - sum(x)^2) / (n (n - 1)), with enough digits to take a root of.
static Wide variance_of(const Moments *moments) {
    Wide count = wide_of(decimal_of((int64_t)moments->count));
    Wide spread = total_of(&moments->squares), correction = total_of(&moments->values);
    wide_multiply(&spread, &count);
    wide_multiply(&correction, &correction);
    correction.negative = true;
    wide_add(&spread, &correction);
    if (spread.negative) // only a damaged state can be
        return (Wide){0};
    Wide pairs = wide_of(decimal_of((int64_t)moments->count - 1));
    wide_multiply(&pairs, &count);
    wide_divide(&spread, &pairs, WIDE_DIGITS / 2);
    return spread;
}

Value finish_variance(void *state, Finishing *finishing) {
    const Moments *moments = state;
    if (moments->count < 2)
        return NULL_VALUE;
    Wide variance = variance_of(moments);
    return value_of_decimal(wide_round_quotient(&variance), finishing->arena);
}

Value finish_stddev(void *state, Finishing *finishing) {
    const Moments *moments = state;
    if (moments->count < 2)
        return NULL_VALUE;
    Wide deviation = variance_of(moments);
    wide_sqrt(&deviation, DECIMAL_DIGITS + 1);
    return value_of_decimal(wide_round_quotient(&deviation), finishing->arena);
}
