// The lines of --partial and --merge: a saved buffer in a JSON envelope, as docs/formats.md describes it.
#pragma once

#include "report/faults.h"
#include "sink/sink.h"
#include "window.h"

void partial_write(const Job *job, Windows *windows, Sink *sink);

// Writes the line which says that a signal kept this run from reading all of its input.
void partial_write_cut(const Job *job, Sink *sink);

// Set the job and faults, and zero the rest.
typedef struct {
    const Job *job;
    Faults *faults;
    PartOrigin origin;
    bool met_cut; // one of the pieces was cut short
} Merger;

// Merges a line that is valid JSON. False if it holds no buffer: it is from another job, which halts, or it is
// damaged or tells of a cut, which is reported.
bool partial_merge(Merger *merger, Windows *windows, Text json, const char *file, uint64_t line);
