// Hash tables from byte strings to fixed-size entries, kept in the order of insertion.
//
// Entries come from a pool, which tables may share, and never move. They are known by 32-bit numbers, so a slot is
// 8 bytes and a table grows without touching them.
#pragma once

#include "base/hash.h"

enum { INLINE_KEY_SIZE = 24, POOL_CHUNK_ENTRIES = 256 };

// The first member of whatever a table holds.
typedef struct {
    uint32_t id, previous, next; // 0 is none
    uint32_t key_size;
    union {
        char near[INLINE_KEY_SIZE];
        char *far;
    } key;
} Entry;

// Set `entry_size` to a multiple of 8 and zero the rest.
typedef struct {
    size_t entry_size;
    LIST(char *) chunks;
    uint32_t highest_id, free_id, in_use;
} Pool;

typedef struct {
    uint32_t hash, id;
} Slot;

// Set `pool` and zero the rest.
typedef struct {
    Pool *pool;
    Slot *slots;
    uint32_t mask, count, first, last;
} Table;

static inline uint32_t table_hash(Text key) {
    return (uint32_t)hash_for_table(key);
}

static inline Text entry_key(const Entry *entry) {
    return (Text){entry->key_size <= INLINE_KEY_SIZE ? entry->key.near : entry->key.far, entry->key_size};
}

static inline Entry *pool_entry(const Pool *pool, uint32_t id) {
    return (Entry *)(pool->chunks.items[id / POOL_CHUNK_ENTRIES] + id % POOL_CHUNK_ENTRIES * pool->entry_size);
}

// An entry in no table, zeroed but for its key.
__attribute__((returns_nonnull)) void *pool_take(Pool *pool, Text key);
void pool_give_back(Pool *pool, void *item);

// Every entry must have been given back.
void pool_free(Pool *pool);

// memcmp(a, b, size) == 0, without a call for the sizes that most keys have.
static inline bool same_key_bytes(const char *a, const char *b, size_t size) {
    if (size >= 8 && size <= 16)
        return memcmp(a, b, 8) == 0 && memcmp(a + size - 8, b + size - 8, 8) == 0;
    if (size >= 4 && size < 8)
        return memcmp(a, b, 4) == 0 && memcmp(a + size - 4, b + size - 4, 4) == 0;
    if (size < 4)
        return size == 0 || ((a[0] == b[0]) & (a[size / 2] == b[size / 2]) & (a[size - 1] == b[size - 1]));
    return memcmp(a, b, size) == 0;
}

static inline __attribute__((always_inline)) void *table_find(const Table *table, Text key, uint32_t hash) {
    if (UNLIKELY(!table->slots))
        return NULL;
    for (uint32_t at = hash & table->mask; table->slots[at].id; at = (at + 1) & table->mask) {
        if (table->slots[at].hash != hash)
            continue;
        Entry *entry = pool_entry(table->pool, table->slots[at].id);
        if (LIKELY(entry->key_size == key.size && same_key_bytes(entry_key(entry).data, key.data, key.size)))
            return entry;
    }
    return NULL;
}

// Adds an entry for a key that the table lacks.
__attribute__((returns_nonnull)) void *table_add(Table *table, Text key, uint32_t hash);

static inline void *table_find_or_add(Table *table, Text key, uint32_t hash) {
    void *entry = table_find(table, key, hash);
    return LIKELY(entry) ? entry : table_add(table, key, hash);
}

// Takes an entry out. It stays valid until it is given back to the pool.
void table_remove(Table *table, void *item);

void table_move_last(Table *table, void *entry);

// Empties a table at once. Its entries stay valid, and are the caller's to give back.
void table_abandon(Table *table);

static inline void *table_first(const Table *table) {
    return table->first ? pool_entry(table->pool, table->first) : NULL;
}

static inline void *table_next(const Table *table, const void *entry) {
    uint32_t next = ((const Entry *)entry)->next;
    return next ? pool_entry(table->pool, next) : NULL;
}

// Loops in order of insertion. The body may remove the current entry.
#define TABLE_EACH(Type, entry, table)                                                                                 \
    for (__typeof__(Type) *following, *(entry) = table_first(table);                                                   \
         (entry) && (following = table_next(table, entry), true); (entry) = following)

// A look-up in a large table misses the cache twice. Call these well and shortly before it, in this order.
static inline void table_prefetch_slot(const Table *table, uint32_t hash) {
    __builtin_prefetch(&table->slots[hash & table->mask]);
}

static inline void table_prefetch_entry(const Table *table, uint32_t hash) {
    uint32_t at = hash & table->mask;
    while (table->slots[at].id && table->slots[at].hash != hash)
        at = (at + 1) & table->mask;
    const char *entry = (const char *)pool_entry(table->pool, table->slots[at].id);
    __builtin_prefetch(entry);
    __builtin_prefetch(entry + table->pool->entry_size - 1);
}
