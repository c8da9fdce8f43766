// What the expressions of one row are evaluated with. An unusable value is reported with the row that met it, so the
// reports wait here until that row is whole.
#pragma once

#include "report/fault.h"
#include "row/row.h"

typedef void UnusableHandler(void *context, const Failure *failure);

// Tells the handler at once of one fault in a row, and frees the message.
void report_row(UnusableHandler *handler, void *context, FailureKind kind, const Row *row, char *message);

typedef struct {
    Scope scope;
    Value *inputs;
    Arena arena; // for the values of the current row
    LIST(Failure) unusable;
    UnusableHandler *on_unusable;
    void *context;
} Evaluator;

// The evaluator must not move afterwards.
void evaluator_init(Evaluator *evaluator, size_t slot_count, size_t input_count, UnusableHandler *on_unusable,
                    void *context);
void evaluator_free(Evaluator *evaluator);

// Gives back the memory of the row before.
static inline void evaluator_begin_row(Evaluator *evaluator) {
    if (evaluator->arena.used)
        arena_reset(&evaluator->arena);
}

// Notes that so many values were unusable. It takes over the message.
void evaluator_note(Evaluator *evaluator, char *message, uint64_t values);

// Hands over what has been noted, along with this JSON.
void evaluator_report_with(Evaluator *evaluator, Text json);

// Hands over what has been noted, along with this row.
void evaluator_report(Evaluator *evaluator, const Row *row);
