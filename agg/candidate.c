#include "agg/candidate.h"

#include "agg/families.h"
#include "base/utf8.h"

// The tag before a saved value.
enum { SAVED_AS_STRING, SAVED_AS_DECIMAL, SAVED_AS_JSON };

void candidate_set(Candidate *candidate, const Measure *measure, Value value, uint64_t ordinal) {
    candidate->measure = *measure;
    candidate->ordinal = ordinal;
    owned_set(&candidate->spelling, value_is_computed(value) ? NULL_VALUE : value);
}

void candidate_copy(Candidate *candidate, const Candidate *other) {
    candidate_set(candidate, &other->measure, owned_peek(&other->spelling), other->ordinal);
}

int candidate_compare_value(const Measure *measure, Value value, const Candidate *candidate) {
    return measure_compare(measure, value, &candidate->measure, owned_peek(&candidate->spelling));
}

int candidate_compare(const Candidate *a, const Candidate *b) {
    return candidate_compare_value(&a->measure, owned_peek(&a->spelling), b);
}

static bool is_computed(const Candidate *candidate) {
    return candidate->measure.kind == MEASURE_NUMBER && value_is_null(owned_peek(&candidate->spelling));
}

Value candidate_value(const Candidate *candidate, Arena *arena) {
    return is_computed(candidate) ? value_of_decimal(candidate->measure.number, arena)
                                  : owned_copy(&candidate->spelling, arena);
}

void candidate_save(const Candidate *candidate, Bytes *out) {
    put_unsigned(out, candidate->ordinal);
    if (is_computed(candidate)) {
        put_unsigned(out, SAVED_AS_DECIMAL);
        decimal_save(out, candidate->measure.number);
        return;
    }
    Value spelling = owned_peek(&candidate->spelling);
    put_unsigned(out, spelling.kind == VALUE_STRING ? SAVED_AS_STRING : SAVED_AS_JSON);
    put_text(out, value_text(spelling));
}

static Value take_value(Decoder *in, Arena *arena) {
    uint64_t tag = take_at_most(in, SAVED_AS_JSON);
    if (tag == SAVED_AS_DECIMAL)
        return value_of_decimal(decimal_load(in), arena);
    if (tag == SAVED_AS_JSON)
        return take_json(in, arena);
    Text text = take_text(in);
    in->failed |= !utf8_valid(text.data, text.size);
    return value_of_text(VALUE_STRING, text);
}

void candidate_load(Candidate *candidate, Decoder *in) {
    Arena arena = {0};
    uint64_t ordinal = take_ordinal(in);
    Value value = take_value(in, &arena);
    Measure measure = measure_of(value);
    in->failed |= measure.kind == MEASURE_NONE;
    candidate_set(candidate, &measure, value, ordinal);
    arena_free(&arena);
}

uint64_t kind_count_add(KindCount *count, MeasureKind best, MeasureKind kind) {
    uint64_t displaced = kind > best ? count->values : 0;
    count->values += 1 - displaced;
    return displaced;
}

void kind_count_merge(KindCount *count, MeasureKind best, const KindCount *other, MeasureKind other_best) {
    count->unreported = add_tallies(count->unreported, other->unreported);
    if (best == other_best) {
        count->values = add_tallies(count->values, other->values);
        return;
    }
    count->unreported = add_tallies(count->unreported, other_best > best ? count->values : other->values);
    count->values = other_best > best ? other->values : count->values;
}

void kind_count_hand_over(KindCount *count, Finishing *finishing) {
    if (finishing->peeked)
        return;
    finishing->unusable = add_tallies(finishing->unusable, count->unreported);
    count->unreported = 0;
}

void kind_count_save(const KindCount *count, Bytes *out) {
    put_unsigned(out, count->values);
    if (count->values > 0)
        put_unsigned(out, count->unreported);
}

void kind_count_load(KindCount *count, Decoder *in) {
    count->values = take_tally(in);
    count->unreported = count->values > 0 ? take_tally(in) : 0;
}
