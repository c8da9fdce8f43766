// Child processes. Each leads a process group of its own, so that Ctrl-C reaches only aggr, which still has rows for
// them.
#pragma once

#include "base/bytes.h"
#include "base/signals.h"

// The child's descriptor `to` is a copy of aggr's `from`.
typedef struct {
    int from, to;
} Redirection;

// A variable for the child's environment. If `value` is NULL, it gets whatever aggr got.
typedef struct {
    const char *name, *value;
} ChildVariable;

typedef struct {
    ChildKind kind;
    const char *program; // searched for on PATH unless it has a slash
    const char *const *arguments;
    const Redirection *redirections; // made in order, after that of standard input
    size_t redirection_count;
    const ChildVariable *variables;
    size_t variable_count;
    Text input;       // all of its standard input, which it need not read
    Instant deadline; // for taking that, on the monotonic clock; 0 for none
} ChildPlan;

// Sockets to give to a child, which no child of another thread inherits. A failure is fatal.
void child_open_sockets(int ends[2]);

// Returns once the child has taken or refused its input. -1 if it cannot be started, with errno set.
pid_t child_start(const ChildPlan *plan);

// Kills its process group if it is still running at the deadline, and says whether it did. child_wait must follow.
bool child_kill_at(pid_t child, Instant deadline);

// Returns its wait status.
int child_wait(ChildKind kind, pid_t child);

// Appends "ended with status 3" or "was killed by signal 9".
void child_describe_end(Bytes *out, int status);
