// histogram: a count for each bucket up to the highest that has a value, and the sum of the values, which Prometheus
// wants beside them. The bounds are no part of the state: they come with each value, and to `finish`.
#include "agg/families.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    uint64_t *counts;
    size_t size; // of `counts`, whose last is not 0
    Decimal sum;
} Buckets;

Value bounds_pack(const Decimal *bounds, size_t count, Arena *arena) {
    return value_of_text(VALUE_STRING, arena_copy(arena, (Text){(const char *)bounds, count * sizeof *bounds}));
}

static size_t count_bounds(Value bounds) {
    return (size_t)bounds.size / sizeof(Decimal);
}

static Decimal bound_at(Value bounds, size_t index) {
    Decimal bound;
    memcpy(&bound, bounds.text + index * sizeof bound, sizeof bound);
    return bound;
}

// The first whose bound is not less than the number.
static size_t bucket_of(Decimal number, Value bounds) {
    size_t low = 0;
    for (size_t count = count_bounds(bounds); count > 0;) {
        size_t half = count / 2;
        bool is_above = decimal_compare_inline(number, bound_at(bounds, low + half)) > 0;
        low += is_above ? count - half : 0;
        count = half;
    }
    return low;
}

static void reach(Buckets *buckets, size_t size) {
    if (LIKELY(size <= buckets->size))
        return;
    buckets->counts = reallocate(buckets->counts, size, sizeof *buckets->counts);
    memset(buckets->counts + buckets->size, 0, (size - buckets->size) * sizeof *buckets->counts);
    buckets->size = size;
}

static int64_t add_to_buckets(void *state, const Value *arguments, uint64_t ordinal) {
    Buckets *buckets = state;
    if (value_is_null(arguments[0]))
        return 0;
    size_t index = bucket_of(decimal_as_written(value_decimal(arguments[0])), arguments[1]);
    reach(buckets, index + 1);
    buckets->counts[index]++;
    return sum_accumulator.add(&buckets->sum, arguments, ordinal);
}

static void merge_buckets(void *into, const void *from) {
    Buckets *buckets = into;
    const Buckets *other = from;
    reach(buckets, other->size);
    for (size_t i = 0; i < other->size; i++)
        buckets->counts[i] = add_tallies(buckets->counts[i], other->counts[i]);
    buckets->sum = decimal_add(buckets->sum, other->sum);
}

static void save_buckets(const void *state, Bytes *out) {
    const Buckets *buckets = state;
    put_unsigned(out, buckets->size);
    for (size_t i = 0; i < buckets->size; i++)
        put_unsigned(out, buckets->counts[i]);
    decimal_save(out, buckets->sum);
}

static void load_buckets(void *state, Decoder *in) {
    Buckets *buckets = state;
    reach(buckets, take_count(in));
    for (size_t i = 0; i < buckets->size; i++)
        buckets->counts[i] = take_tally(in);
    buckets->sum = decimal_load(in);
}

static void release_buckets(void *state) {
    free(((Buckets *)state)->counts);
}

const Accumulator buckets_accumulator = {
    .name = "buckets",
    .size = sizeof(Buckets),
    .arguments = {ARGUMENT_NUMBER, ARGUMENT_PARAMETER},
    .divides = true,
    .add = add_to_buckets,
    .merge = merge_buckets,
    .save = save_buckets,
    .load = load_buckets,
    .release = release_buckets,
};

Value finish_histogram(void *state, Finishing *finishing) {
    const Buckets *buckets = state;
    Bytes *out = &finishing->arena->draft;
    size_t start = out->size, last = count_bounds(finishing->parameter);
    for (size_t i = 0; i <= last; i++) {
        bytes_append_string(out, i == 0 ? "[{\"le\":" : "},{\"le\":");
        if (i < last)
            decimal_write(out, bound_at(finishing->parameter, i));
        else
            bytes_append_string(out, "null");
        bytes_format(out, ",\"count\":%" PRIu64, i < buckets->size ? buckets->counts[i] : 0);
    }
    if (finishing->with_sum) {
        bytes_append_string(out, ",\"sum\":");
        decimal_write(out, buckets->sum);
    }
    bytes_append_string(out, "}]");
    return value_of_text(VALUE_ARRAY, arena_keep_draft(finishing->arena, start));
}
