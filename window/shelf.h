// The shelf: each group's buffers from the windows that have closed, kept so that a late record can have a row
// written again. It holds the panes of calendar windows (see window/aligned.c), or sessions.
//
// It also gives timelines (agg/timeline.h) their reading from before a window. For that it remembers each group's last
// readings when it lets go of their buffers.
#pragma once

#include "agg/timeline.h"
#include "group.h"

typedef struct Shelf Shelf;

// What the shelf holds for one group. A pointer to one is valid until something is taken or forgotten.
typedef struct ShelfGroup ShelfGroup;

typedef struct {
    Span span;      // for a session, up to just after its last record
    Instant expiry; // the end of the last window that needs it
    Buffer *buffer;
} Kept;

static inline Timeline *buffer_timeline(const Job *job, Buffer *buffer, size_t index) {
    return (Timeline *)(buffer->states + job->stores.items[job->timelines.items[index]].offset);
}

// The buffers come from `pool`, and are never tied.
Shelf *shelf_new(const Job *job, Pool *pool);
void shelf_free(Shelf *shelf);

// Takes over a buffer that is in no table. It is merged with any that the group has with the same start.
ShelfGroup *shelf_keep(Shelf *shelf, Kept kept);

// Hands back the first of a group's buffers that overlaps a span. Its `buffer` is NULL if there is none.
Kept shelf_take(Shelf *shelf, Text key, uint32_t hash, Span span);

// A new buffer with all that a group has in a window, or NULL if it has no row there.
Buffer *shelf_merge(const Shelf *shelf, const ShelfGroup *group, Span window);

// With --fill, the start of the first buffer that this one's group has had here: LONG_AGO if it is gone, and NEVER if
// there was none.
Instant shelf_group_start(const Shelf *shelf, const Buffer *buffer);

// No buffer that was ever kept ends after this.
Instant shelf_end(const Shelf *shelf);

// Tells each of the buffer's timelines the window's bounds, and the group's last reading before them.
void shelf_frame(Shelf *shelf, Buffer *buffer, Span window);

// Remembers the last readings of a buffer that is not kept.
void shelf_keep_last_readings(Shelf *shelf, Buffer *buffer);

// A late buffer may bring a new last reading, which counts in later windows too. This is the start of the last kept
// buffer whose row depends on it: its own if it brings none, and NEVER if no later reading has been kept.
Instant shelf_last_dependant(const Shelf *shelf, Buffer *late, Span span);

// The first group for NULL, and NULL after the last.
ShelfGroup *shelf_next_group(const Shelf *shelf, const ShelfGroup *group);

// Frees the buffers that expire by this time.
void shelf_forget(Shelf *shelf, Instant expiry);

// Frees all of them, and notes that records from before `end` were written and not kept.
void shelf_lose_all(Shelf *shelf, Instant end);

// False if it is certain that no record of this span has been forgotten, in any group.
bool shelf_may_lack(const Shelf *shelf, Span span);

void shelf_save(const Shelf *shelf, Bytes *out);
void shelf_load(Shelf *shelf, Decoder *in);
