// approx_percentile: a histogram of values rounded to within 0.5%, in the manner of DDSketch. In place of logarithms,
// which differ between C libraries, a value is rounded to three digits: in steps of 1 from 100, of 2 from 200 and of 5
// from 500. So round numbers stay as they are, and there are 350 buckets for each power of ten, of which only those in
// use take memory. The least and greatest values are kept exactly, and no answer lies outside them.
#include "agg/families.h"
#include "agg/rank.h"
#include "base/hash.h"

#include <stdlib.h>

// A bucket's key orders as its value does: the sign, times (leading exponent + EXPONENT_BIAS) * 1000 + three digits.
enum { EXPONENT_BIAS = 4 * DECIMAL_MAX_EXPONENT, MAX_KEY = 2 * EXPONENT_BIAS * 1000 };

typedef struct {
    int64_t key;
    uint64_t count; // 0 in an empty slot
} Bucket;

typedef struct {
    Bucket *buckets; // a hash table, at most three quarters full
    uint32_t used, capacity;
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
    return key ? (Decimal){key % 1000, (int32_t)(llabs(key) / 1000) - EXPONENT_BIAS - 2} : decimal_of(0);
}

static Bucket *find_bucket(const Histogram *histogram, int64_t key) {
    for (uint64_t index = hash_for_table((Text){(const char *)&key, sizeof key});; index++) {
        Bucket *bucket = &histogram->buckets[index & (histogram->capacity - 1)];
        if (bucket->key == key || bucket->count == 0)
            return bucket;
    }
}

static void resize(Histogram *histogram, uint32_t capacity) {
    Histogram old = *histogram;
    histogram->capacity = capacity;
    histogram->buckets = allocate_zeroed(capacity, sizeof(Bucket));
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.buckets[i].count)
            *find_bucket(histogram, old.buckets[i].key) = old.buckets[i];
    free(old.buckets);
}

static void count_in(Histogram *histogram, int64_t key, uint64_t count) {
    if (UNLIKELY(histogram->used >= histogram->capacity / 4 * 3))
        resize(histogram, GREATER(2 * histogram->capacity, 4));
    Bucket *bucket = find_bucket(histogram, key);
    histogram->used += bucket->count == 0;
    *bucket = (Bucket){key, add_tallies(bucket->count, count)};
}

static inline void widen(Histogram *histogram, Decimal least, Decimal greatest) {
    if (histogram->used == 0 || decimal_compare_inline(least, histogram->least) < 0)
        histogram->least = least;
    if (histogram->used == 0 || decimal_compare_inline(greatest, histogram->greatest) > 0)
        histogram->greatest = greatest;
}

static int64_t add_to_histogram(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    if (value_is_null(arguments[0]))
        return 0;
    Decimal number = value_decimal(arguments[0]);
    widen(state, number, number);
    count_in(state, key_of(number), 1);
    return 0;
}

static void merge_histogram(void *into, const void *from) {
    Histogram *histogram = into;
    const Histogram *other = from;
    if (other->used == 0)
        return;
    widen(histogram, other->least, other->greatest);
    // Keys come in the order of their hashes, and would crowd into one end of a smaller table.
    if (histogram->capacity < other->capacity)
        resize(histogram, other->capacity);
    for (uint32_t i = 0; i < other->capacity; i++)
        if (other->buckets[i].count)
            count_in(histogram, other->buckets[i].key, other->buckets[i].count);
}

// The caller frees the array.
static int64_t *sorted_keys(const Histogram *histogram) {
    int64_t *keys = reallocate(NULL, histogram->used, sizeof *keys);
    size_t count = 0;
    for (uint32_t i = 0; i < histogram->capacity; i++)
        if (histogram->buckets[i].count)
            keys[count++] = histogram->buckets[i].key;
    sort_integers(keys, count);
    return keys;
}

static void save_histogram(const void *state, Bytes *out) {
    const Histogram *histogram = state;
    put_unsigned(out, histogram->used);
    if (histogram->used == 0)
        return;
    decimal_save(out, histogram->least);
    decimal_save(out, histogram->greatest);
    int64_t *keys = sorted_keys(histogram);
    for (size_t i = 0; i < histogram->used; i++) {
        put_signed(out, keys[i] - (i ? keys[i - 1] : 0));
        put_unsigned(out, find_bucket(histogram, keys[i])->count);
    }
    free(keys);
}

static void load_histogram(void *state, Decoder *in) {
    Histogram *histogram = state;
    size_t used = take_count(in);
    if (used == 0)
        return;
    histogram->least = decimal_load(in);
    histogram->greatest = decimal_load(in);
    for (int64_t key = 0; used > 0 && !in->failed; used--) {
        key += (int64_t)take_within(in, 2 * (Coefficient)MAX_KEY);
        uint64_t count = take_tally(in);
        in->failed |= llabs(key) > MAX_KEY || count == 0;
        count_in(histogram, key, count);
    }
}

static void release_histogram(void *state) {
    free(((Histogram *)state)->buckets);
}

const Accumulator histogram_accumulator = {
    .name = "histogram",
    .size = sizeof(Histogram),
    .arguments = {ARGUMENT_NUMBER},
    .add = add_to_histogram,
    .merge = merge_histogram,
    .save = save_histogram,
    .load = load_histogram,
    .release = release_histogram,
};

static Decimal number_at(const Histogram *histogram, const int64_t *keys, uint64_t total, uint64_t rank) {
    if (rank == 0 || rank + 1 >= total)
        return rank == 0 ? histogram->least : histogram->greatest;
    for (uint64_t count; rank >= (count = find_bucket(histogram, *keys)->count); keys++)
        rank -= count;
    Decimal number = number_of(*keys);
    if (decimal_compare(number, histogram->least) < 0)
        return histogram->least;
    return decimal_compare(number, histogram->greatest) > 0 ? histogram->greatest : number;
}

Value finish_approx_percentile(void *state, Finishing *finishing) {
    const Histogram *histogram = state;
    uint64_t total = 0;
    for (uint32_t i = 0; i < histogram->capacity; i++)
        total = add_tallies(total, histogram->buckets[i].count);
    if (total == 0)
        return NULL_VALUE;
    Rank rank = rank_of_percent(finishing->parameter, total);
    int64_t *keys = sorted_keys(histogram);
    Decimal below = number_at(histogram, keys, total, rank.below);
    Decimal above = number_at(histogram, keys, total, rank.below + 1);
    free(keys);
    return value_of_decimal(decimal_reduce(rank_interpolate(rank, below, above)), finishing->arena);
}
