// --dedupe. Workers put an ITEM_IDENTITY before the items of each record, but only the order of the input can tell
// which record is the first with its identity. So the sequencer passes all items through here before they are folded.
#pragma once

#include "job.h"
#include "record/extract.h"
#include "store/seen.h"

typedef struct {
    const Job *job;
    Seen *seen;
    bool in_duplicate; // the items of one record can come in several calls
} Dedupe;

// Among the items between two offsets, turns the identity of each duplicate into ITEM_DUPLICATE and its other items
// into ITEM_DROPPED. `now` is when they arrived.
void dedupe_items(Dedupe *dedupe, const Items *items, size_t from, size_t to, Instant now);
