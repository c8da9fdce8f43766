// Open addressing with linear probing. Removal shifts later slots back, so a stream leaves no tombstones.
#include "base/table.h"

#include "base/message.h"

#include <stdlib.h>

// A small table is kept sparse, where probes cost more than memory does; a large one fills to three quarters.
enum { FEWEST_SLOTS = 4, SPARSE_FROM = 64, SPARSE_UP_TO = 1 << 14, MOST_ENTRIES = 1 << 30 };

// A large pool takes its chunks many at a time, so that they can lie in huge pages. The pools of all shards grow at
// the same moment, and under `ulimit -v` even untouched memory counts, so no step adds more than half.
enum { SMALL_SLAB = 256, LARGE_SLAB = 1024 };

static size_t chunks_at_once(size_t chunk) {
    return chunk < 2 * (size_t)SMALL_SLAB ? 1 : chunk < 4 * (size_t)LARGE_SLAB ? SMALL_SLAB : LARGE_SLAB;
}

static bool starts_allocation(size_t chunk) {
    return chunk % chunks_at_once(chunk) == 0;
}

static void add_chunk(Pool *pool) {
    size_t chunk = pool->chunks.count, size = POOL_CHUNK_ENTRIES * pool->entry_size;
    size_t slab_size = size * chunks_at_once(chunk);
    char *start = starts_allocation(chunk) ? prefer_huge_pages(allocate(slab_size), slab_size)
                                           : pool->chunks.items[chunk - 1] + size;
    LIST_ADD(pool->chunks, start);
}

void *pool_take(Pool *pool, Text key) {
    uint32_t id = pool->free_id;
    if (id) {
        pool->free_id = pool_entry(pool, id)->next;
    } else {
        id = ++pool->highest_id;
        if (id / POOL_CHUNK_ENTRIES == pool->chunks.count)
            add_chunk(pool);
    }
    if (id > MOST_ENTRIES || key.size > UINT32_MAX)
        fatal("over 2^30 open buffers, or a key of over 4 GiB; bound them with --max-groups or --max-record");
    pool->in_use++;
    Entry *entry = memset(pool_entry(pool, id), 0, pool->entry_size);
    entry->id = id;
    entry->key_size = (uint32_t)key.size;
    if (key.size > INLINE_KEY_SIZE) {
        entry->key.far = memcpy(allocate(key.size), key.data, key.size);
        pool->has_far_keys = true;
    } else if (key.size > 0) {
        memcpy(entry->key.near, key.data, key.size);
    }
    return entry;
}

static void keep_chunks(Pool *pool, size_t count) {
    while (pool->chunks.count > count) {
        if (starts_allocation(--pool->chunks.count))
            free(pool->chunks.items[pool->chunks.count]);
    }
    pool->highest_id = pool->free_id = 0;
}

void pool_give_back(Pool *pool, void *item) {
    Entry *entry = item;
    if (entry->key_size > INLINE_KEY_SIZE)
        free(entry->key.far);
    entry->next = pool->free_id;
    pool->free_id = entry->id;
    if (--pool->in_use == 0)
        keep_chunks(pool, 1);
}

void pool_give_back_all(Pool *pool) {
    for (uint32_t id = 1; pool->has_far_keys && id <= pool->in_use; id++) {
        const Entry *entry = pool_entry(pool, id);
        if (entry->key_size > INLINE_KEY_SIZE)
            free(entry->key.far);
    }
    pool->in_use = 0;
    pool->has_far_keys = false;
    keep_chunks(pool, 1);
}

void pool_free(Pool *pool) {
    keep_chunks(pool, 0);
    free(pool->chunks.items);
}

static void place(Table *table, Slot slot) {
    uint32_t at = slot.hash & table->mask;
    while (table->slots[at].id)
        at = (at + 1) & table->mask;
    table->slots[at] = slot;
}

static void resize(Table *table, size_t size) {
    Slot *old = table->slots;
    size_t old_size = old ? (size_t)table->mask + 1 : 0;
    table->slots = allocate_slots(size, sizeof *old);
    table->mask = (uint32_t)(size - 1);
    for (size_t i = 0; i < old_size; i++) {
        if (old[i].id)
            place(table, old[i]);
    }
    free(old);
}

static void link_last(Table *table, Entry *entry) {
    entry->previous = table->last;
    entry->next = 0;
    *(table->last ? &pool_entry(table->pool, table->last)->next : &table->first) = entry->id;
    table->last = entry->id;
}

static void unlink_entry(Table *table, const Entry *entry) {
    *(entry->previous ? &pool_entry(table->pool, entry->previous)->next : &table->first) = entry->next;
    *(entry->next ? &pool_entry(table->pool, entry->next)->previous : &table->last) = entry->previous;
}

void *table_add(Table *table, Text key, uint32_t hash) {
    size_t size = table->slots ? (size_t)table->mask + 1 : 0;
    if (table->count >= (size >= SPARSE_FROM && size <= SPARSE_UP_TO ? size / 4 : size / 4 * 3))
        resize(table, GREATER(size * 2, FEWEST_SLOTS));
    Entry *entry = pool_take(table->pool, key);
    place(table, (Slot){hash, entry->id});
    link_last(table, entry);
    table->count++;
    return entry;
}

void table_remove(Table *table, void *item) {
    const Entry *entry = item;
    uint32_t mask = table->mask, hole = table_hash(entry_key(entry)) & mask;
    while (table->slots[hole].id != entry->id)
        hole = (hole + 1) & mask;
    for (uint32_t at = (hole + 1) & mask; table->slots[at].id; at = (at + 1) & mask) {
        if (((at - table->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].id = 0;
    unlink_entry(table, entry);
    if (--table->count < mask / 16 && mask > SPARSE_UP_TO)
        resize(table, ((size_t)mask + 1) / 4);
}

void table_move_last(Table *table, void *entry) {
    unlink_entry(table, entry);
    link_last(table, entry);
}

void table_abandon(Table *table) {
    free(table->slots);
    *table = (Table){.pool = table->pool};
}

void table_abandon_for_reuse(Table *table) {
    if (table->count <= table->mask / 16) {
        table_abandon(table);
        return;
    }
    memset(table->slots, 0, ((size_t)table->mask + 1) * sizeof(Slot));
    table->count = table->first = table->last = 0;
}
