// What one call of previous() or running() remembers of each group's rows.
#pragma once

#include "window.h"

// Where a row stands among the rows of its group.
typedef struct {
    Text group;
    Span span;
    uint64_t round;
    bool late;   // it comes from records that missed their window
    bool peeked; // its buffer stays open, so only the rows of the same round remember it
} RowOrigin;

typedef struct History History;

// `live` says that some input is not a regular file.
History *history_new(const Job *job, RowCallKind kind, bool live);
void history_free(History *history);

// Notes the value of the call's argument in a row, and gives the call's result. For running() the value is null or a
// computed number.
Value history_add(History *history, const RowOrigin *origin, Value value, Arena *arena);

// Notes that --having has dropped a row. If that is a revision, the row that it revises no longer counts.
void history_drop(History *history, const RowOrigin *origin);

void history_save(const History *history, Bytes *out);

// Fills an empty history from untrusted bytes.
void history_load(History *history, Decoder *in);
