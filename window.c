// The life of a buffer, whatever its window:
//
//   record -> event clock -> [--batch]      -> the schedule finds its buffers -> add -> counts and limits
//   time   -> event clock -> `closed` moves -> the schedule flushes what is due
//
// The schedule (window/schedule.h) keeps `due`, the first moment at which it could have work, so that a record or a
// tick costs one comparison while nothing is due, however many buffers are open.
#include "window.h"

#include "window/batch.h"
#include "window/saved.h"
#include "window/spill.h"

#include <stdlib.h>

// Late rows go out with the next window. If none is open, they go out after this much silence.
#define STRANDED_SILENCE (5 * SECOND)

struct Windows {
    Schedule *schedule;
    Batches *batches;      // NULL without --batch
    bool by_event_time;    // the records' own time decides their windows
    Instant first_arrival; // of any record, on the steady clock
};

static Windows *windows_of_kind(const Kind *kind, const Job *job, WindowHooks hooks, Moment now, bool live) {
    Schedule *schedule = schedule_new(kind, job, hooks, now, live);
    Windows *windows = allocate(sizeof *windows);
    *windows = (Windows){
        .schedule = schedule,
        .batches = job->batch.value ? batches_new(schedule) : NULL,
        .by_event_time = job_follows_event_time(job),
        .first_arrival = now.steady,
    };
    return windows;
}

Windows *windows_new(const Job *job, WindowHooks hooks, Moment now, bool live) {
    const Kind *kind = job->windows == WINDOWS_ALIGNED ? &aligned_kind
                       : job->windows == WINDOWS_GAP   ? &gap_kind
                                                       : &timer_kind;
    return windows_of_kind(kind, job, hooks, now, live);
}

Windows *windows_new_sharded(const Job *job, WindowHooks hooks, Moment now, bool live, Shards *shards) {
    Windows *windows = windows_of_kind(&sharded_kind, job, hooks, now, live);
    windows->schedule->shards = shards;
    return windows;
}

void windows_free(Windows *windows) {
    windows->schedule->kind->release(windows->schedule);
    spill_end(windows->schedule);
    if (windows->batches)
        batches_free(windows->batches);
    schedule_free(windows->schedule);
    free(windows);
}

static void close_until(Schedule *schedule, Instant was_closed, Instant closed, Reason reason) {
    if (closed == NEVER && schedule->job->windows == WINDOWS_GAP)
        spill_before_listing(schedule);
    schedule->buffers.round++;
    schedule->kind->close(schedule, was_closed, closed, reason);
    clear_shelf(schedule, NEVER);
    spill_after_closing(schedule);
}

static void close_due(Schedule *schedule, Instant was_closed) {
    if (UNLIKELY(schedule->clock.closed >= schedule->due))
        close_until(schedule, was_closed, schedule->clock.closed, REASON_WINDOW);
}

static void close_late(Schedule *schedule) {
    if (schedule->has_late) {
        schedule->buffers.round++;
        schedule->kind->close_late(schedule);
    }
    clear_shelf(schedule, NEVER);
}

// Calendar windows follow the wall clock. Timers and gaps measure elapsed time, which setting the clock must not
// change.
static Instant arrival_time(const Schedule *schedule) {
    return schedule->job->windows == WINDOWS_ALIGNED ? schedule->buffers.now.wall : schedule->buffers.now.steady;
}

static bool late_rows_are_stranded(const Schedule *schedule) {
    const EventClock *clock = &schedule->clock;
    return schedule->has_late && schedule->due == NEVER && clock->judging >= JUDGE_FIXED && !clock->in_backlog;
}

void windows_advance(Windows *windows, Moment now, Instant silence) {
    Schedule *schedule = windows->schedule;
    Instant was_closed = schedule->clock.closed;
    schedule->buffers.now = now;
    if (schedule->buffers.ordinal == 0)
        windows->first_arrival = now.steady;
    if (windows->by_event_time)
        event_clock_advance(&schedule->clock, now.wall, silence);
    else
        schedule->clock.closed = GREATER(was_closed, arrival_time(schedule));
    close_due(schedule, was_closed);
    if (late_rows_are_stranded(schedule) && silence >= STRANDED_SILENCE)
        close_late(schedule);
}

Instant windows_wait(const Windows *windows, Instant silence) {
    const Schedule *schedule = windows->schedule;
    if (late_rows_are_stranded(schedule))
        return STRANDED_SILENCE - silence;
    if (windows->by_event_time)
        return event_clock_wait(&schedule->clock, schedule->due, silence);
    return schedule->due == NEVER ? NEVER : schedule->due - arrival_time(schedule);
}

static void observe(Schedule *schedule, Instant time) {
    if (schedule->clock.judging == JUDGE_AT_END)
        return;
    Instant was_closed = schedule->clock.closed;
    event_clock_observe(&schedule->clock, time);
    close_due(schedule, was_closed);
}

void windows_observe(Windows *windows, Instant time) {
    Schedule *schedule = windows->schedule;
    EventClock *clock = &schedule->clock;
    // A current window releases the old ones even if all its records are filtered out.
    if (time >= clock->started && time < clock->first_live_end && event_clock_holds_old_windows(clock))
        event_clock_expect(clock, schedule->kind->first_due(schedule, time));
    observe(schedule, time);
}

void windows_add(Windows *windows, const Record *record) {
    Schedule *schedule = windows->schedule;
    observe(schedule, record->time);
    schedule->buffers.ordinal++;
    Instant time = windows->by_event_time ? record->time : schedule->clock.closed;
    if (UNLIKELY(windows->batches))
        batches_add(windows->batches, record, time);
    else if (UNLIKELY(time < schedule->condensed_until))
        note_too_late(schedule, time);
    else
        schedule->kind->add(schedule, record, time);
}

size_t windows_queue(Windows *windows, RecordRun run) {
    Schedule *schedule = windows->schedule;
    run.first_ordinal = schedule->buffers.ordinal + 1;
    run.time = schedule->clock.closed;
    size_t taken = schedule->overflow ? 0 : shards_queue(schedule->shards, run);
    schedule->buffers.ordinal += taken;
    return taken;
}

void windows_keep_to_budget(Windows *windows) {
    spill_if_short(windows->schedule);
}

void windows_catch_up(Windows *windows) {
    spill_catch_up(windows->schedule);
}

const Table *windows_large_table(const Windows *windows) {
    const Table *busy = windows->schedule->busy;
    return busy && table_is_large(busy) ? busy : NULL;
}

void windows_begin_backlog(Windows *windows) {
    windows->schedule->clock.in_backlog = true;
}

void windows_end_backlog(Windows *windows, bool complete) {
    Schedule *schedule = windows->schedule;
    schedule->clock.in_backlog = false;
    if (complete)
        schedule->clock.first_live_end = LONG_AGO;
    windows_advance(windows, schedule->buffers.now, 0);
}

size_t windows_held(const Windows *windows) {
    const Schedule *schedule = windows->schedule;
    return event_clock_holds_old_windows(&schedule->clock) ? schedule->kind->count_old(schedule) : 0;
}

// Like SQL without GROUP BY, a job without groups or triggers always has an answer.
static void show_empty_total(Schedule *schedule, Reason reason) {
    const Job *job = schedule->job;
    Place now = {.span = {schedule->buffers.now.wall, schedule->buffers.now.wall}};
    if (job->keys.count == 0 && !job_has_trigger(job))
        show_empty(&schedule->buffers, text_of(""), now, reason);
}

typedef struct {
    Buffers *buffers;
    Reason reason;
} Showing;

static void show_placed(void *context, Placed placed) {
    const Showing *showing = context;
    if (!placed.place.late)
        show_buffer(showing->buffers, placed.buffer, placed.place, showing->reason);
}

// Shows each open buffer as one row, and leaves it there. False if there is none.
static bool show_open_buffers(Schedule *schedule, Reason reason) {
    schedule->buffers.round++;
    if (schedule->kind->show_all)
        return schedule->kind->show_all(schedule, reason);
    spill_before_listing(schedule);
    schedule->buffers.staying_open = true;
    Showing showing = {&schedule->buffers, reason};
    PlacedList all = {0};
    schedule->kind->list(schedule, &all);
    if (job_has_spans(schedule->job))
        sort_as_rows(&all);
    for (size_t i = 0; i < all.count; i++)
        show_placed(&showing, all.items[i]);
    uint64_t on_disk = spill_gather_all(schedule, BY_START);
    spill_visit(schedule, show_placed, &showing);
    schedule->buffers.staying_open = false;
    free(all.items);
    return all.count + on_disk > 0;
}

static void pass_on_open_buffer(void *context, const Flush *flush) {
    const WindowHooks *hooks = context;
    if (flush->reason != REASON_LATE)
        hooks->flushed(hooks->context, flush);
}

static void ignore_notice(void *context, Notice notice, Span span) {
    (void)context;
    (void)notice;
    (void)span;
}

// Sliding windows, filled ones and timelines only get their rows in the course of a flush, so this flushes a copy.
static void show_copy(Windows *windows, Reason reason) {
    Schedule *schedule = windows->schedule;
    WindowHooks hooks = {.context = &schedule->buffers.hooks, .flushed = pass_on_open_buffer, .notice = ignore_notice};
    Windows *copy = windows_new(schedule->job, hooks, schedule->buffers.now, false);
    Bytes saved = {0};
    bool has_timelines = schedule->job->timelines.count > 0;
    save_schedule(schedule, windows->batches, has_timelines, &saved);
    Decoder in = {.next = saved.data, .end = saved.data + saved.size, .format = SAVED_FORMAT};
    load_schedule(copy->schedule, copy->batches, &in);
    bytes_free(&saved);
    copy->schedule->keeps &= has_timelines;
    copy->schedule->buffers.peeking = true;
    copy->schedule->buffers.round = schedule->buffers.round++;
    close_until(copy->schedule, schedule->clock.closed, NEVER, reason);
    windows_free(copy);
}

static void peek(Windows *windows, Reason reason) {
    Schedule *schedule = windows->schedule;
    const Job *job = schedule->job;
    schedule->buffers.peeking = true;
    if (job->slides || job->fill || (job->timelines.count && windows->by_event_time))
        show_copy(windows, reason);
    else if (!show_open_buffers(schedule, reason))
        show_empty_total(schedule, reason);
    schedule->buffers.peeking = false;
}

void windows_peek(Windows *windows) {
    peek(windows, REASON_PEEK);
}

void windows_flush(Windows *windows, Reason reason) {
    Schedule *schedule = windows->schedule;
    if (schedule->revises || (schedule->job->time && schedule->job->timelines.count)) {
        close_late(schedule);
        peek(windows, reason);
    } else {
        close_until(schedule, schedule->clock.closed, NEVER, reason);
    }
}

// Whoever gives -w a file without -t most likely meant the records' own time.
static bool window_never_elapsed(const Windows *windows) {
    const Schedule *schedule = windows->schedule;
    const Buffers *buffers = &schedule->buffers;
    return !windows->by_event_time && buffers->ordinal > 0 && !(buffers->reasons & 1U << REASON_WINDOW) &&
           schedule->buffers.now.steady - windows->first_arrival < schedule->job->calendar.length.length;
}

void windows_finish(Windows *windows, Reason reason) {
    Schedule *schedule = windows->schedule;
    Instant was_closed = schedule->clock.closed;
    if (!schedule->job->state) {
        // No record can follow, so only timelines still need the shelf, and only for their last readings.
        schedule->keeps &= schedule->job->timelines.count > 0;
        schedule->clock.judging = JUDGE_AT_END;
        schedule->buffers.is_ending = true;
    } else if (windows->by_event_time) {
        // The run after a --drain must know which windows were closed, to tell late records.
        event_clock_pause(&schedule->clock);
    }
    close_until(schedule, was_closed, NEVER, reason);
    if (!schedule->buffers.reasons)
        show_empty_total(schedule, reason);
    if (windows->batches)
        batches_end(windows->batches);
    if (reason == REASON_END && window_never_elapsed(windows))
        notify_once(schedule, NOTICE_NEVER_ELAPSED, (Span){0});
}

void windows_pause(Windows *windows, Reason reason) {
    Schedule *schedule = windows->schedule;
    if (!job_has_trigger(schedule->job)) {
        show_open_buffers(schedule, reason);
        if (!schedule->buffers.reasons)
            show_empty_total(schedule, reason);
        return;
    }
    Instant was_closed = schedule->clock.closed;
    // The rest of the files, which a signal has left unread, may have records of any window.
    bool files_are_cut = reason == REASON_SIGNAL && schedule->clock.judging == JUDGE_AT_PAUSE;
    if (windows->by_event_time && !files_are_cut)
        event_clock_pause(&schedule->clock);
    close_due(schedule, was_closed);
    spill_catch_up(schedule);
    close_late(schedule);
}

WindowCounts windows_counts(const Windows *windows) {
    return (WindowCounts){windows->schedule->late_records, windows->batches ? batches_filtered(windows->batches) : 0};
}

void windows_save(Windows *windows, Bytes *out) {
    Schedule *schedule = windows->schedule;
    save_schedule(schedule, windows->batches, schedule->revises || schedule->job->timelines.count, out);
}

void windows_load(Windows *windows, Decoder *in) {
    load_schedule(windows->schedule, windows->batches, in);
}

void windows_export(Windows *windows, PartTaker *take, void *context) {
    export_parts(windows->schedule, take, context);
}

bool windows_import(Windows *windows, PartOrigin *origin, Text saved, int format) {
    return import_part(windows->schedule, origin, saved, format);
}
