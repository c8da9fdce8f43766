// Runs the blocks through the prescan on any number of threads, and through the sequencer in their order.
#pragma once

#include "input/reader.h"
#include "run/sequencer.h"

// Returns after BLOCK_END, or once the job has halted.
void pipeline_run(const Job *job, Reader *reader, Sequencer *sequencer);
