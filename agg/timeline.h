// The state behind increase() and time_avg(): the values of a counter or a gauge, each with its time.
//
// Its result also depends on the window's bounds and on the value before them, which only window/ knows. So window/
// calls these functions itself, and the accumulator has no `add`.
#pragma once

#include "agg/agg.h"
#include "base/instant.h"

// A value at a time. There is none when it is zeroed.
typedef struct {
    Instant time;
    Decimal value;
    bool exists;
} Reading;

typedef struct Timeline Timeline;

// Its `merge` puts the readings of `from` after those of `into` that have the same time.
extern const Accumulator timeline_accumulator;

// Adds a number, or passes over null. Times may come in any order, but none may be before a condensed one.
void timeline_add(Timeline *timeline, Value number, Instant time);

// The same where there are no times, and the order is that of the calls. It takes no memory.
void timeline_append(Timeline *timeline, Value number);

// If many readings have gathered, sums up those before `end` and lets go of them. True if there were any.
bool timeline_condense(Timeline *timeline, Instant end);

// Adds all the readings of `next`, summed up, to a timeline that is built by this function alone. The calls must come
// in the order of time.
void timeline_append_all(Timeline *timeline, Timeline *next);

// The time of the last reading, or LONG_AGO.
Instant timeline_end(const Timeline *timeline);

Reading timeline_last(Timeline *timeline);

// Tells the next `finish` of the window, and of the group's last reading before it. A bound that is LONG_AGO stands for
// the time of the first reading, or of the last.
void timeline_frame(Timeline *timeline, Span window, Reading before);

void reading_save(Bytes *out, Reading reading);
Reading reading_load(Decoder *in);
