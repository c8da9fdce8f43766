#include "window/spill.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/scratch.h"

#include <stdlib.h>

enum {
    ADMITTED_EVERY = 64 << 20, // bytes that are allocated
    LEAST_EVICTED = 4 << 10,   // of one state; for less, a write and a read cost too much
    REST_FACTOR = 5,           // after catching up, so many times as long as its gathering took is left for the input
    LISTED_SIZE = 2 * sizeof(Placed), // for each buffer, with what qsort takes
};

// Whether readings may be condensed as they come, which decides the records that are too late.
static bool condenses_timelines(const Schedule *schedule) {
    return schedule->job->timelines.count && schedule->clock.judging >= JUDGE_FIXED;
}

// On disk each key is folded on its own, and one window at a time. So a limit must depend neither on other keys nor
// on when windows close. Whether a record is late for a session depends on the other sessions of its key, so those
// only go to disk while none can have closed.
static bool can_overflow(const Schedule *schedule) {
    const Job *job = schedule->job;
    bool has_sessions = job->windows == WINDOWS_GAP, has_closed = schedule->clock.closed != LONG_AGO;
    if (job->max_groups || job->batch.value || (job_has_limit(job) && job_has_spans(job)) || job->describe)
        return false;
    // These partial lines name their run by a hash of all its buffers.
    if (job->partial && (job->slides || has_sessions))
        return false;
    if (condenses_timelines(schedule) && has_closed)
        return false;
    return !has_sessions || (job->time && !has_closed && schedule->clock.judging != JUDGE_FIXED);
}

static void enforce_budget(const Job *job) {
    if (job->lookups.count > 0)
        budget_enforce("the tables of --lookup and the rest of the job", "make the tables smaller");
    else if (job->remembers_rows)
        budget_enforce("what previous() and running() remember, and the rest of the job", "use fewer groups");
    else if (job->max_groups)
        budget_enforce("as many buffers as --max-groups allows", "lower --max-groups");
    else if (job->batch.value)
        budget_enforce("the groups of --batch", "use fewer groups");
    else if (job_has_limit(job) && job_has_spans(job))
        budget_enforce("windows or sessions that a count or limit may flush", "bound them with --max-groups");
    else if (job->timelines.count)
        budget_enforce("what increase() and time_avg() carry from a group's row to its next", "use fewer groups");
    else if (job->windows == WINDOWS_GAP && !job->time)
        budget_enforce("sessions by arrival time", "bound them with --max-groups");
    else if (job->windows == WINDOWS_GAP)
        budget_enforce("sessions that close as the input goes on", "give a shorter --lateness, or --lateness end");
    else if (job->slides || job->fill)
        budget_enforce("the groups of one window with --slide or --fill", "use fewer groups");
    else if (job_can_mark(job, MARK_REVISED))
        budget_enforce("late records and the closed windows that they may revise", "use --on-late add");
    else
        budget_enforce("the records and rows in hand, with what the output must remember of them", "simplify the job");
}

static void evict_large_states(const Job *job, Pool *pool) {
    size_t least = LESSER(LEAST_EVICTED, budget_share() / 4);
    for (const Store *store = job->stores.items; store < LIST_END(job->stores); store++) {
        for (uint32_t id = 1; store->accumulator->evict && id <= pool->highest_id; id++) {
            Buffer *buffer = (Buffer *)pool_entry(pool, id);
            if (buffer->records > 0)
                store->accumulator->evict(buffer->states + store->offset, least);
        }
    }
}

// The pools that have buffers, and NULL after the last.
static Pool *pool_at(Schedule *schedule, size_t index) {
    if (index == 0)
        return &schedule->buffers.pool;
    return schedule->shards ? shards_pool(schedule->shards, index - 1) : NULL;
}

static size_t count_buffers(Schedule *schedule) {
    size_t count = 0;
    for (size_t i = 0; pool_at(schedule, i); i++)
        count += pool_at(schedule, i)->in_use;
    return count;
}

// Timers that have run out one after another are one round, as after a stall.
static void show_flushed(Schedule *schedule) {
    Buffers *buffers = &schedule->buffers;
    bool follows_timer = false;
    for (Flushed flushed; (flushed = overflow_take_flushed(schedule->overflow)).buffer;) {
        Place place = place_since(schedule, flushed.buffer->opened);
        place.span.end -= buffers->now.steady - flushed.time;
        if (flushed.reason == REASON_WINDOW && follows_timer)
            show_buffer(buffers, flushed.buffer, place, flushed.reason);
        else
            show_in_new_round(schedule, flushed.buffer, place, flushed.reason);
        follows_timer = flushed.reason == REASON_WINDOW;
        discard_buffer(buffers, flushed.buffer);
        spill_if_short(schedule);
    }
}

uint64_t spill_gather_all(Schedule *schedule, GatherOrder order) {
    if (!schedule->overflow)
        return 0;
    uint64_t count = overflow_gather(schedule->overflow, NEVER, order, schedule->clock.closed);
    show_flushed(schedule);
    return count;
}

static Place place_of(const Schedule *schedule, const Buffer *buffer) {
    return place_since(schedule, buffer->opened);
}

Placed spill_take(Schedule *schedule) {
    spill_if_short(schedule);
    Gathered taken = overflow_take(schedule->overflow);
    if (!taken.buffer)
        return (Placed){0};
    if (!job_has_spans(schedule->job))
        return (Placed){taken.buffer, place_of(schedule, taken.buffer)};
    if (schedule->job->windows == WINDOWS_ALIGNED)
        taken.span = calendar_pane(&schedule->job->calendar, taken.span.start);
    return (Placed){taken.buffer, {.span = taken.span}};
}

Buffer *spill_take_from_pane(Schedule *schedule, Instant pane) {
    if (!overflow_has_gathered(schedule->overflow))
        overflow_gather(schedule->overflow, pane, BY_START, schedule->clock.closed);
    return spill_take(schedule).buffer;
}

// A job without spans, while its buffers are on disk. The kind that it had comes back when few are left.
//
// Only gathering them all finds those that a count, limit or timer has flushed. So it *catches up* when any may have
// been, but only after a rest that follows the size of the work. Over files, a count or limit can wait for the end.

static void plan_catching_up(Schedule *schedule) {
    const CatchingUp *next = &schedule->catching_up;
    schedule->due = next->may_be_full && schedule->live ? next->rested : GREATER(next->first_timer, next->rested);
}

static void expect_flush(Schedule *schedule, Instant opened) {
    CatchingUp *next = &schedule->catching_up;
    next->first_timer = LESSER(next->first_timer, timer_due(schedule->job, opened));
    plan_catching_up(schedule);
}

static void add(Schedule *schedule, const Record *record, Instant time) {
    overflow_add_record(schedule->overflow, 0, record, time);
    schedule->catching_up.may_be_full = schedule->limited;
    expect_flush(schedule, time);
}

static void put_back(Schedule *schedule, Buffer *buffer) {
    expect_flush(schedule, buffer->opened);
    overflow_add_buffer(schedule->overflow, (Span){0}, buffer);
    discard_buffer(&schedule->buffers, buffer);
}

void spill_catch_up(Schedule *schedule) {
    CatchingUp *next = &schedule->catching_up;
    Instant now = schedule->clock.closed;
    if (!schedule->overflow || job_has_spans(schedule->job) || (!next->may_be_full && next->first_timer > now))
        return;
    Instant began = clock_monotonic();
    overflow_gather(schedule->overflow, NEVER, BY_START, now);
    Instant rest = REST_FACTOR * (clock_monotonic() - began);
    show_flushed(schedule);
    *next = (CatchingUp){.first_timer = NEVER};
    for (Placed placed; (placed = spill_take(schedule)).buffer;)
        put_back(schedule, placed.buffer);
    next->rested = now + (clock_monotonic() - began) + rest;
    plan_catching_up(schedule);
}

// A group may still have several rows to come, until those that were flushed are out.
static void close_all(Schedule *schedule, Reason reason) {
    bool is_ending = schedule->buffers.is_ending;
    schedule->buffers.is_ending = false;
    spill_gather_all(schedule, BY_START);
    schedule->buffers.is_ending = is_ending;
    schedule->buffers.round++;
    for (Placed placed; (placed = spill_take(schedule)).buffer;) {
        show_buffer(&schedule->buffers, placed.buffer, placed.place, reason);
        discard_buffer(&schedule->buffers, placed.buffer);
    }
}

static void close_buffers(Schedule *schedule, Instant was_closed, Instant closed, Reason reason) {
    (void)was_closed;
    if (closed == NEVER)
        close_all(schedule, reason);
    else
        spill_catch_up(schedule);
}

static void list(Schedule *schedule, PlacedList *all) {
    (void)schedule, (void)all;
}

static Buffer *restore(Schedule *schedule, Text key, Place place) {
    schedule->restored = pool_take(&schedule->buffers.pool, key);
    schedule->restored->opened = (int64_t)opening_of(schedule, place);
    return schedule->restored;
}

static void evict(Schedule *schedule) {
    put_back(schedule, schedule->restored);
}

static void release(Schedule *schedule) {
    schedule->kind_in_memory->release(schedule);
}

static const Kind overflowed_kind = {
    .release = release,
    .add = add,
    .close = close_buffers,
    .place_of = place_of,
    .list = list,
    .restore = restore,
    .evict = evict,
};

static void begin_overflow(Schedule *schedule) {
    if (schedule->job->windows == WINDOWS_GAP)
        schedule->folder = schedule_new(schedule->kind, schedule->job, (WindowHooks){0}, schedule->buffers.now, false);
    schedule->overflow = overflow_new(&schedule->buffers, schedule->folder);
    schedule->kind_in_memory = schedule->kind;
    schedule->kind->evict(schedule);
    schedule->busy = NULL;
    if (!job_has_spans(schedule->job)) {
        schedule->kind = &overflowed_kind;
        schedule->catching_up = (CatchingUp){.first_timer = schedule->due};
    } else if (condenses_timelines(schedule)) {
        schedule->due = LONG_AGO + 1; // they must come back as soon as anything closes
    }
    budget_give_back();
}

// Something else may be what fills the memory. A few buffers then stay, or all records would go to disk for nothing.
static void overflow_unless_room(Schedule *schedule, size_t more) {
    if (schedule->overflow || !can_overflow(schedule))
        return;
    size_t count = count_buffers(schedule);
    bool are_many = count * schedule->buffers.pool.entry_size >= budget_share() / 8;
    if (are_many ? !budget_has_room(more) : count > 1 && budget_is_broken())
        begin_overflow(schedule);
}

// A state that keeps moving to disk never makes memory short, but its row must not grow without end.
static void admit_rows(Schedule *schedule) {
    const Job *job = schedule->job;
    schedule->last_admitted = allocated_so_far();
    for (const Result *result = job->results.items; result < LIST_END(job->results); result++) {
        Pool *pool;
        for (size_t i = 0; result->aggregate->admit && scratch_is_in_use() && (pool = pool_at(schedule, i)); i++) {
            for (uint32_t id = 1; id <= pool->highest_id; id++) {
                Buffer *buffer = (Buffer *)pool_entry(pool, id);
                if (buffer->records > 0)
                    result->aggregate->admit(buffer->states + job->stores.items[result->store].offset);
            }
        }
    }
}

void spill_if_short(Schedule *schedule) {
    if (UNLIKELY(allocated_so_far() - schedule->last_admitted >= ADMITTED_EVERY))
        admit_rows(schedule);
    if (LIKELY(!budget_is_short(&schedule->last_asked)))
        return;
    for (size_t i = 0; pool_at(schedule, i); i++)
        evict_large_states(schedule->job, pool_at(schedule, i));
    overflow_unless_room(schedule, budget_share());
    enforce_budget(schedule->job);
}

void spill_before_listing(Schedule *schedule) {
    size_t needed = count_buffers(schedule) * LISTED_SIZE;
    if (needed >= budget_share())
        overflow_unless_room(schedule, needed);
}

void spill_visit(Schedule *schedule, PlacedVisitor *visit, void *context) {
    for (Placed placed; schedule->overflow && (placed = spill_take(schedule)).buffer;) {
        visit(context, placed);
        overflow_add_buffer(schedule->overflow, placed.place.span, placed.buffer);
        discard_buffer(&schedule->buffers, placed.buffer);
    }
}

Buffer *spill_bring_home(Schedule *schedule, Placed taken) {
    Buffer *home = schedule->kind->restore(schedule, buffer_key(taken.buffer), taken.place);
    if (schedule->buffers.tied) {
        tie_buffer(&schedule->buffers, home);
        ties_of(&schedule->buffers, home)->bytes = ties_of(&schedule->buffers, taken.buffer)->bytes;
    }
    buffer_merge_counts(home, taken.buffer);
    memcpy(home->states, taken.buffer->states, schedule->job->states_size);
    memset(taken.buffer->states, 0, schedule->job->states_size);
    discard_buffer(&schedule->buffers, taken.buffer);
    return home;
}

void spill_after_closing(Schedule *schedule) {
    if (LIKELY(!schedule->overflow) ||
        (overflow_size(schedule->overflow) >= budget_share() / 8 && can_overflow(schedule)))
        return;
    spill_gather_all(schedule, BY_START);
    if (!job_has_spans(schedule->job))
        schedule->due = NEVER;
    schedule->kind = schedule->kind_in_memory;
    for (Placed taken; (taken = spill_take(schedule)).buffer;)
        spill_bring_home(schedule, taken);
    spill_end(schedule);
}

void spill_end(Schedule *schedule) {
    if (schedule->overflow)
        overflow_free(schedule->overflow);
    if (schedule->folder) {
        schedule->folder->kind->release(schedule->folder);
        schedule_free(schedule->folder);
    }
    schedule->overflow = NULL;
    schedule->folder = NULL;
}
