// The job's input files.
#pragma once

#include "stream/faults.h"

typedef struct {
    const char *path; // NULL for standard input
    const char *name; // for messages: `stdin`, or the path on one line
    int fd;           // -1 while it is not open
    bool regular;
    FramerPosition start;
    struct Mark *mark; // with --state, for a regular file: how far it has been read
} Source;

typedef LIST(Source) Sources;

// Lists the inputs, and checks before anything is read or written that they can be read, and that none is also an
// output. Halts `faults` if not.
Sources sources_find(const Job *job, Faults *faults);
void sources_free(Sources *sources);

// Whether any is a pipe or the like, whose end may be far off.
bool sources_are_live(const Sources *sources);

// False on failure, with errno set.
bool source_open(Source *source);
void source_close(Source *source);
void source_free(Source *source);

// A path as messages show it. The caller frees it.
char *source_name(const char *path);
