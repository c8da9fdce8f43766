// What happens to a flushed buffer: its row is computed, or its records go through the step script; then come --having,
// --map, --sort and --limit; then the row is written in the job's format, to the job's destination.
//
// The sink prints no message but a fatal one: it hands its failures to the caller. One thread uses it at a time.
#pragma once

#include "job.h"
#include "report/faults.h"
#include "sink/destination.h"
#include "window.h"

typedef struct Sink Sink;

// Opens the port files and loads the step script. Any trouble here, or a failed write later, is fatal; a closed pipe
// on standard output ends aggr by SIGPIPE. `live` says that some input is not a regular file.
Sink *sink_open(const Job *job, bool live, FailureHandler *on_failure, void *context);

void sink_buffer(Sink *sink, const Flush *flush);
void sink_buffers(Sink *sink, const FlushList *list);
void sink_event(Sink *sink, const BatchEvent *event);

// A line for standard output that bypasses all shaping: a partial line, without its line end.
void sink_line(Sink *sink, Text line);

// Waits for the step script's answers, and for deliveries unless that could shift a window, so that their failures come
// before whatever is reported next.
void sink_settle(Sink *sink);

// Writes out all that it holds. Call it between flushes only, since it ends the rows that are sorted together.
void sink_flush(Sink *sink);

// Flushes, and makes what went to regular files durable, before a state file says that it was written.
void sink_sync(Sink *sink);

// For --refresh: the buffers between these two calls are a view of those that are open.
void sink_begin_view(Sink *sink);
void sink_end_view(Sink *sink);

// Whether views are drawn in place on a terminal. If so, they appear only with the second call, above its status.
bool sink_has_live_table(const Sink *sink);
void sink_draw_live_table(Sink *sink, const char *status);

// How many buffers it has been given, other than for a view.
uint64_t sink_buffers_taken(const Sink *sink);

// What goes on from one run with --state to the next. Save it after sink_sync(), and load it before the first row.
void sink_save(Sink *sink, Bytes *out);
void sink_load(Sink *sink, Decoder *in);

// For the steps that only a destination has: resuming and committing with a state, and the end of the run.
Destination *sink_destination(const Sink *sink);

// Rows and events written or delivered so far.
uint64_t sink_rows(const Sink *sink);

// After the last row: reports what the job reads from rows, and none of them had.
void sink_report_absent_names(const Sink *sink, Faults *faults);

// Flushes, and ends the step script.
void sink_close(Sink *sink);
