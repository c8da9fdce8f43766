// As a rule a group needs only its latest row. But a revised row takes the place of an earlier one, and its results
// follow from the rows before that. So where rows can be revised, a group keeps all those that still can be, in the
// order of their windows, and one more.
//
// The extra row of --on-late add is only a part of its window: it adds to the sum, and is never a previous row.
#include "row/history.h"

#include "agg/owned_value.h"
#include "base/budget.h"
#include "window/event_clock.h"

#include <stdlib.h>

typedef struct {
    Span span;
    OwnedValue value;
    Decimal sum; // for running(): up to and including this row
} PastRow;

typedef struct {
    Entry entry;
    LIST(PastRow) rows;
    bool has_forgotten; // rows before those
    Decimal forgotten_sum;
    Decimal late_sum; // of the extra rows
} Group;

struct History {
    const Job *job;
    bool sums;
    Instant revisable_for; // no row is revised longer after its window; 0 if none ever is
    Pool pool;
    Table groups;
    Table peeked; // copies of groups, for the rows of one round that leave no trace
    uint64_t peeked_round;
    uint64_t last_asked; // for the budget
};

static Instant revisable_for(const Job *job, bool live) {
    return job_can_mark(job, MARK_REVISED) && job_expects_marks(job, live) ? job->horizon + job->gap : 0;
}

History *history_new(const Job *job, RowCallKind kind, bool live) {
    History *history = allocate(sizeof *history);
    *history = (History){.job = job,
                         .sums = kind == ROW_CALL_RUNNING,
                         .revisable_for = revisable_for(job, live),
                         .pool.entry_size = sizeof(Group)};
    history->groups.pool = history->peeked.pool = &history->pool;
    return history;
}

static void remove_rows(Group *group, size_t from, size_t count) {
    PastRow *rows = group->rows.items;
    for (size_t i = from; i < from + count; i++)
        owned_release(&rows[i].value);
    group->rows.count -= count;
    if (from < group->rows.count)
        memmove(rows + from, rows + from + count, (group->rows.count - from) * sizeof *rows);
}

static void empty_table(History *history, Table *table) {
    TABLE_EACH (Group, group, table) {
        remove_rows(group, 0, group->rows.count);
        free(group->rows.items);
        pool_give_back(&history->pool, group);
    }
    table_abandon(table);
}

void history_free(History *history) {
    empty_table(history, &history->groups);
    empty_table(history, &history->peeked);
    pool_free(&history->pool);
    free(history);
}

static void insert_row(Group *group, size_t place, Span span, Value value) {
    LIST_ADD(group->rows, (PastRow){0});
    PastRow *row = &group->rows.items[place];
    memmove(row + 1, row, (group->rows.count - 1 - place) * sizeof *row);
    *row = (PastRow){.span = span};
    owned_set(&row->value, value);
}

static Decimal plus(Decimal sum, Value number) {
    return value_is_null(number) ? sum : decimal_add(sum, value_decimal(number));
}

static Decimal sum_before(const Group *group, size_t place) {
    return place > 0 ? group->rows.items[place - 1].sum : group->forgotten_sum;
}

static void renew_sums(const History *history, Group *group, size_t from) {
    for (size_t i = from; history->sums && i < group->rows.count; i++)
        group->rows.items[i].sum = plus(sum_before(group, i), owned_peek(&group->rows.items[i].value));
}

static void copy_group(const History *history, Group *copy, const Group *group) {
    copy->has_forgotten = group->has_forgotten;
    copy->forgotten_sum = group->forgotten_sum;
    copy->late_sum = group->late_sum;
    for (size_t i = 0; i < group->rows.count; i++)
        insert_row(copy, i, group->rows.items[i].span, owned_peek(&group->rows.items[i].value));
    renew_sums(history, copy, 0);
}

static Group *group_of(History *history, const RowOrigin *origin) {
    uint32_t hash = table_hash(origin->group);
    if (!origin->peeked)
        return table_find_or_add(&history->groups, origin->group, hash);
    if (history->peeked_round != origin->round)
        empty_table(history, &history->peeked);
    history->peeked_round = origin->round;
    Group *copy = table_find(&history->peeked, origin->group, hash);
    if (copy)
        return copy;
    copy = table_add(&history->peeked, origin->group, hash);
    const Group *group = table_find(&history->groups, origin->group, hash);
    if (group)
        copy_group(history, copy, group);
    return copy;
}

static bool is_revision(const History *history, const RowOrigin *origin) {
    return origin->late && history->job->on_late == ON_LATE_REVISE;
}

// Returns the row's place among those of its group, after taking out the ones that it revises. Those lie within its
// span: a session may have grown, or joined others.
static size_t make_place(const History *history, Group *group, const RowOrigin *origin) {
    const PastRow *rows = group->rows.items;
    bool revises = is_revision(history, origin);
    size_t place = group->rows.count, revised = 0;
    while (
        history->revisable_for && place > 0 &&
        (revises ? rows[place - 1].span.start >= origin->span.start : rows[place - 1].span.start > origin->span.start))
        place--;
    while (revises && place + revised < group->rows.count && rows[place + revised].span.end <= origin->span.end)
        revised++;
    remove_rows(group, place, revised);
    return place;
}

// Rows are forgotten half at a time, so that the rest are seldom moved.
static void forget_old_rows(const History *history, Group *group) {
    const PastRow *rows = group->rows.items;
    size_t half = group->rows.count / 2;
    if (half == 0 || (history->revisable_for &&
                      rows[half].span.end + history->revisable_for >= rows[group->rows.count - 1].span.start))
        return;
    group->has_forgotten = true;
    group->forgotten_sum = sum_before(group, half);
    remove_rows(group, 0, half);
}

static Value result_at(const History *history, const Group *group, size_t place, Arena *arena) {
    if (place == 0 && group->has_forgotten)
        return NULL_VALUE; // the row is older than all that are remembered
    if (history->sums)
        return value_of_decimal(decimal_add(group->rows.items[place].sum, group->late_sum), arena);
    return place > 0 ? owned_copy(&group->rows.items[place - 1].value, arena) : NULL_VALUE;
}

Value history_add(History *history, const RowOrigin *origin, Value value, Arena *arena) {
    if (budget_is_short(&history->last_asked))
        budget_enforce("what previous() and running() remember of each group", "use fewer groups");
    Group *group = group_of(history, origin);
    if (origin->late && !is_revision(history, origin)) {
        if (!history->sums)
            return NULL_VALUE;
        group->late_sum = plus(group->late_sum, value);
        return value_of_decimal(decimal_add(sum_before(group, group->rows.count), group->late_sum), arena);
    }
    size_t place = make_place(history, group, origin);
    insert_row(group, place, origin->span, value);
    renew_sums(history, group, place);
    Value result = result_at(history, group, place, arena);
    forget_old_rows(history, group);
    return result;
}

void history_drop(History *history, const RowOrigin *origin) {
    if (!is_revision(history, origin))
        return;
    Group *group = group_of(history, origin);
    renew_sums(history, group, make_place(history, group, origin));
}

// A computed number is saved with all its digits, which its JSON might not show.
static void save_value(const OwnedValue *value, Bytes *out) {
    bool is_computed = value_is_computed(owned_peek(value));
    put_unsigned(out, is_computed);
    if (is_computed)
        decimal_save(out, value_decimal(owned_peek(value)));
    else
        owned_save(value, out);
}

void history_save(const History *history, Bytes *out) {
    put_unsigned(out, history->groups.count);
    TABLE_EACH (Group, group, &history->groups) {
        put_text(out, entry_key(&group->entry));
        put_unsigned(out, group->has_forgotten);
        decimal_save(out, group->forgotten_sum);
        decimal_save(out, group->late_sum);
        put_unsigned(out, group->rows.count);
        for (size_t i = 0; i < group->rows.count; i++) {
            put_signed(out, group->rows.items[i].span.start);
            put_signed(out, group->rows.items[i].span.end);
            save_value(&group->rows.items[i].value, out);
        }
    }
}

static void load_row(const History *history, Group *group, Decoder *in) {
    Arena arena = {0};
    Span span;
    span.start = take_instant(in);
    span.end = take_instant(in);
    Value value = take_at_most(in, 1) ? value_of_decimal(decimal_load(in), &arena) : take_json(in, &arena);
    in->failed |= history->sums && !value_is_null(value) && !value_is_computed(value);
    if (!in->failed)
        insert_row(group, group->rows.count, span, value);
    arena_free(&arena);
}

void history_load(History *history, Decoder *in) {
    for (size_t groups = take_count(in); groups > 0 && !in->failed; groups--) {
        Text key = take_text(in);
        in->failed |= table_find(&history->groups, key, table_hash(key)) != NULL;
        if (in->failed)
            return;
        Group *group = table_add(&history->groups, key, table_hash(key));
        group->has_forgotten = take_at_most(in, 1);
        group->forgotten_sum = decimal_load(in);
        group->late_sum = decimal_load(in);
        for (size_t rows = take_count(in); rows > 0 && !in->failed; rows--)
            load_row(history, group, in);
        renew_sums(history, group, 0);
    }
}
