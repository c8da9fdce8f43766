// A table from keys to a few values each, in some 15 bytes more than their JSON. Keys match as == has it, so 7 finds
// "7". It is filled, then indexed, and from then on only read, by any thread. Empty when zeroed.
#pragma once

#include "json/value.h"

typedef struct {
    Bytes entries;
    uint64_t *slots;
    size_t slot_count;
    bool has_twins; // perhaps two keys that differ, but equal one number: "7" and "007"
} LookupTable;

// What tells a repeated entry from a contradiction, once all have been added.
typedef struct {
    uint64_t hash;   // lookup_hash() of its key
    uint64_t digest; // the same for entries that say the same
    uint64_t line;
} EntryNote;

// The same for values that are equal. The arena is for scratch, here and below.
uint64_t lookup_hash(Value key, Arena *arena);

// An entry is its key and then its values. Each is tidy, and is appended by one call.
void lookup_table_append(LookupTable *table, Value value);

typedef struct {
    const EntryNote *earlier, *later; // NULL if there is no contradiction
    Value key;
} Contradiction;

// `notes` has one for each entry, and an entry has `width` values after its key. Stops at the first contradiction.
Contradiction lookup_table_index(LookupTable *table, const EntryNote *notes, size_t count, size_t width, Arena *arena);

typedef enum { KEY_LACKING, KEY_FOUND, KEY_AMBIGUOUS } KeyOutcome;

// Finds the values of a key that is not null.
KeyOutcome lookup_table_find(const LookupTable *table, Value key, Arena *arena, const char **values);

// One of those values, tidy. It may borrow from the table.
Value lookup_table_value(const char *values, size_t index, Arena *arena);

// Asks the CPU to fetch what finding these keys will read. The keys may be raw, and lie `stride` values apart.
enum { MOST_PREFETCHED_KEYS = 64 };
void lookup_table_prefetch(const LookupTable *table, const Value *keys, size_t stride, size_t count, Arena *arena);

void lookup_table_free(LookupTable *table);
