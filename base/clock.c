#include "base/clock.h"

#include "base/memory.h"

#include <time.h>

static Instant read_microseconds(clockid_t which) {
    struct timespec now;
    clock_gettime(which, &now);
    return now.tv_sec * SECOND + (now.tv_nsec - now.tv_nsec % 1000);
}

Instant clock_monotonic(void) {
    return read_microseconds(CLOCK_MONOTONIC);
}

Clock clock_start(void) {
    return (Clock){.steady_offset = read_microseconds(CLOCK_REALTIME) - clock_monotonic()};
}

Moment clock_read(Clock *clock) {
    Instant steady = clock_monotonic() + clock->steady_offset;
    Instant drift = read_microseconds(CLOCK_REALTIME) - steady - clock->skew;
    // Less than this is only the time between the two readings.
    if (drift > 100 * MILLISECOND || drift < -100 * MILLISECOND)
        clock->skew += drift;
    return (Moment){steady + clock->skew, steady};
}

Instant clock_thread_time(void) {
    return read_microseconds(CLOCK_THREAD_CPUTIME_ID);
}

int poll_timeout(Instant duration) {
    return (int)((LESSER(GREATER(duration, 0), DAY) + MILLISECOND - 1) / MILLISECOND);
}
