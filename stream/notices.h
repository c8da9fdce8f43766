// What aggr tells a person beside faults: notes on how the job is going, and the progress line.
#pragma once

#include "stream/faults.h"

typedef struct {
    LIST(const Expr *) ambiguous_paths; // already warned of
    Instant next_progress;              // NEVER if there is to be none
    uint64_t bytes_shown;
    bool progress_drawn, progress_stale;
} Notices;

Notices notices_new(const Job *job, Instant started);
void notices_free(Notices *notices);

// `file` and `line` are the record being added, if there is one.
void notices_tell(Faults *faults, Notice notice, Span span, const char *file, uint64_t line);

// Whether a path is ambiguous for the first time, and the warning about it.
bool notices_first_of(Notices *notices, const Expr *path);
void notices_tell_ambiguous(Faults *faults, const Expr *path, const char *file, uint64_t line);

// Draws the progress line if it is time to, and takes it away for good once `over`.
void notices_show_progress(Notices *notices, Instant now, uint64_t records, uint64_t bytes, bool over);

// When it must be drawn even if no input comes, or NEVER.
Instant notices_progress_due(const Notices *notices);
