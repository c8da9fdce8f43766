// approx_percentile: a histogram of values rounded to within 0.5%, in the manner of DDSketch. In place of logarithms,
// which differ between C libraries, a value is rounded to three digits: in steps of 1 from 100, of 2 from 200 and of 5
// from 500. So round numbers stay as they are, and there are 350 buckets for each power of ten, of which only those in
// use take memory. The least and greatest values are kept exactly, and no answer lies outside them.
//
// Keys wait in a list until they outnumber the buckets, and are then sorted and merged in. With many groups that is
// several times as fast as a hash table in each, which misses the cache for nearly every record.
#include "agg/families.h"
#include "agg/rank.h"

#include <stdlib.h>

// A bucket's key orders as its value does: the sign, times (leading exponent + EXPONENT_BIAS) * 1000 + three digits.
enum { EXPONENT_BIAS = 4 * DECIMAL_MAX_EXPONENT, MAX_KEY = 2 * EXPONENT_BIAS * 1000 };

enum { LEAST_WORTH_COMPACTING = 64 };

typedef struct {
    int64_t key;
    uint64_t count;
} Bucket;

typedef LIST(Bucket) Buckets;

typedef struct {
    Buckets buckets; // by ascending key
    LIST(int64_t) waiting;
    Decimal least, greatest;
} Histogram;

// Of a magnitude with so many digits, padded with zeros if they are fewer than four.
static uint32_t first_four_digits(Magnitude magnitude, int digits) {
    if (UNLIKELY(magnitude > UINT64_MAX))
        return (uint32_t)(magnitude / (Magnitude)powers_of_ten[digits - 4]);
    uint64_t padded = (uint64_t)magnitude * (uint64_t)powers_of_ten[GREATER(4 - digits, 0)];
    return (uint32_t)(padded / (uint64_t)powers_of_ten[GREATER(digits - 4, 0)]);
}

static int64_t key_of(Decimal number) {
    Magnitude magnitude = decimal_magnitude(number);
    int digits = count_digits(magnitude);
    uint32_t four = first_four_digits(magnitude, digits), step = 1 + (four >= 2000) + 3 * (four >= 5000);
    uint32_t three = (four + 5 * step) / (10 * step) * step;
    int64_t key = (int64_t)(number.exponent + digits - 1 + EXPONENT_BIAS) * 1000 + (three == 1000 ? 1100 : three);
    return key * ORDER_OF(number.coefficient, 0);
}

static Decimal number_of(int64_t key) {
    return key ? decimal_from(key % 1000, (int32_t)(llabs(key) / 1000) - EXPONENT_BIAS - 2) : decimal_of(0);
}

static bool is_empty(const Histogram *histogram) {
    return histogram->buckets.count + histogram->waiting.count == 0;
}

// The key must be no less than any before it.
static void append_bucket(Buckets *buckets, Bucket bucket) {
    Bucket *last = buckets->count ? &buckets->items[buckets->count - 1] : NULL;
    if (last && last->key == bucket.key)
        last->count = add_tallies(last->count, bucket.count);
    else
        LIST_ADD(*buckets, bucket);
}

static void merge_buckets(Buckets *buckets, const Buckets *others) {
    if (others->count == 0)
        return;
    Buckets merged = {.capacity = buckets->count + others->count};
    merged.items = reallocate(NULL, merged.capacity, sizeof(Bucket));
    for (size_t i = 0, j = 0; i < buckets->count || j < others->count;) {
        bool own = j == others->count || (i < buckets->count && buckets->items[i].key < others->items[j].key);
        append_bucket(&merged, own ? buckets->items[i++] : others->items[j++]);
    }
    free(buckets->items);
    *buckets = (Buckets){reallocate(merged.items, merged.count, sizeof(Bucket)), merged.count, merged.count};
}

static void compact(Histogram *histogram) {
    sort_integers(histogram->waiting.items, histogram->waiting.count);
    Buckets fresh = {0};
    for (size_t i = 0; i < histogram->waiting.count; i++)
        append_bucket(&fresh, (Bucket){histogram->waiting.items[i], 1});
    histogram->waiting.count = 0;
    merge_buckets(&histogram->buckets, &fresh);
    free(fresh.items);
}

static void add_key(Histogram *histogram, int64_t key) {
    LIST_ADD(histogram->waiting, key);
    if (histogram->waiting.count >= GREATER(2 * histogram->buckets.count, LEAST_WORTH_COMPACTING))
        compact(histogram);
}

static inline void widen(Histogram *histogram, Decimal least, Decimal greatest) {
    if (is_empty(histogram) || decimal_compare_inline(least, histogram->least) < 0)
        histogram->least = least;
    if (is_empty(histogram) || decimal_compare_inline(greatest, histogram->greatest) > 0)
        histogram->greatest = greatest;
}

static int64_t add_to_histogram(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    if (value_is_null(arguments[0]))
        return 0;
    Decimal number = value_decimal(arguments[0]);
    widen(state, number, number);
    add_key(state, key_of(number));
    return 0;
}

static void merge_histogram(void *into, const void *from) {
    Histogram *histogram = into;
    const Histogram *other = from;
    if (is_empty(other))
        return;
    widen(histogram, other->least, other->greatest);
    merge_buckets(&histogram->buckets, &other->buckets);
    for (size_t i = 0; i < other->waiting.count; i++)
        add_key(histogram, other->waiting.items[i]);
}

static void release_histogram(void *state) {
    Histogram *histogram = state;
    free(histogram->buckets.items);
    free(histogram->waiting.items);
}

static void save_histogram(const void *state, Bytes *out) {
    Histogram copy = {0};
    merge_histogram(&copy, state);
    compact(&copy);
    put_unsigned(out, copy.buckets.count);
    if (!is_empty(&copy)) {
        decimal_save(out, copy.least);
        decimal_save(out, copy.greatest);
    }
    const Bucket *buckets = copy.buckets.items;
    for (size_t i = 0; i < copy.buckets.count; i++) {
        put_signed(out, buckets[i].key - (i ? buckets[i - 1].key : 0));
        put_unsigned(out, buckets[i].count);
    }
    release_histogram(&copy);
}

static void load_histogram(void *state, Decoder *in) {
    Histogram *histogram = state;
    size_t count = take_count(in);
    if (count == 0)
        return;
    histogram->least = decimal_load(in);
    histogram->greatest = decimal_load(in);
    Bucket bucket = {0};
    for (size_t i = 0; i < count && !in->failed; i++) {
        int64_t step = (int64_t)take_within(in, 2 * (Coefficient)MAX_KEY);
        bucket = (Bucket){bucket.key + step, take_tally(in)};
        in->failed |= (i > 0 && step <= 0) || llabs(bucket.key) > MAX_KEY || bucket.count == 0;
        append_bucket(&histogram->buckets, bucket);
    }
}

const Accumulator quantile_sketch_accumulator = {
    .name = "histogram",
    .size = sizeof(Histogram),
    .arguments = {ARGUMENT_NUMBER},
    .add = add_to_histogram,
    .merge = merge_histogram,
    .save = save_histogram,
    .load = load_histogram,
    .release = release_histogram,
};

static Decimal number_at(const Histogram *histogram, uint64_t total, uint64_t rank) {
    if (rank == 0 || rank + 1 >= total)
        return rank == 0 ? histogram->least : histogram->greatest;
    const Bucket *bucket = histogram->buckets.items;
    for (; rank >= bucket->count; bucket++)
        rank -= bucket->count;
    Decimal number = number_of(bucket->key);
    if (decimal_compare(number, histogram->least) < 0)
        return histogram->least;
    return decimal_compare(number, histogram->greatest) > 0 ? histogram->greatest : number;
}

Value finish_approx_percentile(void *state, Finishing *finishing) {
    Histogram *histogram = state;
    if (is_empty(histogram))
        return NULL_VALUE;
    compact(histogram);
    uint64_t total = 0;
    for (size_t i = 0; i < histogram->buckets.count; i++)
        total = add_tallies(total, histogram->buckets.items[i].count);
    Rank rank = rank_of_percent(value_decimal(finishing->parameter), total);
    Decimal below = number_at(histogram, total, rank.below), above = number_at(histogram, total, rank.below + 1);
    return value_of_decimal(decimal_reduce(rank_interpolate(rank, below, above)), finishing->arena);
}
