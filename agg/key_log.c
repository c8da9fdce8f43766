// With a hash table in each of a thousand groups, nearly every record would miss the cache. So keys are only appended
// to a log, and repeats are removed whenever it has tripled, through a table that lives just for that long and stays
// in the cache. Each key is hashed about twice, and between times takes one byte more than its text.
//
// A log that outgrows the memory goes to disk as it is. To be read, it is split by the hash of its keys.
//
// entry = (size: 1 byte | LONG_KEY, size: 8 bytes), key, Tally?
#include "agg/key_log.h"

#include "agg/families.h"
#include "base/budget.h"
#include "base/hash.h"

#include <stdlib.h>

enum { LONG_KEY = 255, LEAST_WORTH_COMPACTING = 512, BATCH = 32 };

// What a key takes beside its entry: in the table that compacts the log, or afterwards as a KeyEntry.
enum { WORKING_BYTES = 40 };

// One split makes at most so many parts, by one byte of the hash. Only huge keys could need more splits than these.
enum { MOST_PARTS = 256, MOST_SPLITS = 4, PART_CHUNK_SIZE = 16 << 10 };

// A slot has the offset of an entry, plus 1, under the high bits of its hash.
typedef struct {
    uint64_t *slots;
    size_t mask;
} SlotArray;

#define OFFSET_MASK (((uint64_t)1 << 48) - 1)

static void compact(KeyLog *log);

static bool is_outgrown(const KeyLog *log, size_t more) {
    return !log->stays && log->count > 1 && budget_is_outgrown(log->entries.size, more + log->count * WORKING_BYTES);
}

// Once it is compacted, the log must have room to triple again.
static void compact_or_evict(KeyLog *log) {
    if (is_outgrown(log, 3 * log->entries.size))
        key_log_evict(log, 0);
    else
        compact(log);
}

static inline void compact_if_tripled(KeyLog *log) {
    if (UNLIKELY(log->entries.size > 3 * log->compacted_size + LEAST_WORTH_COMPACTING))
        compact_or_evict(log);
}

static inline void append_entry(KeyLog *log, Text key, const Tally *tally) {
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
}

void key_log_add(KeyLog *log, Text key, const Tally *tally) {
    append_entry(log, key, tally);
    compact_if_tripled(log);
}

Tally key_log_next_tally(KeyLog *log, uint64_t first, uint64_t count) {
    bool same_record = (log->count > 0 || !pile_is_empty(&log->on_disk)) && log->latest_first == first;
    log->latest_position = same_record ? (uint16_t)LESSER(log->latest_position + 1, UINT16_MAX) : 0;
    log->latest_first = first;
    return (Tally){first, count, log->latest_position};
}

void key_log_add_new(KeyLog *log, Text key, const Tally *tally) {
    append_entry(log, key, tally);
    log->compacted_size = log->entries.size;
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
    uint64_t count = add_tallies(tally.count, other.count);
    tally = tally_compare_firsts(other, tally) < 0 ? other : tally;
    tally.count = count;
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

// Moves an entry down to the end of the compacted ones, unless its key is among them.
static void compact_entry(KeyLog *log, SlotArray table, const char *entry, uint64_t hash) {
    Text key = key_at(entry);
    uint64_t *slot = find_slot(log, table, key, hash);
    if (*slot) {
        log->count--;
        if (log->has_tallies)
            absorb_tally(log, (*slot & OFFSET_MASK) - 1, tally_after(key));
        return;
    }
    *slot = (hash & ~OFFSET_MASK) | (log->compacted_size + 1);
    char *place = log->entries.data + log->compacted_size;
    size_t size = (size_t)(entry_after(log, key) - entry);
    if (place != entry)
        memmove(place, entry, size);
    log->compacted_size += size;
}

// Entries are hashed a batch ahead, so that the slots of a table too large for the cache are fetched side by side.
static void compact(KeyLog *log) {
    if (log->compacted_size == log->entries.size)
        return;
    size_t capacity = (size_t)4 << (63 - __builtin_clzll(log->count));
    SlotArray table = {allocate_slots(capacity, sizeof(uint64_t)), capacity - 1};
    log->compacted_size = 0;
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
            compact_entry(log, table, entries[i], hashes[i]);
    }
    log->entries.size = log->compacted_size;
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
    pile_free(&log->on_disk);
}

// On disk

bool key_log_evict(KeyLog *log, size_t least) {
    if (log->entries.capacity >= least && log->entries.data) {
        const char *start = log->entries.data, *end = start + log->entries.size;
        for (const char *next = start; next < end; start = next) {
            while (next < end && next - start < PILE_CHUNK_SIZE)
                next = entry_after(log, key_at(next));
            pile_add(&log->on_disk, (Text){start, (size_t)(next - start)});
        }
        log->size_on_disk += log->entries.size;
        bytes_free(&log->entries);
        log->count = log->compacted_size = 0;
    }
    return !pile_is_empty(&log->on_disk);
}

static void append_chunk(void *context, Text chunk) {
    KeyLog *log = context;
    bytes_append(&log->entries, chunk.data, chunk.size);
    for (const char *next = chunk.data; next < chunk.data + chunk.size; next = entry_after(log, key_at(next)))
        log->count++;
    if (log->entries.size > budget_share() / 2)
        compact_if_tripled(log);
}

void key_log_merge(KeyLog *log, const KeyLog *other) {
    log->has_tallies |= other->has_tallies;
    pile_read(&other->on_disk, append_chunk, log);
    if (other->count == 0)
        return;
    if (log->count == 0)
        log->compacted_size = other->compacted_size;
    bytes_append(&log->entries, other->entries.data, other->entries.size);
    log->count += other->count;
    compact_if_tripled(log);
}

typedef struct {
    const KeyLog *log;
    unsigned shift; // of the hash, to the byte that chooses the part
    size_t count;
    KeyLog parts[MOST_PARTS];
} Split;

static void split_chunk(void *context, Text chunk) {
    Split *split = context;
    for (const char *entry = chunk.data, *next; entry < chunk.data + chunk.size; entry = next) {
        Text key = key_at(entry);
        KeyLog *part = &split->parts[(uint8_t)(hash_for_table(key) >> split->shift) * split->count / MOST_PARTS];
        next = entry_after(split->log, key);
        bytes_append(&part->entries, entry, (size_t)(next - entry));
        if (part->entries.size >= PART_CHUNK_SIZE) {
            pile_add(&part->on_disk, bytes_text(&part->entries));
            part->entries.size = 0;
        }
    }
}

static void visit_parts(KeyLog *log, unsigned splits, PartVisitor *visit, void *context) {
    if (LIKELY(pile_is_empty(&log->on_disk) && !is_outgrown(log, 0))) {
        compact(log);
        visit(context, log);
        return;
    }
    key_log_evict(log, 0);
    Split *split = allocate_zeroed(1, sizeof *split);
    split->log = log;
    split->shift = 56 - 8 * splits;
    split->count = LESSER(log->size_on_disk / (budget_share() / 16) + 1, MOST_PARTS);
    pile_read(&log->on_disk, split_chunk, split);
    for (KeyLog *waiting = split->parts; waiting < split->parts + split->count; waiting++) {
        KeyLog part = {.has_tallies = log->has_tallies, .stays = split->count == 1 || splits + 1 == MOST_SPLITS};
        pile_read(&waiting->on_disk, append_chunk, &part);
        append_chunk(&part, bytes_text(&waiting->entries));
        key_log_free(waiting);
        visit_parts(&part, splits + 1, visit, context);
        key_log_free(&part);
    }
    free(split);
}

void key_log_each_part(KeyLog *log, PartVisitor *visit, void *context) {
    visit_parts(log, 0, visit, context);
}
