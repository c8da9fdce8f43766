// Keys to buffers. A buffer is what one group has gathered since its last flush: its key, a count, and a state for
// each of the job's stores, all in one entry of a table (base/table.h).
#pragma once

#include "base/table.h"
#include "job.h"

// All that is kept of a record once a worker is done with it.
typedef struct {
    Text key;      // the canonical JSON of each -g value, joined by commas
    uint32_t hash; // table_hash(key)
    uint32_t size; // of its text in the input, line ends aside
    Instant time;  // with -t
    Value arguments[];
} Record;

typedef struct {
    Entry entry;
    uint64_t records;
    uint64_t first; // the ordinal of its first record
    union {         // its place in time, by the kind of window
        int64_t opened;
        struct Pane *pane;
        struct Session *session;
    };
    char states[];
} Buffer;

// A record's key, from the values of the -g expressions. It may borrow from them or from the arena, and has
// TEXT_PADDING after it.
Text group_key(const Value *values, size_t count, Arena *arena);

// A pool of the job's buffers, each with `extra` bytes after its states.
Pool buffer_pool(const Job *job, size_t extra);

static inline Text buffer_key(const Buffer *buffer) {
    return entry_key(&buffer->entry);
}

// Adds a record to one state, and gives what the accumulator's `add` does, which must not be NULL.
static inline int64_t store_add(const Store *store, Buffer *buffer, const Record *record, uint64_t ordinal) {
    void *state = buffer->states + store->offset;
    const Value *arguments = record->arguments + store->argument;
    if (UNLIKELY(store->element_arguments))
        return accumulator_add_elements(store->accumulator, state, arguments, store->element_arguments, ordinal);
    return store->accumulator->add(state, arguments, ordinal);
}

// Told of a store whose `add` gave anything but 0.
typedef void StoreComplaint(void *context, const Store *store, const Record *record, int64_t verdict);

static inline void buffer_add(const Job *job, Buffer *buffer, const Record *record, uint64_t ordinal,
                              StoreComplaint *complain, void *context) {
    if (buffer->records++ == 0)
        buffer->first = ordinal;
    const Store *store = job->stores.items;
    for (size_t left = job->stores.count; left > 0; left--, store++) {
        if (!store->accumulator->add)
            continue;
        int64_t verdict = store_add(store, buffer, record, ordinal);
        if (UNLIKELY(verdict))
            complain(context, store, record, verdict);
    }
}

// `from` stays whole.
void buffer_merge(const Job *job, Buffer *into, const Buffer *from);

// The part of that which leaves the states alone.
void buffer_merge_counts(Buffer *into, const Buffer *from);

// A new buffer with the same records, in no table.
Buffer *buffer_copy(const Job *job, Pool *pool, const Buffer *buffer);

// Releases its states and leaves it without records.
void buffer_empty(const Job *job, Buffer *buffer);

// Frees one that is in no table.
void buffer_free(const Job *job, Pool *pool, Buffer *buffer);

void buffer_save(const Job *job, const Buffer *buffer, Bytes *out);

// A new buffer, in no table, from untrusted bytes. NULL if they make no sense.
Buffer *buffer_load(const Job *job, Pool *pool, Decoder *in);

// Takes the key of one of the job's groups from untrusted bytes.
Text group_take_key(const Job *job, Decoder *in);
