// median and percentile. Every value is kept, nearly always packed into an integer that orders as the number does: its
// leading exponent, over its digits padded to 17. That holds whatever a binary float prints as, from 1e-31 up to 1e32.
// The rare rest are kept as they are, and make finishing a matter of sorting instead of selection.
#include "agg/families.h"
#include "agg/rank.h"

#include <stdlib.h>

enum { PACKED_DIGITS = 17, DIGIT_BITS = 57, MAX_PACKED_EXPONENT = 31 };

typedef struct {
    LIST(int64_t) packed;
    LIST(Decimal) unpacked;
} Sample;

static inline bool pack(int64_t coefficient, int exponent, int64_t *out) {
    uint64_t magnitude = coefficient < 0 ? -(uint64_t)coefficient : (uint64_t)coefficient;
    int digits = count_digits(magnitude), leading = exponent + digits - 1;
    if (UNLIKELY(digits > PACKED_DIGITS || abs(leading) > MAX_PACKED_EXPONENT))
        return false;
    int64_t padded = (int64_t)magnitude * (int64_t)powers_of_ten[PACKED_DIGITS - digits];
    *out = ((int64_t)(leading + MAX_PACKED_EXPONENT) << DIGIT_BITS | padded) * ORDER_OF(coefficient, 0);
    return true;
}

static Decimal unpack(int64_t packed) {
    int64_t magnitude = llabs(packed), padded = magnitude & (((int64_t)1 << DIGIT_BITS) - 1);
    int leading = (int)(magnitude >> DIGIT_BITS) - MAX_PACKED_EXPONENT;
    return (Decimal){packed < 0 ? -padded : padded, leading + 1 - PACKED_DIGITS};
}

static void add_number(Sample *sample, Decimal number) {
    number = decimal_reduce(number);
    int64_t packed;
    if (decimal_is_small(number) && pack((int64_t)number.coefficient, number.exponent, &packed))
        LIST_ADD(sample->packed, packed);
    else
        LIST_ADD(sample->unpacked, number);
}

static int64_t add_to_sample(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    Sample *sample = state;
    int64_t packed;
    if (LIKELY(arguments->kind == VALUE_SMALL && pack(arguments->coefficient, (int)arguments->size, &packed)))
        LIST_ADD(sample->packed, packed);
    else if (!value_is_null(*arguments))
        add_number(sample, value_decimal(*arguments));
    return 0;
}

static void merge_sample(void *into, const void *from) {
    Sample *sample = into;
    const Sample *other = from;
    for (size_t i = 0; i < other->packed.count; i++)
        LIST_ADD(sample->packed, other->packed.items[i]);
    for (size_t i = 0; i < other->unpacked.count; i++)
        LIST_ADD(sample->unpacked, other->unpacked.items[i]);
}

static size_t size_of(const Sample *sample) {
    return sample->packed.count + sample->unpacked.count;
}

static int compare_decimals(const void *left, const void *right) {
    return decimal_compare_inline(*(const Decimal *)left, *(const Decimal *)right);
}

// Goes through both lists of a sample in ascending order.
typedef struct {
    const Sample *sample;
    size_t packed, unpacked;
} Ascent;

static Ascent begin_ascent(Sample *sample) {
    sort_integers(sample->packed.items, sample->packed.count);
    if (sample->unpacked.count > 1)
        qsort(sample->unpacked.items, sample->unpacked.count, sizeof(Decimal), compare_decimals);
    return (Ascent){sample, 0, 0};
}

static Decimal ascend(Ascent *ascent) {
    const Sample *sample = ascent->sample;
    if (ascent->packed == sample->packed.count)
        return sample->unpacked.items[ascent->unpacked++];
    Decimal next = unpack(sample->packed.items[ascent->packed]);
    if (ascent->unpacked < sample->unpacked.count &&
        decimal_compare(sample->unpacked.items[ascent->unpacked], next) < 0)
        return sample->unpacked.items[ascent->unpacked++];
    ascent->packed++;
    return next;
}

static void release_sample(void *state) {
    Sample *sample = state;
    free(sample->packed.items);
    free(sample->unpacked.items);
}

static void save_sample(const void *state, Bytes *out) {
    Sample copy = {0};
    merge_sample(&copy, state);
    put_unsigned(out, size_of(&copy));
    Ascent ascent = begin_ascent(&copy);
    for (size_t i = 0; i < size_of(&copy); i++)
        decimal_save(out, ascend(&ascent));
    release_sample(&copy);
}

static void load_sample(void *state, Decoder *in) {
    for (size_t left = take_count(in); left > 0 && !in->failed; left--)
        add_number(state, decimal_load(in));
}

const Accumulator sample_accumulator = {
    .name = "sample",
    .size = sizeof(Sample),
    .arguments = {ARGUMENT_NUMBER},
    .grows = true,
    .add = add_to_sample,
    .merge = merge_sample,
    .save = save_sample,
    .load = load_sample,
    .release = release_sample,
};

static Decimal percentile_by_selection(int64_t *items, size_t count, Rank rank) {
    select_integer(items, count, rank.below);
    if (rank.fraction.coefficient == 0)
        return unpack(items[rank.below]);
    int64_t above = INT64_MAX;
    for (size_t i = rank.below + 1; i < count; i++)
        above = LESSER(above, items[i]);
    return rank_interpolate(rank, unpack(items[rank.below]), unpack(above));
}

static Decimal percentile_by_sorting(Sample *sample, Rank rank) {
    Ascent ascent = begin_ascent(sample);
    for (size_t i = 0; i < rank.below; i++)
        ascend(&ascent);
    Decimal below = ascend(&ascent);
    return rank.fraction.coefficient == 0 ? below : rank_interpolate(rank, below, ascend(&ascent));
}

static Value percentile_of(Sample *sample, Decimal percent, Arena *arena) {
    if (size_of(sample) == 0)
        return NULL_VALUE;
    Rank rank = rank_of_percent(percent, size_of(sample));
    Decimal result = sample->unpacked.count ? percentile_by_sorting(sample, rank)
                                            : percentile_by_selection(sample->packed.items, sample->packed.count, rank);
    return value_of_decimal(decimal_reduce(result), arena);
}

Value finish_percentile(void *state, Finishing *finishing) {
    return percentile_of(state, finishing->parameter, finishing->arena);
}

Value finish_median(void *state, Finishing *finishing) {
    return percentile_of(state, decimal_of(50), finishing->arena);
}
