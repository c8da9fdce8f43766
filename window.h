// When a buffer closes. Time is a parameter and flushed buffers leave by a callback: there is no clock or I/O here.
#pragma once

#include "group.h"
#include "window/shards.h"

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
    REASON_PEEK,
} Reason;

static inline const char *reason_name(Reason reason) {
    return (const char *const[]){"window", "count", "buffer", "bytes", "groups",
                                 "batch",  "late",  "signal", "end",   "peek"}[reason];
}

// A buffer on its way out. All of it is borrowed for the call.
typedef struct {
    Text key;         // the canonical JSON of each -g value, joined by commas
    void *states;     // laid out by the job's stores
    uint64_t records; // 0 for a filled window, and for the row of an empty input
    Span span;        // window.start and window.end
    Value batch;      // null without --batch
    Reason reason;    // REASON_LATE if its window had closed before
    RowMark mark;
    bool peeked;    // the buffer is only being shown, and will be flushed later
    uint64_t round; // the same for buffers that are flushed together
} Flush;

static inline Flush flush_of(Flush flush, Buffer *buffer) {
    flush.key = buffer_key(buffer);
    flush.states = buffer->states;
    flush.records = buffer->records;
    return flush;
}

// All buffers of one round, in the order of their rows.
typedef struct {
    Flush common; // the span of each starts at its `opened` plus the start of this one
    Buffer *const *buffers;
    size_t count;
} FlushList;

static inline Flush flush_at(const FlushList *list, size_t index) {
    Flush flush = flush_of(list->common, list->buffers[index]);
    flush.span.start += list->buffers[index]->opened;
    return flush;
}

// A record at one of the ports of --batch.
typedef struct {
    Port port;
    Value record, batch;
    const char *error; // why, for PORT_ERROR
} BatchEvent;

typedef enum {
    NOTICE_DEFAULT_BUFFER, // the default --max-buffer fired for the first time
    NOTICE_LATE,           // the first late record; the span runs from its window's end to the event clock
    NOTICE_TOO_LATE,       // the record being added is left out, as its row can no longer be revised; the same span
    NOTICE_HOLE,           // the span has too many empty windows to fill
    NOTICE_NEVER_ELAPSED,  // the input ended before -w, by arrival time, had passed once
} Notice;

// What a store had against a record that was added only later, since its buffer was on disk.
typedef struct {
    Text origin; // as `save_origin` wrote it
    const Store *store;
    const Record *record;
    int64_t verdict;
} Complaint;

// Every hook but `flushed`, `flushed_all`, `event`, `notice` and `complain_later` is about the record that is being
// added.
typedef struct {
    void *context;
    void (*flushed)(void *context, const Flush *flush);
    void (*event)(void *context, const BatchEvent *event);
    void (*notice)(void *context, Notice notice, Span span);
    void (*rejected)(void *context, const char *why); // by --batch, with no error port to take it
    void (*admitted)(void *context);                  // by --batch as data, just before it is aggregated
    StoreComplaint *complain;
    void (*flushed_all)(void *context, const FlushList *list); // only with shards
    // These two are only called when memory is short.
    void (*save_origin)(void *context, const Record *record, Bytes *out);
    void (*complain_later)(void *context, Complaint complaint);
} WindowHooks;

typedef struct {
    uint64_t late;     // records
    uint64_t filtered; // discarded by --batch, or only a signal to it
} WindowCounts;

typedef struct Windows Windows;

// `live` says that some input is not a regular file, which decides the default lateness.
Windows *windows_new(const Job *job, WindowHooks hooks, Moment now, bool live);

// The same with the buffers in shards (window/shards.h), which must be empty and outlast it.
Windows *windows_new_sharded(const Job *job, WindowHooks hooks, Moment now, bool live, Shards *shards);

void windows_free(Windows *windows);

// Moves time on, and flushes what that makes due. `silence` is how long input has now been empty; records that are
// added next arrive at `now`.
void windows_advance(Windows *windows, Moment now, Instant silence);

// How long after the last windows_advance the next one has work to do, if input stays empty. NEVER if it has none;
// 0 or less if the records since then have made some.
Instant windows_wait(const Windows *windows, Instant silence);

void windows_add(Windows *windows, const Record *record);

// With shards: gives the run its ordinals and time, and queues it. Returns how many records shards_queue took.
size_t windows_queue(Windows *windows, RecordRun run);

// Moves buffers to disk if memory is short. Call it between records, at least once for each block of input.
void windows_keep_to_budget(Windows *windows);

// Flushes the buffers on disk whose count, limit or timer has been reached, which is otherwise done only now and then.
// Call it before a save or a peek, and ahead of whatever makes the sink ready for that.
void windows_catch_up(Windows *windows);

// A record that is filtered out still tells the time.
void windows_observe(Windows *windows, Instant time);

// The table that records are going into, if it is too large for the cache; otherwise NULL. Valid until the next call.
const Table *windows_large_table(const Windows *windows);

// Holds the event clock while input that was waiting is read, so that no window of -t closes and nothing becomes late.
// `complete` says that no old record can follow, as at the end of regular files: old windows then wait no longer.
void windows_begin_backlog(Windows *windows);
void windows_end_backlog(Windows *windows, bool complete);

// How many windows that were over before aggr started are waiting for a current one to close. It searches them all.
size_t windows_held(const Windows *windows);

// Shows the open buffers in one round, in the order of rows and marked partial, and leaves them as they are.
void windows_peek(Windows *windows);

// For SIGUSR1: flushes everything. Buffers that must stay whole, such as those that can be revised, are only shown.
void windows_flush(Windows *windows, Reason reason);

// Flushes everything at the end, when batches end too.
void windows_finish(Windows *windows, Reason reason);

// The end of a run with --state: flushes only what is due, or shows the running totals.
void windows_pause(Windows *windows, Reason reason);

WindowCounts windows_counts(const Windows *windows);

// Open windows as bytes and back: all together for --state, or a buffer at a time for --partial and --merge.
// docs/formats.md describes the bytes. Loaded ones are never trusted.

// The format that is written. Every earlier one can be read.
enum { SAVED_FORMAT = 2 };

// At any moment between records. It flushes nothing, and windows that load the bytes go on as these would.
void windows_save(Windows *windows, Bytes *out);

// Into new windows. After a failure they are only fit to be freed.
void windows_load(Windows *windows, Decoder *in);

// One buffer of a --partial run. Its rows depend only on the parts with the same key and, if it has one, window.
typedef struct {
    Text key;
    bool has_window;
    Instant start;
    Text saved;
} Part;

typedef void PartTaker(void *context, const Part *part);

// Hands over every buffer, in the order of their first records.
void windows_export(Windows *windows, PartTaker *take, void *context);

// Where the part that was merged last came from. Zero it to begin.
typedef struct {
    uint64_t run;        // a hash that stands for its run
    uint64_t base;       // what the ordinals of that run are moved by
    uint64_t last_first; // the ordinal of its first record, in that run
} PartOrigin;

// Merges a part after all earlier ones. False, with nothing changed, if the bytes make no sense.
bool windows_import(Windows *windows, PartOrigin *origin, Text saved, int format);
