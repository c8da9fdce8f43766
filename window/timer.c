// One buffer for each group, flushed -w after its first record, if there is a -w. All timers are equally long, so the
// table's own order is the order of the deadlines.
#include "window/kind.h"

#include <stdlib.h>

static void *create(Windows *windows) {
    Table *table = allocate(sizeof *table);
    *table = (Table){.pool = &windows->buffers};
    windows->busy = table;
    return table;
}

static void destroy(Windows *windows) {
    TABLE_EACH (Buffer, buffer, windows->own)
        discard_buffer(windows, buffer);
    table_abandon(windows->own);
    free(windows->own);
}

static Instant due_of(const Windows *windows, const Buffer *buffer) {
    const Job *job = windows->job;
    return buffer && job->windows == WINDOWS_TIMER ? buffer->opened + job->calendar.length.length : NEVER;
}

static Buffer *open_buffer(Windows *windows, Text key, uint32_t hash, Instant time) {
    Buffer *buffer = table_add(windows->own, key, hash);
    buffer->opened = (int64_t)time;
    windows->due = LESSER(windows->due, due_of(windows, buffer));
    return buffer;
}

static void add(Windows *windows, const Record *record, Instant time) {
    Buffer *buffer = table_find(windows->own, record->key, record->hash);
    if (UNLIKELY(!buffer || (windows->tied && flush_to_make_room(windows, buffer, record))))
        buffer = open_buffer(windows, record->key, record->hash, time);
    add_to_buffer(windows, buffer, record);
}

static Place place_of(const Windows *windows, const Buffer *buffer) {
    Moment now = windows->now;
    return (Place){{buffer->opened + (now.wall - now.steady), now.wall}, false};
}

static void drop(Windows *windows, Buffer *buffer) {
    table_remove(windows->own, buffer);
    discard_buffer(windows, buffer);
}

static void close_buffers(Windows *windows, Instant was_closed, Instant closed, Reason reason) {
    (void)was_closed;
    Table *table = windows->own;
    TABLE_EACH (Buffer, buffer, table) {
        if (due_of(windows, buffer) > closed)
            break;
        show_buffer(windows, buffer, place_of(windows, buffer), reason);
        if (closed != NEVER)
            table_remove(table, buffer);
        discard_buffer(windows, buffer);
    }
    if (closed == NEVER)
        table_abandon(table);
    windows->due = due_of(windows, table_first(table));
}

static void list(Windows *windows, PlacedList *all) {
    TABLE_EACH (Buffer, buffer, windows->own)
        LIST_ADD(*all, (Placed){buffer, place_of(windows, buffer)});
}

static Buffer *restore(Windows *windows, Text key, Place place) {
    uint32_t hash = table_hash(key);
    Buffer *buffer = table_find(windows->own, key, hash);
    // If the clock was set back between runs, the timer starts now.
    Instant opened = place.span.start > 0 ? LESSER(place.span.start, windows->now.steady) : windows->now.steady;
    return buffer ? buffer : open_buffer(windows, key, hash, opened);
}

const Kind timer_kind = {
    .create = create,
    .destroy = destroy,
    .add = add,
    .close = close_buffers,
    .place_of = place_of,
    .drop = drop,
    .list = list,
    .restore = restore,
};
