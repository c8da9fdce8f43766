// What is drawn on a terminal only until something else is written there: the progress line, by which a run that has no
// row to show yet says how far it has read, or else the frame of the live table. There is one terminal, so this state
// is global.
#pragma once

#include "job.h"

typedef struct {
    uint64_t records, bytes;
    uint64_t held_windows; // that ended before the run began, and wait for the end of the input
} Progress;

// Whether a person is typing the input, which any drawing would overwrite.
bool input_is_typed(const Job *job);

// Without this call, or where standard error is no terminal, the line is never drawn.
void progress_begin(const Job *job, Instant started);

// Whether progress_update would draw now, for a figure that is costly to find.
bool progress_is_due(Instant now);

// Draws the line if it is time to.
void progress_update(Instant now, Progress progress);

// When progress_update is needed even if no input comes, or NEVER.
Instant progress_due(void);

// Puts lines, each with its line end, in the place of the frame before. They must fit the screen with one to spare. It
// writes nothing if they are there already.
void progress_draw_frame(int fd, Text lines);

// For a line of status: the text between its parts, and a count such as "1,024 rows". The noun may be NULL.
#define STATUS_SEPARATOR "  ·  "
void write_count(Bytes *out, uint64_t count, const char *noun);

// Takes the line or the frame off the screen until its next update. Any thread may call it, before something else is
// written there.
void progress_erase(void);

// Takes the line away for good.
void progress_end(void);
