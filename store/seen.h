// The identities that --dedupe has seen. An identity is the canonical JSON of a record's --dedupe values, and it is
// kept whole, so two records are never mistaken for each other.
#pragma once

#include "base/codec.h"
#include "base/instant.h"

typedef struct {
    Text text;
    uint32_t hash; // table_hash(text)
    Instant time;  // of its record, or LONG_AGO if that has none
} Identity;

typedef struct Seen Seen;

// Identities are forgotten once they are `lifetime` old, or never if that is 0.
Seen *seen_new(Instant lifetime);
void seen_free(Seen *seen);

// Moves the clock by which identities grow old. It never goes back.
void seen_advance(Seen *seen, Instant time);

bool seen_has(const Seen *seen, const Identity *identity);
void seen_add(Seen *seen, const Identity *identity);

// A look-up in a large set misses the cache. Call this well before it.
void seen_prefetch(const Seen *seen, uint32_t hash);

// Loading needs an empty set, which has a lifetime only if the saved one had.
void seen_save(const Seen *seen, Bytes *out);
void seen_load(Seen *seen, Decoder *in);
