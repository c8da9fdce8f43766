// Hash tables from byte strings to fixed-size entries, kept in the order of insertion.
//
// Entries come from a pool, which tables may share, and never move. They are known by 32-bit numbers, so a slot is
// 8 bytes and a table grows without touching them.
#pragma once

#include "base/ascii.h"
#include "base/hash.h"

enum { INLINE_KEY_SIZE = 24, POOL_CHUNK_ENTRIES = 256 };

// The first member of whatever a table holds.
typedef struct {
    uint32_t id, previous, next; // 0 is none
    uint32_t key_size;
    union {
        char near[INLINE_KEY_SIZE]; // with zeros after the key
        char *far;
    } key;
} Entry;

// Set `entry_size` to a multiple of 8 and zero the rest.
typedef struct {
    size_t entry_size;
    LIST(char *) chunks;
    uint32_t highest_id, free_id, in_use;
    bool has_far_keys; // or has had some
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

// Keys are mostly short. Such a key is hashed and compared as two words, with zeros after its end.
enum { LONGEST_SHORT_KEY = 16 };

typedef struct {
    uint64_t words[2];
} ShortKey;

static ALWAYS_INLINE uint64_t half_word_at(const char *p) {
    const unsigned char *bytes = (const unsigned char *)p;
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static ALWAYS_INLINE ShortKey short_key(Text key) {
    const unsigned char *bytes = (const unsigned char *)key.data;
    size_t size = key.size;
    if (size >= 8)
        return (ShortKey){{word_at(key.data), word_at(key.data + size - 8) >> 4 * (16 - size) >> 4 * (16 - size)}};
    if (size >= 4)
        return (ShortKey){{half_word_at(key.data) | half_word_at(key.data + size - 4) << 8 * (size - 4)}};
    if (size == 0)
        return (ShortKey){0};
    return (ShortKey){{bytes[0] | bytes[size / 2] << size / 2 * 8 | bytes[size - 1] << 8 * (size - 1)}};
}

// The same for a key with TEXT_PADDING after it, without a branch on its size, which no CPU could predict.
static ALWAYS_INLINE ShortKey padded_short_key(Text key) {
    static const char masks[2 * LONGEST_SHORT_KEY] = {[0 ... LONGEST_SHORT_KEY - 1] = (char)0xFF};
    const char *mask = masks + LONGEST_SHORT_KEY - key.size;
    return (ShortKey){{word_at(key.data) & word_at(mask), word_at(key.data + 8) & word_at(mask + 8)}};
}

// memcmp(a, b, size) == 0, without a call for short keys.
static ALWAYS_INLINE bool same_key_bytes(const char *a, const char *b, size_t size) {
    if (size > LONGEST_SHORT_KEY)
        return memcmp(a, b, size) == 0;
    ShortKey x = short_key((Text){a, size}), y = short_key((Text){b, size});
    return x.words[0] == y.words[0] && x.words[1] == y.words[1];
}

static ALWAYS_INLINE uint32_t hash_short_key(ShortKey key) {
    return (uint32_t)hash_for_table((Text){(const char *)&key, sizeof key});
}

static ALWAYS_INLINE uint32_t table_hash(Text key) {
    return key.size <= LONGEST_SHORT_KEY ? hash_short_key(short_key(key)) : (uint32_t)hash_for_table(key);
}

static ALWAYS_INLINE uint32_t table_hash_padded(Text key) {
    return LIKELY(key.size <= LONGEST_SHORT_KEY) ? hash_short_key(padded_short_key(key))
                                                 : (uint32_t)hash_for_table(key);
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

// For a pool that has had none back on its own.
void pool_give_back_all(Pool *pool);

// Every entry must have been given back.
void pool_free(Pool *pool);

static ALWAYS_INLINE bool entry_has_key(const Entry *entry, Text key, bool is_padded) {
    if (UNLIKELY(entry->key_size != key.size))
        return false;
    if (key.size > LONGEST_SHORT_KEY)
        return memcmp(entry_key(entry).data, key.data, key.size) == 0;
    ShortKey sought = is_padded ? padded_short_key(key) : short_key(key);
    return sought.words[0] == word_at(entry->key.near) && sought.words[1] == word_at(entry->key.near + 8);
}

// It is faster if the key is known to have TEXT_PADDING after it.
static ALWAYS_INLINE void *table_search(const Table *table, Text key, uint32_t hash, bool is_padded) {
    if (UNLIKELY(!table->slots))
        return NULL;
    for (uint32_t at = hash & table->mask; LIKELY(table->slots[at].id); at = (at + 1) & table->mask) {
        if (UNLIKELY(table->slots[at].hash != hash))
            continue;
        Entry *entry = pool_entry(table->pool, table->slots[at].id);
        if (LIKELY(entry_has_key(entry, key, is_padded)))
            return entry;
    }
    return NULL;
}

static ALWAYS_INLINE void *table_find(const Table *table, Text key, uint32_t hash) {
    return table_search(table, key, hash, false);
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

// The same, but it keeps the room for about as many entries as it had.
void table_abandon_for_reuse(Table *table);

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

// Whether it has too many entries to stay in the cache beside the input.
static inline bool table_is_large(const Table *table) {
    return table->count > 2048;
}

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
