// Signals, turned into flags and a descriptor to poll. A process has one set of handlers, so this state is global.
#pragma once

#include "base/instant.h"

#include <stdbool.h>
#include <sys/types.h>

// Catches SIGINT, SIGTERM, SIGHUP and SIGUSR1, and ignores SIGPIPE and SIGXFSZ so that writes fail with an error.
// A second ending signal, at least a second after the first, kills aggr at once, but for its last words.
void signals_install(void);

// The signal that asked aggr to end, or 0.
int signals_ending(void);

// Whether SIGUSR1 came since the last call.
bool signals_take_flush(void);

// Readable after a signal, until signals_drain().
int signals_fd(void);
void signals_drain(void);

// Sleeps, but not past an ending signal.
void signals_sleep(Instant duration);

// After a second ending signal, `say` runs on a thread of its own before aggr dies; a third does not wait for it. NULL
// takes that back, which must be done before aggr ends.
void signals_set_last_words(void (*say)(void *context), void *context);

// Names the process group of a child that must not outlive a kill; `slot` tells the two kinds apart. 0 for none.
typedef enum { CHILD_STEP, CHILD_DELIVERY, CHILD_KINDS } ChildKind;
void signals_watch_child(ChildKind slot, pid_t group);

// Ends aggr as if the signal had not been caught.
_Noreturn void signals_die_by(int signal_number);
