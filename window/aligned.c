// Windows on the calendar. Records go into panes, each a span of time with a table of buffers.
//
// A pane is usually a whole window. With --slide it is a piece of time that several windows share, so a record is added
// once, and window/series.c merges the panes of each window as it closes. That cannot work where a count or limit
// flushes one window's buffer early: there a record is added to a pane for each window that holds it.
//
// Late records have panes of their own, which are written and emptied whenever a window closes. So no window closes
// while they wait, and a shared pane among them counts for exactly those of its windows that are closed.
#include "window/aligned.h"

#include "base/heap.h"
#include "window/series.h"

#include <stdlib.h>

enum { LONGEST_FILLED_HOLE = 100000 };

typedef struct Pane {
    Entry entry;       // its key is its start
    Deadline deadline; // in the heap, by start
    Instant start, end;
    Instant first_end; // of the earliest window that it belongs to
    Table buffers;
    bool late;
} Pane;

typedef struct {
    Table by_start;
    Heap in_order;
    SeriesSet series; // takes over the panes of a window that slides or is filled
} Panes;

// Both are starts of windows. They differ after a hole that was too long to fill.
typedef struct {
    Instant next;    // NEVER until there is a group to fill for
    Instant reached; // the windows before it have had their empty rows
} Fill;

typedef struct {
    Pool pool;
    Panes open, late;
    Pane *recent;       // the open pane that took the last record, if a record needs only one
    bool shared;        // panes are pieces of windows
    Instant first_live; // the start of the first window that had not ended when aggr started
    Fill fill;
} Aligned;

static void *create(Windows *windows) {
    Aligned *own = allocate(sizeof *own);
    *own = (Aligned){.pool = {.entry_size = sizeof(Pane)},
                     .open = {.by_start = {.pool = &own->pool}},
                     .late = {.by_start = {.pool = &own->pool}},
                     .shared = windows->job->slides && !windows->limited,
                     .first_live = calendar_first_holding(&windows->job->calendar, windows->clock.started),
                     .fill = {NEVER, LONG_AGO}};
    series_init(&own->open.series);
    series_init(&own->late.series);
    return own;
}

static Pane *first_pane(const Panes *panes) {
    return panes->in_order.count ? OWNER_OF(panes->in_order.items[0].deadline, Pane, deadline) : NULL;
}

// Its buffers must be gone, or have been taken over.
static void remove_pane(Windows *windows, Pane *pane) {
    Aligned *own = windows->own;
    Panes *panes = pane->late ? &own->late : &own->open;
    if (own->recent == pane)
        own->recent = NULL;
    windows->busy = NULL;
    table_abandon(&pane->buffers);
    heap_remove(&panes->in_order, &pane->deadline);
    table_remove(&panes->by_start, pane);
    pool_give_back(&own->pool, pane);
}

static void empty_panes(Windows *windows, Panes *panes) {
    for (Pane *pane; (pane = first_pane(panes)); remove_pane(windows, pane)) {
        TABLE_EACH (Buffer, buffer, &pane->buffers)
            discard_buffer(windows, buffer);
    }
    series_evict(windows, &panes->series, NEVER, false);
}

static void free_panes(Windows *windows, Panes *panes) {
    empty_panes(windows, panes);
    series_free(&panes->series);
    table_abandon(&panes->by_start);
    free(panes->in_order.items);
}

static void destroy(Windows *windows) {
    Aligned *own = windows->own;
    free_panes(windows, &own->open);
    free_panes(windows, &own->late);
    pool_free(&own->pool);
    free(own);
}

// The start of the first window that the pane belongs to.
static Instant first_window(const Windows *windows, const Pane *pane) {
    bool shared = ((const Aligned *)windows->own)->shared;
    return shared ? calendar_first_holding(&windows->job->calendar, pane->start) : pane->start;
}

// The start of the first window that is open while those that end by `closed` are not.
static Instant first_open_window(const Windows *windows, Instant closed) {
    return closed == LONG_AGO ? LONG_AGO : calendar_first_holding(&windows->job->calendar, closed);
}

// Notes when a new pane is first due, and when it first makes a row for a window that is no history.
static void expect_pane(Windows *windows, Pane *pane) {
    const Aligned *own = windows->own;
    const Calendar *calendar = &windows->job->calendar;
    Instant first = first_window(windows, pane), closed = windows->clock.closed;
    pane->first_end = own->shared ? calendar_end(calendar, first) : pane->end;
    Instant due =
        pane->first_end > closed ? pane->first_end : calendar_end(calendar, first_open_window(windows, closed));
    windows->due = LESSER(windows->due, due);
    if (first >= own->first_live)
        event_clock_expect(&windows->clock, pane->first_end);
    else if (windows->job->fill || pane->start >= own->first_live)
        event_clock_expect(&windows->clock, calendar_end(calendar, own->first_live));
}

static Pane *find_pane(Windows *windows, Place place) {
    Aligned *own = windows->own;
    Panes *panes = place.late ? &own->late : &own->open;
    Text key = {(const char *)&place.span.start, sizeof place.span.start};
    uint32_t hash = table_hash(key);
    Pane *pane = table_find(&panes->by_start, key, hash);
    if (pane)
        return pane;
    pane = table_add(&panes->by_start, key, hash);
    pane->start = place.span.start;
    pane->end = place.span.end;
    pane->late = place.late;
    pane->buffers.pool = &windows->buffers;
    heap_add(&panes->in_order, &pane->deadline, place.span.start);
    if (!place.late)
        expect_pane(windows, pane);
    return pane;
}

static Buffer *find_buffer(Windows *windows, Pane *pane, Text key, uint32_t hash) {
    Buffer *buffer = table_find_or_add(&pane->buffers, key, hash);
    buffer->pane = pane;
    windows->busy = &pane->buffers;
    return buffer;
}

// A group that is first seen in a closed window is filled from the first open one.
static void fill_after_late(Windows *windows, const Record *record) {
    Aligned *own = windows->own;
    table_find_or_add(&own->open.series.by_key, record->key, record->hash);
    if (own->fill.next != NEVER)
        return;
    own->fill.next = first_open_window(windows, windows->clock.closed);
    windows->due = LESSER(windows->due, calendar_end(&windows->job->calendar, own->fill.next));
}

static void add_at(Windows *windows, Place place, const Record *record) {
    Aligned *own = windows->own;
    Buffer *buffer;
    do
        buffer = find_buffer(windows, find_pane(windows, place), record->key, record->hash);
    while (windows->tied && flush_to_make_room(windows, buffer, record));
    if (!place.late && (own->shared || !windows->job->slides))
        own->recent = buffer->pane;
    if (place.late && windows->job->fill)
        fill_after_late(windows, record);
    add_to_buffer(windows, buffer, record);
}

// A record may be late for some of its windows and in time for the others.
static void add_to_shared_pane(Windows *windows, const Record *record, Instant time) {
    const Calendar *calendar = &windows->job->calendar;
    Span pane = calendar_pane(calendar, time);
    Instant closed = windows->clock.closed;
    Instant first_end = time < closed ? calendar_end(calendar, calendar_first_holding(calendar, time)) : NEVER;
    if (first_end <= closed) {
        note_late(windows, first_end);
        add_at(windows, (Place){pane, true}, record);
    }
    if (first_end > closed || calendar_end(calendar, calendar_floor(calendar, time)) > closed)
        add_at(windows, (Place){pane, false}, record);
}

static void add_to_window(Windows *windows, const Record *record, Span window, bool is_first) {
    bool late = window.end <= windows->clock.closed;
    if (late && is_first)
        note_late(windows, window.end);
    add_at(windows, (Place){window, late}, record);
}

static void add_to_each_window(Windows *windows, const Record *record, Instant time) {
    const Calendar *calendar = &windows->job->calendar;
    Instant first = calendar_first_holding(calendar, time);
    for (Instant start = first; start <= time; start = calendar_next(calendar, start))
        add_to_window(windows, record, (Span){start, calendar_end(calendar, start)}, start == first);
}

static void add(Windows *windows, const Record *record, Instant time) {
    const Aligned *own = windows->own;
    Pane *recent = own->recent;
    if (LIKELY(recent && time >= recent->start && time < recent->end && recent->first_end > windows->clock.closed &&
               !windows->job->max_bytes)) {
        add_to_buffer(windows, find_buffer(windows, recent, record->key, record->hash), record);
    } else if (own->shared) {
        add_to_shared_pane(windows, record, time);
    } else if (windows->job->slides) {
        add_to_each_window(windows, record, time);
    } else {
        add_to_window(windows, record, calendar_pane(&windows->job->calendar, time), true);
    }
}

static Place place_of(const Windows *windows, const Buffer *buffer) {
    (void)windows;
    return (Place){{buffer->pane->start, buffer->pane->end}, buffer->pane->late};
}

static void drop(Windows *windows, Buffer *buffer) {
    const Aligned *own = windows->own;
    Pane *pane = buffer->pane;
    if (windows->job->fill && !pane->late) {
        // The empty buffer stays, to show that this window needs no filling.
        untie(windows, buffer);
        buffer_empty(windows->job, buffer);
        return;
    }
    table_remove(&pane->buffers, buffer);
    discard_buffer(windows, buffer);
    if (pane->buffers.count == 0)
        remove_pane(windows, pane);
    if (!first_pane(&own->open) && own->fill.next == NEVER)
        windows->due = NEVER;
}

static void write_pane(Windows *windows, Pane *pane, Reason reason) {
    TABLE_EACH (Buffer, buffer, &pane->buffers) {
        show_buffer(windows, buffer, place_of(windows, buffer), reason);
        discard_buffer(windows, buffer);
    }
    remove_pane(windows, pane);
}

// Writes the first window that `panes` has records for, or an earlier empty one. No window that is left to write
// starts before the result.
static Instant write_window(Windows *windows, Panes *panes, Place window, bool fill, Reason reason) {
    bool shared = ((const Aligned *)windows->own)->shared;
    if (!shared && (window.late || !windows->job->fill)) {
        write_pane(windows, first_pane(panes), reason);
        return window.span.start;
    }
    Instant before = shared ? window.span.end : window.span.start + 1;
    for (Pane *pane; (pane = first_pane(panes)) && pane->start < before; remove_pane(windows, pane)) {
        TABLE_EACH (Buffer, buffer, &pane->buffers)
            series_feed(windows, &panes->series, buffer, (Span){pane->start, pane->end});
    }
    Instant next_start = calendar_next(&windows->job->calendar, window.span.start);
    series_write(windows, &panes->series, window, fill, reason);
    series_evict(windows, &panes->series, next_start, windows->job->fill && !window.late);
    return next_start;
}

// The start of the first window with records, no earlier than `from`.
static Instant next_with_records(const Windows *windows, const Panes *panes, Instant from) {
    if (panes->series.slice_count > 0)
        return from;
    Instant start = first_pane(panes) ? first_window(windows, first_pane(panes)) : NEVER;
    return GREATER(start, from);
}

static void write_late(Windows *windows, Instant closed) {
    Panes *late = &((Aligned *)windows->own)->late;
    if (!windows->has_late)
        return;
    for (Instant start = LONG_AGO; (start = next_with_records(windows, late, start)) != NEVER;) {
        Span window = {start, calendar_end(&windows->job->calendar, start)};
        if (window.end > closed)
            break;
        start = write_window(windows, late, (Place){window, true}, false, REASON_LATE);
    }
    empty_panes(windows, late);
    windows->has_late = false;
}

static void close_late(Windows *windows) {
    write_late(windows, windows->clock.closed);
}

// Leaves out the empty windows before `start` if there are too many. Before all is flushed, a hole is known to reach
// only as far as the clock.
static void skip_long_hole(Windows *windows, Instant start, Instant closed) {
    Fill *fill = &((Aligned *)windows->own)->fill;
    const Calendar *calendar = &windows->job->calendar;
    Instant end = closed == NEVER ? NEVER : first_open_window(windows, GREATER(closed, windows->clock.now));
    end = LESSER(end, start);
    if (end - fill->next <= LONGEST_FILLED_HOLE * calendar->slide.length)
        return;
    windows->hooks.notice(windows->hooks.context, NOTICE_HOLE, (Span){fill->next, end});
    fill->next = end;
}

// The start of the next window to write, with records or without.
static Instant next_to_write(Windows *windows, Instant from, Instant closed) {
    const Aligned *own = windows->own;
    Instant start = next_with_records(windows, &own->open, from);
    if (own->fill.next >= start || (start == NEVER && closed == NEVER))
        return start;
    skip_long_hole(windows, start, closed);
    return own->fill.next;
}

// Flushing all may write the window of one wrong timestamp, years ahead.
static void keep_filling_the_present(Windows *windows) {
    Fill *fill = &((Aligned *)windows->own)->fill;
    Instant future = calendar_next(&windows->job->calendar, GREATER(windows->now.wall, windows->clock.closed));
    *fill = (Fill){LESSER(fill->next, future), LESSER(fill->reached, future)};
}

static void close_windows(Windows *windows, Instant was_closed, Instant closed, Reason reason) {
    Aligned *own = windows->own;
    const Job *job = windows->job;
    if (closed == NEVER)
        write_late(windows, was_closed);
    windows->due = NEVER;
    Instant start = first_open_window(windows, was_closed);
    while ((start = next_to_write(windows, start, closed)) != NEVER) {
        Span window = {start, calendar_end(&job->calendar, start)};
        if (window.end > closed) {
            windows->due = window.end;
            break;
        }
        write_late(windows, was_closed);
        bool fill = job->fill && start >= own->fill.reached;
        start = write_window(windows, &own->open, (Place){window, false}, fill, reason);
        if (fill)
            own->fill = (Fill){start, start};
    }
    if (own->fill.next == NEVER)
        return;
    if (closed == NEVER)
        keep_filling_the_present(windows);
    windows->due = LESSER(windows->due, calendar_end(&job->calendar, own->fill.next));
}

static void list_panes(Windows *windows, const Panes *panes, PlacedList *all) {
    TABLE_EACH (Pane, pane, &panes->by_start) {
        TABLE_EACH (Buffer, buffer, &pane->buffers)
            LIST_ADD(*all, (Placed){buffer, place_of(windows, buffer)});
    }
    series_list(&panes->series, all);
}

static void list(Windows *windows, PlacedList *all) {
    Aligned *own = windows->own;
    list_panes(windows, &own->open, all);
    list_panes(windows, &own->late, all);
}

static Buffer *restore(Windows *windows, Text key, Place place) {
    const Calendar *calendar = &windows->job->calendar;
    // The bounds are worked out again, since the zone's rules may have changed since they were saved.
    Instant start = calendar_floor(calendar, place.span.start), end = calendar_end(calendar, start);
    place.late = end <= windows->clock.closed;
    place.span = ((Aligned *)windows->own)->shared ? calendar_pane(calendar, place.span.start) : (Span){start, end};
    return find_buffer(windows, find_pane(windows, place), key, table_hash(key));
}

void aligned_save_fill(const Windows *windows, Bytes *out) {
    const Aligned *own = windows->own;
    const Table *groups = &own->open.series.by_key;
    put_unsigned(out, groups->count);
    if (groups->count > 0)
        put_signed(out, own->fill.next);
    TABLE_EACH (Entry, series, groups)
        put_text(out, entry_key(series));
}

void aligned_load_fill(Windows *windows, Decoder *in) {
    Aligned *own = windows->own;
    size_t count = take_count(in);
    Instant from = count > 0 ? take_instant(in) : 0;
    in->failed |= from == LONG_AGO;
    for (size_t i = 0; i < count && !in->failed; i++) {
        Text key = group_take_key(windows->job, in);
        table_find_or_add(&own->open.series.by_key, key, table_hash(key));
    }
    if (count > 0 && !in->failed) {
        own->fill.next = own->fill.reached = calendar_floor(&windows->job->calendar, from);
        windows->due = calendar_end(&windows->job->calendar, own->fill.next);
    }
}

const Kind aligned_kind = {
    .create = create,
    .destroy = destroy,
    .add = add,
    .close = close_windows,
    .close_late = close_late,
    .place_of = place_of,
    .drop = drop,
    .list = list,
    .restore = restore,
};
