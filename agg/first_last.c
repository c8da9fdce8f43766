// first and last: the value of one record, and which record that was.
#include "agg/families.h"
#include "agg/owned_value.h"

typedef struct {
    OwnedValue value;
    uint64_t position; // the record's ordinal + 1, or 0 before any
} Pick;

static int64_t add_to_last(void *state, const Value *arguments, uint64_t ordinal) {
    Pick *pick = state;
    owned_set(&pick->value, arguments[0]);
    pick->position = ordinal + 1;
    return 0;
}

static int64_t add_to_first(void *state, const Value *arguments, uint64_t ordinal) {
    const Pick *pick = state;
    return pick->position ? 0 : add_to_last(state, arguments, ordinal);
}

static void copy_pick(Pick *pick, const Pick *other) {
    owned_set(&pick->value, owned_peek(&other->value));
    pick->position = other->position;
}

static void merge_first(void *into, const void *from) {
    Pick *pick = into;
    const Pick *other = from;
    if (other->position && (!pick->position || other->position < pick->position))
        copy_pick(pick, other);
}

static void merge_last(void *into, const void *from) {
    Pick *pick = into;
    const Pick *other = from;
    if (other->position > pick->position)
        copy_pick(pick, other);
}

static void save_pick(const void *state, Bytes *out) {
    const Pick *pick = state;
    put_unsigned(out, pick->position > 0);
    if (!pick->position)
        return;
    put_unsigned(out, pick->position - 1);
    owned_save(&pick->value, out);
}

static void load_pick(void *state, Decoder *in) {
    Pick *pick = state;
    if (!take_at_most(in, 1))
        return;
    pick->position = take_ordinal(in) + 1;
    owned_load(&pick->value, in);
}

static void release_pick(void *state) {
    owned_release(&((Pick *)state)->value);
}

const Accumulator first_accumulator = {
    .name = "first",
    .size = sizeof(Pick),
    .arguments = {ARGUMENT_ANY},
    .picks = true,
    .divides = true,
    .add = add_to_first,
    .merge = merge_first,
    .save = save_pick,
    .load = load_pick,
    .release = release_pick,
};

const Accumulator last_accumulator = {
    .name = "last",
    .size = sizeof(Pick),
    .arguments = {ARGUMENT_ANY},
    .picks = true,
    .divides = true,
    .add = add_to_last,
    .merge = merge_last,
    .save = save_pick,
    .load = load_pick,
    .release = release_pick,
};

Value finish_pick(void *state, Finishing *finishing) {
    return owned_copy(&((Pick *)state)->value, finishing->arena);
}
