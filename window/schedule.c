#include "window/schedule.h"

#include <stdlib.h>

#define LONGEST_UNCONDENSED DAY

void apply_limits(Schedule *schedule, bool apply) {
    const Job *job = schedule->job;
    schedule->limited = apply && job_has_limit(job);
    schedule->buffers.tied = apply && needs_ties(job);
    schedule->adds_plainly = !schedule->limited && !job->max_bytes && job->timelines.count == 0;
}

Schedule *schedule_new(const Kind *kind, const Job *job, WindowHooks hooks, Moment now, bool live) {
    Schedule *schedule = allocate_zeroed(1, kind->size);
    *schedule = (Schedule){
        .kind = kind,
        .job = job,
        .live = live,
        .revises = job_can_mark(job, MARK_REVISED),
        .clock = event_clock_new(job, now.wall, live),
        .due = NEVER,
        .condensed_until = LONG_AGO,
    };
    buffers_init(&schedule->buffers, job, hooks, now);
    schedule->keeps = schedule->revises;
    apply_limits(schedule, true);
    if (kind->init)
        kind->init(schedule);
    return schedule;
}

void schedule_free(Schedule *schedule) {
    buffers_free(&schedule->buffers);
    free(schedule);
}

void notify(const Schedule *schedule, Notice notice, Span span) {
    schedule->buffers.hooks.notice(schedule->buffers.hooks.context, notice, span);
}

void notify_once(Schedule *schedule, Notice notice, Span span) {
    if (!(schedule->noticed & 1U << notice))
        notify(schedule, notice, span);
    schedule->noticed |= 1U << notice;
}

void note_late(Schedule *schedule, Instant end) {
    schedule->late_records++;
    notify_once(schedule, NOTICE_LATE, (Span){end, schedule->clock.now});
}

void note_too_late(Schedule *schedule, Instant end) {
    schedule->late_records++;
    notify(schedule, NOTICE_TOO_LATE, (Span){end, schedule->clock.now});
}

Instant horizon_line(const Schedule *schedule) {
    const EventClock *clock = &schedule->clock;
    if (clock->judging == JUDGE_AT_END)
        return shelf_end(schedule->buffers.shelf) - schedule->job->horizon;
    // --drain closes windows ahead of the clock, which must not shorten the time for which the others are kept.
    return LESSER(clock->closed, clock->now) - schedule->job->horizon;
}

void clear_shelf(Schedule *schedule, Instant written) {
    // A late buffer that waits may need anything that was there when its record came.
    if (schedule->has_late)
        return;
    Instant beyond_horizon = LESSER(horizon_line(schedule), written - schedule->job->horizon);
    shelf_forget(schedule->buffers.shelf, schedule->buffers.is_ending ? written : beyond_horizon);
}

void show_in_new_round(Schedule *schedule, Buffer *buffer, Place place, Reason reason) {
    if (reason == REASON_BUFFER && schedule->job->max_buffer_is_default)
        notify_once(schedule, NOTICE_DEFAULT_BUFFER, (Span){0});
    schedule->buffers.round++;
    show_buffer(&schedule->buffers, buffer, place, reason);
}

void flush_early(Schedule *schedule, Buffer *buffer, Reason reason) {
    show_in_new_round(schedule, buffer, schedule->kind->place_of(schedule, buffer), reason);
    schedule->kind->drop(schedule, buffer);
}

bool flush_to_make_room(Schedule *schedule, Buffer *buffer, const Record *record) {
    if (!would_overfill(&schedule->buffers, buffer, record))
        return false;
    flush_early(schedule, buffer, REASON_BYTES);
    return true;
}

// On a stream, old readings are condensed so that a long window takes no more memory than a short one. That must not
// happen in a late buffer, whose readings will be merged in among those of another.
static void condense_timeline(Schedule *schedule, Timeline *timeline, const Buffer *buffer) {
    Instant closed = schedule->clock.closed, end = closed - LESSER(schedule->job->horizon, LONGEST_UNCONDENSED);
    Place place = schedule->kind->place_of(schedule, buffer);
    // The slice of a sliding window is not late while any of its windows is open, but it has ended once one has closed.
    bool is_open = !place.late && (schedule->job->gap || place.span.end > closed);
    if (schedule->clock.judging >= JUDGE_FIXED && closed != LONG_AGO && is_open && timeline_condense(timeline, end))
        schedule->condensed_until = end;
}

void add_readings(const Job *job, Buffer *buffer, const Record *record) {
    for (size_t i = 0; i < job->timelines.count; i++) {
        Timeline *timeline = buffer_timeline(job, buffer, i);
        Value number = record->arguments[job->stores.items[job->timelines.items[i]].argument];
        if (job->time)
            timeline_add(timeline, number, record->time);
        else
            timeline_append(timeline, number);
    }
}

void add_in_full(Schedule *schedule, Buffer *buffer, const Record *record) {
    const Job *job = schedule->job;
    Buffers *buffers = &schedule->buffers;
    if (buffers->tied && buffer->records == 0) {
        if (job->max_groups && buffers->tied_count >= job->max_groups)
            flush_early(schedule, buffers->by_age.first, REASON_GROUPS);
        tie_buffer(buffers, buffer);
    }
    if (buffers->tied || job->max_bytes)
        ties_of(buffers, buffer)->bytes += record->size;
    add_plainly(schedule, buffer, record);
    add_readings(job, buffer, record);
    for (size_t i = 0; job->time && i < job->timelines.count; i++)
        condense_timeline(schedule, buffer_timeline(job, buffer, i), buffer);
    Reason reason;
    if (schedule->limited && is_full(job, buffer, &reason))
        flush_early(schedule, buffer, reason);
}
