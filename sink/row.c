// Most fields are a bare key, bound or aggregate. Keys and bounds are JSON already, so they are copied; they become
// values only if some field computes with its inputs.
#include "sink/row.h"

#include "base/report.h"
#include "base/timestamp.h"
#include "expr/unusable.h"
#include "json/walk.h"
#include "json/write.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SHORT_LABEL = 32 };

typedef struct {
    Text label; // ,"name":
    const Expr *expr;
    const Text *spelling; // where its JSON is, if that only has to be copied
    const Value *value;   // or else where its value is, if that needs no computing
    bool named_late;
} Field;

typedef LIST(Field) Fields;

// Formatting a time costs more than the rest of a row, and rows that are flushed together share their bounds.
typedef struct {
    Instant instant;
    Bytes json;
} Bound;

struct RowMaker {
    const Job *job;
    UnusableHandler *on_unusable;
    void *context;

    Fields outputs, map;
    Arena labels;
    bool computes;       // some output is more than one input
    size_t first_result; // among the inputs

    // These are of the current row.
    Text *spellings; // the JSON of the inputs before the results; data is NULL for those that have none
    Value *inputs;
    Bound start, end;
    Bytes reason, key_array;
    Scope scope;
    Arena arena;
    LIST(Failure) unusable;
    Bytes row, mapped;
};

// Takes over the message.
static void note_unusable(RowMaker *maker, char *message, uint64_t values) {
    LIST_ADD(maker->unusable, (Failure){.kind = FAILURE_VALUE, .message = message, .values = values});
}

static void on_unusable_value(Scope *scope, const Expr *expr, Value value, const char *why) {
    note_unusable(scope->context, text_format("in a row, %s", describe_unusable(scope->arena, expr, value, why)), 1);
}

// Ends the work on a row.
static void finish_row(RowMaker *maker, Text row) {
    for (size_t i = 0; i < maker->unusable.count; i++) {
        Failure *failure = &maker->unusable.items[i];
        failure->json = row;
        maker->on_unusable(maker->context, failure);
        free((char *)failure->message);
    }
    maker->unusable.count = 0;
    if (maker->arena.used)
        arena_reset(&maker->arena);
}

static Fields plan_fields(RowMaker *maker, const ExprList *list) {
    Fields fields = {0};
    for (size_t i = 0; i < list->count; i++) {
        const NamedExpr *item = &list->items[i];
        bytes_push(&maker->labels.draft, ',');
        json_write_string(&maker->labels.draft, item->name);
        bytes_push(&maker->labels.draft, ':');
        Field field = {.label = arena_keep_draft(&maker->labels, 0),
                       .expr = item->expr,
                       .named_late = text_equal(item->name, text_of("late"))};
        size_t input = item->expr->input;
        if (item->expr->kind == EXPR_INPUT && input < maker->first_result && input != INPUT_BATCH_VALUE)
            field.spelling = &maker->spellings[input];
        else if (item->expr->kind == EXPR_INPUT)
            field.value = &maker->inputs[input];
        LIST_ADD(fields, field);
    }
    return fields;
}

RowMaker *row_maker_new(const Job *job, UnusableHandler *on_unusable, void *context) {
    RowMaker *maker = allocate(sizeof *maker);
    *maker = (RowMaker){.job = job, .on_unusable = on_unusable, .context = context};
    maker->first_result = INPUT_FIRST_KEY + job->keys.count;
    maker->spellings = allocate_zeroed(maker->first_result, sizeof(Text));
    maker->inputs = allocate_zeroed(maker->first_result + job->results.count, sizeof(Value));
    maker->scope = (Scope){.slots = allocate_zeroed(job->row_paths.slot_count, sizeof(Value)),
                           .inputs = maker->inputs,
                           .arena = &maker->arena,
                           .unusable = on_unusable_value,
                           .context = maker};
    maker->outputs = plan_fields(maker, &job->fields);
    maker->map = plan_fields(maker, &job->map);
    for (size_t i = 0; i < job->fields.count; i++)
        maker->computes |= job->fields.items[i].expr->kind != EXPR_INPUT;
    return maker;
}

void row_maker_free(RowMaker *maker) {
    Bytes *buffers[] = {&maker->start.json, &maker->end.json, &maker->reason,
                        &maker->key_array,  &maker->row,      &maker->mapped};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        bytes_free(buffers[i]);
    free(maker->scope.slots);
    scope_free(&maker->scope);
    arena_free(&maker->arena);
    arena_free(&maker->labels);
    free(maker->unusable.items);
    free(maker->outputs.items);
    free(maker->map.items);
    free(maker->spellings);
    free(maker->inputs);
    free(maker);
}

static Text spell_bound(Bound *bound, Instant instant) {
    if (bound->json.size == 0 || bound->instant != instant) {
        bound->instant = instant;
        bound->json.size = 0;
        bytes_push(&bound->json, '"');
        timestamp_write(&bound->json, instant);
        bytes_push(&bound->json, '"');
    }
    return bytes_text(&bound->json);
}

static Text spell_reason(Bytes *out, Reason reason) {
    out->size = 0;
    json_write_string(out, text_of(reason_name(reason)));
    return bytes_text(out);
}

static void split_keys(RowMaker *maker, Text joined) {
    Bytes *array = &maker->key_array;
    bytes_clear(array);
    bytes_push(array, '[');
    bytes_append(array, joined.data, joined.size);
    bytes_push(array, ']');
    maker->spellings[INPUT_GROUP_KEY] = bytes_text(array);
    Text *key = &maker->spellings[INPUT_FIRST_KEY];
    Value element;
    for (Walk walk = walk_begin(value_of_text(VALUE_ARRAY, bytes_text(array))); walk_element(&walk, &element);)
        *key++ = value_source(element);
}

// `used` has a bit for each input before INPUT_FIRST_KEY.
static inline void spell_inputs(RowMaker *maker, const Flush *flush, unsigned used) {
    if (used & 1U << INPUT_WINDOW_START)
        maker->spellings[INPUT_WINDOW_START] = spell_bound(&maker->start, flush->span.start);
    if (used & 1U << INPUT_WINDOW_END)
        maker->spellings[INPUT_WINDOW_END] = spell_bound(&maker->end, flush->span.end);
    if (used & 1U << INPUT_WINDOW_REASON)
        maker->spellings[INPUT_WINDOW_REASON] = spell_reason(&maker->reason, flush->reason);
    if (maker->job->keys.count == 1)
        maker->spellings[INPUT_GROUP_KEY] = maker->spellings[INPUT_FIRST_KEY] = flush->key;
    else if (maker->job->keys.count > 1)
        split_keys(maker, flush->key);
    else
        maker->spellings[INPUT_GROUP_KEY] = text_of("null");
}

static void read_spelled_inputs(RowMaker *maker) {
    for (size_t i = 0; i < maker->first_result; i++) {
        if (maker->spellings[i].data) {
            // The copy has the padding that a key in its buffer may lack.
            maker->inputs[i] = value_of_json(arena_copy(&maker->arena, maker->spellings[i]));
            value_tidy(&maker->inputs[i], &maker->arena);
        }
    }
}

static void finish_results(RowMaker *maker, const Flush *flush) {
    const Job *job = maker->job;
    for (size_t i = 0; i < job->results.count; i++) {
        const Result *result = &job->results.items[i];
        Finishing finishing = {.records = flush->records, .parameter = result->parameter, .arena = &maker->arena};
        void *state = (char *)flush->states + job->stores.items[result->store].offset;
        maker->inputs[maker->first_result + i] = result->aggregate->finish(state, &finishing);
        if (UNLIKELY(finishing.unusable)) {
            char *message = text_format("%s left out %" PRIu64 " value%s of another kind than its result; give it only "
                                        "numbers, only timestamps or only text",
                                        excerpt(result->call->spelling).text, finishing.unusable,
                                        finishing.unusable == 1 ? "" : "s");
            note_unusable(maker, message, finishing.unusable);
        }
    }
}

// A copy of a fixed size needs no call. It may run into the padding on both sides.
static inline void write_label(Bytes *out, Text label) {
    if (UNLIKELY(label.size > SHORT_LABEL)) {
        bytes_append(out, label.data, label.size);
        return;
    }
    memcpy(bytes_reserve(out, label.size), label.data, SHORT_LABEL);
    out->size += label.size;
}

static Text write_fields(RowMaker *maker, const Fields *fields, bool late, Bytes *out) {
    bytes_clear(out);
    for (const Field *field = fields->items, *end = field + fields->count; field < end; field++) {
        if (late && field->named_late)
            continue;
        write_label(out, field->label);
        if (field->spelling)
            bytes_append(out, field->spelling->data, field->spelling->size);
        else
            json_write(out, field->value ? *field->value : expr_evaluate(field->expr, &maker->scope));
    }
    if (late)
        bytes_append_string(out, ",\"late\":true");
    bytes_push(out, '}');
    out->data[0] = '{'; // in place of the first comma
    return (Text){out->data, out->size};
}

Text row_of_buffer(RowMaker *maker, const Flush *flush) {
    spell_inputs(maker, flush, maker->job->inputs_used);
    if (maker->computes)
        read_spelled_inputs(maker);
    maker->inputs[INPUT_BATCH_VALUE] = flush->batch;
    finish_results(maker, flush);
    Text row = write_fields(maker, &maker->outputs, flush->reason == REASON_LATE, &maker->row);
    finish_row(maker, row);
    return row;
}

bool row_shape(RowMaker *maker, Text *row, bool late) {
    const Job *job = maker->job;
    if (!job->having && job->map.count == 0)
        return true;
    Text original = *row;
    wanted_fill(job->row_paths.levels.items[0].wanted, value_of_text(VALUE_OBJECT, original), maker->scope.slots);
    bool kept = !job->having || value_is_true(expr_evaluate(job->having, &maker->scope));
    if (kept && job->map.count)
        *row = write_fields(maker, &maker->map, late, &maker->mapped);
    finish_row(maker, original);
    return kept;
}

StepArguments row_step_arguments(RowMaker *maker, const Flush *flush) {
    static const struct {
        const char *label;
        size_t input;
    } members[] = {{"{\"windowStart\":", INPUT_WINDOW_START},
                   {",\"windowEnd\":", INPUT_WINDOW_END},
                   {",\"groupKey\":", INPUT_GROUP_KEY},
                   {",\"reason\":", INPUT_WINDOW_REASON}};
    spell_inputs(maker, flush, ~0U);
    Bytes *out = &maker->row;
    bytes_clear(out);
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        bytes_append_string(out, members[i].label);
        bytes_append(out, maker->spellings[members[i].input].data, maker->spellings[members[i].input].size);
    }
    bytes_push(out, '}');
    size_t context_size = out->size;
    finish_results(maker, flush);
    json_write(out, maker->inputs[maker->first_result]);
    StepArguments arguments = {.context = {out->data, context_size},
                               .records = {out->data + context_size, out->size - context_size}};
    finish_row(maker, arguments.records);
    return arguments;
}
