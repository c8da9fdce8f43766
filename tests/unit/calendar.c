// Zones and calendars, around changes of offset in zones with odd rules. The argument names the part to test.
#include "time/calendar.h"
#include "tests/unit/unit.h"
#include "time/civil.h"
#include "time/timestamp.h"
#include "time/zone.h"

#include <time.h>

typedef struct {
    const char *zone, *when;
} Scene;

static const Scene SCENES[] = {
    {"UTC", "1970-01-01T00:00Z"},
    {"UTC", "2023-02-28T00:00Z"},
    {"UTC", "0001-01-01T00:00Z"},
    {"Europe/Berlin", "9999-12-31T23:59Z"},
    {"Europe/Berlin", "2024-03-31T01:00Z"},
    {"Europe/Berlin", "2024-10-27T01:00Z"},
    {"Australia/Lord_Howe", "2024-04-06T15:00Z"}, // half an hour back
    {"Australia/Lord_Howe", "2024-10-05T15:30Z"},
    {"Asia/Kathmandu", "1985-12-31T18:30Z"},    // a quarter of an hour on
    {"America/Sao_Paulo", "2018-11-04T03:00Z"}, // no midnight
    {"America/Sao_Paulo", "2018-02-18T02:00Z"}, // back, just as it would be midnight
    {"America/Havana", "2020-11-01T05:00Z"},    // two midnights, on the first of a month
    {"America/St_Johns", "2006-10-29T02:31Z"},  // from 00:01 back into the day before
    {"Pacific/Apia", "2011-12-30T10:00Z"},      // a day skipped
    {"Pacific/Kwajalein", "1969-09-30T13:00Z"}, // 23 hours repeated
};

static const char *const DURATIONS[] = {"1m", "7m",  "15m", "30m", "45m", "1h", "90m", "2h",  "5h",  "12h", "23h",
                                        "1d", "36h", "2d",  "3d",  "1w",  "2w", "28d", "31d", "1mo", "3mo", "1y"};

static Instant enter(const Scene *scene) {
    Instant when;
    CHECK(zone_select(scene->zone) && !timestamp_read_date(text_of(scene->when), &when), "%s", scene->zone);
    return when;
}

static Calendar calendar_of(const char *length, const char *slide) {
    Calendar calendar = {0};
    CHECK(!duration_parse(length, &calendar.length) && !duration_parse(slide, &calendar.slide), "%s %s", length, slide);
    return calendar;
}

static Instant system_reading(const Scene *scene, Instant instant) {
    if (strcmp(scene->zone, "UTC") == 0)
        return instant;
    struct tm fields;
    localtime_r(&(time_t){(time_t)floor_divide(instant, SECOND)}, &fields);
    return instant + fields.tm_gmtoff * SECOND;
}

static void test_zones(void) {
    Random random = random_seeded();
    for (const Scene *scene = SCENES; scene < SCENES + COUNT_OF(SCENES); scene++) {
        Instant when = enter(scene);
        for (int round = 0; round < 2000; round++) {
            // A century either way overfills the cache.
            Instant reach = round % 2 ? 36500 * DAY : 2 * SECOND;
            Instant instant = when - reach + random_below(&random, 2 * reach), resolved;
            Instant reading = system_reading(scene, instant);
            CHECK(instant + zone_offset(instant) * SECOND == reading, "%s, round %d", scene->zone, round);
            CHECK(zone_resolve(reading, &resolved) && resolved <= instant && system_reading(scene, resolved) == reading,
                  "%s, round %d", scene->zone, round);
        }
    }
}

static void test_environment(void) {
    setenv("TZ", "Asia/Tokyo", 1);
    CHECK(zone_select("Europe/Berlin") && zone_offset(0) == 3600, "no zone data");
    CHECK(strcmp(zone_getenv("TZ"), "Asia/Tokyo") == 0, "%s", zone_getenv("TZ"));
    char **environment = zone_child_environment();
    int found = 0;
    for (char **entry = environment; *entry; entry++)
        if (strncmp(*entry, "TZ=", 3) == 0)
            CHECK(++found == 1 && strcmp(*entry, "TZ=Asia/Tokyo") == 0, "%s", *entry);
    CHECK(found == 1, "a child gets no TZ");
    free(environment);
}

// The plain model: watch the clock minute by minute, and start a window when it shows or skips a multiple.
static void check_starts(const Scene *scene, Instant when, const char *length, Instant offset) {
    Calendar calendar = calendar_of(length, length);
    calendar.offset.length = offset;
    Instant step = calendar.length.length, start = LONG_AGO, highest = LONG_AGO;
    for (Instant now = when - 3 * DAY; now < when + 2 * DAY; now += MINUTE) {
        Instant reading = system_reading(scene, now) - offset, before = system_reading(scene, now - MINUTE) - offset;
        highest = GREATER(highest, before);
        Instant multiple = floor_to(reading, step);
        if (step < DAY ? multiple == reading || multiple > before : multiple > highest) {
            CHECK(calendar_next(&calendar, now - 1) == now &&
                      (start == LONG_AGO || calendar_end(&calendar, start) == now),
                  "%s in %s near %s", length, scene->zone, scene->when);
            start = now;
        }
        CHECK(start == LONG_AGO || calendar_floor(&calendar, now) == start, "%s in %s near %s", length, scene->zone,
              scene->when);
    }
}

static void test_starts(void) {
    static const char *const LENGTHS[] = {"7m", "30m", "1h", "2h", "12h", "23h", "1d", "36h"};
    for (const Scene *scene = SCENES; scene < SCENES + COUNT_OF(SCENES); scene++) {
        Instant when = enter(scene);
        for (size_t i = 0; i < COUNT_OF(LENGTHS); i++) {
            check_starts(scene, when, LENGTHS[i], 0);
            check_starts(scene, when, LENGTHS[i], i < 3 ? 5 * MINUTE : i % 2 ? 20 * MINUTE : 150 * MINUTE);
        }
    }
}

// The promise that an instant breaks, or NULL.
static const char *broken_promise(const Calendar *calendar, Instant instant) {
    Instant start = calendar_floor(calendar, instant), next = calendar_next(calendar, instant);
    if (start > instant || next <= instant || calendar_floor(calendar, next - 1) != start ||
        calendar_floor(calendar, next) != next || calendar_next(calendar, start) != next)
        return "floor and next are neighbouring starts";
    if (calendar_end(calendar, start) < next)
        return "no window ends before the next starts";
    if (calendar_end(calendar, next) < calendar_end(calendar, start))
        return "ends never go back";
    Instant first = calendar_first_holding(calendar, instant), first_end = calendar_end(calendar, first);
    Instant last_ended = calendar_end(calendar, calendar_floor(calendar, first - 1));
    if (calendar_floor(calendar, first) != first || first_end <= instant || last_ended > instant)
        return "the first window to hold an instant follows the last that has ended";
    Span pane = calendar_pane(calendar, instant);
    if (pane.start != GREATER(start, last_ended) || pane.end != LESSER(next, first_end))
        return "a pane reaches to the nearest bounds";
    return NULL;
}

static void test_promises(void) {
    static const Instant REACHES[] = {MINUTE, 2 * HOUR, 4 * DAY}, GRAINS[] = {1, MINUTE, HOUR};
    Random random = random_seeded();
    for (const Scene *scene = SCENES; scene < SCENES + COUNT_OF(SCENES); scene++) {
        Instant when = enter(scene);
        for (int round = 0; round < 4000; round++) {
            const char *length = RANDOM_PICK(&random, DURATIONS), *slide = RANDOM_PICK(&random, DURATIONS);
            Calendar calendar = calendar_of(length, slide);
            if (calendar_check(&calendar))
                continue;
            duration_parse(RANDOM_PICK(&random, DURATIONS), &calendar.offset);
            if (calendar_check_offset(&calendar))
                calendar.offset = (Duration){0};
            // Windows that start near the change, end near it, or hold it.
            Instant reach = RANDOM_PICK(&random, REACHES), grain = RANDOM_PICK(&random, GRAINS);
            Instant instant = when + (round % 3 - 1) * calendar.length.length;
            instant += floor_to(random_below(&random, 2 * reach) - reach, grain);
            const char *broken = broken_promise(&calendar, round % 1000 ? instant : round % 2000 ? NEVER : LONG_AGO);
            CHECK(!broken, "%s: -w %s --slide %s in %s, round %d", broken, length, slide, scene->zone, round);
        }
    }
}

static void test_ends(void) {
    static const struct {
        Scene start;
        const char *length, *slide, *end;
    } CASES[] = {
        {{"Europe/Berlin", "2024-03-30T12:00+01"}, "1d", "1h", "2024-03-31T12:00+02"},
        {{"Europe/Berlin", "2024-03-30T02:30+01"}, "1d", "30m", "2024-03-31T03:00+02"},
        {{"Europe/Berlin", "2024-03-31T00:00+01"}, "4h", "2h", "2024-03-31T04:00+02"},
        {{"Europe/Berlin", "2024-10-27T02:10+02"}, "1h", "10s", "2024-10-27T02:10+01"},
        {{"Europe/Berlin", "2024-03-31T01:00+01"}, "90m", "1h", "2024-03-31T03:30+02"},
        {{"America/Sao_Paulo", "2018-11-04T01:00-02"}, "2d", "1d", "2018-11-06T00:00-02"},
        {{"UTC", "2023-01-28T23:00Z"}, "1mo", "1h", "2023-02-28T23:00Z"},
        {{"UTC", "2023-01-30T05:00Z"}, "1mo", "1h", "2023-03-01T00:00Z"},
        {{"UTC", "2024-02-01T00:00Z"}, "1y", "1mo", "2025-02-01T00:00Z"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Instant start = enter(&CASES[i].start), end;
        Calendar calendar = calendar_of(CASES[i].length, CASES[i].slide);
        CHECK(!timestamp_read_date(text_of(CASES[i].end), &end) && calendar_floor(&calendar, start) == start &&
                  calendar_end(&calendar, start) == end,
              "-w %s --slide %s from %s", CASES[i].length, CASES[i].slide, CASES[i].start.when);
    }
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*test)(void);
    } PARTS[] = {{"zones", test_zones},
                 {"environment", test_environment},
                 {"starts", test_starts},
                 {"promises", test_promises},
                 {"ends", test_ends}};

    for (size_t i = 0; count == 2 && i < COUNT_OF(PARTS); i++) {
        if (strcmp(arguments[1], PARTS[i].name) == 0) {
            PARTS[i].test();
            return 0;
        }
    }
    fputs("usage: calendar zones|environment|starts|promises|ends\n", stderr);
    return 2;
}
