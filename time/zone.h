// The offset from UTC of the job's time zone.
#pragma once

#include "base/bytes.h"
#include "base/instant.h"

// Makes an IANA zone the process's own, whatever TZ said; NULL is UTC, which needs no zone data. Call it before any
// thread starts. False if the zone is unknown, or its file is damaged.
bool zone_select(const char *name);

// Puts TZ back as aggr found it, in a copy of the environment for a child. Free the array, not its strings.
char **zone_child_environment(void);

// getenv, but for TZ the value that aggr found.
const char *zone_getenv(const char *name);

// Seconds east of UTC at an instant. Any thread may ask; answers are cached per thread.
int32_t zone_offset(Instant instant);

// The instant at which the local clock reads `local`, itself counted as if it were UTC. A reading that happens twice
// gives the first. For one that the clock skips, it returns false and gives the instant of the jump.
bool zone_resolve(Instant local, Instant *out);

// The zone's letters at an instant, such as CEST. They are valid until the thread asks again.
const char *zone_abbreviation(Instant instant);

// The offset that the zone has when its clock reads `local` and its letters are these. False if it has other letters
// then.
bool zone_offset_named(Instant local, Text letters, int32_t *offset);

// Whether the local clock needs no looking up.
bool zone_is_utc(void);

// A stretch of time with one offset. The next one may have the same offset: only UTC is a single period.
typedef struct {
    Span span;
    Instant offset;
} ZonePeriod;

ZonePeriod zone_period(Instant instant);

// The highest reading that the local clock has shown up to an instant. Unlike the reading itself, it never goes back.
Instant zone_highest_reading(Instant instant);
