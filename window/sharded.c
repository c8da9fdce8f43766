// One buffer for each group, kept in shards (window/shards.h), for a job in which nothing is ever due.
#include "window/schedule.h"

#include <stdlib.h>

static void release(Schedule *schedule) {
    shards_empty(schedule->shards);
}

static void add(Schedule *schedule, const Record *record, Instant time) {
    if (!shards_queue_copy(schedule->shards, record, schedule->buffers.ordinal, time))
        add_to_buffer(schedule, shards_buffer(schedule->shards, record->key, record->hash, time), record);
}

static Place place_of(const Schedule *schedule, const Buffer *buffer) {
    return place_since(schedule, buffer->opened);
}

static bool show_all(Schedule *schedule, Reason reason) {
    size_t count;
    Buffer **all = shards_list(schedule->shards, &count);
    if (count > 0)
        show_buffers(&schedule->buffers, all, count, place_since(schedule, 0), reason);
    free(all);
    return count > 0;
}

static void close_buffers(Schedule *schedule, Instant was_closed, Instant closed, Reason reason) {
    (void)was_closed, (void)closed;
    show_all(schedule, reason);
    shards_empty(schedule->shards);
}

static void list(Schedule *schedule, PlacedList *placed) {
    size_t count;
    Buffer **all = shards_list(schedule->shards, &count);
    for (size_t i = 0; i < count; i++)
        LIST_ADD(*placed, (Placed){all[i], place_of(schedule, all[i])});
    free(all);
}

static Buffer *restore(Schedule *schedule, Text key, Place place) {
    return shards_buffer(schedule->shards, key, table_hash(key), opening_of(schedule, place));
}

static void evict(Schedule *schedule) {
    const Pool *pool;
    for (size_t i = 0; (pool = shards_pool(schedule->shards, i)); i++) {
        for (uint32_t id = 1; id <= pool->in_use; id++)
            overflow_add_buffer(schedule->overflow, (Span){0}, (Buffer *)pool_entry(pool, id));
    }
    shards_empty(schedule->shards);
}

const Kind sharded_kind = {
    .size = sizeof(Schedule),
    .release = release,
    .add = add,
    .close = close_buffers,
    .place_of = place_of,
    .list = list,
    .show_all = show_all,
    .restore = restore,
    .evict = evict,
};
