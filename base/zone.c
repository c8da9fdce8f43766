// The C library knows the zone, but localtime_r takes a lock and cannot say how long an offset lasts. So time is cut
// into chunks short enough to hold at most one change of offset; each thread probes a chunk once, finds the second of
// its change by bisection, and remembers it.
#include "base/zone.h"

#include "base/civil.h"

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

// What stands behind TZ, which belongs to the whole process too. It is only written before threads start.
static struct {
    bool is_local;   // not UTC
    bool tz_is_ours; // TZ no longer has the value that aggr found
    char *found_tz;  // "TZ=VALUE", or NULL if it was unset
} selected;

static _Thread_local Chunk cache[CACHED_CHUNKS];

static const char TZ_PREFIX[] = "TZ=";

// IANA names begin with a capital, which also rules out the machine's own "localtime" and the "right/" zones.
static bool is_zone_name(const char *name) {
    static const char ALLOWED[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-";
    return name[0] >= 'A' && name[0] <= 'Z' && name[strspn(name, ALLOWED)] == '\0';
}

static bool is_zone_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    char magic[4];
    bool matches = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "TZif", sizeof magic) == 0;
    fclose(file);
    return matches;
}

// The absolute path of a zone's file, for the caller to free, or NULL.
static char *find_zone_file(const char *name) {
    const char *folder = getenv("TZDIR");
    char *path = text_format("%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    errno = 0;
    char *absolute = is_zone_name(name) && is_zone_file(path) ? realpath(path, NULL) : NULL;
    if (!absolute && errno == ENOMEM)
        out_of_memory();
    free(path);
    return absolute;
}

static void replace_tz(const char *path) {
    const char *found = getenv("TZ");
    if (!selected.tz_is_ours && found)
        selected.found_tz = text_format("%s%s", TZ_PREFIX, found);
    selected.tz_is_ours = true;
    char *value = text_format(":%s", path);
    if (setenv("TZ", value, 1) != 0)
        out_of_memory();
    free(value);
    // Without memory for the zone's data, tzset() settles for UTC.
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
    char *path = find_zone_file(name);
    if (!path)
        return false;
    replace_tz(path);
    free(path);
    memset(cache, 0, sizeof cache);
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

Instant zone_highest_reading(Instant instant) {
    ZonePeriod period = zone_period(instant);
    Instant highest = instant + period.offset;
    while (period.span.start > instant - LONGEST_SHIFT) {
        period = zone_period(period.span.start - 1);
        highest = GREATER(highest, period.span.end - 1 + period.offset);
    }
    return highest;
}
