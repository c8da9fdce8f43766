// Runs the blocks through extraction on any number of threads, and through the fold in their order.
#pragma once

#include "stream/fold.h"

// Returns after BLOCK_END, or once the fold has halted.
void pipeline_run(const Job *job, Reader *reader, Fold *fold);
