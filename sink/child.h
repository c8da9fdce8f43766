// Child processes. Each leads a process group of its own, so that Ctrl-C reaches only aggr, which still has rows for
// them.
#pragma once

#include "base/bytes.h"
#include "base/signals.h"

// The child's descriptor `to` is a copy of aggr's `from`.
typedef struct {
    int from, to;
} Redirection;

typedef struct {
    ChildKind kind;
    const char *program; // searched for on PATH unless it has a slash
    const char *const *arguments;
    const Redirection *redirections; // made in order, after that of standard input
    size_t redirection_count;
    Text input; // all of its standard input, which it need not read
} ChildPlan;

// Returns once the child has taken or refused its input. -1 if it cannot be started, with errno set.
pid_t child_start(const ChildPlan *plan);

// Returns its wait status.
int child_wait(ChildKind kind, pid_t child);

// Appends "ended with status 3" or "was killed by signal 9".
void child_describe_end(Bytes *out, int status);
