// The serial part of a record's way: blocks in input order go into windows, and what those flush goes to the sink.
// Since all that depends on order happens here, rows, messages and line numbers are the same at any thread count.
#pragma once

#include "stream/reader.h"

typedef struct Fold Fold;

typedef struct {
    uint64_t records, filtered, late, bytes;
} Totals;

Fold *fold_new(const Job *job, Faults *faults, Sink *sink, Moment started, bool live);
void fold_free(Fold *fold);

Windows *fold_windows(Fold *fold);

// False once the job has halted.
bool fold_block(Fold *fold, Block *block);

// Reads the unfinished end of a file that will grow no more.
void fold_leftover(Fold *fold, const char *name, FramerPosition position, Text text);

// The steady time at which a tick is next needed, or NEVER.
Instant fold_deadline(const Fold *fold);

Totals fold_totals(const Fold *fold);
