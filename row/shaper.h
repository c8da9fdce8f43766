// --having and --map, which see a row as their record.
#pragma once

#include "row/evaluator.h"
#include "window.h"

typedef struct Shaper Shaper;

// The shaped rows go to `on_row`, and both handlers get `context`. `live` says that some input is not a regular file.
// Unless the job has row calls, a shaper remembers nothing, so each thread may have one.
Shaper *shaper_new(const Job *job, bool live, RowHandler *on_row, UnusableHandler *on_unusable, void *context);

// Rows that it still holds are dropped.
void shaper_free(Shaper *shaper);

// `flush` is what the row was made from, or NULL for an event and for a step script's row.
void shaper_add(Shaper *shaper, const Row *row, const Flush *flush);

// Passes on the rows that waited for a total(), and begins a new section.
void shaper_end_section(Shaper *shaper);

// What previous() and running() remember. Loading takes what fits the job's calls, since --map may have changed.
void shaper_save(const Shaper *shaper, Bytes *out);
void shaper_load(Shaper *shaper, Decoder *in);
