// Most fields are a bare key, bound or aggregate, and are passed on as they are. Keys are JSON already, so they are
// decoded only if some output computes.
#include "row/maker.h"

#include "base/message.h"
#include "row/fields.h"
#include "row/survey.h"
#include "time/timestamp.h"
#include "json/walk.h"
#include "json/write.h"

#include <inttypes.h>
#include <stdlib.h>

// Formatting a time costs more than the rest of a row, and rows that are flushed together share their bounds.
typedef struct {
    Instant instant;
    Bytes json;
} Bound;

struct RowMaker {
    const Job *job;
    Evaluator evaluator;
    bool computes;       // some output is more than one input
    size_t first_result; // among the inputs

    Bound start, end;
    Bytes keys; // the buffer's key in brackets, with the padding that it lacks in the buffer
    Fields fields;
    Bytes step_json;
    bool *sorted_fields, *sorted_results; // those that --sort reads, and those that they are computed from
};

static void note_sorted_results(RowMaker *maker, const Expr *expr) {
    if (expr->kind == EXPR_INPUT && expr->input >= maker->first_result)
        maker->sorted_results[expr->input - maker->first_result] = true;
    for (size_t i = 0; i < expr->operand_count; i++)
        note_sorted_results(maker, expr->operands[i]);
}

static void plan_sketches(RowMaker *maker) {
    const Job *job = maker->job;
    maker->sorted_fields = allocate_zeroed(job->fields.count, sizeof(bool));
    maker->sorted_results = allocate_zeroed(job->results.count, sizeof(bool));
    for (size_t i = 0; i < job->sort.count; i++) {
        size_t field = row_index(&maker->fields.row, job->sort.items[i].name);
        if (field != NO_FIELD) {
            maker->sorted_fields[field] = true;
            note_sorted_results(maker, job->fields.items[field].expr);
        }
    }
}

RowMaker *row_maker_new(const Job *job, UnusableHandler *on_unusable, void *context) {
    RowMaker *maker = allocate(sizeof *maker);
    *maker = (RowMaker){.job = job, .first_result = INPUT_FIRST_KEY + job->keys.count};
    evaluator_init(&maker->evaluator, 0, maker->first_result + job->results.count, on_unusable, context);
    fields_init(&maker->fields, &job->fields);
    for (size_t i = 0; i < job->fields.count; i++)
        maker->computes |= job->fields.items[i].expr->kind != EXPR_INPUT;
    plan_sketches(maker);
    return maker;
}

void row_maker_free(RowMaker *maker) {
    bytes_free(&maker->start.json);
    bytes_free(&maker->end.json);
    bytes_free(&maker->keys);
    bytes_free(&maker->step_json);
    free(maker->sorted_fields);
    free(maker->sorted_results);
    fields_free(&maker->fields);
    evaluator_free(&maker->evaluator);
    free(maker);
}

static Value bound_value(Bound *bound, Instant instant) {
    Bytes *json = &bound->json;
    if (json->size == 0 || bound->instant != instant) {
        bound->instant = instant;
        json->size = 0;
        bytes_push(json, '"');
        timestamp_write(json, instant);
        bytes_push(json, '"');
    }
    return value_of_scanned(VALUE_STRING, VALUE_QUOTED, json->data + 1, json->data + json->size - 1);
}

static Value seconds_of(Span span, Arena *arena) {
    return value_of_decimal(decimal_reduce((Decimal){.coefficient = span.end - span.start, .exponent = -9}), arena);
}

static inline void set_keys(RowMaker *maker, Text joined) {
    Value *inputs = maker->evaluator.inputs;
    if (maker->job->keys.count == 0) {
        inputs[INPUT_GROUP_KEY] = NULL_VALUE;
        return;
    }
    char *array = bytes_reserve(&maker->keys, joined.size + 2);
    array[0] = '[';
    memcpy(array + 1, joined.data, joined.size);
    array[joined.size + 1] = ']';
    if (maker->job->keys.count == 1) {
        inputs[INPUT_GROUP_KEY] = inputs[INPUT_FIRST_KEY] = field_of_json((Text){array + 1, joined.size});
        return;
    }
    inputs[INPUT_GROUP_KEY] = value_of_text(VALUE_ARRAY, (Text){array, joined.size + 2});
    const char *next = array + 1, *end = next + joined.size;
    for (size_t i = INPUT_FIRST_KEY; i < maker->first_result; i++) {
        const char *after = walk_skip_value(next, end);
        inputs[i] = field_of_json((Text){next, (size_t)(after - next)});
        next = after + 1;
    }
}

static void set_results(RowMaker *maker, const Flush *flush, bool sketch) {
    const Job *job = maker->job;
    Evaluator *evaluator = &maker->evaluator;
    for (size_t i = 0; i < job->results.count; i++) {
        if (sketch && !maker->sorted_results[i])
            continue;
        const Result *result = &job->results.items[i];
        Finishing finishing = {.records = flush->records,
                               .parameter = result->parameter,
                               .with_sum = job->format == FORMAT_PROMETHEUS,
                               .arena = &evaluator->arena,
                               .peeked = flush->peeked};
        void *state = (char *)flush->states + job->stores.items[result->store].offset;
        evaluator->inputs[maker->first_result + i] = result->aggregate->finish(state, &finishing);
        if (UNLIKELY(finishing.unusable)) {
            char *message = text_format("%s left out %" PRIu64 " value%s of another kind than its result; give it only "
                                        "numbers, only timestamps or only text",
                                        excerpt(result->call->spelling).text, finishing.unusable,
                                        finishing.unusable == 1 ? "" : "s");
            evaluator_note(evaluator, message, finishing.unusable);
        }
    }
}

// `used` has a bit for each input before INPUT_FIRST_KEY.
static inline void set_inputs(RowMaker *maker, const Flush *flush, unsigned used, bool sketch) {
    Value *inputs = maker->evaluator.inputs;
    evaluator_begin_row(&maker->evaluator);
    if (used & 1U << INPUT_WINDOW_START)
        inputs[INPUT_WINDOW_START] = bound_value(&maker->start, flush->span.start);
    if (used & 1U << INPUT_WINDOW_END)
        inputs[INPUT_WINDOW_END] = bound_value(&maker->end, flush->span.end);
    if (used & 1U << INPUT_WINDOW_SECONDS)
        inputs[INPUT_WINDOW_SECONDS] = seconds_of(flush->span, &maker->evaluator.arena);
    if (used & 1U << INPUT_WINDOW_REASON)
        inputs[INPUT_WINDOW_REASON] =
            value_of_text(VALUE_STRING, arena_copy(&maker->evaluator.arena, text_of(reason_name(flush->reason))));
    inputs[INPUT_BATCH_VALUE] = flush->batch;
    set_keys(maker, flush->key);
    set_results(maker, flush, sketch);
}

static inline const Row *make_row(RowMaker *maker, const Flush *flush, bool sketch) {
    Evaluator *evaluator = &maker->evaluator;
    set_inputs(maker, flush, maker->job->inputs_used, sketch);
    for (size_t i = INPUT_GROUP_KEY; maker->computes && i < maker->first_result; i++)
        value_tidy(&evaluator->inputs[i], &evaluator->arena);
    const ExprList *items = &maker->job->fields;
    for (size_t i = 0; i < items->count; i++) {
        const Expr *expr = items->items[i].expr;
        if (sketch && !maker->sorted_fields[i])
            maker->fields.row.values[i] = NULL_VALUE;
        else if (LIKELY(expr->kind == EXPR_INPUT))
            maker->fields.row.values[i] = field_of_value(evaluator->inputs[expr->input]);
        else
            fields_evaluate(&maker->fields, i, &evaluator->scope);
    }
    const Row *row = fields_row(&maker->fields, flush->mark);
    evaluator_report(evaluator, row);
    return row;
}

const Row *row_of_buffer(RowMaker *maker, const Flush *flush) {
    return make_row(maker, flush, false);
}

const Row *row_sketch(RowMaker *maker, const Flush *flush) {
    return make_row(maker, flush, true);
}

const Row *row_of_survey(RowMaker *maker, const Flush *flush, size_t *position) {
    evaluator_begin_row(&maker->evaluator);
    void *survey = (char *)flush->states + maker->job->stores.items[0].offset;
    if (!survey_next_row(survey, position, maker->fields.row.values, &maker->evaluator.arena))
        return NULL;
    return fields_row(&maker->fields, flush->mark);
}

StepArguments row_step_arguments(RowMaker *maker, const Flush *flush) {
    static const struct {
        const char *label;
        size_t input;
    } members[] = {{"{\"windowStart\":", INPUT_WINDOW_START},
                   {",\"windowEnd\":", INPUT_WINDOW_END},
                   {",\"groupKey\":", INPUT_GROUP_KEY},
                   {",\"reason\":", INPUT_WINDOW_REASON}};
    set_inputs(maker, flush, ~0U, false);
    const Value *inputs = maker->evaluator.inputs;
    Bytes *out = &maker->step_json;
    bytes_clear(out);
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        bytes_append_string(out, members[i].label);
        json_write(out, inputs[members[i].input]);
    }
    bytes_push(out, '}');
    size_t context_size = out->size;
    json_write(out, inputs[maker->first_result]);
    StepArguments arguments = {.context = {out->data, context_size},
                               .records = {out->data + context_size, out->size - context_size}};
    evaluator_report_with(&maker->evaluator, arguments.records);
    return arguments;
}
