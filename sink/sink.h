// What happens to a flushed buffer: its row is computed, or its records go through the step script; then come --having,
// --map, --sort and --limit; then the row is written as JSON or in a table, or delivered by --exec.
//
// The sink prints no message but a fatal one: it hands its failures to the caller. One thread uses it at a time.
#pragma once

#include "job.h"
#include "window.h"

typedef enum { FAILURE_VALUE, FAILURE_STEP, FAILURE_DELIVERY } FailureKind;

typedef struct {
    FailureKind kind;
    const char *message; // what, and how to mend it
    Text json;           // the row, or for a step the array of its records
    uint64_t values;     // for FAILURE_VALUE, how many were unusable
} Failure;

// Returns false to stop the sink, as --strict does: that row and all later ones are dropped.
typedef bool FailureHandler(void *context, const Failure *failure);

typedef struct Sink Sink;

// Opens the port files and loads the step script. Any trouble here, or a failed write later, is fatal; a closed pipe
// on standard output ends aggr by SIGPIPE. `live` says that some input is not a regular file.
Sink *sink_open(const Job *job, bool live, FailureHandler *on_failure, void *context);

void sink_buffer(Sink *sink, const Flush *flush);
void sink_event(Sink *sink, const BatchEvent *event);

// A line for standard output that bypasses all shaping: a partial line, without its line end.
void sink_line(Sink *sink, Text line);

// Waits for the step script's answers, so that their failures come before whatever is reported next.
void sink_settle(Sink *sink);

// Writes out all that it holds. Call it between flushes only, since it ends the rows that are sorted together.
void sink_flush(Sink *sink);

// Flushes, and makes what went to regular files durable, before a state file says that it was written.
void sink_sync(Sink *sink);

// Rows and events written or delivered so far.
uint64_t sink_rows(const Sink *sink);

// Flushes, and ends the step script.
void sink_close(Sink *sink);
