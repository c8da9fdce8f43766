// What the timestamp readers share: a cursor over text, the parts that it finds, and the instant that they name.
#pragma once

#include "base/ascii.h"
#include "base/bytes.h"
#include "time/civil.h"

typedef struct {
    const char *at, *end;
} Cursor;

typedef struct {
    int year, month, day, hour, minute, second, nanosecond;
    int offset; // seconds east of UTC
    bool has_time, has_offset;
} TimeParts;

// Checks the parts. Returns NULL or a phrase, as the readers in time/timestamp.h do.
const char *time_parts_resolve(const TimeParts *parts, Instant *out);

// Likewise, and sets the offset that an abbreviation such as CEST stands for at that time.
const char *time_parts_set_zone(TimeParts *parts, Text letters);

// Likewise, for an instant that was given as a number.
const char *timestamp_check_range(Instant instant);

// timestamp_read_date, without its fast path.
const char *timestamp_read_spelled(Text text, Instant *out);

// The reader behind --time-format, for a pattern that has passed timestamp_check_pattern.
const char *timestamp_read_pattern(Text text, const char *pattern, Instant *out);
const char *timestamp_check_pattern(const char *pattern);

// What a directive such as %F is short for, or NULL.
const char *timestamp_expand_directive(char directive);

// In English, from January and from Sunday.
extern const char *const MONTH_NAMES[12], *const WEEKDAY_NAMES[7];
enum { SHORT_NAME_SIZE = 3 };

// Over the text without the spaces around it.
static inline Cursor cursor_over(Text text) {
    Cursor cursor = {text.data, text.size ? text.data + text.size : text.data};
    while (cursor.at < cursor.end && is_ascii_space(*cursor.at))
        cursor.at++;
    while (cursor.at < cursor.end && is_ascii_space(cursor.end[-1]))
        cursor.end--;
    return cursor;
}

static inline bool cursor_is_done(const Cursor *cursor) {
    return cursor->at == cursor->end;
}

// NUL at the end.
static inline char cursor_peek(const Cursor *cursor) {
    return (char)(cursor_is_done(cursor) ? 0 : *cursor->at);
}

// Each of the following moves past what it names and gives true, or gives false and stays where it is.

static inline bool take_byte(Cursor *cursor, char byte) {
    bool found = !cursor_is_done(cursor) && *cursor->at == byte;
    if (found)
        cursor->at++;
    return found;
}

static inline bool take_spaces(Cursor *cursor) {
    const char *start = cursor->at;
    while (is_ascii_space(cursor_peek(cursor)))
        cursor->at++;
    return cursor->at != start;
}

// At least `fewest` digits, and up to `most`.
static inline bool take_digits(Cursor *cursor, int fewest, int most, int *out) {
    int count = 0, value = 0;
    for (; count < most && count < cursor->end - cursor->at && is_digit(cursor->at[count]); count++)
        value = value * 10 + (cursor->at[count] - '0');
    if (count < fewest)
        return false;
    cursor->at += count;
    *out = value;
    return true;
}

// Up to 18 digits.
static inline bool take_long_number(Cursor *cursor, int64_t *out) {
    const char *start = cursor->at;
    for (*out = 0; cursor->at - start < 18 && is_digit(cursor_peek(cursor)); cursor->at++)
        *out = *out * 10 + (*cursor->at - '0');
    return cursor->at != start;
}

// The digits after a point. Those past the ninth are dropped.
static inline bool take_fraction(Cursor *cursor, int *nanoseconds) {
    static const int SCALES[] = {100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    const char *start = cursor->at;
    if (!take_digits(cursor, 1, COUNT_OF(SCALES), nanoseconds))
        return false;
    *nanoseconds *= SCALES[cursor->at - start - 1];
    while (is_digit(cursor_peek(cursor)))
        cursor->at++;
    return true;
}

// In either case.
bool take_word(Cursor *cursor, const char *word);

// English names, whole or by their first three letters. January is 1 and Sunday 0.
bool take_month_name(Cursor *cursor, int *month);
bool take_weekday_name(Cursor *cursor, int *weekday);

// Z, UTC, GMT or UT; +02, +0200, +02:00 or +02:00:30; or both, as in GMT+0200.
bool take_offset(Cursor *cursor, TimeParts *parts);
