// Items, in the order of the input, go into the windows, and what those flush goes to the sink. The faults that
// travelled with the items are reported here. One thread uses it at a time.
#pragma once

#include "record/path_check.h"
#include "report/faults.h"
#include "sink/sink.h"
#include "store/seen.h"
#include "window/shards.h"

typedef struct Fold Fold;

typedef struct {
    uint64_t records, filtered, duplicates, late, rows;
} Totals;

// Where items come from. Lines are counted only when a message needs a number: `line` is that of the byte at
// `counted_to`, or of every item if that is NULL.
typedef struct {
    const char *file;
    uint64_t line;
    const char *counted_to;
} Location;

// `live` says that some input is not a regular file.
Fold *fold_new(const Job *job, Faults *faults, PathCheck *path_check, Sink *sink, Moment started, bool live);
void fold_free(Fold *fold);

Windows *fold_windows(Fold *fold);
Seen *fold_seen(Fold *fold);           // NULL without --dedupe
Shards *fold_shards(const Fold *fold); // NULL if the job has none
Totals fold_totals(const Fold *fold);

// The run's faults, once all that belongs before the next message has been reported.
Faults *fold_faults_in_order(Fold *fold);

// Moves time on. `silence` is how long input has been empty.
void fold_advance(Fold *fold, Moment now, Instant silence);

// The steady time at which fold_advance is next needed, or NEVER.
Instant fold_deadline(const Fold *fold);

// Takes the items between two offsets. One record's may come in several calls, so tell when the last has come.
void fold_items(Fold *fold, const Items *items, size_t from, size_t to, Location location);
void fold_end_record(Fold *fold);

// The same for items that stay as they are until the shards have folded them, or until the second call returns.
void fold_lasting_items(Fold *fold, const Items *items, size_t from, size_t to, Location location);
void fold_release_items(Fold *fold);

// Takes a line of --merge.
void fold_partial_line(Fold *fold, Text json, Location location);

// SIGUSR1, and the end of the input or a signal to end.
void fold_flush_on_request(Fold *fold);
void fold_end_input(Fold *fold);

// In place of that, if a fault has stopped the job. The rows from before it may still be on disk.
void fold_end_halted(Fold *fold);

// Writes out the rows and dead letters that are held. Call it between blocks.
void fold_write_out(Fold *fold);
