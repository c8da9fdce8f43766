// --refresh: when the open buffers are shown, and what the live table says about the input.
#pragma once

#include "sink/sink.h"

// How many records had come by some time.
typedef struct {
    Instant time;
    uint64_t records;
} Reading;

typedef struct {
    const Job *job;
    Sink *sink;
    bool on_screen; // the views go to the live table
    Instant period;
    Instant view_due, draw_due; // NEVER if they are not wanted
    Instant rested;             // no view is taken before this, however due
    uint64_t viewed_records, viewed_buffers;
    Reading older, newer; // the rate is measured from the older
    Reading last_growth;
} Refresher;

// All times are of the steady clock.
Refresher refresher_new(const Job *job, Sink *sink, Instant now);

// Does what is due. Call it between blocks, once the sink has been flushed.
void refresher_update(Refresher *refresher, Windows *windows, Instant now, uint64_t records);

// Takes the place of that after the last block.
void refresher_end(Refresher *refresher, Windows *windows);

// When refresher_update is needed even if no input comes, or NEVER.
Instant refresher_due(const Refresher *refresher);
