// Windows on the calendar. Records go into panes, each a span of time with a table of buffers.
//
// A pane is usually a whole window. With --slide it is a span of time that several windows share, so a record is added
// once, and window/series.c merges the panes of each window as it closes. That cannot work where a count or limit
// flushes one window's buffer early: there a record is added to a pane for each window that holds it. So without
// --batch, panes are shared until a limit could fire.
//
// Late records have panes of their own, which are written and emptied whenever a window closes. So no window closes
// while they wait, and a shared pane among them counts for exactly those of its windows that are closed. With
// --on-late revise they are handed to window/revision.c instead, which merges them with the panes on the shelf.
//
// While the open buffers are on disk (window/overflow.h), only the next pane to be written is here, and it is empty.
#include "base/heap.h"
#include "window/estimate.h"
#include "window/revision.h"
#include "window/series.h"
#include "window/spill.h"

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

// How far --fill has come. Both are starts of windows, and they differ after a hole that was too long to fill.
typedef struct {
    Instant next;    // NEVER until there is a group to fill for
    Instant reached; // the windows before it have had their empty rows
} Fill;

typedef struct {
    Schedule schedule;
    Pool pool;
    Panes open, late;
    Pane *recent;       // the open pane that took the last record, if a record needs only one
    bool shared;        // panes are parts of windows
    Estimate *estimate; // NULL unless they are shared although there is a limit
    Instant first_live; // the start of the first window that had not ended when aggr started
    Fill fill;
} Aligned;

// Makes a group known to --fill. The first such group gets rows from the window at `start` on.
static void fill_group(Schedule *schedule, Text key, Instant start) {
    Aligned *own = (Aligned *)schedule;
    table_find_or_add(&own->open.series.by_key, key, table_hash(key));
    if (own->fill.next != NEVER)
        return;
    own->fill.next = start;
    schedule->due = LESSER(schedule->due, calendar_end(&schedule->job->calendar, start));
}

static void init(Schedule *schedule) {
    Aligned *own = (Aligned *)schedule;
    const Job *job = schedule->job;
    own->pool.entry_size = sizeof(Pane);
    own->open.by_start.pool = own->late.by_start.pool = &own->pool;
    series_init(&own->open.series);
    series_init(&own->late.series);
    if (job->slides && job_has_limit(job) && !job->batch.value) {
        own->estimate = estimate_new(job);
        apply_limits(schedule, false);
    }
    own->shared = job->slides && !schedule->limited;
    own->first_live = calendar_first_holding(&job->calendar, schedule->clock.started);
    own->fill = (Fill){NEVER, LONG_AGO};
    // Without -g the one group is known from the start, so a source that never sends anything gets its rows too.
    if (job->fill && !job->time && job->keys.count == 0)
        fill_group(schedule, text_of(""), calendar_floor(&job->calendar, schedule->clock.started));
}

static Pane *first_pane(const Panes *panes) {
    return panes->in_order.count ? OWNER_OF(panes->in_order.items[0].deadline, Pane, deadline) : NULL;
}

// Its buffers must be gone, or have been taken over.
static void remove_pane(Schedule *schedule, Pane *pane) {
    Aligned *own = (Aligned *)schedule;
    Panes *panes = pane->late ? &own->late : &own->open;
    if (own->recent == pane)
        own->recent = NULL;
    schedule->busy = NULL;
    table_abandon(&pane->buffers);
    heap_remove(&panes->in_order, &pane->deadline);
    table_remove(&panes->by_start, pane);
    pool_give_back(&own->pool, pane);
}

static void empty_panes(Schedule *schedule, Panes *panes, bool keep_groups) {
    for (Pane *pane; (pane = first_pane(panes)); remove_pane(schedule, pane)) {
        TABLE_EACH (Buffer, buffer, &pane->buffers)
            discard_buffer(&schedule->buffers, buffer);
    }
    series_evict(&schedule->buffers, &panes->series, NEVER, keep_groups);
}

static void free_panes(Schedule *schedule, Panes *panes) {
    empty_panes(schedule, panes, false);
    series_free(&panes->series);
    table_abandon(&panes->by_start);
    free(panes->in_order.items);
}

static void release(Schedule *schedule) {
    Aligned *own = (Aligned *)schedule;
    free_panes(schedule, &own->open);
    free_panes(schedule, &own->late);
    pool_free(&own->pool);
    estimate_free(own->estimate);
}

// The start of the first window that the pane belongs to.
static Instant first_window(const Schedule *schedule, const Pane *pane) {
    bool shared = ((const Aligned *)schedule)->shared;
    return shared ? calendar_first_holding(&schedule->job->calendar, pane->start) : pane->start;
}

// The start of the first window that is open while those that end by `closed` are not.
static Instant first_open_window(const Schedule *schedule, Instant closed) {
    return closed == LONG_AGO ? LONG_AGO : calendar_first_holding(&schedule->job->calendar, closed);
}

// Notes when a new pane is due. Windows that ended before the run began are held back until a current one closes, so
// the clock is also told of the first current window that the pane gives a row.
static void expect_pane(Schedule *schedule, Pane *pane) {
    const Aligned *own = (const Aligned *)schedule;
    const Calendar *calendar = &schedule->job->calendar;
    Instant first = first_window(schedule, pane), closed = schedule->clock.closed;
    pane->first_end = own->shared ? calendar_end(calendar, first) : pane->end;
    Instant due =
        pane->first_end > closed ? pane->first_end : calendar_end(calendar, first_open_window(schedule, closed));
    schedule->due = LESSER(schedule->due, due);
    if (first >= own->first_live)
        event_clock_expect(&schedule->clock, pane->first_end);
    else if (schedule->job->fill || pane->start >= own->first_live)
        event_clock_expect(&schedule->clock, calendar_end(calendar, own->first_live));
}

static Pane *find_pane(Schedule *schedule, Place place) {
    Aligned *own = (Aligned *)schedule;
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
    pane->buffers.pool = &schedule->buffers.pool;
    heap_add(&panes->in_order, &pane->deadline, place.span.start);
    if (!place.late)
        expect_pane(schedule, pane);
    return pane;
}

static Buffer *find_buffer(Schedule *schedule, Pane *pane, Text key, uint32_t hash) {
    Buffer *buffer = table_find_or_add(&pane->buffers, key, hash);
    buffer->pane = pane;
    schedule->busy = &pane->buffers;
    return buffer;
}

static void add_at(Schedule *schedule, Place place, const Record *record) {
    Aligned *own = (Aligned *)schedule;
    if (UNLIKELY(schedule->overflow) && !place.late) {
        expect_pane(schedule, &(Pane){.start = place.span.start, .end = place.span.end});
        overflow_add_record(schedule->overflow, place.span.start, record, 0);
        return;
    }
    Buffer *buffer;
    do
        buffer = find_buffer(schedule, find_pane(schedule, place), record->key, record->hash);
    while (schedule->buffers.tied && flush_to_make_room(schedule, buffer, record));
    if (!place.late && (own->shared || !schedule->job->slides))
        own->recent = buffer->pane;
    // A group that is first seen in a closed window is filled from the first open one.
    if (place.late && schedule->job->fill)
        fill_group(schedule, record->key, first_open_window(schedule, schedule->clock.closed));
    add_to_buffer(schedule, buffer, record);
}

// Counts a record whose first window has closed, at `first_end`. False if it is too late, and must be left out.
static bool admit_late(Schedule *schedule, Instant time, Instant first_end) {
    // The windows that a reading changes may be any number, unless it is within the horizon.
    bool is_too_far = schedule->job->timelines.count && first_end <= horizon_line(schedule);
    if (schedule->revises && (is_too_far || !can_revise(schedule, time))) {
        note_too_late(schedule, first_end);
        return false;
    }
    note_late(schedule, first_end);
    schedule->has_late = true;
    return true;
}

// A record may be late for some of its windows and in time for the others.
static void add_to_shared_pane(Schedule *schedule, const Record *record, Instant time) {
    const Calendar *calendar = &schedule->job->calendar;
    Span pane = calendar_pane(calendar, time);
    Instant closed = schedule->clock.closed;
    Instant first_end = time < closed ? calendar_end(calendar, calendar_first_holding(calendar, time)) : NEVER;
    if (first_end <= closed && admit_late(schedule, time, first_end))
        add_at(schedule, (Place){pane, .late = true}, record);
    if (first_end > closed || calendar_end(calendar, calendar_floor(calendar, time)) > closed)
        add_at(schedule, (Place){.span = pane}, record);
}

static void add_to_window(Schedule *schedule, const Record *record, Span window, bool is_first) {
    bool late = window.end <= schedule->clock.closed;
    if (!late || !is_first || admit_late(schedule, record->time, window.end))
        add_at(schedule, (Place){window, .late = late}, record);
}

static void add_to_each_window(Schedule *schedule, const Record *record, Instant time) {
    const Calendar *calendar = &schedule->job->calendar;
    Instant first = calendar_first_holding(calendar, time);
    for (Instant start = first; start <= time; start = calendar_next(calendar, start))
        add_to_window(schedule, record, (Span){start, calendar_end(calendar, start)}, start == first);
}

static Place place_of(const Schedule *schedule, const Buffer *buffer) {
    (void)schedule;
    return (Place){{buffer->pane->start, buffer->pane->end}, .late = buffer->pane->late};
}

static void list_panes(Schedule *schedule, const Panes *panes, PlacedList *all) {
    TABLE_EACH (Pane, pane, &panes->by_start) {
        TABLE_EACH (Buffer, buffer, &pane->buffers)
            LIST_ADD(*all, (Placed){buffer, place_of(schedule, buffer)});
    }
    series_list(&panes->series, all);
}

static void list(Schedule *schedule, PlacedList *all) {
    Aligned *own = (Aligned *)schedule;
    list_panes(schedule, &own->open, all);
    list_panes(schedule, &own->late, all);
}

// Of a record's late copy and its open one, the late one has the earlier windows.
static int compare_by_age(const void *left, const void *right) {
    const Placed *a = left, *b = right;
    return a->buffer->first != b->buffer->first ? ORDER_OF(a->buffer->first, b->buffer->first)
                                                : b->place.late - a->place.late;
}

// Gives every window buffers of its own, as old and in the same order as if it had had them from the start.
static void stop_sharing(Schedule *schedule) {
    Aligned *own = (Aligned *)schedule;
    const Calendar *calendar = &schedule->job->calendar;
    Buffers *buffers = &schedule->buffers;
    PlacedList slices = {0};
    list(schedule, &slices);
    if (slices.count > 1)
        qsort(slices.items, slices.count, sizeof(Placed), compare_by_age);
    for (Placed *slice = slices.items; slice < LIST_END(slices); slice++) {
        Buffer *original = slice->buffer;
        absorb_buffer(buffers, slice->buffer = pool_take(&buffers->pool, buffer_key(original)), original);
    }
    empty_panes(schedule, &own->open, schedule->job->fill);
    empty_panes(schedule, &own->late, false);
    estimate_free(own->estimate);
    own->estimate = NULL;
    own->shared = false;
    apply_limits(schedule, true);
    for (size_t i = 0; i < slices.count; i++) {
        Placed slice = slices.items[i];
        Text key = buffer_key(slice.buffer);
        Instant start = calendar_first_holding(calendar, slice.place.span.start);
        for (; start <= slice.place.span.start; start = calendar_next(calendar, start)) {
            Place window = {{start, calendar_end(calendar, start)}, .late = slice.place.late};
            if (window.late == (window.span.end <= schedule->clock.closed))
                absorb_buffer(buffers, find_buffer(schedule, find_pane(schedule, window), key, table_hash(key)),
                              slice.buffer);
        }
        buffer_free(schedule->job, &buffers->pool, slice.buffer);
    }
    free(slices.items);
}

// Stops sharing before the record that could make a limit fire.
static void watch_limits(Schedule *schedule, const Record *record, Instant time) {
    Estimate *estimate = ((Aligned *)schedule)->estimate;
    if (estimate_add(estimate, record, time))
        return;
    PlacedList slices = {0};
    list(schedule, &slices);
    bool is_safe = estimate_renew(estimate, &schedule->buffers, &slices, record, time);
    free(slices.items);
    if (!is_safe)
        stop_sharing(schedule);
}

static void add(Schedule *schedule, const Record *record, Instant time) {
    const Aligned *own = (const Aligned *)schedule;
    if (UNLIKELY(own->estimate))
        watch_limits(schedule, record, time);
    Pane *recent = own->recent;
    if (LIKELY(recent && time >= recent->start && time < recent->end && recent->first_end > schedule->clock.closed &&
               !(schedule->job->max_bytes && schedule->limited))) {
        add_to_buffer(schedule, find_buffer(schedule, recent, record->key, record->hash), record);
    } else if (own->shared) {
        add_to_shared_pane(schedule, record, time);
    } else if (schedule->job->slides) {
        add_to_each_window(schedule, record, time);
    } else {
        add_to_window(schedule, record, calendar_pane(&schedule->job->calendar, time), true);
    }
}

static void drop(Schedule *schedule, Buffer *buffer) {
    const Aligned *own = (const Aligned *)schedule;
    Pane *pane = buffer->pane;
    if (schedule->job->fill && !pane->late) {
        // The empty buffer stays, to show that this window needs no filling.
        untie_buffer(&schedule->buffers, buffer);
        buffer_empty(schedule->job, buffer);
        return;
    }
    table_remove(&pane->buffers, buffer);
    discard_buffer(&schedule->buffers, buffer);
    if (pane->buffers.count == 0)
        remove_pane(schedule, pane);
    if (!first_pane(&own->open) && own->fill.next == NEVER)
        schedule->due = NEVER;
}

static void evict(Schedule *schedule) {
    for (Pane *pane; (pane = first_pane(&((Aligned *)schedule)->open)); remove_pane(schedule, pane)) {
        TABLE_EACH (Buffer, buffer, &pane->buffers) {
            overflow_add_buffer(schedule->overflow, (Span){pane->start, pane->end}, buffer);
            discard_buffer(&schedule->buffers, buffer);
        }
    }
}

static void bring_next_pane_from_disk(Schedule *schedule) {
    Instant start = schedule->overflow ? overflow_first_pane(schedule->overflow) : NEVER;
    if (start != NEVER)
        find_pane(schedule, (Place){.span = calendar_pane(&schedule->job->calendar, start)});
}

// Hands over the buffers of a pane that is about to be removed, one by one, and then NULL.
static Buffer *take_from_pane(Schedule *schedule, Pane *pane) {
    Buffer *buffer = table_first(&pane->buffers);
    if (buffer)
        pane->buffers.first = buffer->entry.next;
    else if (schedule->overflow && !pane->late && !(buffer = spill_take_from_pane(schedule, pane->start)))
        bring_next_pane_from_disk(schedule);
    return buffer;
}

static void write_pane(Schedule *schedule, Pane *pane, Reason reason) {
    for (Buffer *buffer; (buffer = take_from_pane(schedule, pane));) {
        show_buffer(&schedule->buffers, buffer, (Place){{pane->start, pane->end}, .late = pane->late}, reason);
        if (schedule->keeps && !pane->late)
            keep_pane(schedule, buffer, (Span){pane->start, pane->end});
        else
            discard_buffer(&schedule->buffers, buffer);
    }
    remove_pane(schedule, pane);
}

// Hands a pane's buffers to the series, as the window that ends at `end` is about to be written.
static void feed_pane(Schedule *schedule, Panes *panes, Pane *pane, Instant end) {
    Span span = {pane->start, pane->end};
    // If an earlier window had this pane, its records are on the shelf already.
    bool keep = schedule->keeps && !pane->late && pane->first_end >= end;
    for (Buffer *buffer; (buffer = take_from_pane(schedule, pane));) {
        if (keep)
            keep_pane(schedule, buffer_copy(schedule->job, &schedule->buffers.pool, buffer), span);
        series_feed(&schedule->buffers, &panes->series, buffer, span);
    }
}

// Writes the first window that `panes` has records for, or an earlier empty one. No window that is left to write
// starts before the result.
static Instant write_window(Schedule *schedule, Panes *panes, Place window, bool fill, Reason reason) {
    bool shared = ((const Aligned *)schedule)->shared;
    if (!shared && (window.late || !schedule->job->fill)) {
        write_pane(schedule, first_pane(panes), reason);
        return window.span.start;
    }
    Instant before = shared ? window.span.end : window.span.start + 1;
    for (Pane *pane; (pane = first_pane(panes)) && pane->start < before; remove_pane(schedule, pane))
        feed_pane(schedule, panes, pane, window.span.end);
    Instant next_start = calendar_next(&schedule->job->calendar, window.span.start);
    series_write(&schedule->buffers, &panes->series, window, fill, reason);
    series_evict(&schedule->buffers, &panes->series, next_start, schedule->job->fill && !window.late);
    return next_start;
}

// The start of the first window with records, no earlier than `from`.
static Instant next_with_records(const Schedule *schedule, const Panes *panes, Instant from) {
    if (panes->series.slice_count > 0)
        return from;
    Instant start = first_pane(panes) ? first_window(schedule, first_pane(panes)) : NEVER;
    return GREATER(start, from);
}

static void revise_by_late_panes(Schedule *schedule, Panes *late, Instant closed) {
    PlacedList buffers = {0};
    for (Pane *pane; (pane = first_pane(late)); remove_pane(schedule, pane)) {
        TABLE_EACH (Buffer, buffer, &pane->buffers)
            LIST_ADD(buffers, (Placed){buffer, place_of(schedule, buffer)});
    }
    revise_windows(schedule, &buffers, closed);
    free(buffers.items);
}

static void write_late(Schedule *schedule, Instant closed) {
    Panes *late = &((Aligned *)schedule)->late;
    if (!schedule->has_late)
        return;
    // Late panes that a run with --on-late add has saved cannot revise anything.
    if (schedule->revises && first_pane(late) && can_revise(schedule, first_pane(late)->start))
        revise_by_late_panes(schedule, late, closed);
    for (Instant start = LONG_AGO; (start = next_with_records(schedule, late, start)) != NEVER;) {
        Span window = {start, calendar_end(&schedule->job->calendar, start)};
        if (window.end > closed)
            break;
        start = write_window(schedule, late, (Place){window, .late = true}, false, REASON_LATE);
    }
    empty_panes(schedule, late, false);
    schedule->has_late = false;
}

static void close_late(Schedule *schedule) {
    write_late(schedule, schedule->clock.closed);
}

// Leaves out the empty windows before `start` if there are too many. Before all is flushed, a hole is known to reach
// only as far as the clock.
static void skip_long_hole(Schedule *schedule, Instant start, Instant closed) {
    Fill *fill = &((Aligned *)schedule)->fill;
    const Calendar *calendar = &schedule->job->calendar;
    Instant end = closed == NEVER ? NEVER : first_open_window(schedule, GREATER(closed, schedule->clock.now));
    end = LESSER(end, start);
    if (end - fill->next <= LONGEST_FILLED_HOLE * calendar->slide.length)
        return;
    notify(schedule, NOTICE_HOLE, (Span){fill->next, end});
    fill->next = end;
}

// The start of the next window to write, with records or without.
static Instant next_to_write(Schedule *schedule, Instant from, Instant closed) {
    const Aligned *own = (const Aligned *)schedule;
    Instant start = next_with_records(schedule, &own->open, from);
    if (own->fill.next >= start || (start == NEVER && closed == NEVER))
        return start;
    skip_long_hole(schedule, start, closed);
    return own->fill.next;
}

// Flushing all may write the window of one wrong timestamp, years ahead. Filling must go on from the present even so.
static void keep_filling_the_present(Schedule *schedule) {
    Fill *fill = &((Aligned *)schedule)->fill;
    Instant future =
        calendar_next(&schedule->job->calendar, GREATER(schedule->buffers.now.wall, schedule->clock.closed));
    *fill = (Fill){LESSER(fill->next, future), LESSER(fill->reached, future)};
}

// A --drain has written the open windows up to `end`. They now count as closed, so that more records revise their rows.
// Those of the future stay open, or one wrong timestamp would make every record late for years.
static void close_drained(Schedule *schedule, Instant end) {
    const Calendar *calendar = &schedule->job->calendar;
    Instant last_current_end = calendar_end(calendar, calendar_floor(calendar, schedule->buffers.now.wall));
    if (end <= last_current_end)
        schedule->clock.closed = GREATER(schedule->clock.closed, end);
}

static void close_windows(Schedule *schedule, Instant was_closed, Instant closed, Reason reason) {
    Aligned *own = (Aligned *)schedule;
    const Job *job = schedule->job;
    if (closed == NEVER)
        write_late(schedule, was_closed);
    bring_next_pane_from_disk(schedule);
    Instant due = NEVER, start = first_open_window(schedule, was_closed);
    while ((start = next_to_write(schedule, start, closed)) != NEVER) {
        Span window = {start, calendar_end(&job->calendar, start)};
        if (window.end > closed) {
            due = window.end;
            break;
        }
        write_late(schedule, was_closed);
        bool fill = job->fill && start >= own->fill.reached;
        start = write_window(schedule, &own->open, (Place){.span = window}, fill && start < job->until, reason);
        if (fill)
            own->fill = (Fill){start, start};
        if (schedule->keeps && closed == NEVER)
            close_drained(schedule, window.end);
        if (schedule->keeps)
            clear_shelf(schedule, window.end);
    }
    schedule->due = due;
    if (own->fill.next == NEVER)
        return;
    if (closed == NEVER)
        keep_filling_the_present(schedule);
    schedule->due = LESSER(schedule->due, calendar_end(&job->calendar, own->fill.next));
}

static Buffer *restore(Schedule *schedule, Text key, Place place) {
    const Calendar *calendar = &schedule->job->calendar;
    // The bounds are worked out again, since the zone's rules may have changed since they were saved.
    Instant start = calendar_floor(calendar, place.span.start), end = calendar_end(calendar, start);
    place.late |= end <= schedule->clock.closed;
    place.span = ((Aligned *)schedule)->shared ? calendar_pane(calendar, place.span.start) : (Span){start, end};
    return find_buffer(schedule, find_pane(schedule, place), key, table_hash(key));
}

static Instant first_due(const Schedule *schedule, Instant time) {
    const Calendar *calendar = &schedule->job->calendar;
    return calendar_end(calendar, calendar_first_holding(calendar, time));
}

// With --slide each pane counts as one window, which it is where every slide has records.
static size_t count_old(const Schedule *schedule) {
    const Aligned *own = (const Aligned *)schedule;
    size_t count = schedule->overflow ? overflow_count_panes(schedule->overflow) : 0;
    for (size_t i = 0; i < own->open.in_order.count; i++)
        count += own->open.in_order.items[i].due < (own->shared ? schedule->clock.started : own->first_live);
    return count;
}

static void save_fill(const Schedule *schedule, Bytes *out) {
    const Aligned *own = (const Aligned *)schedule;
    const Table *groups = &own->open.series.by_key;
    if (!schedule->job->fill)
        return;
    put_unsigned(out, groups->count);
    if (groups->count > 0)
        put_signed(out, own->fill.next);
    TABLE_EACH (Entry, series, groups)
        put_text(out, entry_key(series));
}

static void load_fill(Schedule *schedule, Decoder *in) {
    Aligned *own = (Aligned *)schedule;
    size_t count = schedule->job->fill ? take_count(in) : 0;
    Instant from = count > 0 ? take_instant(in) : 0;
    in->failed |= from == LONG_AGO;
    if (count == 0 || in->failed)
        return;
    own->fill = (Fill){NEVER, calendar_floor(&schedule->job->calendar, from)};
    for (; count > 0 && !in->failed; count--)
        fill_group(schedule, group_take_key(schedule->job, in), own->fill.reached);
}

static void save(const Schedule *schedule, Bytes *out) {
    if (schedule->job->slides && job_has_limit(schedule->job))
        put_unsigned(out, ((const Aligned *)schedule)->shared);
    save_fill(schedule, out);
}

static void load(Schedule *schedule, Decoder *in) {
    const Aligned *own = (const Aligned *)schedule;
    bool may_be_shared = in->format >= 2 && schedule->job->slides && job_has_limit(schedule->job);
    bool was_shared = may_be_shared && take_at_most(in, own->shared);
    if (own->estimate && !was_shared)
        stop_sharing(schedule);
    load_fill(schedule, in);
}

const Kind aligned_kind = {
    .size = sizeof(Aligned),
    .init = init,
    .release = release,
    .add = add,
    .close = close_windows,
    .place_of = place_of,
    .drop = drop,
    .list = list,
    .restore = restore,
    .evict = evict,
    .close_late = close_late,
    .first_due = first_due,
    .count_old = count_old,
    .save = save,
    .load = load,
};
