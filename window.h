// When a buffer closes. Time is a parameter and flushed buffers leave by a callback: there is no clock or I/O here.
#pragma once

#include "job.h"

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
