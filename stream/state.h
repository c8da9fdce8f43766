// The --state file: the open windows and the marks of the input files, as docs/formats.md describes it.
#pragma once

#include "stream/rotation.h"
#include "window/saved.h"

typedef struct {
    const Job *job;
    char *path; // with symbolic links followed, so that replacing it replaces the file
    int lock;
    Marks marks;
} State;

// Takes the lock, and loads the file if there is one. Any trouble halts `faults` and leaves the file as it is.
State state_open(const Job *job, Windows *windows, Faults *faults);

// Replaces the file, so that a crash leaves either the old one or the new. A failure halts `faults`.
void state_save(State *state, Windows *windows, Faults *faults);

void state_close(State *state);

// The file's bytes, and back. Loading returns NULL, or why the bytes are refused, which the caller frees.
void state_encode(State *state, Windows *windows, Bytes *header, Bytes *body);
char *state_decode(State *state, Windows *windows, Text file);
