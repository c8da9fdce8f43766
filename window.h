// When a buffer closes. Time is a parameter and flushed buffers leave by a callback: there is no clock or I/O here.
#pragma once

#include "group.h"

typedef enum {
    REASON_WINDOW,
    REASON_COUNT,
    REASON_BUFFER,
    REASON_BYTES,
    REASON_GROUPS,
    REASON_BATCH,
    REASON_LATE,
    REASON_SIGNAL,
    REASON_END,
} Reason;

static inline const char *reason_name(Reason reason) {
    return (const char *const[]){
        "window", "count", "buffer", "bytes", "groups", "batch", "late", "signal", "end"}[reason];
}

// A buffer on its way out. All of it is borrowed for the call.
typedef struct {
    Text key;         // the canonical JSON of each -g value, joined by commas
    void *states;     // laid out by the job's stores
    uint64_t records; // 0 for a filled window, and for the row of an empty input
    Span span;        // window.start and window.end
    Value batch;      // null without --batch
    Reason reason;    // REASON_LATE exactly if the row is late
    uint64_t round;   // the same for buffers that are flushed together
} Flush;

// A record at one of the ports of --batch.
typedef struct {
    Port port;
    Value record, batch;
    const char *error; // why, for PORT_ERROR
} BatchEvent;

typedef enum {
    NOTICE_DEFAULT_BUFFER, // the default --max-buffer fired for the first time
    NOTICE_LATE,           // the first late record; the span runs from its window's end to the event clock
    NOTICE_HOLE,           // the span has too many empty windows to fill
    NOTICE_NEVER_ELAPSED,  // the input ended before -w, by arrival time, had passed once
} Notice;

// Every hook but `flushed`, `event` and `notice` is about the record that is being added.
typedef struct {
    void *context;
    void (*flushed)(void *context, const Flush *flush);
    void (*event)(void *context, const BatchEvent *event);
    void (*notice)(void *context, Notice notice, Span span);
    void (*rejected)(void *context, const char *why); // by --batch, with no error port to take it
    void (*admitted)(void *context);                  // by --batch as data, just before it is aggregated
    StoreComplaint *complain;
} WindowHooks;

typedef struct {
    uint64_t late;     // records
    uint64_t filtered; // discarded by --batch, or only a signal to it
} WindowCounts;

typedef struct Windows Windows;

// `live` says that some input is not a regular file, which decides the default lateness.
Windows *windows_new(const Job *job, WindowHooks hooks, Moment now, bool live);
void windows_free(Windows *windows);

// Moves time on, and flushes what that makes due. `silence` is how long input has now been empty; records that are
// added next arrive at `now`.
void windows_advance(Windows *windows, Moment now, Instant silence);

// How long after the last windows_advance the next one has work to do, if input stays empty. NEVER if it has none;
// 0 or less if the records since then have made some.
Instant windows_wait(const Windows *windows, Instant silence);

void windows_add(Windows *windows, const Record *record);

// A record that is filtered out still tells the time.
void windows_observe(Windows *windows, Instant time);

// The table that records are going into, if it is too large for the cache; otherwise NULL. Valid until the next call.
const Table *windows_large_table(const Windows *windows);

// Flushes everything, as SIGUSR1 does.
void windows_flush(Windows *windows, Reason reason);

// The same at the end, when batches end too.
void windows_finish(Windows *windows, Reason reason);

// The end of a run with --state: flushes only what is due, or shows the running totals.
void windows_pause(Windows *windows, Reason reason);

WindowCounts windows_counts(const Windows *windows);
