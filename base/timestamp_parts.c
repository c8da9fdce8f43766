#include "base/timestamp_parts.h"

#include "base/zone.h"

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

static bool take_name(Cursor *cursor, const char *const names[], int count, int *index) {
    enum { ABBREVIATED = 3 };
    int initial = cursor_peek(cursor) | ('a' - 'A');
    for (int i = 0; i < count; i++) {
        if (names[i][0] == initial && take_letters(cursor, names[i], ABBREVIATED)) {
            take_word(cursor, names[i] + ABBREVIATED);
            *index = i;
            return true;
        }
    }
    return false;
}

bool take_month_name(Cursor *cursor, int *month) {
    static const char *const NAMES[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
    if (!take_name(cursor, NAMES, COUNT_OF(NAMES), month))
        return false;
    ++*month;
    return true;
}

bool take_weekday_name(Cursor *cursor, int *weekday) {
    static const char *const NAMES[] = {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"};
    return take_name(cursor, NAMES, COUNT_OF(NAMES), weekday);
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

const char *time_parts_resolve(const TimeParts *parts, Instant *out) {
    const char *error = check_parts(parts);
    if (error)
        return error;
    int time_of_day = parts->hour * 3600 + parts->minute * 60 + parts->second;
    int64_t seconds = civil_days((Date){parts->year, parts->month, parts->day}) * SECONDS_PER_DAY + time_of_day;
    // A leap second is the last nanosecond of its minute, which keeps it in the day that it names.
    Instant reading = seconds * SECOND + (parts->second == 60 ? -1 : parts->nanosecond);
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
