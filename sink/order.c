// Each held row has its sort keys converted once. With a limit, whenever twice that many rows are held the better half
// moves to a fresh arena, so memory follows the limit and not the section.
#include "sink/order.h"

#include "base/timestamp.h"
#include "json/canonical.h"
#include "json/walk.h"

#include <stdlib.h>

enum { FEWEST_WORTH_PRUNING = 32 };

// In ascending order.
typedef enum { RANK_FALSE, RANK_TRUE, RANK_NUMBER, RANK_TIME, RANK_TEXT, RANK_ARRAY, RANK_OBJECT, RANK_NULL } Rank;

typedef struct {
    union {
        Decimal number;
        Instant time;
        Text text;
    };
    Rank rank;
    bool descending;
} SortValue;

typedef struct {
    Text json;
    size_t position; // qsort is not stable by itself
    size_t key_count;
    SortValue keys[];
} HeldRow;

struct Order {
    const Job *job;
    RowHandler *on_row;
    void *context;
    uint64_t limit;
    uint64_t passed; // in this section
    LIST(const HeldRow *) held;
    Arena arena, spare;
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
    free(order);
}

static SortValue sort_value_of_text(Text text) {
    SortValue key;
    if (decimal_parse(text, &key.number) == DECIMAL_OK)
        return (SortValue){.rank = RANK_NUMBER, .number = key.number};
    if (!timestamp_read_date(text, &key.time))
        return (SortValue){.rank = RANK_TIME, .time = key.time};
    return (SortValue){.rank = RANK_TEXT, .text = text};
}

static SortValue sort_value_of(Value value, Arena *arena) {
    value_tidy(&value, arena);
    switch (value.kind) {
    case VALUE_FALSE:
        return (SortValue){.rank = RANK_FALSE};
    case VALUE_TRUE:
        return (SortValue){.rank = RANK_TRUE};
    case VALUE_NUMERAL:
    case VALUE_STRING:
        return sort_value_of_text(value_text(value));
    case VALUE_ARRAY:
        return (SortValue){.rank = RANK_ARRAY, .text = canonical_text(value, arena)};
    case VALUE_OBJECT:
        return (SortValue){.rank = RANK_OBJECT, .text = canonical_text(value, arena)};
    default:
        return (SortValue){.rank = RANK_NULL};
    }
}

static int ascending_order(const SortValue *a, const SortValue *b) {
    if (a->rank != b->rank)
        return ORDER_OF(a->rank, b->rank);
    if (a->rank == RANK_NUMBER)
        return decimal_compare(a->number, b->number);
    return a->rank == RANK_TIME ? ORDER_OF(a->time, b->time) : text_compare(a->text, b->text);
}

static int compare_rows(const void *left, const void *right) {
    const HeldRow *a = *(const HeldRow *const *)left, *b = *(const HeldRow *const *)right;
    for (size_t i = 0; i < a->key_count; i++) {
        const SortValue *key = &a->keys[i], *other = &b->keys[i];
        int sign = ascending_order(key, other);
        if (sign)
            return key->descending && key->rank != RANK_NULL && other->rank != RANK_NULL ? -sign : sign;
    }
    return ORDER_OF(a->position, b->position);
}

static void hold(Order *order, Text json) {
    size_t key_count = order->job->sort.count;
    HeldRow *row = arena_allocate(&order->arena, sizeof *row + key_count * sizeof(SortValue));
    *row = (HeldRow){.json = arena_copy(&order->arena, json), .position = order->held.count, .key_count = key_count};
    for (size_t i = 0; i < key_count; i++) {
        const SortKey *key = &order->job->sort.items[i];
        Value value = walk_find_member(value_of_text(VALUE_OBJECT, row->json), key->name);
        row->keys[i] = sort_value_of(value, &order->arena);
        row->keys[i].descending = key->descending;
    }
    LIST_ADD(order->held, row);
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
}

void order_add(Order *order, Text row) {
    if (order->job->sort.count == 0) {
        if (order->passed++ < order->limit)
            order->on_row(order->context, row);
        return;
    }
    hold(order, row);
    if (order->held.count >= FEWEST_WORTH_PRUNING && order->held.count / 2 >= order->limit)
        prune(order);
}

void order_end_section(Order *order) {
    order->passed = 0;
    if (order->held.count == 0)
        return;
    for (size_t i = 0, count = take_best(order); i < count; i++)
        order->on_row(order->context, order->held.items[i]->json);
    arena_reset(&order->arena);
}
