// Takes the blocks in the order of the input, and passes the items of their records to the fold. One thread uses it at
// a time. Since all that depends on order happens here or later, rows, messages and line numbers are the same at any
// thread count.
#pragma once

#include "record/path_check.h"
#include "run/fold.h"
#include "run/prescan.h"
#include "run/saver.h"

typedef struct Sequencer Sequencer;

Sequencer *sequencer_new(const Job *job, Faults *faults, PathCheck *path_check, Fold *fold);
void sequencer_free(Sequencer *sequencer);

// What workers should assume of the blocks to come.
const Expectation *sequencer_expectation(const Sequencer *sequencer);

// `prescan` is of the block, if that has data. False once the job has halted.
bool sequencer_take(Sequencer *sequencer, const Block *block, Prescan *prescan);

// From now on the state is saved between blocks, whenever the saver wants it. NULL ends that.
void sequencer_save_by(Sequencer *sequencer, Saver *saver);

// The steady time at which a tick is next needed, or NEVER.
Instant sequencer_deadline(const Sequencer *sequencer);

uint64_t sequencer_bytes(const Sequencer *sequencer);

// NULL if the job has none. If it has, a block and its prescan are in use until they have folded its records.
Shards *sequencer_shards(const Sequencer *sequencer);
