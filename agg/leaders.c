// min_by(x, y, n) and max_by(x, y, n). Records are appended, and cut down to the best n whenever there are twice that
// many. From then on the last of those n turns most records away with one comparison.
#include "agg/candidate.h"
#include "agg/families.h"
#include "json/write.h"

#include <stdlib.h>

typedef struct {
    Candidate y;
    OwnedValue x;
    uint64_t turn; // orders the elements of one record, which share an ordinal
} Leader;

typedef struct {
    LIST(Leader) leaders;
    KindCount count;
    uint64_t limit;
    bool has_cut; // the first `limit` leaders are in order, and no worse one than those can matter
} Leaders;

static MeasureKind kind_of(const Leaders *state) {
    return state->leaders.count ? state->leaders.items[0].y.measure.kind : MEASURE_NONE;
}

static int by_arrival(const void *left, const void *right) {
    const Leader *a = left, *b = right;
    return ORDER_OF(a->y.ordinal, b->y.ordinal) ?: ORDER_OF(a->turn, b->turn);
}

static int least_first(const void *left, const void *right) {
    return candidate_compare(&((const Leader *)left)->y, &((const Leader *)right)->y) ?: by_arrival(left, right);
}

static int greatest_first(const void *left, const void *right) {
    return candidate_compare(&((const Leader *)right)->y, &((const Leader *)left)->y) ?: by_arrival(left, right);
}

static void keep_first(Leaders *state, size_t count) {
    for (; state->leaders.count > count; state->leaders.count--) {
        Leader *last = &state->leaders.items[state->leaders.count - 1];
        owned_release(&last->y.spelling);
        owned_release(&last->x);
    }
    state->has_cut = count > 0 && state->leaders.count == count;
}

static void keep_best(Leaders *state, Direction direction) {
    if (state->leaders.count > 1)
        qsort(state->leaders.items, state->leaders.count, sizeof(Leader),
              direction == LEAST ? least_first : greatest_first);
    keep_first(state, state->limit);
}

// Gives a zeroed leader at the end.
static Leader *make_room(Leaders *state, uint64_t turn, Direction direction) {
    if (state->leaders.count / 2 >= state->limit)
        keep_best(state, direction);
    LIST_ADD(state->leaders, (Leader){.turn = turn});
    return &state->leaders.items[state->leaders.count - 1];
}

static int64_t add_toward(Leaders *state, const Value *arguments, uint64_t ordinal, Direction direction) {
    Value y = arguments[1];
    if (value_is_null(y))
        return 0;
    Measure measure = measure_of(y);
    MeasureKind best = kind_of(state);
    if (measure.kind < best)
        return AGG_UNUSABLE;
    uint64_t displaced = kind_count_add(&state->count, best, measure.kind);
    if (measure.kind > best)
        keep_first(state, 0);
    if (state->has_cut && candidate_compare_value(&measure, y, &state->leaders.items[state->limit - 1].y) != direction)
        return 0;
    state->limit = state->limit ?: (uint64_t)arguments[2].coefficient;
    Leader *leader = make_room(state, state->count.values, direction);
    candidate_set(&leader->y, &measure, y, ordinal);
    owned_set(&leader->x, arguments[0]);
    return (int64_t)displaced;
}

static void merge_toward(Leaders *state, const Leaders *other, Direction direction) {
    MeasureKind best = kind_of(state), other_best = kind_of(other);
    kind_count_merge(&state->count, best, &other->count, other_best);
    if (other_best > best)
        keep_first(state, 0);
    state->limit = state->limit ?: other->limit;
    for (size_t i = 0; other_best >= best && i < other->leaders.count; i++) {
        const Leader *from = &other->leaders.items[i];
        Leader *leader = make_room(state, from->turn, direction);
        candidate_copy(&leader->y, &from->y);
        owned_set(&leader->x, owned_peek(&from->x));
    }
}

static void release_leaders(void *state) {
    keep_first(state, 0);
    free(((Leaders *)state)->leaders.items);
}

static void save_toward(const Leaders *state, Bytes *out, Direction direction) {
    kind_count_save(&state->count, out);
    if (state->count.values == 0)
        return;
    Leaders best = {0};
    merge_toward(&best, state, direction);
    keep_best(&best, direction);
    qsort(best.leaders.items, best.leaders.count, sizeof(Leader), by_arrival);
    put_unsigned(out, best.limit);
    put_unsigned(out, best.leaders.count);
    for (size_t i = 0; i < best.leaders.count; i++) {
        candidate_save(&best.leaders.items[i].y, out);
        owned_save(&best.leaders.items[i].x, out);
    }
    release_leaders(&best);
}

static void load_leaders(void *untyped, Decoder *in) {
    Leaders *state = untyped;
    kind_count_load(&state->count, in);
    if (state->count.values == 0)
        return;
    state->limit = take_at_most(in, INT64_MAX);
    size_t count = take_count(in);
    in->failed |= count == 0 || count > state->limit;
    for (size_t i = 0; i < count && !in->failed; i++) {
        LIST_ADD(state->leaders, (Leader){.turn = i});
        Leader *leader = &state->leaders.items[i];
        candidate_load(&leader->y, in);
        owned_load(&leader->x, in);
        in->failed |= leader->y.measure.kind != kind_of(state);
    }
}

static Value finish_toward(Leaders *state, Finishing *finishing, Direction direction) {
    kind_count_hand_over(&state->count, finishing);
    keep_best(state, direction);
    Arena *arena = finishing->arena;
    size_t start = arena->draft.size;
    bytes_push(&arena->draft, '[');
    for (size_t i = 0; i < state->leaders.count; i++) {
        if (i > 0)
            bytes_push(&arena->draft, ',');
        json_write(&arena->draft, owned_copy(&state->leaders.items[i].x, arena));
    }
    bytes_push(&arena->draft, ']');
    return value_of_text(VALUE_ARRAY, arena_keep_draft(arena, start));
}

static int64_t add_to_least(void *state, const Value *arguments, uint64_t ordinal) {
    return add_toward(state, arguments, ordinal, LEAST);
}

static int64_t add_to_greatest(void *state, const Value *arguments, uint64_t ordinal) {
    return add_toward(state, arguments, ordinal, GREATEST);
}

static void merge_least(void *into, const void *from) {
    merge_toward(into, from, LEAST);
}

static void merge_greatest(void *into, const void *from) {
    merge_toward(into, from, GREATEST);
}

static void save_least(const void *state, Bytes *out) {
    save_toward(state, out, LEAST);
}

static void save_greatest(const void *state, Bytes *out) {
    save_toward(state, out, GREATEST);
}

Value finish_least_leaders(void *state, Finishing *finishing) {
    return finish_toward(state, finishing, LEAST);
}

Value finish_greatest_leaders(void *state, Finishing *finishing) {
    return finish_toward(state, finishing, GREATEST);
}

const Accumulator least_leaders_accumulator = {
    .name = "min_by_n",
    .size = sizeof(Leaders),
    .arguments = {ARGUMENT_ANY, ARGUMENT_ORDERED, ARGUMENT_PARAMETER},
    .picks = true,
    .add = add_to_least,
    .merge = merge_least,
    .save = save_least,
    .load = load_leaders,
    .release = release_leaders,
};

const Accumulator greatest_leaders_accumulator = {
    .name = "max_by_n",
    .size = sizeof(Leaders),
    .arguments = {ARGUMENT_ANY, ARGUMENT_ORDERED, ARGUMENT_PARAMETER},
    .picks = true,
    .add = add_to_greatest,
    .merge = merge_greatest,
    .save = save_greatest,
    .load = load_leaders,
    .release = release_leaders,
};
