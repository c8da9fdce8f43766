// Points and lengths of time.
#pragma once

#include <stdint.h>

// Nanoseconds since 1970-01-01T00:00:00Z, or a length in nanoseconds. 64 bits would end in 2262, and logs hold both
// the year 1 and the year 9999.
typedef __int128 Instant __attribute__((aligned(8)));

#define MILLISECOND ((Instant)1000000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

// Later and earlier than any real time, with room left to add a duration.
#define NEVER ((Instant)1 << 100)
#define LONG_AGO (-NEVER)

// No calendar holds a time further from 1970 than this, so saved bytes that name one are damaged.
#define FURTHEST_INSTANT (DAY * 366 * 20000)

// [start, end)
typedef struct {
    Instant start, end;
} Span;

// The least span that covers both.
static inline Span span_union(Span a, Span b) {
    return (Span){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

// One reading of both clocks. `steady` is the monotonic clock, set to agree with `wall` when aggr started.
typedef struct {
    Instant wall, steady;
} Moment;
