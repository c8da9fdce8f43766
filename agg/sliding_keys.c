#include "agg/sliding_keys.h"

#include "agg/families.h"
#include "agg/key_log.h"

#include <stdlib.h>

// Where a value is first seen in a slice.
typedef struct {
    Instant start;
    Tally tally;
} Sighting;

typedef struct {
    Entry entry;
    uint64_t slices, records; // that have it; a plain set counts no records
    // Those from `head` on are in the window. A sighting is dropped if a better one stays at least as long, so the
    // first is the earliest to leave and also the first that was read.
    LIST(Sighting) sightings;
    size_t head;
} SlidingKey;

bool sliding_keys_fit(const Accumulator *accumulator) {
    return accumulator == &key_set_accumulator || accumulator == &tally_accumulator;
}

Pool sliding_keys_pool(void) {
    return (Pool){.entry_size = sizeof(SlidingKey)};
}

static void add_sighting(SlidingKey *key, Sighting sighting) {
    size_t count = key->sightings.count, after = count;
    while (after > key->head && key->sightings.items[after - 1].start > sighting.start)
        after--;
    if (after < count && tally_compare_firsts(key->sightings.items[after].tally, sighting.tally) <= 0)
        return;
    size_t at = after;
    while (at > key->head && tally_compare_firsts(key->sightings.items[at - 1].tally, sighting.tally) >= 0)
        at--;
    LIST_ADD(key->sightings, sighting);
    memmove(key->sightings.items + at + 1, key->sightings.items + after, (count - after) * sizeof(Sighting));
    key->sightings.items[at] = sighting;
    key->sightings.count = at + 1 + count - after;
}

static void drop_sightings(SlidingKey *key, Instant start) {
    while (key->head < key->sightings.count && key->sightings.items[key->head].start <= start)
        key->head++;
    size_t live = key->sightings.count - key->head;
    if (key->head == 0 || key->head < live)
        return;
    memmove(key->sightings.items, key->sightings.items + key->head, live * sizeof(Sighting));
    key->sightings.count = live;
    key->head = 0;
}

// A slice that enters or leaves.
typedef struct {
    Table *keys;
    Instant start;
} Passage;

static void enter_part(void *context, const KeyLog *log) {
    const Passage *passage = context;
    KeyEntry *entries = key_log_entries(log);
    for (size_t i = 0; i < log->count; i++) {
        Tally tally = entries[i].tally;
        SlidingKey *key = table_find_or_add(passage->keys, entries[i].key, table_hash(entries[i].key));
        key->slices++;
        key->records += tally.count;
        if (log->has_tallies)
            add_sighting(key, (Sighting){passage->start, tally});
    }
    free(entries);
}

void sliding_keys_enter(Table *keys, void *state, Instant start) {
    key_log_each_part(state, enter_part, &(Passage){keys, start});
}

static void leave_part(void *context, const KeyLog *log) {
    const Passage *passage = context;
    Table *keys = passage->keys;
    KeyEntry *entries = key_log_entries(log);
    for (size_t i = 0; i < log->count; i++) {
        SlidingKey *key = table_find(keys, entries[i].key, table_hash(entries[i].key));
        key->records -= entries[i].tally.count;
        drop_sightings(key, passage->start);
        if (--key->slices > 0)
            continue;
        free(key->sightings.items);
        table_remove(keys, key);
        pool_give_back(keys->pool, key);
    }
    free(entries);
}

void sliding_keys_leave(Table *keys, void *state, Instant start) {
    key_log_each_part(state, leave_part, &(Passage){keys, start});
}

void sliding_keys_show(const Table *keys, const Accumulator *accumulator, void *state) {
    KeyLog *log = state;
    log->stays = true;
    // Of a plain set only the size is ever asked.
    if (accumulator == &key_set_accumulator) {
        log->count = keys->count;
        return;
    }
    TABLE_EACH (SlidingKey, key, keys) {
        Tally tally = key->sightings.items[key->head].tally;
        tally.count = LESSER(key->records, MAX_COUNT);
        key_log_add_new(log, entry_key(&key->entry), &tally);
    }
}
