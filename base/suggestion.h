// Tells a mistyped name from a different one. `totl` is a likely slip for `total`, and `userId` for `user_id`. Names
// that are merely close are not: `id` and `ip`, `p95` and `p99`, `rx_bytes` and `tx_bytes`.
#pragma once

#include "base/bytes.h"

// Finds the known name for which `typed` is the likeliest slip: set `typed`, offer each name, then read `best`.
typedef struct {
    Text typed;
    Text best;       // data is NULL while `typed` is a likely slip for nothing that was offered
    size_t distance; // edits from `typed` to `best`; letter case and punctuation count as none
} Suggestion;

void suggestion_offer(Suggestion *suggestion, Text name);
