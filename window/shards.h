// The buffers of a job that nothing but its end flushes, divided by the hash of their keys so that all threads can add
// records at once.
//
// One thread at a time, the *sender*, numbers records in the order of the input and queues them. Now and
// then it ships what it has queued as a *load*. Any thread may then fold a shard's part of the loads, which it does in
// their order. So each buffer gets its records as it would from one thread, and ends up with the same bytes.
//
// With few keys, passing records between cores costs more than adding them. So a load at first goes whole to the
// *subtotals* of the worker that made it, and those are merged into the shards when a buffer is needed. That ends for
// good once there are many keys, or a number comes with which the order of adding could change a sum.
#pragma once

#include "group.h"

typedef struct Shards Shards;
typedef struct Shard Shard;

// NULL for a job that cannot be sharded.
Shards *shards_new(const Job *job);
void shards_free(Shards *shards);

// For the sender

// Records that lie `stride` bytes apart. `time` is when they arrived.
typedef struct {
    const Record *first;
    size_t stride, count;
    uint64_t first_ordinal;
    Instant time;
    unsigned unusual_forms; // a bit for each ArgumentForm in which some value may fail value_is_modest()
} RecordRun;

// Says which worker made the records that come next. Call it between loads.
void shards_note_maker(Shards *shards, size_t worker);

// Queues the records, which must stay as they are until their load is folded. Returns how many it took: none from the
// first that could draw a complaint, since a message cannot wait.
size_t shards_queue(Shards *shards, RecordRun run);

// The same for one record that need not last. False if it did not take it.
bool shards_queue_copy(Shards *shards, const Record *record, uint64_t ordinal, Instant time);

// Returns the number of loads so far. The sender may be at most MOST_LOADS ahead of shards_folded().
enum { MOST_LOADS = MOST_THREADS };
uint64_t shards_ship(Shards *shards);

// Returns once all that was queued is folded. The next four functions begin with this.
void shards_wait(Shards *shards);

// The key's buffer. A new one is opened at `time`.
Buffer *shards_buffer(Shards *shards, Text key, uint32_t hash, Instant time);

// The pool of one shard, whose entries from 1 on are its buffers. NULL past the last shard.
Pool *shards_pool(Shards *shards, size_t index);

// All buffers, by their first record. The caller frees the array.
Buffer **shards_list(Shards *shards, size_t *count);

// Frees all buffers.
void shards_empty(Shards *shards);

// For any thread

// Gives the thread its own shard if that has loads waiting, so that a table mostly stays in one core's cache. With
// ANY_WORKER it gives the one that is furthest behind. NULL if there is none; otherwise the thread must fold it.
#define ANY_WORKER SIZE_MAX
Shard *shards_claim(Shards *shards, size_t worker);
void shards_fold(Shards *shards, Shard *shard);

// How many loads all shards are done with.
uint64_t shards_folded(Shards *shards);
