// A flushed buffer to its row, by the job's outputs. Makers share nothing, so each thread may have one.
#pragma once

#include "row/evaluator.h"
#include "window.h"

typedef struct RowMaker RowMaker;

RowMaker *row_maker_new(const Job *job, UnusableHandler *on_unusable, void *context);
void row_maker_free(RowMaker *maker);

// The row borrows from the buffer, and lasts until the maker's next call.
const Row *row_of_buffer(RowMaker *maker, const Flush *flush);

// The same with null in all fields but those that --sort names, which may cost far less.
const Row *row_sketch(RowMaker *maker, const Flush *flush);

// The same for --describe, whose buffer has many rows. Start with *position at 0. NULL after the last.
const Row *row_of_survey(RowMaker *maker, const Flush *flush, size_t *position);

// What a step script is called with, as JSON.
typedef struct {
    Text records, context;
} StepArguments;

StepArguments row_step_arguments(RowMaker *maker, const Flush *flush);
