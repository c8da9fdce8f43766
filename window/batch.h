// --batch: each group's detector watches a value, and ends the batch when it changes.
#pragma once

#include "window/kind.h"

typedef struct Batches Batches;

Batches *batches_new(const Job *job);
void batches_free(Batches *batches);

// Sends a record to its ports, ending a batch if it must. True if it is data to aggregate, for windows->detector.
// Call batch_release when the record is done with.
bool batch_admit(Windows *windows, const Record *record);
void batch_release(Windows *windows);

// Valid until the next call here.
Value batch_value(Batches *batches, Detector *detector);

// Frees a detector that has no buffers, unless its value could still make a difference.
void batch_forget_if_idle(Windows *windows, Detector *detector);

// Ends every batch, at the end of input, once their buffers are flushed.
void batches_end(Windows *windows);

// NULL if the group has no open batch.
Detector *batch_find(Batches *batches, Text key);

void batches_save(Batches *batches, Bytes *out);
void batches_load(Batches *batches, Decoder *in);
