// Makes, shows and frees the buffers of one Windows, wherever in time they are.
//
// With --max-bytes, --max-groups or --batch a buffer is also tied into chains, so that the oldest buffer, or all those
// of a batch, can be found without a search.
#pragma once

#include "window.h"
#include "window/shelf.h"

// Where in time a buffer is.
typedef struct {
    Span span;
    bool late;    // its window has closed, so it goes out with the next one
    bool revised; // it holds all the records of a window that may have been written before
} Place;

typedef struct {
    Buffer *buffer;
    Place place;
} Placed;

typedef LIST(Placed) PlacedList;

typedef struct {
    Buffer *first, *last;
} Chain;

typedef enum { CHAIN_AGE, CHAIN_BATCH, CHAIN_KINDS } ChainKind;

// The open batch of a group.
typedef struct {
    Entry entry;
    Bytes value;       // canonical JSON
    Bytes last_record; // for the end port
    Chain buffers;     // one for each window that the batch has records in
    bool is_listed;    // in `emptied_batches`
} Batch;

// What a tied buffer carries after its states.
typedef struct {
    uint64_t bytes;
    Batch *batch;
    struct {
        Buffer *previous, *next;
    } links[CHAIN_KINDS];
} Ties;

typedef struct {
    const Job *job;
    WindowHooks hooks;
    Pool pool;
    Shelf *shelf;
    Moment now;
    uint64_t ordinal;  // of the record being added
    uint64_t round;    // see Flush
    unsigned reasons;  // a bit for each Reason that a buffer was shown for
    bool staying_open; // the buffers that are shown are not flushed
    bool peeking;      // the same, and their rows are not final
    bool is_ending;    // no record can follow, in this run or another
    bool tied;
    Chain by_age;
    uint64_t tied_count;
    Batch *batch;                  // of the record being added
    LIST(Batch *) emptied_batches; // they have lost their last buffer, and window/batch.c may want to free them
    Arena batch_value_arena;
} Buffers;

void buffers_init(Buffers *buffers, const Job *job, WindowHooks hooks, Moment now);

// Every buffer that is not on the shelf must have been discarded.
void buffers_free(Buffers *buffers);

static inline bool needs_ties(const Job *job) {
    return job->max_bytes || job->max_groups || job->batch.value;
}

static inline Ties *ties_of(const Buffers *buffers, const Buffer *buffer) {
    return (Ties *)(buffer->states + buffers->job->states_size);
}

// Puts a buffer that is about to get its first records in the chains.
void tie_buffer(Buffers *buffers, Buffer *buffer);

// Takes a buffer out of the chains, which must be done before it is emptied or freed.
void untie_buffer(Buffers *buffers, Buffer *buffer);

// Frees a buffer that is in no table.
void discard_buffer(Buffers *buffers, Buffer *buffer);

// Adds all of `from` to `into`, which takes its place among the oldest if `from` was older.
void absorb_buffer(Buffers *buffers, Buffer *into, Buffer *from);

// Null for NULL. It is valid until the next call.
Value batch_value(Buffers *buffers, Batch *batch);

// Hands a buffer to the caller's hook. Its records stay in it.
void show_buffer(Buffers *buffers, Buffer *buffer, Place place, Reason reason);

// The same for many at once, with `place` as FlushList has it.
void show_buffers(Buffers *buffers, Buffer *const *all, size_t count, Place place, Reason reason);

// The same for a group without records.
void show_empty(Buffers *buffers, Text key, Place place, Reason reason);

// Into the order of rows: by the start of the window, and then by first record.
void sort_as_rows(PlacedList *list);
