// With a limit, whenever twice that many rows are held the better half moves to a fresh arena, so memory follows the
// limit and not the section.
#include "sink/order.h"

#include "expr/compare.h"
#include "json/walk.h"

#include <stdlib.h>

enum { FEWEST_WORTH_PRUNING = 32 };

typedef struct {
    Order *order;    // qsort passes no context
    size_t position; // and is not stable
    Text json;
    Ranked keys[];
} HeldRow;

struct Order {
    const Job *job;
    RowHandler *on_row;
    void *context;
    uint64_t limit;
    uint64_t passed; // in this section
    LIST(const HeldRow *) held;
    const HeldRow *cut; // the last one within the limit, as of the latest pruning
    Arena arena, spare;
    Arena scratch; // for one comparison
};

Section section_of(const Job *job, const Flush *flush) {
    bool by_window = job->windows == WINDOWS_ALIGNED && job->keys.count > 0;
    return (Section){flush->round, by_window ? flush->span.start : 0};
}

Order *order_new(const Job *job, RowHandler *on_row, void *context) {
    Order *order = allocate(sizeof *order);
    *order = (Order){.job = job, .on_row = on_row, .context = context, .limit = job->limit ? job->limit : UINT64_MAX};
    return order;
}

void order_free(Order *order) {
    free(order->held.items);
    arena_free(&order->arena);
    arena_free(&order->spare);
    arena_free(&order->scratch);
    free(order);
}

static int compare_rows(const void *left, const void *right) {
    const HeldRow *a = *(const HeldRow *const *)left, *b = *(const HeldRow *const *)right;
    const Job *job = a->order->job;
    for (size_t i = 0; i < job->sort.count; i++) {
        if (UNLIKELY(a->order->scratch.used))
            arena_reset(&a->order->scratch);
        int sign = compare_ranked(&a->keys[i], &b->keys[i], &a->order->scratch);
        if (sign == 0)
            continue;
        bool has_null = a->keys[i].rank == RANK_NULL || b->keys[i].rank == RANK_NULL;
        return job->sort.items[i].descending && !has_null ? -sign : sign;
    }
    return ORDER_OF(a->position, b->position);
}

// The result borrows the row's text.
static const HeldRow *read_row(Order *order, Text json, Arena *arena) {
    size_t key_count = order->job->sort.count;
    HeldRow *row = arena_allocate(arena, sizeof *row + key_count * sizeof(Ranked));
    *row = (HeldRow){.order = order, .position = order->held.count, .json = json};
    for (size_t i = 0; i < key_count; i++) {
        Value value = walk_find_member(value_of_text(VALUE_OBJECT, json), order->job->sort.items[i].name);
        row->keys[i] = ranked(value, arena);
    }
    return row;
}

static void hold(Order *order, Text json) {
    const HeldRow *row = read_row(order, arena_copy(&order->arena, json), &order->arena);
    LIST_ADD(order->held, row);
}

static bool misses_cut(Order *order, Text json) {
    if (!order->cut)
        return false;
    arena_reset(&order->spare);
    const HeldRow *row = read_row(order, json, &order->spare);
    return compare_rows(&row, &order->cut) > 0;
}

// Sorts the held rows and lets go of them. Returns how many are within the limit: they stay readable at the start of
// the list until it is added to.
static size_t take_best(Order *order) {
    size_t count = order->held.count;
    qsort(order->held.items, count, sizeof(const HeldRow *), compare_rows);
    order->held.count = 0;
    return LESSER(count, order->limit);
}

static void prune(Order *order) {
    Arena old = order->arena;
    order->arena = order->spare;
    for (size_t i = 0, count = take_best(order); i < count; i++)
        hold(order, order->held.items[i]->json);
    arena_reset(&old);
    order->spare = old;
    order->cut = order->held.items[order->limit - 1];
}

void order_add(Order *order, Text row) {
    if (order->job->sort.count == 0) {
        if (order->passed++ < order->limit)
            order->on_row(order->context, row);
        return;
    }
    if (misses_cut(order, row))
        return;
    hold(order, row);
    if (order->held.count >= FEWEST_WORTH_PRUNING && order->held.count / 2 >= order->limit)
        prune(order);
}

void order_end_section(Order *order) {
    order->passed = 0;
    order->cut = NULL;
    if (order->held.count == 0)
        return;
    for (size_t i = 0, count = take_best(order); i < count; i++)
        order->on_row(order->context, order->held.items[i]->json);
    arena_reset(&order->arena);
}
