// The lines of --partial and --merge: a saved buffer in a JSON envelope, as docs/formats.md describes it.
#pragma once

#include "stream/faults.h"
#include "window/saved.h"

void partial_write(const Job *job, Windows *windows, Sink *sink);

// Set the job and faults, and zero the rest.
typedef struct {
    const Job *job;
    Faults *faults;
    PartOrigin origin;
} Merger;

// Merges a line that is valid JSON. False if it is damaged, which is reported, or from another job, which halts.
bool partial_merge(Merger *merger, Windows *windows, Text json, const char *file, uint64_t line);
