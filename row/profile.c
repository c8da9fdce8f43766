#include "row/profile.h"

#include "agg/families.h"
#include "base/hash.h"
#include "time/timestamp.h"
#include "json/amount.h"
#include "json/canonical.h"
#include "json/value_time.h"

#include <stdlib.h>

enum { LONGEST_SAMPLE = 256 };

Value sample_value(const Sample *sample) {
    return sample->kind ? value_of_text(sample->kind, (Text){sample->text.data, sample->text.size}) : NULL_VALUE;
}

static void keep_sample(Sample *sample, Value value, const Measure *measure) {
    sample->kind = value.kind;
    sample->measure = *measure;
    sample->text.size = 0;
    bytes_append(&sample->text, value.text, value.kind >= VALUE_NUMERAL ? (size_t)value.size : 0);
}

// A long value becomes a string of its start, and three dots.
static Value cut_short(Value value, Arena *arena) {
    if (LIKELY(value.kind < VALUE_NUMERAL || value.size <= LONGEST_SAMPLE))
        return value;
    size_t start = arena->draft.size, size = LONGEST_SAMPLE;
    while ((value.text[size] & 0xC0) == 0x80)
        size--;
    bytes_append(&arena->draft, value.text, size);
    bytes_append_string(&arena->draft, "...");
    return value_of_text(VALUE_STRING, arena_keep_draft(arena, start));
}

static int compare_with(const Sample *sample, Value value, const Measure *measure) {
    return measure_compare(measure, value, &sample->measure, sample_value(sample));
}

// Of values that cannot be compared, the same kind wins as in min() and max().
static void keep_extremes(Profile *profile, Value value, const Measure *measure) {
    if (measure->kind == MEASURE_NONE || measure->kind < profile->least.measure.kind)
        return;
    if (measure->kind == MEASURE_TEXT &&
        (amount_read(value_text(value), &(Amount){0}) || timestamp_needs_format(value_text(value))))
        return;
    bool is_better_kind = measure->kind > profile->least.measure.kind;
    if (is_better_kind || compare_with(&profile->least, value, measure) < 0)
        keep_sample(&profile->least, value, measure);
    if (is_better_kind || compare_with(&profile->greatest, value, measure) > 0)
        keep_sample(&profile->greatest, value, measure);
}

static uint64_t hash_of(Value value, Arena *arena) {
    // The one that is added sets "12" apart from 12.
    return value.kind == VALUE_STRING ? hash_stable(value_text(value)) + 1 : hash_stable(canonical_text(value, arena));
}

static void add_single_value(Profile *profile, Value whole, Arena *scratch) {
    uint64_t hash = hash_of(whole, scratch), *recent = &profile->recent[hash % RECENT_VALUES];
    if (*recent == hash)
        return;
    *recent = hash;
    profile->most_distinct++;
    if (UNLIKELY(!profile->distinct))
        profile->distinct = allocate_zeroed(1, hyperloglog_accumulator.size);
    Value key = value_of_text(VALUE_STRING, (Text){(const char *)&hash, sizeof hash});
    hyperloglog_accumulator.add(profile->distinct, &key, 0);

    Value value = cut_short(whole, scratch);
    Measure measure = measure_of(value);
    keep_extremes(profile, value, &measure);
    if (UNLIKELY(!profile->example.kind || (profile->example.kind == VALUE_STRING && profile->example.text.size == 0)))
        keep_sample(&profile->example, value, &measure);
    Instant instant;
    if (!profile->has_non_timestamp && measure.kind != MEASURE_TIMESTAMP)
        profile->has_non_timestamp = value_to_instant(value, NULL, scratch, &instant) != NULL;
}

bool profile_add(Profile *profile, Value value, Arena *scratch) {
    profile->kinds |= 1U << value.kind;
    bool is_mongodb = value.kind == VALUE_OBJECT && value.size > 4 && value.text[2] == '$' && measure_of(value).kind;
    if (value.kind >= VALUE_ARRAY && !is_mongodb) {
        profile->has_non_timestamp = true;
        return false;
    }
    if (!value_is_null(value) && value.kind != VALUE_NAN)
        add_single_value(profile, value, scratch);
    return true;
}

void profile_free(Profile *profile) {
    if (profile->distinct)
        hyperloglog_accumulator.release(profile->distinct);
    free(profile->distinct);
    bytes_free(&profile->least.text);
    bytes_free(&profile->greatest.text);
    bytes_free(&profile->example.text);
}

bool profile_has_only_objects(const Profile *profile) {
    return profile->kinds == 1U << VALUE_OBJECT && !profile->distinct;
}

Value profile_types(const Profile *profile, Arena *arena) {
    static const struct {
        const char *name;
        unsigned kinds;
    } TYPES[] = {
        {"array", 1U << VALUE_ARRAY},
        {"boolean", 1U << VALUE_FALSE | 1U << VALUE_TRUE},
        {"null", 1U << VALUE_NULL | 1U << VALUE_NAN},
        {"number", 1U << VALUE_NUMERAL},
        {"object", 1U << VALUE_OBJECT},
        {"string", 1U << VALUE_STRING},
    };
    size_t start = arena->draft.size;
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (profile->kinds & TYPES[i].kinds)
            bytes_format(&arena->draft, "%c\"%s\"", arena->draft.size == start ? '[' : ',', TYPES[i].name);
    }
    bytes_push(&arena->draft, ']');
    return value_of_text(VALUE_ARRAY, arena_keep_draft(arena, start));
}

Value profile_distinct(Profile *profile, Arena *arena) {
    if (!profile->distinct)
        return NULL_VALUE;
    Value estimate = finish_approx_count_distinct(profile->distinct, &(Finishing){.arena = arena});
    return value_of_small((int64_t)LESSER(value_decimal(estimate).coefficient, profile->most_distinct), 0);
}
