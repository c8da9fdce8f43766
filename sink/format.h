// How rows are written. A format turns rows into lines for a destination, and knows nothing of where those go.
//
// To add one, write the functions of a FormatType, and give it a name in job.h and a row in the table in format.c.
#pragma once

#include "row/evaluator.h"
#include "sink/destination.h"

typedef struct FormatType FormatType;

// Writes rows in one format. Writers share nothing, so each thread may have one, with a destination of its own.
typedef struct {
    const Job *job;
    Destination *destination;
    bool live; // some input is not a regular file
    UnusableHandler *on_failure;
    void *context;

    const FormatType *type;
    bool on_terminal;
    Instant window; // of the section that the rows belong to; the sink keeps it up to date
    bool in_view;   // the rows are those of open buffers, for --refresh
    Bytes line;     // for the format to build a line in
    Arena scratch;  // for what it needs while it writes one row
} Writer;

// Why no more rows are coming for now.
typedef enum {
    PAUSE_ROUND,       // those that were flushed together are all there
    PAUSE_REQUEST,     // the same, and a signal or the end of the run asks for all that is held back
    PAUSE_BEFORE_VIEW, // a view of the open buffers follows
    PAUSE_AFTER_VIEW,
} Pause;

// A function that a format has no use for is NULL.
struct FormatType {
    const char *name;                   // for --format
    size_t size;                        // of its own structure, which starts with a Writer and is otherwise zeroed
    char *(*why_unfit)(const Job *job); // NULL, or why the job cannot be written so, which the caller frees
    void (*open)(Writer *writer);
    bool (*row)(Writer *writer, const Row *row); // false if the row is left out, and has been reported
    void (*pause)(Writer *writer, Pause pause);
    void (*close)(Writer *writer);
};

const FormatType *format_type(Format format);

// The members of `setup` before the type must be set.
Writer *writer_open(Writer setup);

static inline bool writer_row(Writer *writer, const Row *row) {
    if (UNLIKELY(writer->scratch.used))
        arena_reset(&writer->scratch);
    return writer->type->row(writer, row);
}

void writer_pause(Writer *writer, Pause pause);
void writer_close(Writer *writer);

// What follows is for the formats.

// Hands the writer's line to the destination, and empties it.
static inline void writer_end_line(Writer *writer) {
    destination_line(writer->destination, bytes_text(&writer->line));
    bytes_clear(&writer->line);
}

// On a terminal, escapes the control characters in the line from `start` on.
void writer_make_harmless(Writer *writer, size_t start);

// A field's value as plain text: a string decoded, and anything else as JSON. It lasts until the next row.
Text writer_text_of(Writer *writer, Value value);

// Reports a row that is left out (FAILURE_FORMAT), or one of its values (FAILURE_VALUE). It frees the message.
void writer_report(Writer *writer, FailureKind kind, const Row *row, char *message);
