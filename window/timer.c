// One buffer for each group, flushed -w after its first record, if there is a -w. All timers are equally long, so the
// table's own order is the order of the deadlines.
#include "window/schedule.h"

typedef struct {
    Schedule schedule;
    Table by_key;
} Timers;

static Table *table_of(Schedule *schedule) {
    return &((Timers *)schedule)->by_key;
}

static void init(Schedule *schedule) {
    table_of(schedule)->pool = &schedule->buffers.pool;
    schedule->busy = table_of(schedule);
}

static void release(Schedule *schedule) {
    TABLE_EACH (Buffer, buffer, table_of(schedule))
        discard_buffer(&schedule->buffers, buffer);
    table_abandon(table_of(schedule));
}

static Instant due_of(const Schedule *schedule, const Buffer *buffer) {
    return buffer ? timer_due(schedule->job, buffer->opened) : NEVER;
}

static Buffer *open_buffer(Schedule *schedule, Text key, uint32_t hash, Instant time) {
    Buffer *buffer = table_add(table_of(schedule), key, hash);
    buffer->opened = (int64_t)time;
    schedule->due = LESSER(schedule->due, due_of(schedule, buffer));
    return buffer;
}

static void add(Schedule *schedule, const Record *record, Instant time) {
    Buffer *buffer = table_find(table_of(schedule), record->key, record->hash);
    if (UNLIKELY(!buffer || (schedule->buffers.tied && flush_to_make_room(schedule, buffer, record))))
        buffer = open_buffer(schedule, record->key, record->hash, time);
    add_to_buffer(schedule, buffer, record);
}

static Place place_of(const Schedule *schedule, const Buffer *buffer) {
    return place_since(schedule, buffer->opened);
}

static void drop(Schedule *schedule, Buffer *buffer) {
    table_remove(table_of(schedule), buffer);
    discard_buffer(&schedule->buffers, buffer);
}

static void close_buffers(Schedule *schedule, Instant was_closed, Instant closed, Reason reason) {
    (void)was_closed;
    Table *table = table_of(schedule);
    TABLE_EACH (Buffer, buffer, table) {
        if (due_of(schedule, buffer) > closed)
            break;
        show_buffer(&schedule->buffers, buffer, place_of(schedule, buffer), reason);
        if (closed != NEVER)
            table_remove(table, buffer);
        discard_buffer(&schedule->buffers, buffer);
    }
    if (closed == NEVER)
        table_abandon(table);
    schedule->due = due_of(schedule, table_first(table));
}

static void list(Schedule *schedule, PlacedList *all) {
    TABLE_EACH (Buffer, buffer, table_of(schedule))
        LIST_ADD(*all, (Placed){buffer, place_of(schedule, buffer)});
}

static Buffer *restore(Schedule *schedule, Text key, Place place) {
    uint32_t hash = table_hash(key);
    Buffer *buffer = table_find(table_of(schedule), key, hash);
    return buffer ? buffer : open_buffer(schedule, key, hash, opening_of(schedule, place));
}

static void evict(Schedule *schedule) {
    TABLE_EACH (Buffer, buffer, table_of(schedule))
        overflow_add_buffer(schedule->overflow, (Span){0}, buffer);
    release(schedule);
}

const Kind timer_kind = {
    .size = sizeof(Timers),
    .init = init,
    .release = release,
    .add = add,
    .close = close_buffers,
    .place_of = place_of,
    .drop = drop,
    .list = list,
    .restore = restore,
    .evict = evict,
};
