// Reading the time.
#pragma once

#include "base/instant.h"

typedef struct {
    Instant steady_offset; // from the monotonic clock
    Instant skew;          // of the wall clock from the steady one; it changes only when the wall clock is set
} Clock;

Clock clock_start(void);

// To the microsecond.
Moment clock_read(Clock *clock);

// Safe in a signal handler.
Instant clock_monotonic(void);

// The processor time that the calling thread has used.
Instant clock_thread_time(void);

// Milliseconds for poll(), rounded up. A very long wait is cut short.
int poll_timeout(Instant duration);
