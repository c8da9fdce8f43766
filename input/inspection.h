// Decides what is to be read, for --state and --follow. An inspection looks at the job's files, gives each its
// position, and plans a sweep of reading: the bytes that each file has gained, in order. A run from cron is one sweep.
// --follow is one sweep after another, so it treats rotation exactly as a series of runs would.
#pragma once

#include "input/planning.h"

// Set the planner as it says, and zero the rest.
typedef struct {
    Planner planner;
    bool has_put_off;      // the last inspection left files for another, since they were being rotated or written
    Instant waiting_since; // for a rotation to end, or 0
    PathList folders;      // with --follow, those in which a change could matter
    Instant busy_until;    // the wall time at which the last long sweep ended; the caller sets it
    Instant first_look;
    LIST(const char *) awaited; // with --follow, the operands that have been absent at every look
} Inspection;

// No sweep may be in progress. `now` is the wall time.
Sources inspection_plan(Inspection *inspection, Instant now);

void inspection_free(Inspection *inspection);
