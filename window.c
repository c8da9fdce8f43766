// The life of a buffer, whatever its window:
//
//   record -> event clock -> [batch detector] -> the kind of window finds its buffers -> add -> counts and limits
//   time   -> event clock -> `closed` moves   -> the kind of window flushes what is due
//
// window/timer.c, aligned.c and gap.c are the kinds. Each keeps `due`, the first moment at which it could have work,
// so that a record or a tick costs one comparison while nothing is due, however many buffers are open.
#include "window.h"

#include "window/batch.h"
#include "window/kind.h"

#include <stdlib.h>

// Entries beyond which a table no longer stays in the cache beside the input.
enum { LARGE_TABLE = 8192 };

Windows *windows_new(const Job *job, WindowHooks hooks, Moment now, bool live) {
    Windows *windows = allocate(sizeof *windows);
    bool tied = job->max_bytes || job->max_groups || job->batch.value;
    *windows = (Windows){
        .job = job,
        .hooks = hooks,
        .kind = job->windows == WINDOWS_ALIGNED ? &aligned_kind
                : job->windows == WINDOWS_GAP   ? &gap_kind
                                                : &timer_kind,
        .buffers = buffer_pool(job, tied ? sizeof(Ties) : 0),
        .now = now,
        .first_arrival = now.steady,
        .clock = event_clock_new(job, now.wall, live),
        .due = NEVER,
        .limited = tied || job->count || job->max_buffer,
        .tied = tied,
        .batches = job->batch.value ? batches_new(job) : NULL,
    };
    windows->own = windows->kind->create(windows);
    return windows;
}

void windows_free(Windows *windows) {
    windows->kind->destroy(windows);
    if (windows->batches)
        batches_free(windows->batches);
    pool_free(&windows->buffers);
    free(windows);
}

void notify_once(Windows *windows, Notice notice, Span span) {
    if (!(windows->noticed & 1U << notice))
        windows->hooks.notice(windows->hooks.context, notice, span);
    windows->noticed |= 1U << notice;
}

void note_late(Windows *windows, Instant end) {
    windows->counts.late++;
    windows->has_late = true;
    notify_once(windows, NOTICE_LATE, (Span){end, windows->clock.now});
}

void show_buffer(Windows *windows, Buffer *buffer, Place place, Reason reason) {
    Detector *detector = windows->tied && buffer->records ? ties_of(windows, buffer)->detector : NULL;
    Flush flush = {
        .key = buffer_key(buffer),
        .states = buffer->states,
        .records = buffer->records,
        .span = place.span,
        .batch = detector ? batch_value(windows->batches, detector) : NULL_VALUE,
        .reason = place.late ? REASON_LATE : reason,
        .round = windows->round,
    };
    windows->reasons |= 1U << reason;
    windows->hooks.flushed(windows->hooks.context, &flush);
}

void show_empty(Windows *windows, Text key, Span span, Reason reason) {
    Buffer *empty = pool_take(&windows->buffers, key);
    show_buffer(windows, empty, (Place){span, false}, reason);
    discard_buffer(windows, empty);
}

void discard_buffer(Windows *windows, Buffer *buffer) {
    untie(windows, buffer);
    buffer_free(windows->job, &windows->buffers, buffer);
}

static int compare_placed(const void *left, const void *right) {
    const Placed *a = left, *b = right;
    int order = ORDER_OF(a->place.span.start, b->place.span.start);
    return order ? order : ORDER_OF(a->buffer->first, b->buffer->first);
}

void flush_together(Windows *windows, PlacedList *list, Reason reason) {
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(Placed), compare_placed);
    for (size_t i = 0; i < list->count; i++) {
        show_buffer(windows, list->items[i].buffer, list->items[i].place, reason);
        windows->kind->drop(windows, list->items[i].buffer);
    }
    free(list->items);
}

static void close_due(Windows *windows, Instant was_closed) {
    if (UNLIKELY(windows->clock.closed >= windows->due)) {
        windows->round++;
        windows->kind->close(windows, was_closed, windows->clock.closed, REASON_WINDOW);
    }
}

static void close_late(Windows *windows) {
    if (windows->has_late) {
        windows->round++;
        windows->kind->close_late(windows);
    }
}

// Calendar windows follow the wall clock. Timers and gaps measure elapsed time, which setting the clock must not
// change.
static Instant arrival_time(const Windows *windows) {
    return windows->job->windows == WINDOWS_ALIGNED ? windows->now.wall : windows->now.steady;
}

// Late rows go out with the next window. If none is open, a quiet stream would hold them for ever.
static bool late_rows_are_stranded(const Windows *windows) {
    return windows->has_late && windows->due == NEVER && windows->clock.judging >= JUDGE_FIXED;
}

void windows_advance(Windows *windows, Moment now, Instant silence) {
    Instant was_closed = windows->clock.closed;
    windows->now = now;
    if (windows->ordinal == 0)
        windows->first_arrival = now.steady;
    if (windows->job->time)
        event_clock_advance(&windows->clock, now.wall, silence);
    else
        windows->clock.closed = GREATER(was_closed, arrival_time(windows));
    close_due(windows, was_closed);
    if (late_rows_are_stranded(windows) && silence >= CAUGHT_UP_SILENCE)
        close_late(windows);
}

Instant windows_wait(const Windows *windows, Instant silence) {
    if (late_rows_are_stranded(windows))
        return CAUGHT_UP_SILENCE - silence;
    if (windows->job->time)
        return event_clock_wait(&windows->clock, windows->due, silence);
    return windows->due == NEVER ? NEVER : windows->due - arrival_time(windows);
}

void windows_observe(Windows *windows, Instant time) {
    Instant was_closed = windows->clock.closed;
    event_clock_observe(&windows->clock, time);
    close_due(windows, was_closed);
}

void windows_add(Windows *windows, const Record *record) {
    bool timed = windows->job->time != NULL;
    if (timed && windows->clock.judging != JUDGE_AT_END)
        windows_observe(windows, record->time);
    windows->ordinal++;
    if (UNLIKELY(windows->batches)) {
        if (batch_admit(windows, record)) {
            windows->hooks.admitted(windows->hooks.context);
            windows->kind->add(windows, record, timed ? record->time : windows->clock.closed);
        }
        batch_release(windows);
    } else {
        windows->kind->add(windows, record, timed ? record->time : windows->clock.closed);
    }
}

const Table *windows_large_table(const Windows *windows) {
    return windows->busy && windows->busy->count > LARGE_TABLE ? windows->busy : NULL;
}

void windows_flush(Windows *windows, Reason reason) {
    windows->round++;
    windows->kind->close(windows, windows->clock.closed, NEVER, reason);
}

// Like SQL without GROUP BY, a job without groups or triggers always has an answer.
static void show_empty_total(Windows *windows, Reason reason) {
    const Job *job = windows->job;
    if (!windows->reasons && job->keys.count == 0 && !job_has_trigger(job))
        show_empty(windows, text_of(""), (Span){windows->now.wall, windows->now.wall}, reason);
}

// Whoever gives -w a file without -t most likely meant the records' own time.
static bool window_never_elapsed(const Windows *windows) {
    const Job *job = windows->job;
    return !job->time && windows->ordinal > 0 && !(windows->reasons & 1U << REASON_WINDOW) &&
           windows->now.steady - windows->first_arrival < job->calendar.length.length;
}

void windows_finish(Windows *windows, Reason reason) {
    windows_flush(windows, reason);
    show_empty_total(windows, reason);
    if (windows->batches)
        batches_end(windows);
    // The run after a --drain must know which windows were closed, to tell late records.
    if (windows->job->state && windows->job->time)
        event_clock_pause(&windows->clock);
    if (reason == REASON_END && window_never_elapsed(windows))
        notify_once(windows, NOTICE_NEVER_ELAPSED, (Span){0});
}

void windows_pause(Windows *windows, Reason reason) {
    if (job_has_trigger(windows->job)) {
        Instant was_closed = windows->clock.closed;
        if (windows->job->time)
            event_clock_pause(&windows->clock);
        close_due(windows, was_closed);
        close_late(windows);
        return;
    }
    PlacedList totals = {0};
    windows->kind->list(windows, &totals);
    windows->round++;
    for (size_t i = 0; i < totals.count; i++)
        show_buffer(windows, totals.items[i].buffer, totals.items[i].place, reason);
    free(totals.items);
    show_empty_total(windows, reason);
}

WindowCounts windows_counts(const Windows *windows) {
    return windows->counts;
}
