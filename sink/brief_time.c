#include "sink/brief_time.h"

#include "time/timestamp.h"
#include "time/zone.h"

// The parts of 2024-05-01T10:00:00+02:00.
enum { DATE_SIZE = 10, CLOCK_AT = 11, MINUTES_SIZE = 5, SECONDS_SIZE = 8, OFFSET_SIZE = 6 };

static bool windows_start_on(const Job *job, Instant unit) {
    return job->windows == WINDOWS_ALIGNED && job->calendar.slide.length % unit == 0 &&
           job->calendar.length.length % unit == 0;
}

// When the clocks go back, only the offset tells the two readings of one hour apart.
static bool needs_offset(Instant instant) {
    return zone_offset(instant - HOUR) > zone_offset(instant + HOUR);
}

Text brief_bound(const Job *job, Text bound, Text start, Arena *arena) {
    Instant instant;
    if (bound.size <= CLOCK_AT + SECONDS_SIZE || bound.data[DATE_SIZE] != 'T' || timestamp_read_date(bound, &instant))
        return bound;
    size_t offset_size = bound.data[bound.size - 1] == 'Z' ? 1 : OFFSET_SIZE;
    Text clock = {bound.data + CLOCK_AT, bound.size - CLOCK_AT - offset_size};
    if (windows_start_on(job, DAY) && text_equal(clock, text_of("00:00:00")))
        return (Text){bound.data, DATE_SIZE};
    if (windows_start_on(job, MINUTE) && clock.size == SECONDS_SIZE && memcmp(clock.data + MINUTES_SIZE, ":00", 3) == 0)
        clock.size = MINUTES_SIZE;
    if (start.size < DATE_SIZE || memcmp(start.data, bound.data, DATE_SIZE) != 0) {
        bytes_append(&arena->draft, bound.data, DATE_SIZE);
        bytes_push(&arena->draft, ' ');
    }
    bytes_append(&arena->draft, clock.data, clock.size);
    if (needs_offset(instant))
        bytes_append(&arena->draft, bound.data + bound.size - offset_size, offset_size);
    return arena_keep_draft(arena, 0);
}
