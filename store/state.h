// The --state file: the open windows and the positions of the input files, as docs/formats.md describes it.
#pragma once

#include "input/positions.h"
#include "record/path_check.h"
#include "sink/sink.h"
#include "store/seen.h"
#include "window.h"

// Set all but the last two, and zero those.
typedef struct {
    const Job *job;
    Positions *positions;
    Seen *seen; // NULL without --dedupe
    Sink *sink;
    PathCheck *path_check;
    char *path; // with symbolic links followed, so that replacing it replaces the file
    int lock;
} State;

// Takes the lock, and loads the file if there is one. Any trouble halts `faults` and leaves the file as it is.
void state_open(State *state, Windows *windows, Faults *faults);

// Replaces the file, so that a crash leaves either the old one or the new. Then the destination passes on the rows
// that it held back for this. A failure halts `faults`.
void state_save(State *state, Windows *windows, Faults *faults);

void state_close(State *state);

// Loads the bytes of a file. Returns NULL, or why they are refused, which the caller frees.
char *state_decode(State *state, Windows *windows, Decoder file);
