#include "window/spill.h"

#include "base/budget.h"
#include "base/scratch.h"

#include <stdlib.h>

enum {
    ADMITTED_EVERY = 64 << 20,        // bytes that are allocated
    LEAST_EVICTED = 4 << 10,          // of one state; for less, a write and a read cost too much
    LISTED_SIZE = 2 * sizeof(Placed), // for each buffer, with what qsort takes
};

// A buffer on disk cannot be flushed by a count or by a timer of its own. Whether a record is late for a session
// depends on the other sessions of its key, so those only go to disk while none can have closed.
static bool can_overflow(const Schedule *schedule) {
    const Job *job = schedule->job;
    bool has_sessions = job->windows == WINDOWS_GAP;
    if (job->windows == WINDOWS_TIMER || job_has_limit(job) || job->timelines.count || job->describe)
        return false;
    // These partial lines name their run by a hash of all its buffers.
    if (job->partial && (job->slides || has_sessions))
        return false;
    return !has_sessions || (job->time && schedule->clock.closed == LONG_AGO && schedule->clock.judging != JUDGE_FIXED);
}

static void enforce_budget(const Job *job) {
    if (job->lookups.count > 0)
        budget_enforce("the tables of --lookup and the rest of the job", "make the tables smaller");
    else if (job->remembers_rows)
        budget_enforce("what previous() and running() remember, and the rest of the job", "use fewer groups");
    else if (job_has_limit(job) || job->windows == WINDOWS_TIMER)
        budget_enforce("buffers that a count, limit, batch or timer may flush", "bound them with --max-groups");
    else if (job->timelines.count)
        budget_enforce("the groups of increase() and time_avg()", "use fewer groups");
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

uint64_t spill_gather_all(Schedule *schedule, GatherOrder order) {
    return schedule->overflow ? overflow_gather(schedule->overflow, NEVER, order) : 0;
}

static Place place_of(const Schedule *schedule, const Buffer *buffer) {
    return place_since(schedule, buffer->opened);
}

Placed spill_take(Schedule *schedule) {
    spill_if_short(schedule);
    Gathered taken = overflow_take(schedule->overflow);
    if (!taken.buffer)
        return (Placed){0};
    if (schedule->job->windows == WINDOWS_NONE)
        return (Placed){taken.buffer, place_of(schedule, taken.buffer)};
    if (schedule->job->windows == WINDOWS_ALIGNED)
        taken.span = calendar_pane(&schedule->job->calendar, taken.span.start);
    return (Placed){taken.buffer, {.span = taken.span}};
}

Buffer *spill_take_from_pane(Schedule *schedule, Instant pane) {
    if (!overflow_has_gathered(schedule->overflow))
        overflow_gather(schedule->overflow, pane, BY_START);
    return spill_take(schedule).buffer;
}

// A job without windows, while its buffers are on disk. The kind that it had comes back when they are flushed.

static void add(Schedule *schedule, const Record *record, Instant time) {
    overflow_add_record(schedule->overflow, 0, record, time);
}

static void close_buffers(Schedule *schedule, Instant was_closed, Instant closed, Reason reason) {
    (void)was_closed, (void)closed;
    spill_gather_all(schedule, BY_START);
    for (Placed placed; (placed = spill_take(schedule)).buffer;) {
        show_buffer(&schedule->buffers, placed.buffer, placed.place, reason);
        discard_buffer(&schedule->buffers, placed.buffer);
    }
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
    overflow_add_buffer(schedule->overflow, (Span){0}, schedule->restored);
    discard_buffer(&schedule->buffers, schedule->restored);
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
    if (schedule->job->windows == WINDOWS_NONE)
        schedule->kind = &overflowed_kind;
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
    buffer_merge_counts(home, taken.buffer);
    memcpy(home->states, taken.buffer->states, schedule->job->states_size);
    memset(taken.buffer->states, 0, schedule->job->states_size);
    discard_buffer(&schedule->buffers, taken.buffer);
    return home;
}

void spill_after_closing(Schedule *schedule) {
    if (LIKELY(!schedule->overflow) || overflow_size(schedule->overflow) >= budget_share() / 8)
        return;
    spill_gather_all(schedule, BY_START);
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
