// A schedule decides which buffers a record belongs in, and when they are due. There are four kinds: window/timer.c,
// aligned.c, gap.c and sharded.c. Each has a state of its own that begins with a Schedule, and all add records and
// apply the counts and limits through the functions here.
#pragma once

#include "window/buffers.h"
#include "window/event_clock.h"
#include "window/overflow.h"
#include "window/shards.h"

typedef struct Schedule Schedule;

// `closed` is on the kind's own clock: event time, the wall clock or the steady one.
typedef struct {
    size_t size;                         // of its state
    void (*init)(Schedule *schedule);    // sets up the rest of that state, which is zeroed; may be NULL
    void (*release)(Schedule *schedule); // with its buffers
    void (*add)(Schedule *schedule, const Record *record, Instant time);
    // Flushes the buffers that are due by `closed`, which has moved on from `was_closed`, and if there are any, the
    // late ones too. With NEVER it flushes all. It sets `due`.
    void (*close)(Schedule *schedule, Instant was_closed, Instant closed, Reason reason);
    Place (*place_of)(const Schedule *schedule, const Buffer *buffer);
    void (*drop)(Schedule *schedule, Buffer *buffer); // after an early flush
    void (*list)(Schedule *schedule, PlacedList *all);
    bool (*show_all)(Schedule *schedule, Reason reason); // may be NULL: a faster way than to list and show each
    // The buffer that a loaded one belongs in, which may be new and empty.
    Buffer *(*restore)(Schedule *schedule, Text key, Place place);
    void (*evict)(Schedule *schedule); // moves the open buffers that are in memory to `overflow`; may be NULL

    // The rest are NULL for timers and shards, which never follow the records' time.
    void (*close_late)(Schedule *schedule);
    Instant (*first_due)(const Schedule *schedule, Instant time); // of a window with a record at this time
    size_t (*count_old)(const Schedule *schedule);                // open windows that were over when aggr started
    void (*save)(const Schedule *schedule, Bytes *out);           // what it knows beside its buffers
    void (*load)(Schedule *schedule, Decoder *in);
} Kind;

extern const Kind timer_kind, aligned_kind, gap_kind, sharded_kind;

// For buffers on disk that a count, limit or timer may flush. Both times are on the steady clock.
typedef struct {
    Instant first_timer; // none runs out before this
    Instant rested;
    bool may_be_full; // records have come that a count or limit has yet to see
} CatchingUp;

struct Schedule {
    const Kind *kind;
    const Job *job;
    Buffers buffers;
    Shards *shards;    // only for sharded_kind
    bool live;         // some input is not a regular file
    bool revises;      // a late record has its window written again
    bool keeps;        // buffers go on the shelf when their window closes
    bool limited;      // a count, limit or batch can flush a buffer early
    bool adds_plainly; // there is no such limit, and no timeline
    bool has_late;     // late buffers are waiting
    unsigned noticed;  // a bit for each Notice that is given only once
    EventClock clock;  // with arrival time only `closed` and `started` are used
    Instant due;       // nothing is due before this
    const Table *busy; // the table that took the last record, or NULL
    // For window/spill.c
    Overflow *overflow; // has all open buffers, or is NULL
    const Kind *kind_in_memory;
    CatchingUp catching_up;
    Schedule *folder;       // for an overflow of sessions
    Buffer *restored;       // on its way to the overflow
    uint64_t last_asked;    // for the budget
    uint64_t last_admitted; // what had been allocated when the size of rows was last checked
    // For late records
    uint64_t late_records;
    Instant condensed_until; // timelines may have summed up their readings before this, so that no more can join them
};

Schedule *schedule_new(const Kind *kind, const Job *job, WindowHooks hooks, Moment now, bool live);
void schedule_free(Schedule *schedule);

// Limits apply from the start. A kind may suspend them while none can fire, but may only switch while it has no
// buffers.
void apply_limits(Schedule *schedule, bool apply);

// The place of a buffer that was opened at a time on the steady clock.
static inline Place place_since(const Schedule *schedule, Instant opened) {
    Moment now = schedule->buffers.now;
    return (Place){.span = {opened + (now.wall - now.steady), now.wall}};
}

// That time for a loaded buffer. If the clock was set back between runs, it is now.
static inline Instant opening_of(const Schedule *schedule, Place place) {
    return place.span.start > 0 ? LESSER(place.span.start, schedule->buffers.now.steady) : schedule->buffers.now.steady;
}

// When the timer of a buffer that was opened then runs out, or NEVER.
static inline Instant timer_due(const Job *job, Instant opened) {
    return job->windows == WINDOWS_TIMER ? opened + job->calendar.length.length : NEVER;
}

static inline bool would_overfill(const Buffers *buffers, const Buffer *buffer, const Record *record) {
    uint64_t most = buffers->job->max_bytes;
    return most && buffer->records > 0 && ties_of(buffers, buffer)->bytes + record->size > most;
}

// Whether a count flushes the buffer. If so, it sets the reason.
static inline bool is_full(const Job *job, const Buffer *buffer, Reason *reason) {
    *reason = job->count && buffer->records >= job->count ? REASON_COUNT : REASON_BUFFER;
    return *reason == REASON_COUNT || (job->max_buffer && buffer->records >= job->max_buffer);
}

// Adds the record to the buffer's timelines.
void add_readings(const Job *job, Buffer *buffer, const Record *record);

// If --max-bytes keeps the record out of the buffer, flushes the buffer and returns true: look for it again.
bool flush_to_make_room(Schedule *schedule, Buffer *buffer, const Record *record);

void add_in_full(Schedule *schedule, Buffer *buffer, const Record *record);

static inline void add_plainly(Schedule *schedule, Buffer *buffer, const Record *record) {
    const Buffers *buffers = &schedule->buffers;
    buffer_add(schedule->job, buffer, record, buffers->ordinal, buffers->hooks.complain, buffers->hooks.context);
}

// Adds the record. A count or limit may flush the buffer, so it is not to be used afterwards.
static inline void add_to_buffer(Schedule *schedule, Buffer *buffer, const Record *record) {
    if (LIKELY(schedule->adds_plainly))
        add_plainly(schedule, buffer, record);
    else
        add_in_full(schedule, buffer, record);
}

void show_in_new_round(Schedule *schedule, Buffer *buffer, Place place, Reason reason);

// Flushes one buffer ahead of its window, and drops it.
void flush_early(Schedule *schedule, Buffer *buffer, Reason reason);

// Counts a record whose window closed at `end`, and that has gone into a late buffer or a revised one.
void note_late(Schedule *schedule, Instant end);

// The same for one that is left out, because the shelf has lost part of its window.
void note_too_late(Schedule *schedule, Instant end);

void notify(const Schedule *schedule, Notice notice, Span span);
void notify_once(Schedule *schedule, Notice notice, Span span);

// The windows that end by this time are beyond the horizon.
Instant horizon_line(const Schedule *schedule);

// Lets the shelf forget what is beyond the horizon, now that the windows which end by `written` are out.
void clear_shelf(Schedule *schedule, Instant written);
