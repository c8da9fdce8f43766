// The distinct values of a sliding window, brought up to date as each slice of it enters and leaves. Merging the states
// of all slices for each row would cost as many times more as there are windows that overlap.
#pragma once

#include "agg/agg.h"
#include "base/instant.h"
#include "base/table.h"

// Whether the states of this accumulator can be given to the functions below.
bool sliding_keys_fit(const Accumulator *accumulator);

// The keys of a window are a Table whose entries come from such a pool. It is empty once every slice has left.
Pool sliding_keys_pool(void);

// Slices enter in any order, and leave in the order of their starts.
void sliding_keys_enter(Table *keys, void *state, Instant start);
void sliding_keys_leave(Table *keys, void *state, Instant start);

// Fills an empty state, which is then only fit to be finished and released.
void sliding_keys_show(const Table *keys, const Accumulator *accumulator, void *state);
