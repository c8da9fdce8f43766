// With a hash table in each of a thousand groups, nearly every record would miss the cache. So keys are only appended
// to a log, and repeats are removed whenever it has tripled, through a table that lives just for that long and stays
// in the cache. Each key is hashed about twice, and between times takes one byte more than its text.
//
// entry = (size: 1 byte | LONG_KEY, size: 8 bytes), key, Tally?
#include "agg/key_log.h"

#include "agg/families.h"
#include "base/hash.h"

#include <stdlib.h>

enum { LONG_KEY = 255, LEAST_WORTH_SETTLING = 512, BATCH = 32 };

// A slot has the offset of an entry, plus 1, under the high bits of its hash.
typedef struct {
    uint64_t *slots;
    size_t mask;
} SlotArray;

#define OFFSET_MASK (((uint64_t)1 << 48) - 1)

static void settle_if_tripled(KeyLog *log) {
    if (UNLIKELY(log->entries.size > 3 * log->settled_size + LEAST_WORTH_SETTLING))
        key_log_settle(log);
}

void key_log_add(KeyLog *log, Text key, const Tally *tally) {
    Bytes *entries = &log->entries;
    bytes_push(entries, (char)LESSER(key.size, LONG_KEY));
    if (UNLIKELY(key.size >= LONG_KEY))
        bytes_append(entries, &key.size, sizeof key.size);
    bytes_append(entries, key.data, key.size);
    if (tally) {
        bytes_append(entries, tally, sizeof *tally);
        log->has_tallies = true;
    }
    log->count++;
    settle_if_tripled(log);
}

void key_log_merge(KeyLog *log, const KeyLog *other) {
    if (other->count == 0)
        return;
    if (log->count == 0)
        log->settled_size = other->settled_size;
    bytes_append(&log->entries, other->entries.data, other->entries.size);
    log->count += other->count;
    log->has_tallies = other->has_tallies;
    settle_if_tripled(log);
}

static Text key_at(const char *entry) {
    Text key = {entry + 1, (unsigned char)entry[0]};
    if (UNLIKELY(key.size == LONG_KEY)) {
        memcpy(&key.size, key.data, sizeof key.size);
        key.data += sizeof key.size;
    }
    return key;
}

static Tally tally_after(Text key) {
    Tally tally;
    memcpy(&tally, key.data + key.size, sizeof tally);
    return tally;
}

static const char *entry_after(const KeyLog *log, Text key) {
    return key.data + key.size + (log->has_tallies ? sizeof(Tally) : 0);
}

static void absorb_tally(KeyLog *log, size_t offset, Tally other) {
    Text key = key_at(log->entries.data + offset);
    Tally tally = tally_after(key);
    tally = (Tally){LESSER(tally.first, other.first), add_tallies(tally.count, other.count)};
    memcpy((char *)key.data + key.size, &tally, sizeof tally);
}

// The slot that has the key, or the empty one where it belongs.
static uint64_t *find_slot(const KeyLog *log, SlotArray table, Text key, uint64_t hash) {
    for (size_t index = hash;; index++) {
        uint64_t *slot = &table.slots[index & table.mask];
        if (!*slot ||
            ((*slot ^ hash) <= OFFSET_MASK && text_equal(key, key_at(log->entries.data + (*slot & OFFSET_MASK) - 1))))
            return slot;
    }
}

// Moves an entry down to the end of the settled ones, unless its key is among them.
static void settle_entry(KeyLog *log, SlotArray table, const char *entry, uint64_t hash) {
    Text key = key_at(entry);
    uint64_t *slot = find_slot(log, table, key, hash);
    if (*slot) {
        log->count--;
        if (log->has_tallies)
            absorb_tally(log, (*slot & OFFSET_MASK) - 1, tally_after(key));
        return;
    }
    *slot = (hash & ~OFFSET_MASK) | (log->settled_size + 1);
    char *place = log->entries.data + log->settled_size;
    size_t size = (size_t)(entry_after(log, key) - entry);
    if (place != entry)
        memmove(place, entry, size);
    log->settled_size += size;
}

// Entries are hashed a batch ahead, so that the slots of a table too large for the cache are fetched side by side.
void key_log_settle(KeyLog *log) {
    if (log->settled_size == log->entries.size)
        return;
    size_t capacity = (size_t)4 << (63 - __builtin_clzll(log->count));
    SlotArray table = {allocate_zeroed(capacity, sizeof(uint64_t)), capacity - 1};
    log->settled_size = 0;
    const char *next = log->entries.data;
    for (size_t left = log->count, batch; (batch = LESSER(left, BATCH)) > 0; left -= batch) {
        const char *entries[BATCH];
        uint64_t hashes[BATCH];
        for (size_t i = 0; i < batch; i++) {
            Text key = key_at(next);
            entries[i] = next;
            hashes[i] = hash_for_table(key);
            __builtin_prefetch(&table.slots[hashes[i] & table.mask]);
            next = entry_after(log, key);
        }
        for (size_t i = 0; i < batch; i++)
            settle_entry(log, table, entries[i], hashes[i]);
    }
    log->entries.size = log->settled_size;
    free(table.slots);
}

KeyEntry *key_log_entries(const KeyLog *log) {
    KeyEntry *entries = reallocate(NULL, log->count, sizeof *entries);
    const char *next = log->entries.data;
    for (size_t i = 0; i < log->count; i++) {
        Text key = key_at(next);
        entries[i] = (KeyEntry){key, log->has_tallies ? tally_after(key) : (Tally){0}};
        next = entry_after(log, key);
    }
    return entries;
}

void key_log_free(KeyLog *log) {
    bytes_free(&log->entries);
}
