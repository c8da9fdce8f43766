// Windows on the calendar. Records go into panes, each a span of time with a table of buffers.
//
// A pane is usually a whole window. With --slide it is a piece of time that several windows share, so a record is added
// once, and window/series.c merges the panes of each window as it closes. That cannot work for late rows, or where a
// count or limit flushes one window's buffer early: there a record is added to a pane for each window that holds it.
#include "window/aligned.h"

#include "base/heap.h"
#include "window/series.h"

#include <stdlib.h>

enum { LONGEST_FILLED_HOLE = 100000 };

typedef struct Pane {
    Entry entry;    // its key is its start
    Deadline start; // the heap orders panes by it
    Instant end;
    Instant first_end; // of the earliest window that it belongs to
    Table buffers;
    bool late;
} Pane;

typedef struct {
    Table by_start;
    Heap in_order;
} Panes;

typedef struct {
    Pool pool;
    Panes open, late;
    Pane *recent; // the open pane that took the last record, if a record needs only one
    bool shared;  // panes are pieces of windows
    SeriesSet series;
    Instant fill_from; // the start of the next window to fill; NEVER until there is a group to fill it for
} Aligned;

static void *create(Windows *windows) {
    Aligned *own = allocate(sizeof *own);
    *own = (Aligned){.pool = {.entry_size = sizeof(Pane)},
                     .open = {.by_start = {.pool = &own->pool}},
                     .late = {.by_start = {.pool = &own->pool}},
                     .shared = windows->job->slides && !windows->limited,
                     .fill_from = NEVER};
    series_init(&own->series);
    return own;
}

static Pane *first_pane(const Panes *panes) {
    return panes->in_order.count ? OWNER_OF(panes->in_order.items[0], Pane, start) : NULL;
}

// Its buffers must be gone, or have been taken over.
static void remove_pane(Windows *windows, Pane *pane) {
    Aligned *own = windows->own;
    Panes *panes = pane->late ? &own->late : &own->open;
    if (own->recent == pane)
        own->recent = NULL;
    windows->busy = NULL;
    table_abandon(&pane->buffers);
    heap_remove(&panes->in_order, &pane->start);
    table_remove(&panes->by_start, pane);
    pool_give_back(&own->pool, pane);
}

static void free_panes(Windows *windows, Panes *panes) {
    for (Pane *pane; (pane = first_pane(panes)); remove_pane(windows, pane)) {
        TABLE_EACH (Buffer, buffer, &pane->buffers)
            discard_buffer(windows, buffer);
    }
    table_abandon(&panes->by_start);
    free(panes->in_order.items);
}

static void destroy(Windows *windows) {
    Aligned *own = windows->own;
    free_panes(windows, &own->open);
    free_panes(windows, &own->late);
    series_free(windows, &own->series);
    pool_free(&own->pool);
    free(own);
}

// The start of the first window that holds the pane and ends after `after`.
static Instant first_window(const Windows *windows, const Pane *pane, Instant after) {
    const Aligned *own = windows->own;
    Instant start = pane->start.due;
    return own->shared ? calendar_first_holding(&windows->job->calendar, GREATER(start, after)) : start;
}

static void expect_pane(Windows *windows, Pane *pane) {
    const Calendar *calendar = &windows->job->calendar;
    if (!((const Aligned *)windows->own)->shared) {
        windows->due = LESSER(windows->due, pane->end);
        event_clock_expect(&windows->clock, pane->end);
        return;
    }
    pane->first_end = calendar_end(calendar, first_window(windows, pane, LONG_AGO));
    Instant first_open_end = calendar_end(calendar, first_window(windows, pane, windows->clock.closed));
    windows->due = LESSER(windows->due, first_open_end);
    Instant first_live = first_window(windows, pane, windows->clock.started);
    if (first_live <= pane->start.due)
        event_clock_expect(&windows->clock, calendar_end(calendar, first_live));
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
    pane->end = pane->first_end = place.span.end;
    pane->late = place.late;
    pane->buffers.pool = &windows->buffers;
    heap_add(&panes->in_order, &pane->start, place.span.start);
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

static void add_at(Windows *windows, Place place, const Record *record) {
    Aligned *own = windows->own;
    Buffer *buffer;
    do
        buffer = find_buffer(windows, find_pane(windows, place), record->key, record->hash);
    while (windows->tied && flush_to_make_room(windows, buffer, record));
    if (!place.late && (own->shared || !windows->job->slides))
        own->recent = buffer->pane;
    add_to_buffer(windows, buffer, record);
}

static void add_to_sliding_windows(Windows *windows, const Record *record, Instant time) {
    const Calendar *calendar = &windows->job->calendar;
    bool shared = ((const Aligned *)windows->own)->shared;
    if (shared && time >= windows->clock.closed) {
        add_at(windows, (Place){calendar_pane(calendar, time), false}, record);
        return;
    }
    Instant first = calendar_first_holding(calendar, time);
    for (Instant start = first; start <= time; start = calendar_next(calendar, start)) {
        Instant end = calendar_end(calendar, start);
        bool late = end <= windows->clock.closed;
        if (late && start == first)
            note_late(windows, end);
        if (shared && !late) {
            add_at(windows, (Place){calendar_pane(calendar, time), false}, record);
            return;
        }
        add_at(windows, (Place){{start, end}, late}, record);
    }
}

static void add(Windows *windows, const Record *record, Instant time) {
    Pane *recent = ((Aligned *)windows->own)->recent;
    if (LIKELY(recent && time >= recent->start.due && time < recent->end && recent->first_end > windows->clock.closed &&
               !windows->job->max_bytes)) {
        add_to_buffer(windows, find_buffer(windows, recent, record->key, record->hash), record);
    } else if (windows->job->slides) {
        add_to_sliding_windows(windows, record, time);
    } else {
        Span span = calendar_pane(&windows->job->calendar, time);
        bool late = span.end <= windows->clock.closed;
        if (late)
            note_late(windows, span.end);
        add_at(windows, (Place){span, late}, record);
    }
}

static Place place_of(const Windows *windows, const Buffer *buffer) {
    (void)windows;
    return (Place){{buffer->pane->start.due, buffer->pane->end}, buffer->pane->late};
}

static void drop(Windows *windows, Buffer *buffer) {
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
}

static void write_pane(Windows *windows, Pane *pane, Reason reason) {
    TABLE_EACH (Buffer, buffer, &pane->buffers) {
        show_buffer(windows, buffer, place_of(windows, buffer), reason);
        discard_buffer(windows, buffer);
    }
    remove_pane(windows, pane);
}

static void close_late(Windows *windows) {
    for (Pane *pane; (pane = first_pane(&((Aligned *)windows->own)->late));)
        write_pane(windows, pane, REASON_LATE);
    windows->has_late = false;
}

static void write_series(Windows *windows, Span window, Instant next_start, Reason reason) {
    Aligned *own = windows->own;
    Instant before = own->shared ? window.end : window.start + 1;
    for (Pane *pane; (pane = first_pane(&own->open)) && pane->start.due < before; remove_pane(windows, pane)) {
        TABLE_EACH (Buffer, buffer, &pane->buffers)
            series_feed(&own->series, buffer, (Span){pane->start.due, pane->end}, windows);
    }
    bool fill = windows->job->fill && (own->fill_from == NEVER || window.start >= own->fill_from);
    series_write(windows, &own->series, window, next_start, fill, reason);
    if (fill)
        own->fill_from = next_start;
}

// The start of the first window with records that ends after `after` and starts no earlier than `from`.
static Instant next_with_records(const Windows *windows, Instant after, Instant from) {
    const Aligned *own = windows->own;
    const Pane *pane = first_pane(&own->open);
    Instant start = own->series.slice_count > 0 ? calendar_first_holding(&windows->job->calendar, after)
                    : pane                      ? first_window(windows, pane, after)
                                                : NEVER;
    return GREATER(start, from);
}

// Leaves out the empty windows before `start` that are due by `closed`, if there are too many.
static void skip_long_hole(Windows *windows, Instant start, Instant closed) {
    Aligned *own = windows->own;
    const Calendar *calendar = &windows->job->calendar;
    Instant end = closed == NEVER ? start : LESSER(start, calendar_first_holding(calendar, closed));
    if (end - own->fill_from <= LONGEST_FILLED_HOLE * calendar->slide.length)
        return;
    windows->hooks.notice(windows->hooks.context, NOTICE_HOLE, (Span){own->fill_from, end});
    own->fill_from = end;
}

static void close_windows(Windows *windows, Instant was_closed, Instant closed, Reason reason) {
    Aligned *own = windows->own;
    const Job *job = windows->job;
    if (closed == NEVER)
        close_late(windows);
    windows->due = NEVER;
    for (Instant from = LONG_AGO;;) {
        Instant start = next_with_records(windows, was_closed, from);
        if (own->fill_from < start && (start != NEVER || closed != NEVER)) {
            skip_long_hole(windows, start, closed);
            start = own->fill_from;
        }
        if (start == NEVER)
            break;
        Span window = {start, calendar_end(&job->calendar, start)};
        if (window.end > closed) {
            windows->due = window.end;
            break;
        }
        close_late(windows);
        if (own->shared || job->fill) {
            from = calendar_next(&job->calendar, start);
            was_closed = GREATER(was_closed, start);
            write_series(windows, window, from, reason);
        } else {
            write_pane(windows, first_pane(&own->open), reason);
        }
    }
    if (own->fill_from != NEVER)
        windows->due = LESSER(windows->due, calendar_end(&job->calendar, own->fill_from));
}

static void list_panes(Windows *windows, const Panes *panes, PlacedList *all) {
    TABLE_EACH (Pane, pane, &panes->by_start) {
        TABLE_EACH (Buffer, buffer, &pane->buffers)
            LIST_ADD(*all, (Placed){buffer, place_of(windows, buffer)});
    }
}

static void list(Windows *windows, PlacedList *all) {
    Aligned *own = windows->own;
    list_panes(windows, &own->open, all);
    list_panes(windows, &own->late, all);
    series_list(&own->series, all);
}

static Buffer *restore(Windows *windows, Text key, Place place) {
    const Calendar *calendar = &windows->job->calendar;
    // The bounds are worked out again, since the zone's rules may have changed since they were saved.
    Instant start = calendar_floor(calendar, place.span.start), end = calendar_end(calendar, start);
    place.late |= end <= windows->clock.closed;
    bool is_piece = ((Aligned *)windows->own)->shared && !place.late;
    place.span = is_piece ? calendar_pane(calendar, place.span.start) : (Span){start, end};
    return find_buffer(windows, find_pane(windows, place), key, table_hash(key));
}

void aligned_save_fill(const Windows *windows, Bytes *out) {
    const Aligned *own = windows->own;
    put_unsigned(out, own->series.by_key.count);
    if (own->series.by_key.count > 0)
        put_signed(out, own->fill_from);
    TABLE_EACH (Entry, series, &own->series.by_key)
        put_text(out, entry_key(series));
}

void aligned_load_fill(Windows *windows, Decoder *in) {
    Aligned *own = windows->own;
    size_t count = take_count(in);
    Instant from = count > 0 ? take_instant(in) : 0;
    in->failed |= from == LONG_AGO;
    for (size_t i = 0; i < count && !in->failed; i++) {
        Text key = group_take_key(windows->job, in);
        table_find_or_add(&own->series.by_key, key, table_hash(key));
    }
    if (count > 0 && !in->failed) {
        own->fill_from = calendar_floor(&windows->job->calendar, from);
        windows->due = calendar_end(&windows->job->calendar, own->fill_from);
    }
}

const Kind aligned_kind = {create, destroy, add, close_windows, close_late, place_of, drop, list, restore};
