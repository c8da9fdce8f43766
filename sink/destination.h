// Where formatted rows go. A job has one destination, which takes whole lines and knows nothing of their format.
//
// With --state, a destination that must not repeat rows writes ahead: it holds them in its spool until a save has
// committed them together with the buffers and file positions that they came from, and only then passes them on.
//
// To add a destination, write the functions of a DestinationType and list it in destination.c.
#pragma once

#include "report/faults.h"
#include "sink/output.h"
#include "sink/spool.h"

typedef struct Destination Destination;

typedef struct {
    const Job *job;
    Output *standard;           // shared with the ports that write to standard output; the caller flushes and closes it
    FailureHandler *on_failure; // is given each row that could not be delivered, from any thread
    void *context;
    bool live; // some input is not a regular file
} DestinationSetup;

// What the spool holds. These numbers are in state files.
typedef enum { SPOOL_UNSAVED, SPOOL_FOR_APPEND, SPOOL_FOR_DELIVERY, SPOOL_USES } SpoolUse;

typedef enum {
    SAVE_ANY_TIME,
    SAVE_SOON,    // rows are held back until the next save
    SAVE_NOT_YET, // the state would count rows as written that a crash can still lose
} SaveNeed;

// A function that a type has no use for is NULL. Each does what the destination_ function of its name describes.
typedef struct {
    bool (*is_chosen_by)(const Job *job);
    Destination *(*open)(const DestinationSetup *setup);
    void (*header)(Destination *destination, Text line); // NULL to take it as any other line
    void (*line)(Destination *destination, Text line);
    void (*flush)(Destination *destination);
    void (*settle)(Destination *destination);
    void (*end_view)(Destination *destination);
    void (*end_rows)(Destination *destination);
    bool (*finish)(Destination *destination);
    void (*close)(Destination *destination);

    SpoolUse spool_use;
    SaveNeed (*save_need)(Destination *destination);
    void (*save)(Destination *destination, Bytes *out); // the spool, and then one text of its own: the memo
    void (*before_commit)(Destination *destination);
    void (*commit)(Destination *destination);
    void (*resume)(Destination *destination, Text memo, Faults *faults); // the memo is empty in a new state
} DestinationType;

// Each type's own structure starts with this.
struct Destination {
    const DestinationType *type;
    int screen;                  // the descriptor to ask for a terminal's width and colours, or -1 if lines go to none
    _Atomic int64_t undelivered; // the lines that it was given, less those that it has delivered in this run
    Spool spool;
    struct {
        SpoolUse use;
        SavedSpool spool;
        Bytes memo;
    } loaded; // between destination_load and destination_resume
};

// Any trouble here, or a failed write later, is fatal.
Destination *destination_open(const DestinationSetup *setup);

// The line that names the columns, before the first row of the run or of a view. A file that already has rows from an
// earlier run does not get it again.
void destination_header(Destination *destination, Text line);

// A row, or any other line of the format, without its line end. A row of CSV may have line ends inside it.
void destination_line(Destination *destination, Text line);

// Passes on what it may, since no more is coming for now.
void destination_flush(Destination *destination);

// Waits for the deliveries so far, so that their failures come before whatever is reported next. It does not wait
// where that could shift a window.
void destination_settle(Destination *destination);

// The lines since the last call are one whole view of the open buffers, which takes the place of the view before it.
void destination_end_view(Destination *destination);

// The run has made its last row. It is not called for a job that has halted.
void destination_end_rows(Destination *destination);

// Waits until the rows are delivered. True if a signal left some waiting, and one more save should take them in.
bool destination_finish(Destination *destination);

void destination_close(Destination *destination);

// The destination's part in --state. destination_load only decodes, and is skipped for a state that is new or of format
// 1. destination_resume comes once the state is locked and wholly loaded, and goes on with the rows that it left
// waiting. Each save then calls destination_save, destination_before_commit when the new state file is written, and
// destination_commit when it has taken the place of the old one.
void destination_load(Destination *destination, Decoder *in);
void destination_resume(Destination *destination, const char *state_path, Faults *faults);
SaveNeed destination_save_need(Destination *destination);
void destination_save(Destination *destination, Bytes *out);
void destination_before_commit(Destination *destination);
void destination_commit(Destination *destination);
