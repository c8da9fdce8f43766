// --batch: watches a value for each group, and ends the group's batch when it changes.
#pragma once

#include "window/schedule.h"

typedef struct Batches Batches;

Batches *batches_new(Schedule *schedule);

// Their buffers must be gone.
void batches_free(Batches *batches);

// Sends a record to its ports, ending a batch if it must, and adds it to its buffers if it is data.
void batches_add(Batches *batches, const Record *record, Instant time);

// Ends every batch, at the end of input, once their buffers are flushed.
void batches_end(Batches *batches);

// The records that were discarded, or were only a signal.
uint64_t batches_filtered(const Batches *batches);

// NULL if the group has no open batch.
Batch *batches_find(Batches *batches, Text key);

void batches_save(Batches *batches, Bytes *out);
void batches_load(Batches *batches, Decoder *in);
