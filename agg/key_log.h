// A set of texts, which may also tally each. Empty when zeroed.
#pragma once

#include "base/scratch.h"

#include <stdint.h>

typedef struct __attribute__((packed)) {
    uint64_t first; // the ordinal of its first record
    uint64_t count;
    uint16_t position; // among the elements of that first record
} Tally;

typedef struct {
    Bytes entries;
    size_t count;          // of entries; of distinct keys only once compacted
    size_t compacted_size; // the entries up to here are known to differ
    Pile on_disk;          // earlier entries, which `count` leaves out
    uint64_t size_on_disk;
    uint8_t admitted_bits; // for distinct(): the row was known to fit when that size had so many bits
    bool stays;            // in memory, however large it grows
    bool has_tallies;
    uint16_t latest_position;
    uint64_t latest_first; // with that, of the tally that was added last
} KeyLog;

typedef struct {
    Text key;
    Tally tally; // zero in a log without tallies
} KeyEntry;

// `tally` is NULL either for every key of a log or for none.
void key_log_add(KeyLog *log, Text key, const Tally *tally);

// The tally for a key that is added next, whose first record is this one.
Tally key_log_next_tally(KeyLog *log, uint64_t first, uint64_t count);

// Orders tallies by where their keys were first seen.
static inline int tally_compare_firsts(Tally a, Tally b) {
    return a.first != b.first ? ORDER_OF(a.first, b.first) : ORDER_OF(a.position, b.position);
}

// Like key_log_add, for a compacted log that lacks the key, and stays compacted.
void key_log_add_new(KeyLog *log, Text key, const Tally *tally);

void key_log_merge(KeyLog *log, const KeyLog *other);

// As Accumulator.evict.
bool key_log_evict(KeyLog *log, size_t least);

// Hands over the log in parts that fit in memory. Each key is in one part, once. Mostly the only part is the log
// itself.
typedef void PartVisitor(void *context, const KeyLog *part);
void key_log_each_part(KeyLog *log, PartVisitor *visit, void *context);

// A part's `count` entries, whose keys borrow from it. The caller frees the array.
KeyEntry *key_log_entries(const KeyLog *log);

void key_log_free(KeyLog *log);
