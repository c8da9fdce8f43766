// Hashing, by xxHash.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Keys come from strangers, so tables are seeded anew for each run. It is set before main and never changes.
extern uint64_t hash_seed;

// From the system, for a name or key that no other run has. A failure is fatal.
uint64_t random_number(void);

// For hash tables. Nothing that aggr writes may depend on it.
static ALWAYS_INLINE uint64_t hash_for_table(Text text) {
    return XXH3_64bits_withSeed(text.data, text.size, hash_seed);
}

// The same on every run, machine and release: for sketches, checksums and fingerprints.
static inline uint64_t hash_stable(Text text) {
    return XXH3_64bits(text.data, text.size);
}
