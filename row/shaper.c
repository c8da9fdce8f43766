// A row goes through the items of --map in order, and before each item through the row calls in it. It cannot get past
// a total() until the section is complete. So there it is held, with all that has been computed for it, and at the end
// of the section the held rows go on from there: to the end, or to the next total().
#include "row/shaper.h"

#include "base/budget.h"
#include "base/scratch.h"
#include "expr/convert.h"
#include "expr/null_term.h"
#include "row/fields.h"
#include "row/history.h"
#include "row/packed.h"
#include "json/walk.h"

#include <stdlib.h>

// How many row calls and items have their values.
typedef struct {
    size_t calls, items;
} Stage;

// The held rows that found no room in memory. They belong at an offset among those that did.
typedef struct {
    Pile pile;
    size_t offset; // 0 while there is room
} Surplus;

struct Shaper {
    const Job *job;
    RowHandler *on_row;
    void *context;
    Evaluator evaluator; // its inputs are the results of the row calls
    Fields mapped;
    History **histories; // one for each row call; NULL for a total()

    PackedRows held, resumed;
    Surplus surplus;
    uint64_t last_asked; // for the budget
    Stage held_at, resumed_at;
    Decimal total; // over the held rows
    Arena totals;  // for the result of that, while those rows go on
};

Shaper *shaper_new(const Job *job, bool live, RowHandler *on_row, UnusableHandler *on_unusable, void *context) {
    Shaper *shaper = allocate(sizeof *shaper);
    *shaper = (Shaper){.job = job, .on_row = on_row, .context = context};
    evaluator_init(&shaper->evaluator, job->row_paths.slot_count, job->row_calls.count, on_unusable, context);
    fields_init(&shaper->mapped, &job->map);
    shaper->histories = allocate_zeroed(job->row_calls.count, sizeof(History *));
    for (size_t i = 0; i < job->row_calls.count; i++) {
        if (job->row_calls.items[i].kind != ROW_CALL_TOTAL)
            shaper->histories[i] = history_new(job, job->row_calls.items[i].kind, live);
    }
    return shaper;
}

void shaper_free(Shaper *shaper) {
    for (size_t i = 0; i < shaper->job->row_calls.count; i++) {
        if (shaper->histories[i])
            history_free(shaper->histories[i]);
    }
    free(shaper->histories);
    pile_free(&shaper->surplus.pile);
    packed_rows_free(&shaper->held);
    packed_rows_free(&shaper->resumed);
    arena_free(&shaper->totals);
    fields_free(&shaper->mapped);
    evaluator_free(&shaper->evaluator);
    free(shaper);
}

// What the paths of --having and --map find

static const Wanted *wanted_fields(const Shaper *shaper) {
    return shaper->job->row_paths.levels.items[0].wanted;
}

static void show_field(Shaper *shaper, Text name, Value value) {
    const Wanted *wanted = wanted_child(wanted_fields(shaper), value_of_text(VALUE_STRING, name));
    if (wanted)
        wanted_fill(wanted, value, shaper->evaluator.scope.slots);
}

static void show_row(Shaper *shaper, const Row *row) {
    const Wanted *whole = wanted_fields(shaper);
    Evaluator *evaluator = &shaper->evaluator;
    wanted_clear_below(whole, evaluator->scope.slots);
    if (whole->slot != NO_SLOT) {
        row_write_json(&evaluator->arena.draft, row);
        evaluator->scope.slots[whole->slot] = keep_draft(VALUE_OBJECT, &evaluator->arena, 0);
    }
    if (row->mark)
        show_field(shaper, text_of(mark_name(row->mark)), value_of_bool(true));
    for (size_t i = 0; i < row->count; i++)
        show_field(shaper, row->names[i].text, row->values[i]);
}

// The row's own field of that name comes first.
static void show_mapped_field(Shaper *shaper, const Row *row, Value name, Value value) {
    const Wanted *wanted = wanted_child(wanted_fields(shaper), name);
    if (wanted && row_index(row, wanted->name) == NO_FIELD)
        wanted_fill(wanted, value, shaper->evaluator.scope.slots);
}

static void show_item(Shaper *shaper, const Row *row, size_t index) {
    const NamedExpr *item = &shaper->job->map.items[index];
    Value value = shaper->mapped.row.values[index], name, member;
    if (index + 1 == shaper->job->map.count)
        return;
    if (!shaper->mapped.spreads || !expr_is_spread(item->expr)) {
        show_mapped_field(shaper, row, value_of_text(VALUE_STRING, item->name), value);
    } else if (value.kind == VALUE_OBJECT) {
        for (Walk walk = walk_begin(value); walk_member(&walk, &name, &member);)
            show_mapped_field(shaper, row, name, member);
    }
}

// The way through --map

static void keep_within_budget(Shaper *shaper) {
    Bytes *held = &shaper->held.bytes;
    Surplus *surplus = &shaper->surplus;
    if (!surplus->offset && budget_is_short(&shaper->last_asked))
        surplus->offset = held->size;
    if (surplus->offset && held->size - surplus->offset >= LESSER(PILE_CHUNK_SIZE, budget_share())) {
        pile_add(&surplus->pile, (Text){held->data + surplus->offset, held->size - surplus->offset});
        held->size = surplus->offset;
    }
}

// `origin` is NULL where the job has no use for it.
static void hold(Shaper *shaper, const Row *row, const RowOrigin *origin, Stage at) {
    Bytes *out = &shaper->held.bytes;
    pack_row(&shaper->held, row);
    if (origin) {
        bytes_append(out, origin, sizeof *origin);
        bytes_append(out, origin->group.data, origin->group.size);
    }
    for (size_t i = 0; i < at.calls; i++)
        pack_value(out, shaper->evaluator.inputs[i]);
    for (size_t i = 0; i < at.items; i++)
        pack_value(out, shaper->mapped.row.values[i]);
    shaper->held_at = at;
    keep_within_budget(shaper);
}

// False for a total(), whose result must wait.
static bool make_call(Shaper *shaper, size_t index, const RowOrigin *origin) {
    const RowCall *call = &shaper->job->row_calls.items[index];
    Evaluator *evaluator = &shaper->evaluator;
    Value value = expr_evaluate(call->argument, &evaluator->scope);
    if (call->kind != ROW_CALL_PREVIOUS && value_is_null(value))
        report_null_term(call->argument, &evaluator->scope, true);
    if (call->kind != ROW_CALL_PREVIOUS)
        value = as_number(value, call->argument, &evaluator->scope);
    if (call->kind != ROW_CALL_TOTAL)
        evaluator->inputs[index] = history_add(shaper->histories[index], origin, value, &evaluator->arena);
    else if (!value_is_null(value))
        shaper->total = decimal_add(shaper->total, value_decimal(value));
    return call->kind != ROW_CALL_TOTAL;
}

// Computes what it can from `at` on, and passes the row on or holds it.
static void map_row(Shaper *shaper, const Row *row, const RowOrigin *origin, Stage at) {
    const Job *job = shaper->job;
    for (; at.items < job->map.count; at.items++) {
        for (; at.calls < job->row_calls.count && job->row_calls.items[at.calls].item == at.items; at.calls++) {
            if (!make_call(shaper, at.calls, origin)) {
                hold(shaper, row, origin, at);
                evaluator_report(&shaper->evaluator, row);
                return;
            }
        }
        fields_evaluate(&shaper->mapped, at.items, &shaper->evaluator.scope);
        show_item(shaper, row, at.items);
    }
    evaluator_report(&shaper->evaluator, row);
    shaper->on_row(shaper->context, job->map.count ? fields_row(&shaper->mapped, row->mark) : row);
}

static void drop_row(Shaper *shaper, const Row *row, const RowOrigin *origin) {
    for (size_t i = 0; origin && i < shaper->job->row_calls.count; i++) {
        if (shaper->histories[i])
            history_drop(shaper->histories[i], origin);
    }
    evaluator_report(&shaper->evaluator, row);
}

void shaper_add(Shaper *shaper, const Row *row, const Flush *flush) {
    const Job *job = shaper->job;
    RowOrigin known, *origin = NULL;
    if (job->remembers_rows) {
        known = (RowOrigin){flush->key, flush->span, flush->round, flush->reason == REASON_LATE, flush->peeked};
        origin = &known;
    }
    evaluator_begin_row(&shaper->evaluator);
    show_row(shaper, row);
    if (!job->having || value_is_true(expr_evaluate(job->having, &shaper->evaluator.scope)))
        map_row(shaper, row, origin, (Stage){0});
    else
        drop_row(shaper, row, origin);
}

// Reads what hold() wrote, and goes on after the total() at which it stopped.
static void resume(Shaper *shaper, const char **cursor, Stage at) {
    Evaluator *evaluator = &shaper->evaluator;
    evaluator_begin_row(evaluator);
    const Row *row = unpack_row(&shaper->resumed, cursor);
    show_row(shaper, row);
    RowOrigin known, *origin = NULL;
    if (shaper->job->remembers_rows) {
        origin = memcpy(&known, *cursor, sizeof known);
        origin->group.data = *cursor + sizeof known;
        *cursor = origin->group.data + origin->group.size;
    }
    for (size_t i = 0; i < at.calls; i++)
        evaluator->inputs[i] = unpack_value(cursor, &evaluator->arena);
    for (size_t i = 0; i < at.items; i++) {
        shaper->mapped.row.values[i] = unpack_value(cursor, &evaluator->arena);
        show_item(shaper, row, i);
    }
    map_row(shaper, row, origin, (Stage){at.calls + 1, at.items});
}

static void resume_rows(void *context, Text rows) {
    Shaper *shaper = context;
    for (const char *cursor = rows.data; cursor < rows.data + rows.size;)
        resume(shaper, &cursor, shaper->resumed_at);
}

void shaper_end_section(Shaper *shaper) {
    while (shaper->held.bytes.size > 0) {
        PackedRows rows = shaper->held;
        shaper->held = shaper->resumed;
        shaper->resumed = rows;
        Stage at = shaper->resumed_at = shaper->held_at;
        Surplus surplus = shaper->surplus;
        shaper->surplus = (Surplus){0};
        shaper->evaluator.inputs[at.calls] = value_of_decimal(shaper->total, &shaper->totals);
        shaper->total = decimal_of(0);
        resume_rows(shaper, (Text){rows.bytes.data, surplus.offset});
        pile_read(&surplus.pile, resume_rows, shaper);
        resume_rows(shaper, (Text){rows.bytes.data + surplus.offset, rows.bytes.size - surplus.offset});
        pile_free(&surplus.pile);
        bytes_clear(&shaper->resumed.bytes);
        arena_reset(&shaper->totals);
    }
}

// Saving

void shaper_save(const Shaper *shaper, Bytes *out) {
    Bytes saved = {0};
    for (size_t i = 0; i < shaper->job->row_calls.count; i++) {
        if (!shaper->histories[i])
            continue;
        saved.size = 0;
        history_save(shaper->histories[i], &saved);
        put_text(out, shaper->job->row_calls.items[i].meaning);
        put_text(out, bytes_text(&saved));
    }
    put_text(out, text_of(""));
    bytes_free(&saved);
}

void shaper_load(Shaper *shaper, Decoder *in) {
    for (Text meaning; (meaning = take_text(in)).size > 0;) {
        Text saved = take_text(in);
        for (size_t i = 0; i < shaper->job->row_calls.count && !in->failed; i++) {
            if (!shaper->histories[i] || !text_equal(meaning, shaper->job->row_calls.items[i].meaning))
                continue;
            Decoder part = {.next = saved.data, .end = saved.data + saved.size, .format = in->format};
            history_load(shaper->histories[i], &part);
            in->failed = part.failed || part.next != part.end;
        }
    }
}
