// The C library knows the zone, but localtime_r takes a lock and cannot say how long an offset lasts. So time is cut
// into chunks short enough to hold at most one change of offset; each thread probes a chunk once, finds the second of
// its change by bisection, and remembers it.
#include "time/zone.h"

#include "time/civil.h"
#include "time/zone_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

extern char **environ;

enum {
    CHUNK_SECONDS = 1 << 18, // 73 hours; the closest two changes in any zone's history are 95 hours apart
    CACHED_CHUNKS = 4096,    // any 34 years in a row
};

// No offset, and no jump of one, is larger.
#define LONGEST_SHIFT DAY
// About 35,000 years either side of 1970, in whole chunks. Beyond that, where only NEVER and the like lie, all is UTC.
#define HORIZON (((Instant)1 << 40) * SECOND)
#define ENDLESS (NEVER << 8)

typedef struct {
    uint32_t tag;          // 0 for an empty slot
    int32_t before, after; // offsets in seconds
    int32_t change;        // the second of the chunk from which `after` holds
} Chunk;

// The selected zone is global because TZ is. It is only written before threads start.
static struct {
    bool is_local;   // not UTC
    bool tz_is_ours; // TZ no longer has the value that aggr found
    char *found_tz;  // "TZ=VALUE", or NULL if it was unset
} selected;

static _Thread_local Chunk cache[CACHED_CHUNKS];

// The abbreviation that was looked up last, and the start of the period that has it.
static _Thread_local struct {
    Instant period_start;
    char letters[8];
} latest_abbreviation;

static const char TZ_PREFIX[] = "TZ=";

static void replace_tz(const char *path) {
    const char *found = getenv("TZ");
    if (!selected.tz_is_ours && found)
        selected.found_tz = text_format("%s%s", TZ_PREFIX, found);
    selected.tz_is_ours = true;
    char *value = text_format(":%s", path);
    if (setenv("TZ", value, 1) != 0)
        out_of_memory();
    free(value);
    // Without memory for the zone's data, tzset() falls back on UTC.
    errno = 0;
    tzset();
    if (errno == ENOMEM)
        out_of_memory();
}

bool zone_select(const char *name) {
    if (!name || strcasecmp(name, "UTC") == 0) {
        selected.is_local = false;
        return true;
    }
    char *path = zone_file_find(name);
    if (!path)
        return false;
    replace_tz(path);
    free(path);
    memset(cache, 0, sizeof cache);
    latest_abbreviation.letters[0] = '\0';
    selected.is_local = true;
    return true;
}

char **zone_child_environment(void) {
    LIST(char *) copy = {0};
    for (char **entry = environ; *entry; entry++) {
        bool is_ours = selected.tz_is_ours && strncmp(*entry, TZ_PREFIX, strlen(TZ_PREFIX)) == 0;
        if (!is_ours)
            LIST_ADD(copy, *entry);
    }
    if (selected.found_tz)
        LIST_ADD(copy, selected.found_tz);
    LIST_ADD(copy, NULL);
    return copy.items;
}

const char *zone_getenv(const char *name) {
    if (!selected.tz_is_ours || strcmp(name, "TZ") != 0)
        return getenv(name);
    return selected.found_tz ? selected.found_tz + strlen(TZ_PREFIX) : NULL;
}

static int32_t system_offset(int64_t second) {
    struct tm fields;
    return localtime_r(&(time_t){second}, &fields) ? (int32_t)fields.tm_gmtoff : 0;
}

static Chunk probe_chunk(uint32_t tag, int64_t first_second) {
    Chunk chunk = {tag, system_offset(first_second), system_offset(first_second + CHUNK_SECONDS - 1), CHUNK_SECONDS};
    if (chunk.before == chunk.after)
        return chunk;
    for (int32_t unchanged = 0; chunk.change - unchanged > 1;) {
        int32_t middle = (unchanged + chunk.change) / 2;
        if (system_offset(first_second + middle) == chunk.before)
            unchanged = middle;
        else
            chunk.change = middle;
    }
    return chunk;
}

bool zone_is_utc(void) {
    return !selected.is_local;
}

ZonePeriod zone_period(Instant instant) {
    if (!selected.is_local)
        return (ZonePeriod){{-ENDLESS, ENDLESS}, 0};
    if (UNLIKELY(instant < -HORIZON || instant >= HORIZON))
        return (ZonePeriod){instant < 0 ? (Span){-ENDLESS, -HORIZON} : (Span){HORIZON, ENDLESS}, 0};

    int64_t number = (int64_t)floor_divide(instant, CHUNK_SECONDS * SECOND);
    uint32_t tag = (uint32_t)(number - INT32_MIN);
    Chunk *chunk = &cache[tag % CACHED_CHUNKS];
    if (UNLIKELY(chunk->tag != tag))
        *chunk = probe_chunk(tag, number * CHUNK_SECONDS);

    Instant start = number * (CHUNK_SECONDS * SECOND), change = start + chunk->change * SECOND;
    if (instant < change)
        return (ZonePeriod){{start, change}, chunk->before * SECOND};
    return (ZonePeriod){{change, start + CHUNK_SECONDS * SECOND}, chunk->after * SECOND};
}

int32_t zone_offset(Instant instant) {
    return (int32_t)((int64_t)zone_period(instant).offset / NANOSECONDS_PER_SECOND);
}

bool zone_resolve(Instant local, Instant *out) {
    ZonePeriod period = zone_period(local - LONGEST_SHIFT);
    while (local - period.offset >= period.span.end)
        period = zone_period(period.span.end);
    *out = GREATER(local - period.offset, period.span.start);
    return *out + period.offset == local;
}

const char *zone_abbreviation(Instant instant) {
    if (!selected.is_local)
        return "UTC";
    char *letters = latest_abbreviation.letters;
    Instant period_start = zone_period(instant).span.start;
    if (!letters[0] || latest_abbreviation.period_start != period_start) {
        struct tm fields;
        bool is_known = localtime_r(&(time_t){(time_t)(period_start / SECOND)}, &fields);
        snprintf(letters, sizeof latest_abbreviation.letters, "%s", is_known ? fields.tm_zone : "UTC");
        latest_abbreviation.period_start = period_start;
    }
    return letters;
}

bool zone_offset_named(Instant local, Text letters, int32_t *offset) {
    if (!selected.is_local)
        return false;
    for (ZonePeriod period = zone_period(local - LONGEST_SHIFT); period.span.start <= local + LONGEST_SHIFT;
         period = zone_period(period.span.end)) {
        Instant instant = local - period.offset;
        if (instant >= period.span.start && instant < period.span.end &&
            text_equal(text_of(zone_abbreviation(instant)), letters)) {
            *offset = (int32_t)(period.offset / SECOND);
            return true;
        }
    }
    return false;
}

Instant zone_highest_reading(Instant instant) {
    ZonePeriod period = zone_period(instant);
    Instant highest = instant + period.offset;
    while (period.span.start > instant - LONGEST_SHIFT) {
        period = zone_period(period.span.start - 1);
        highest = GREATER(highest, period.span.end - 1 + period.offset);
    }
    return highest;
}
