// A set of texts, which may also tally each. Empty when zeroed.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

typedef struct {
    uint64_t first; // the ordinal of its first record
    uint64_t count;
} Tally;

typedef struct {
    Bytes entries;
    size_t count;        // of entries; of distinct keys only once settled
    size_t settled_size; // the entries up to here are known to differ
    bool has_tallies;
} KeyLog;

typedef struct {
    Text key;
    Tally tally; // zero in a log without tallies
} KeyEntry;

// `tally` is NULL either for every key of a log or for none.
void key_log_add(KeyLog *log, Text key, const Tally *tally);
void key_log_merge(KeyLog *log, const KeyLog *other);

// Leaves one entry for each key.
void key_log_settle(KeyLog *log);

// The log's `count` entries, whose keys borrow from it. The caller frees the array.
KeyEntry *key_log_entries(const KeyLog *log);

void key_log_free(KeyLog *log);
