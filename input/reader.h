// Turns the inputs, the passing of time and signals into one sequence of blocks. One thread uses it at a time.
#pragma once

#include "base/clock.h"
#include "input/block.h"
#include "input/sweeps.h"

typedef struct Reader Reader;

// If `watches_output`, aggr ends as soon as nothing reads its standard output, also while it has nothing to write.
// It reads what `sweeps` plans, or the sources if that is NULL.
Reader *reader_new(const Job *job, Sources *sources, Sweeps *sweeps, Clock *clock, bool watches_output);
void reader_free(Reader *reader);

// Gives the next block, of about `size` bytes at most. False if there is none for now: call reader_wait, once all
// earlier blocks are done with.
bool reader_next(Reader *reader, Block *block, size_t size);

// Waits for input or a signal, until the steady clock reads `until` at the latest, and gives a tick.
void reader_wait(Reader *reader, Block *block, Instant until);

// Does a little of the reader's future work. Any thread may call it at any time. False if there is none for now.
bool reader_work_ahead(Reader *reader);
