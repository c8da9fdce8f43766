// The spellings of a date that need no --time-format. They are the ones that can be read in only one way.
#include "time/timestamp.h"
#include "time/timestamp_parts.h"

static bool take_optional_fraction(Cursor *cursor, TimeParts *parts) {
    return !(take_byte(cursor, '.') || take_byte(cursor, ',')) || take_fraction(cursor, &parts->nanosecond);
}

// time = H ":" MM [ ":" SS [ ("." | ",") DIGITS ] ]
static bool read_time(Cursor *cursor, TimeParts *parts) {
    parts->has_time = true;
    if (!take_digits(cursor, 1, 2, &parts->hour) || !take_byte(cursor, ':') ||
        !take_digits(cursor, 2, 2, &parts->minute))
        return false;
    return !take_byte(cursor, ':') ||
           (take_digits(cursor, 2, 2, &parts->second) && take_optional_fraction(cursor, parts));
}

// compact = YYYY MM DD "T" HH MM [ SS [ ("." | ",") DIGITS ] ]
static bool read_compact(Cursor *cursor, TimeParts *parts) {
    parts->has_time = true;
    return take_digits(cursor, 2, 2, &parts->month) && take_digits(cursor, 2, 2, &parts->day) &&
           take_word(cursor, "t") && take_digits(cursor, 2, 2, &parts->hour) &&
           take_digits(cursor, 2, 2, &parts->minute) &&
           (!take_digits(cursor, 2, 2, &parts->second) || take_optional_fraction(cursor, parts));
}

// year-first = YYYY ("-" | "/") M ("-" | "/") D [ ("T" | " ") time ] | compact
static bool read_year_first(Cursor *cursor, TimeParts *parts) {
    char separator = cursor_peek(cursor);
    if (!take_byte(cursor, '-') && !take_byte(cursor, '/'))
        return read_compact(cursor, parts);
    if (!take_digits(cursor, 1, 2, &parts->month) || !take_byte(cursor, separator) ||
        !take_digits(cursor, 1, 2, &parts->day))
        return false;
    if (take_byte(cursor, 'T') || take_byte(cursor, 't') || (take_spaces(cursor) && is_digit(cursor_peek(cursor))))
        return read_time(cursor, parts);
    // The 10 of 2024-05-01-10 is more likely an hour than an offset.
    return cursor_peek(cursor) != '-';
}

// The names that RFC 2822 defines, and the hours that they are behind UTC.
static void take_mail_zone(Cursor *cursor, TimeParts *parts) {
    static const struct {
        const char *name;
        int hours;
    } ZONES[] = {{"edt", 4}, {"est", 5}, {"cdt", 5}, {"cst", 6}, {"mdt", 6}, {"mst", 7}, {"pdt", 7}, {"pst", 8}};

    for (size_t i = 0; i < COUNT_OF(ZONES) && !parts->has_offset; i++) {
        if (take_word(cursor, ZONES[i].name)) {
            parts->offset = -ZONES[i].hours * 3600;
            parts->has_offset = true;
        }
    }
}

// mail = D " " MONTH " " (YYYY | YY) [ " " time [ mail-zone ] ]
static bool read_mail(Cursor *cursor, TimeParts *parts) {
    if (!take_month_name(cursor, &parts->month) || !take_spaces(cursor))
        return false;
    bool has_century = take_digits(cursor, 4, 4, &parts->year);
    if (!has_century && !take_digits(cursor, 2, 2, &parts->year))
        return false;
    if (!has_century)
        parts->year += parts->year < 50 ? 2000 : 1900;
    if (take_spaces(cursor) && !read_time(cursor, parts))
        return false;
    take_spaces(cursor);
    if (!take_offset(cursor, parts))
        take_mail_zone(cursor, parts);
    // Only the full form of RFC 2822 says that "01 May 24" is not in 2001.
    return has_century || parts->has_offset;
}

// day-first = D ("/" | "-") MONTH ("/" | "-") YYYY [ (":" | " ") time ] | mail
static bool read_day_first(Cursor *cursor, TimeParts *parts) {
    if (!take_digits(cursor, 1, 2, &parts->day))
        return false;
    char separator = cursor_peek(cursor);
    if (!take_byte(cursor, '/') && !take_byte(cursor, '-'))
        return take_spaces(cursor) && read_mail(cursor, parts);
    if (!take_month_name(cursor, &parts->month) || !take_byte(cursor, separator) ||
        !take_digits(cursor, 4, 4, &parts->year))
        return false;
    return cursor_is_done(cursor) || ((take_byte(cursor, ':') || take_spaces(cursor)) && read_time(cursor, parts));
}

// javascript = MONTH " " D " " YYYY [ " " time ]
static bool read_javascript(Cursor *cursor, TimeParts *parts) {
    return take_month_name(cursor, &parts->month) && take_spaces(cursor) && take_digits(cursor, 1, 2, &parts->day) &&
           take_spaces(cursor) && take_digits(cursor, 4, 4, &parts->year) &&
           (cursor_is_done(cursor) || (take_spaces(cursor) && read_time(cursor, parts)));
}

// date = year-first | day-first | WEEKDAY [ "," ] ( day-first | javascript )
static bool read_date(Cursor *cursor, TimeParts *parts) {
    int weekday;
    if (take_digits(cursor, 4, 4, &parts->year))
        return read_year_first(cursor, parts);
    if (!take_weekday_name(cursor, &weekday))
        return read_day_first(cursor, parts);
    take_byte(cursor, ',');
    take_spaces(cursor);
    return is_digit(cursor_peek(cursor)) ? read_day_first(cursor, parts) : read_javascript(cursor, parts);
}

bool timestamp_starts_with_weekday(Text text) {
    Cursor cursor = cursor_over(text);
    return take_weekday_name(&cursor, &(int){0});
}

// The offset only tells where the writer was: the number is milliseconds since 1970 in UTC all the same.
// dotnet = "/Date(" [ "-" ] DIGITS [ offset ] ")/"
static bool read_dotnet(Cursor cursor, Instant *out) {
    if (!take_word(&cursor, "/Date("))
        return false;
    bool is_before_1970 = take_byte(&cursor, '-');
    int64_t milliseconds;
    if (!take_long_number(&cursor, &milliseconds))
        return false;
    take_offset(&cursor, &(TimeParts){0});
    *out = (is_before_1970 ? -milliseconds : milliseconds) * MILLISECOND;
    return take_word(&cursor, ")/") && cursor_is_done(&cursor);
}

static bool take_enclosed(Cursor *cursor, char opener, char closer) {
    const char *last = cursor_peek(cursor) == opener ? memchr(cursor->at, closer, cursor->end - cursor->at) : NULL;
    if (last)
        cursor->at = last + 1;
    return last != NULL;
}

// A word such as CEST or ChST.
static bool take_abbreviation(Cursor *cursor) {
    Cursor rest = *cursor;
    while (is_ascii_letter(cursor_peek(&rest)))
        rest.at++;
    ptrdiff_t size = rest.at - cursor->at;
    if (size < 3 || size > 5 || rest.at[-1] > 'Z')
        return false;
    *cursor = rest;
    return true;
}

// What only repeats an offset in other words, or has no bearing on it.
// remarks = [ ABBREVIATION | offset ] [ "m=" NUMBER ] { "[" ZONE "]" | "(" COMMENT ")" }
static void skip_remarks(Cursor *cursor, const TimeParts *parts) {
    if (take_spaces(cursor) && !take_abbreviation(cursor)) {
        Cursor rest = *cursor;
        TimeParts repeated = {0};
        if (take_offset(&rest, &repeated) && repeated.offset == parts->offset)
            *cursor = rest;
    }
    take_spaces(cursor);
    // Go appends the reading of its monotonic clock.
    if (take_word(cursor, "m=+") || take_word(cursor, "m=-"))
        while (is_digit(cursor_peek(cursor)) || cursor_peek(cursor) == '.')
            cursor->at++;
    while (take_enclosed(cursor, '[', ']') || take_enclosed(cursor, '(', ')'))
        take_spaces(cursor);
}

static const char *why_not_ended(Cursor rest, const TimeParts *parts) {
    if (!parts->has_offset && cursor_peek(&rest) == '[')
        return "names a zone but no offset; match the name with --time-format and give the zone with --tz";
    return "has more text after the timestamp; say how to read it with --time-format";
}

static const char *why_unknown(Cursor cursor) {
    int number;
    if (cursor_is_done(&cursor))
        return "is empty, not a timestamp";
    if (take_month_name(&cursor, &number) && take_spaces(&cursor) && take_digits(&cursor, 1, 2, &number) &&
        take_spaces(&cursor) && read_time(&cursor, &(TimeParts){0}) && cursor_is_done(&cursor))
        return "has no year; put one in front of it in -t, and say how to read the whole with --time-format";
    if (take_digits(&cursor, 1, 2, &number) &&
        (take_byte(&cursor, '/') || take_byte(&cursor, '-') || take_byte(&cursor, '.')) &&
        take_digits(&cursor, 1, 2, &number) && !cursor_is_done(&cursor))
        return "is ambiguous about which of day, month and year comes first; say how to read it with --time-format";
    return "is not a timestamp in a known spelling; say how to read it with --time-format";
}

// timestamp = dotnet | date [ offset [ remarks ] | ABBREVIATION ], or the same in square brackets
const char *timestamp_read_spelled(Text text, Instant *out) {
    Cursor whole = cursor_over(text);
    if (cursor_peek(&whole) == '[' && whole.end[-1] == ']')
        whole = (Cursor){whole.at + 1, whole.end - 1};

    if (cursor_peek(&whole) == '/' && read_dotnet(whole, out))
        return timestamp_check_range(*out);

    Cursor cursor = whole;
    TimeParts parts = {0};
    if (!read_date(&cursor, &parts))
        return why_unknown(whole);
    if (!parts.has_offset) {
        take_spaces(&cursor);
        take_offset(&cursor, &parts);
    }
    const char *letters = cursor.at, *error = NULL;
    if (parts.has_offset)
        skip_remarks(&cursor, &parts);
    else if (take_abbreviation(&cursor) && cursor_is_done(&cursor))
        error = time_parts_set_zone(&parts, (Text){letters, (size_t)(cursor.at - letters)});
    return error ?: cursor_is_done(&cursor) ? time_parts_resolve(&parts, out) : why_not_ended(cursor, &parts);
}
