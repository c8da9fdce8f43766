// Computing rows: from a flushed buffer by the job's outputs, and from another row by --map.
//
// A row is a compact JSON object with TEXT_PADDING bytes after it. One that is returned here lasts until the next call
// of the same function.
#pragma once

#include "sink/sink.h"

// Is told of each unusable value, once the row that met it is whole.
typedef void UnusableHandler(void *context, const Failure *failure);

typedef struct RowMaker RowMaker;

RowMaker *row_maker_new(const Job *job, UnusableHandler *on_unusable, void *context);
void row_maker_free(RowMaker *maker);

Text row_of_buffer(RowMaker *maker, const Flush *flush);

// Applies --having and --map. False if the row is filtered out.
bool row_shape(RowMaker *maker, Text *row, bool late);

// What a step script is called with, as JSON.
typedef struct {
    Text records, context;
} StepArguments;

StepArguments row_step_arguments(RowMaker *maker, const Flush *flush);
