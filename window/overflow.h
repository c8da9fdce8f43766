// Open buffers on disk. Once they are there, a record is not added to its buffer but put behind it. Buffers are made
// whole again only when they are needed, a few at a time, by adding their records in the order in which those came. So
// each ends up as it would have in memory.
//
// A buffer is known by its key and, with calendar windows, by the start of its pane. Sessions have no bounds until they
// are whole, so all of one key are folded together.
//
// Without spans, a count, limit or timer may flush a buffer. That too happens only as it is made whole.
#pragma once

#include "window/buffers.h"

typedef struct Overflow Overflow;

// For sessions, `folder` is an empty schedule in which to fold them, and which must outlast it. Otherwise it is NULL.
struct Schedule;
Overflow *overflow_new(Buffers *buffers, struct Schedule *folder);
void overflow_free(Overflow *overflow);

// The record has the ordinal that `buffers` is at. `time` is what a schedule would have been given with it.
void overflow_add_record(Overflow *overflow, Instant pane, const Record *record, Instant time);

// Takes over what the buffer holds, after all that was added before. The buffer is then only fit to be freed.
void overflow_add_buffer(Overflow *overflow, Span span, Buffer *buffer);

// Roughly, in bytes.
uint64_t overflow_size(const Overflow *overflow);

// How many panes it has had. Those that came after a later one are not counted.
size_t overflow_count_panes(const Overflow *overflow);

// NEVER if it is empty.
Instant overflow_first_pane(Overflow *overflow);

typedef enum { BY_START, BY_FIRST_RECORD } GatherOrder;

// Makes whole the buffers of the panes up to `last_pane`, and returns how many there are. All of them must be taken
// before anything else is asked, but they may be added again meanwhile. So must those that were flushed, by timers up
// to `now`.
uint64_t overflow_gather(Overflow *overflow, Instant last_pane, GatherOrder order, Instant now);

typedef struct {
    Buffer *buffer; // in no table, and the caller's to free; NULL after the last
    Span span;      // of a pane only the start is known
} Gathered;

bool overflow_has_gathered(const Overflow *overflow); // any that are yet to be taken
Gathered overflow_take(Overflow *overflow);

typedef struct {
    Buffer *buffer; // as above
    Reason reason;
    Instant time; // on the steady clock
} Flushed;

// They come in the order in which they would have been flushed from memory.
Flushed overflow_take_flushed(Overflow *overflow);
