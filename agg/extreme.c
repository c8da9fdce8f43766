// min, max, min_by and max_by. agg/candidate.h says how values of different kinds are dealt with.
#include "agg/candidate.h"
#include "agg/families.h"

typedef struct {
    Candidate best; // from the first record that had that value
    KindCount count;
} Extreme;

typedef struct {
    Extreme extreme;
    OwnedValue companion; // x, from the record with the best y
} ExtremeBy;

// Gives what `add` does, and sets *is_best if the value has become the best.
static int64_t add_any(Extreme *extreme, Value value, uint64_t ordinal, Direction direction, bool *is_best) {
    if (value_is_null(value))
        return 0;
    Measure measure = measure_of(value);
    MeasureKind kind = extreme->best.measure.kind;
    if (measure.kind < kind)
        return AGG_UNUSABLE;
    *is_best = measure.kind > kind || candidate_compare_value(&measure, value, &extreme->best) == direction;
    if (*is_best)
        candidate_set(&extreme->best, &measure, value, ordinal);
    return (int64_t)kind_count_add(&extreme->count, kind, measure.kind);
}

// Nearly always the value is a number that changes nothing.
static inline int64_t add_toward(Extreme *extreme, Value value, uint64_t ordinal, Direction direction, bool *is_best) {
    const Measure *best = &extreme->best.measure;
    if (UNLIKELY(value.kind != VALUE_SMALL || best->kind != MEASURE_NUMBER || best->number.accuracy != DECIMAL_EXACT ||
                 decimal_compare_inline(value_decimal(value), best->number) == direction))
        return add_any(extreme, value, ordinal, direction, is_best);
    extreme->count.values++;
    return 0;
}

// True if the other's best value has become this one's.
static bool merge_toward(Extreme *extreme, const Extreme *other, Direction direction) {
    MeasureKind kind = extreme->best.measure.kind, other_kind = other->best.measure.kind;
    kind_count_merge(&extreme->count, kind, &other->count, other_kind);
    bool wins = other_kind > kind;
    if (other_kind == kind && kind != MEASURE_NONE) {
        int order = candidate_compare(&other->best, &extreme->best);
        wins = order == direction || (order == 0 && other->best.ordinal < extreme->best.ordinal);
    }
    if (wins)
        candidate_copy(&extreme->best, &other->best);
    return wins;
}

static int64_t add_to_min(void *state, const Value *arguments, uint64_t ordinal) {
    return add_toward(state, arguments[0], ordinal, LEAST, &(bool){0});
}

static int64_t add_to_max(void *state, const Value *arguments, uint64_t ordinal) {
    return add_toward(state, arguments[0], ordinal, GREATEST, &(bool){0});
}

static void merge_min(void *into, const void *from) {
    merge_toward(into, from, LEAST);
}

static void merge_max(void *into, const void *from) {
    merge_toward(into, from, GREATEST);
}

static void save_extreme(const void *state, Bytes *out) {
    const Extreme *extreme = state;
    kind_count_save(&extreme->count, out);
    if (extreme->count.values > 0)
        candidate_save(&extreme->best, out);
}

static void load_extreme(void *state, Decoder *in) {
    Extreme *extreme = state;
    kind_count_load(&extreme->count, in);
    if (extreme->count.values > 0)
        candidate_load(&extreme->best, in);
}

static void release_extreme(void *state) {
    owned_release(&((Extreme *)state)->best.spelling);
}

const Accumulator min_accumulator = {
    .name = "min",
    .size = sizeof(Extreme),
    .arguments = {ARGUMENT_ORDERED},
    .divides = true,
    .add = add_to_min,
    .merge = merge_min,
    .save = save_extreme,
    .load = load_extreme,
    .release = release_extreme,
};

const Accumulator max_accumulator = {
    .name = "max",
    .size = sizeof(Extreme),
    .arguments = {ARGUMENT_ORDERED},
    .divides = true,
    .add = add_to_max,
    .merge = merge_max,
    .save = save_extreme,
    .load = load_extreme,
    .release = release_extreme,
};

Value finish_extreme(void *state, Finishing *finishing) {
    Extreme *extreme = state;
    kind_count_hand_over(&extreme->count, finishing);
    return candidate_value(&extreme->best, finishing->arena);
}

static inline int64_t add_by(ExtremeBy *by, const Value *arguments, uint64_t ordinal, Direction direction) {
    bool is_best = false;
    int64_t outcome = add_toward(&by->extreme, arguments[1], ordinal, direction, &is_best);
    if (is_best)
        owned_set(&by->companion, arguments[0]);
    return outcome;
}

static int64_t add_to_min_by(void *state, const Value *arguments, uint64_t ordinal) {
    return add_by(state, arguments, ordinal, LEAST);
}

static int64_t add_to_max_by(void *state, const Value *arguments, uint64_t ordinal) {
    return add_by(state, arguments, ordinal, GREATEST);
}

static void merge_by(ExtremeBy *by, const ExtremeBy *other, Direction direction) {
    if (merge_toward(&by->extreme, &other->extreme, direction))
        owned_set(&by->companion, owned_peek(&other->companion));
}

static void merge_min_by(void *into, const void *from) {
    merge_by(into, from, LEAST);
}

static void merge_max_by(void *into, const void *from) {
    merge_by(into, from, GREATEST);
}

static void save_by(const void *state, Bytes *out) {
    const ExtremeBy *by = state;
    save_extreme(&by->extreme, out);
    if (by->extreme.count.values > 0)
        owned_save(&by->companion, out);
}

static void load_by(void *state, Decoder *in) {
    ExtremeBy *by = state;
    load_extreme(&by->extreme, in);
    if (by->extreme.count.values > 0)
        owned_load(&by->companion, in);
}

static void release_by(void *state) {
    ExtremeBy *by = state;
    release_extreme(&by->extreme);
    owned_release(&by->companion);
}

const Accumulator min_by_accumulator = {
    .name = "min_by",
    .size = sizeof(ExtremeBy),
    .arguments = {ARGUMENT_ANY, ARGUMENT_ORDERED},
    .picks = true,
    .divides = true,
    .add = add_to_min_by,
    .merge = merge_min_by,
    .save = save_by,
    .load = load_by,
    .release = release_by,
};

const Accumulator max_by_accumulator = {
    .name = "max_by",
    .size = sizeof(ExtremeBy),
    .arguments = {ARGUMENT_ANY, ARGUMENT_ORDERED},
    .picks = true,
    .divides = true,
    .add = add_to_max_by,
    .merge = merge_max_by,
    .save = save_by,
    .load = load_by,
    .release = release_by,
};

Value finish_extreme_by(void *state, Finishing *finishing) {
    ExtremeBy *by = state;
    kind_count_hand_over(&by->extreme.count, finishing);
    return owned_copy(&by->companion, finishing->arena);
}
