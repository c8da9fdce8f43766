// What window.c and the kinds of window in this folder share. A kind decides which buffers a record belongs in and
// when they are due; window.c and limits.c do the adding, the counts and limits, and the flushing, the same for all.
#pragma once

#include "window.h"
#include "window/event_clock.h"

// Where in time a buffer is.
typedef struct {
    Span span;
    bool late;
} Place;

typedef struct {
    Buffer *buffer;
    Place place;
} Placed;

typedef LIST(Placed) PlacedList;

// `due` and `closed` are on the kind's own clock: event time, the wall clock or the steady one.
typedef struct {
    void *(*create)(Windows *windows);
    void (*destroy)(Windows *windows); // with its buffers
    void (*add)(Windows *windows, const Record *record, Instant time);
    // Flushes the late buffers and those due by `closed`, which has moved on from `was_closed`, if any of the latter
    // are. With NEVER it flushes all. It sets windows->due.
    void (*close)(Windows *windows, Instant was_closed, Instant closed, Reason reason);
    void (*close_late)(Windows *windows); // NULL if no record can be late
    Place (*place_of)(const Windows *windows, const Buffer *buffer);
    void (*drop)(Windows *windows, Buffer *buffer); // after an early flush
    void (*list)(Windows *windows, PlacedList *all);
    // The buffer that a loaded one belongs in, which may be new and empty.
    Buffer *(*restore)(Windows *windows, Text key, Place place);
} Kind;

extern const Kind timer_kind, aligned_kind, gap_kind;

typedef struct {
    Buffer *first, *last;
} Chain;

typedef enum { CHAIN_AGE, CHAIN_BATCH, CHAIN_KINDS } ChainKind;

// What a buffer carries after its states when the job has --max-bytes, --max-groups or --batch.
typedef struct {
    uint64_t bytes;
    struct Detector *detector;
    struct {
        Buffer *previous, *next;
    } links[CHAIN_KINDS];
} Ties;

// A group's batch.
typedef struct Detector {
    Entry entry;
    Bytes value;       // canonical JSON
    Bytes last_record; // for the end port
    Chain buffers;     // one for each window that the batch has records in
} Detector;

struct Windows {
    const Job *job;
    WindowHooks hooks;
    const Kind *kind;
    void *own; // the kind's
    Pool buffers;
    const Table *busy; // the table that took the last record, or NULL
    uint64_t ordinal;  // of the record being added
    uint64_t round;
    Moment now;
    Instant first_arrival; // of any record, on the steady clock
    EventClock clock;      // with arrival time only `closed` is used
    Instant due;           // nothing is due before this
    bool has_late;         // late buffers are waiting
    bool limited;          // a count, limit or batch can flush a buffer early
    bool tied;             // buffers have Ties
    Chain by_age;
    uint64_t open_count;
    struct Batches *batches;
    Detector *detector; // of the record being added
    unsigned noticed;   // a bit for each Notice given
    unsigned reasons;   // a bit for each Reason used
    WindowCounts counts;
};

static inline Ties *ties_of(const Windows *windows, const Buffer *buffer) {
    return (Ties *)(buffer->states + windows->job->states_size);
}

// If --max-bytes keeps the record out of the buffer, flushes the buffer and returns true: look for it again.
bool flush_to_make_room(Windows *windows, Buffer *buffer, const Record *record);

void add_within_limits(Windows *windows, Buffer *buffer, const Record *record);

// Adds the record. A count or limit may flush the buffer, so it is not to be used afterwards.
static inline void add_to_buffer(Windows *windows, Buffer *buffer, const Record *record) {
    if (UNLIKELY(windows->limited))
        add_within_limits(windows, buffer, record);
    else
        buffer_add(windows->job, buffer, record, windows->ordinal, windows->hooks.complain, windows->hooks.context);
}

// Flushes one buffer ahead of its window, and drops it.
void flush_early(Windows *windows, Buffer *buffer, Reason reason);

// Hands a buffer to the caller's hook, and changes nothing.
void show_buffer(Windows *windows, Buffer *buffer, Place place, Reason reason);

// The same for a group without records.
void show_empty(Windows *windows, Text key, Span span, Reason reason);

// Flushes buffers together, by window start and then by first record, and drops them. It frees the list.
void flush_together(Windows *windows, PlacedList *list, Reason reason);

// Takes a buffer out of the chains, which must be done before it is emptied or freed.
void untie(Windows *windows, Buffer *buffer);

// Frees a buffer that is in no table.
void discard_buffer(Windows *windows, Buffer *buffer);

// Adds all of `from` to `into`, which takes its place among the oldest if `from` was older.
void absorb(Windows *windows, Buffer *into, Buffer *from);

// Counts a late record, whose window closed at `end`.
void note_late(Windows *windows, Instant end);

void notify_once(Windows *windows, Notice notice, Span span);
