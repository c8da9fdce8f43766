#include "time/timestamp_parts.h"

#include "time/zone.h"

#include <strings.h>

static const char OUT_OF_RANGE[] = "is outside the years 1 to 9999";

static bool take_letters(Cursor *cursor, const char *letters, size_t size) {
    if ((size_t)(cursor->end - cursor->at) < size || strncasecmp(cursor->at, letters, size) != 0)
        return false;
    cursor->at += size;
    return true;
}

bool take_word(Cursor *cursor, const char *word) {
    return take_letters(cursor, word, strlen(word));
}

const char *const MONTH_NAMES[] = {"January", "February", "March",     "April",   "May",      "June",
                                   "July",    "August",   "September", "October", "November", "December"};
const char *const WEEKDAY_NAMES[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

static bool take_name(Cursor *cursor, const char *const names[], int count, int *index) {
    int capital = cursor_peek(cursor) & ~('a' - 'A');
    for (int i = 0; i < count; i++) {
        if (names[i][0] == capital && take_letters(cursor, names[i], SHORT_NAME_SIZE)) {
            take_word(cursor, names[i] + SHORT_NAME_SIZE);
            *index = i;
            return true;
        }
    }
    return false;
}

bool take_month_name(Cursor *cursor, int *month) {
    if (!take_name(cursor, MONTH_NAMES, COUNT_OF(MONTH_NAMES), month))
        return false;
    ++*month;
    return true;
}

bool take_weekday_name(Cursor *cursor, int *weekday) {
    return take_name(cursor, WEEKDAY_NAMES, COUNT_OF(WEEKDAY_NAMES), weekday);
}

static bool take_signed_offset(Cursor *cursor, int fewest_hour_digits, int *offset) {
    Cursor rest = *cursor;
    bool is_west = take_byte(&rest, '-');
    int hours, minutes = 0, seconds = 0;
    if (!(is_west || take_byte(&rest, '+')) || !take_digits(&rest, fewest_hour_digits, 2, &hours))
        return false;
    if (!take_byte(&rest, ':'))
        take_digits(&rest, 2, 2, &minutes);
    else if (!take_digits(&rest, 2, 2, &minutes) || (take_byte(&rest, ':') && !take_digits(&rest, 2, 2, &seconds)))
        return false;
    // An offset with impossible minutes becomes one that time_parts_resolve refuses as such.
    int size = minutes < 60 && seconds < 60 ? hours * 3600 + minutes * 60 + seconds : SECONDS_PER_DAY;
    *offset = is_west ? -size : size;
    *cursor = rest;
    return true;
}

bool take_offset(Cursor *cursor, TimeParts *parts) {
    if (!take_signed_offset(cursor, 2, &parts->offset) && !take_word(cursor, "z")) {
        if (!take_word(cursor, "utc") && !take_word(cursor, "gmt") && !take_word(cursor, "ut"))
            return false;
        take_signed_offset(cursor, 1, &parts->offset);
    }
    parts->has_offset = true;
    return true;
}

static const char *check_parts(const TimeParts *parts) {
    if (parts->month < 1 || parts->month > 12)
        return "is not a real date: months go from 1 to 12";
    if (parts->day < 1 || parts->day > civil_month_length(parts->year, parts->month))
        return "is not a real date: that month has no such day";
    if (parts->year < 1 || parts->year > 9999)
        return OUT_OF_RANGE;
    if (parts->hour > 23 || parts->minute > 59 || parts->second > 60)
        return "is not a real time of day: those go from 00:00:00 to 23:59:59";
    if (parts->offset <= -SECONDS_PER_DAY || parts->offset >= SECONDS_PER_DAY)
        return "has an impossible offset from UTC: those go from -23:59 to +23:59";
    return NULL;
}

// The parts, counted as if they were in UTC. They have passed check_parts.
static Instant reading_of(const TimeParts *parts) {
    int time_of_day = parts->hour * 3600 + parts->minute * 60 + parts->second;
    int64_t seconds = civil_days((Date){parts->year, parts->month, parts->day}) * SECONDS_PER_DAY + time_of_day;
    // A leap second is the last nanosecond of its minute, which keeps it in the day that it names.
    return seconds * SECOND + (parts->second == 60 ? -1 : parts->nanosecond);
}

// The abbreviations that have one meaning all over the world. AST, BST, CDT, CST, IST, PST and SST each have several.
static bool find_worldwide_offset(Text letters, int year, int *offset) {
    static const struct {
        char letters[5];
        short minutes_east;
        short since; // the first year in which it meant nothing else
    } ZONES[] = {
        {"CET", 60, 0},     {"CEST", 120, 0}, {"EST", -300, 0},    {"EDT", -240, 0},   {"PDT", -420, 0},
        {"MST", -420, 0},   {"MDT", -360, 0}, {"EET", 120, 0},     {"EEST", 180, 0},   {"WET", 0, 0},
        {"WEST", 60, 0},    {"MET", 60, 0},   {"MEST", 120, 0},    {"MSK", 180, 2015}, {"JST", 540, 0},
        {"KST", 540, 2019}, {"HKT", 480, 0},  {"SGT", 480, 1982},  {"PKT", 300, 0},    {"WIB", 420, 0},
        {"WITA", 480, 0},   {"WIT", 540, 0},  {"IDT", 180, 0},     {"ChST", 600, 0},   {"AEST", 600, 0},
        {"AEDT", 660, 0},   {"ACST", 570, 0}, {"ACDT", 630, 0},    {"AWST", 480, 0},   {"NZST", 720, 0},
        {"NZDT", 780, 0},   {"SAST", 120, 0}, {"CAT", 120, 0},     {"EAT", 180, 0},    {"WAT", 60, 0},
        {"BRT", -180, 0},   {"ADT", -180, 0}, {"NST", -210, 1984}, {"NDT", -150, 0},   {"AKST", -540, 0},
        {"AKDT", -480, 0},  {"HST", -600, 0}, {"HDT", -540, 0},
    };
    for (size_t i = 0; i < COUNT_OF(ZONES); i++) {
        if (text_equal(text_of(ZONES[i].letters), letters) && year >= ZONES[i].since) {
            *offset = ZONES[i].minutes_east * 60;
            return true;
        }
    }
    return false;
}

const char *time_parts_set_zone(TimeParts *parts, Text letters) {
    const char *error = check_parts(parts);
    if (error)
        return error;
    parts->has_offset = zone_offset_named(reading_of(parts), letters, &parts->offset) ||
                        find_worldwide_offset(letters, parts->year, &parts->offset);
    return parts->has_offset ? NULL
                             : "has a zone abbreviation that is ambiguous or unknown; give --tz a zone that uses it at "
                               "that time";
}

const char *time_parts_resolve(const TimeParts *parts, Instant *out) {
    const char *error = check_parts(parts);
    if (error)
        return error;
    Instant reading = reading_of(parts);
    if (parts->has_offset) {
        *out = reading - parts->offset * SECOND;
        return NULL;
    }
    if (zone_resolve(reading, out))
        return NULL;
    bool day_begins_at_jump = !parts->has_time && zone_highest_reading(*out) < reading + DAY;
    return day_begins_at_jump
               ? NULL
               : "does not exist in the zone of --tz, whose clock skips it; check that the zone is right";
}

const char *timestamp_check_range(Instant instant) {
    Instant first = civil_days((Date){1, 1, 1}) * DAY, beyond = civil_days((Date){10000, 1, 1}) * DAY;
    return instant >= first && instant < beyond ? NULL : OUT_OF_RANGE;
}
