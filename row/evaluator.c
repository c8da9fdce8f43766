#include "row/evaluator.h"

#include "expr/unusable.h"

#include <stdlib.h>

void report_row(UnusableHandler *handler, void *context, FailureKind kind, const Row *row, char *message) {
    Bytes json = {0};
    row_write_json(&json, row);
    handler(context, &(Failure){.kind = kind, .message = message, .json = bytes_text(&json), .values = 1});
    bytes_free(&json);
    free(message);
}

void evaluator_note(Evaluator *evaluator, char *message, uint64_t values) {
    LIST_ADD(evaluator->unusable, (Failure){.kind = FAILURE_VALUE, .message = message, .values = values});
}

static void on_unusable_value(Scope *scope, const Expr *expr, Value value, const char *why) {
    evaluator_note(scope->context, text_format("in a row, %s", describe_unusable(scope->arena, expr, value, why)), 1);
}

void evaluator_init(Evaluator *evaluator, size_t slot_count, size_t input_count, UnusableHandler *on_unusable,
                    void *context) {
    *evaluator = (Evaluator){
        .inputs = allocate_zeroed(input_count, sizeof(Value)), .on_unusable = on_unusable, .context = context};
    evaluator->scope = (Scope){.slots = allocate_zeroed(slot_count, sizeof(Value)),
                               .inputs = evaluator->inputs,
                               .arena = &evaluator->arena,
                               .unusable = on_unusable_value,
                               .context = evaluator};
}

void evaluator_free(Evaluator *evaluator) {
    free(evaluator->scope.slots);
    scope_free(&evaluator->scope);
    free(evaluator->inputs);
    free(evaluator->unusable.items);
    arena_free(&evaluator->arena);
}

void evaluator_report_with(Evaluator *evaluator, Text json) {
    for (size_t i = 0; i < evaluator->unusable.count; i++) {
        Failure *failure = &evaluator->unusable.items[i];
        failure->json = json;
        evaluator->on_unusable(evaluator->context, failure);
        free((char *)failure->message);
    }
    evaluator->unusable.count = 0;
}

void evaluator_report(Evaluator *evaluator, const Row *row) {
    if (LIKELY(evaluator->unusable.count == 0))
        return;
    Bytes json = {0};
    row_write_json(&json, row);
    evaluator_report_with(evaluator, bytes_text(&json));
    bytes_free(&json);
}
