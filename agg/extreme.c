// min, max, min_by and max_by. Only values of one kind can be compared, so the best kind that occurs wins and the rest
// are unusable. A state counts the values of its present kind, to say how many there were if a better one turns up.
#include "agg/families.h"
#include "agg/kept.h"
#include "base/timestamp.h"
#include "base/utf8.h"

typedef enum { LEAST = -1, GREATEST = 1 } Direction;

// From worst to best.
typedef enum { KIND_NONE, KIND_TEXT, KIND_TIMESTAMP, KIND_NUMBER } Kind;

// A value in the form in which it is compared.
typedef struct {
    union {
        Decimal number;
        Instant instant;
    };
    Kind kind;
} Measure;

typedef struct {
    Measure best;
    uint64_t count;      // of values of the best kind
    uint64_t ordinal;    // of the first record that had the best value
    uint64_t unreported; // values that a merge has made unusable
    Kept text;           // the best value, if it is a string
} Extreme;

typedef struct {
    Extreme extreme;
    Kept companion; // x, from the record with the best y
} ExtremeBy;

static Measure measure_text(Text text) {
    Measure measure = {0};
    measure.kind = timestamp_read_date(text, &measure.instant) ? KIND_TEXT : KIND_TIMESTAMP;
    return measure;
}

static Text text_of_best(const Extreme *extreme) {
    return value_text(kept_peek(&extreme->text));
}

// Orders a value of the state's own kind against the best so far.
static int compare_with_best(const Extreme *extreme, const Measure *measure, Text text) {
    if (measure->kind == KIND_NUMBER)
        return decimal_compare(measure->number, extreme->best.number);
    if (measure->kind == KIND_TIMESTAMP)
        return ORDER_OF(measure->instant, extreme->best.instant);
    return text_compare(text, text_of_best(extreme));
}

static void set_best(Extreme *extreme, const Measure *measure, Text text, uint64_t ordinal) {
    extreme->best = *measure;
    extreme->ordinal = ordinal;
    if (measure->kind != KIND_NUMBER)
        kept_set(&extreme->text, value_of_text(VALUE_STRING, text));
}

static int64_t add_any(Extreme *extreme, Value value, uint64_t ordinal, Direction direction) {
    if (value_is_null(value))
        return 0;
    Text text = value.kind == VALUE_STRING ? value_text(value) : (Text){0};
    Measure measure = value.kind == VALUE_STRING ? measure_text(text)
                                                 : (Measure){.number = value_decimal(value), .kind = KIND_NUMBER};
    if (measure.kind < extreme->best.kind)
        return AGG_UNUSABLE;
    bool better_kind = measure.kind > extreme->best.kind;
    uint64_t displaced = better_kind ? extreme->count : 0;
    extreme->count += 1 - displaced;
    if (better_kind || compare_with_best(extreme, &measure, text) == direction)
        set_best(extreme, &measure, text, ordinal);
    return (int64_t)displaced;
}

// Nearly always the value is a number that changes nothing.
static inline int64_t add_toward(Extreme *extreme, Value value, uint64_t ordinal, Direction direction) {
    if (UNLIKELY(value.kind != VALUE_SMALL || extreme->best.kind != KIND_NUMBER ||
                 decimal_compare_inline(value_decimal(value), extreme->best.number) == direction))
        return add_any(extreme, value, ordinal, direction);
    extreme->count++;
    return 0;
}

// True if the other's best value has become this one's.
static bool merge_toward(Extreme *extreme, const Extreme *other, Direction direction) {
    extreme->unreported = add_tallies(extreme->unreported, other->unreported);
    bool wins = other->best.kind > extreme->best.kind;
    if (other->best.kind != extreme->best.kind) {
        extreme->unreported = add_tallies(extreme->unreported, wins ? extreme->count : other->count);
        extreme->count = wins ? other->count : extreme->count;
    } else if (other->best.kind != KIND_NONE) {
        extreme->count = add_tallies(extreme->count, other->count);
        int order = compare_with_best(extreme, &other->best, text_of_best(other));
        wins = order == direction || (order == 0 && other->ordinal < extreme->ordinal);
    }
    if (wins)
        set_best(extreme, &other->best, text_of_best(other), other->ordinal);
    return wins;
}

static int64_t add_to_min(void *state, const Value *arguments, uint64_t ordinal) {
    return add_toward(state, arguments[0], ordinal, LEAST);
}

static int64_t add_to_max(void *state, const Value *arguments, uint64_t ordinal) {
    return add_toward(state, arguments[0], ordinal, GREATEST);
}

static void merge_min(void *into, const void *from) {
    merge_toward(into, from, LEAST);
}

static void merge_max(void *into, const void *from) {
    merge_toward(into, from, GREATEST);
}

static void save_extreme(const void *state, Bytes *out) {
    const Extreme *extreme = state;
    put_unsigned(out, extreme->count);
    if (extreme->count == 0)
        return;
    put_unsigned(out, extreme->unreported);
    put_unsigned(out, extreme->ordinal);
    put_unsigned(out, extreme->best.kind == KIND_NUMBER);
    if (extreme->best.kind == KIND_NUMBER)
        decimal_save(out, extreme->best.number);
    else
        put_text(out, text_of_best(extreme));
}

static void load_extreme(void *state, Decoder *in) {
    Extreme *extreme = state;
    extreme->count = take_tally(in);
    if (extreme->count == 0)
        return;
    extreme->unreported = take_tally(in);
    uint64_t ordinal = take_ordinal(in);
    bool is_number = take_at_most(in, 1);
    Text text = is_number ? (Text){0} : take_text(in);
    Measure measure = is_number ? (Measure){.number = decimal_load(in), .kind = KIND_NUMBER} : measure_text(text);
    in->failed |= !is_number && !utf8_valid(text.data, text.size);
    set_best(extreme, &measure, text, ordinal);
}

static void release_extreme(void *state) {
    kept_release(&((Extreme *)state)->text);
}

const Accumulator min_accumulator = {
    .name = "min",
    .size = sizeof(Extreme),
    .arguments = {ARGUMENT_ORDERED},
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
    .add = add_to_max,
    .merge = merge_max,
    .save = save_extreme,
    .load = load_extreme,
    .release = release_extreme,
};

static void hand_over_unreported(Extreme *extreme, Finishing *finishing) {
    finishing->unusable = add_tallies(finishing->unusable, extreme->unreported);
    extreme->unreported = 0;
}

Value finish_extreme(void *state, Finishing *finishing) {
    Extreme *extreme = state;
    hand_over_unreported(extreme, finishing);
    if (extreme->best.kind == KIND_NUMBER)
        return value_of_decimal(extreme->best.number, finishing->arena);
    return kept_copy(&extreme->text, finishing->arena);
}

static inline int64_t add_by(ExtremeBy *by, const Value *arguments, uint64_t ordinal, Direction direction) {
    int64_t outcome = add_toward(&by->extreme, arguments[1], ordinal, direction);
    if (by->extreme.ordinal == ordinal && by->extreme.count > 0)
        kept_set(&by->companion, arguments[0]);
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
        kept_set(&by->companion, kept_peek(&other->companion));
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
    if (by->extreme.count > 0)
        kept_save(&by->companion, out);
}

static void load_by(void *state, Decoder *in) {
    ExtremeBy *by = state;
    load_extreme(&by->extreme, in);
    if (by->extreme.count > 0)
        kept_load(&by->companion, in);
}

static void release_by(void *state) {
    ExtremeBy *by = state;
    release_extreme(&by->extreme);
    kept_release(&by->companion);
}

const Accumulator min_by_accumulator = {
    .name = "min_by",
    .size = sizeof(ExtremeBy),
    .arguments = {ARGUMENT_ANY, ARGUMENT_ORDERED},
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
    .add = add_to_max_by,
    .merge = merge_max_by,
    .save = save_by,
    .load = load_by,
    .release = release_by,
};

Value finish_extreme_by(void *state, Finishing *finishing) {
    ExtremeBy *by = state;
    hand_over_unreported(&by->extreme, finishing);
    return kept_copy(&by->companion, finishing->arena);
}
