// Instants as text, in the selected zone: RFC 3339, or by a pattern of strftime. The C library's strftime will not do,
// since it has no fractions of a second, takes a lock, and differs between systems.
#include "time/timestamp.h"

#include "time/timestamp_parts.h"
#include "time/zone.h"

#include <stdlib.h>

// Writes a separator and then a number, with zeros in front of it up to `width`.
static void write_field(Bytes *out, char separator, int64_t number, int width) {
    char *field = bytes_reserve(out, (size_t)width + 1);
    field[0] = separator;
    for (int i = width; i > 0; i--, number /= 10)
        field[i] = (char)('0' + number % 10);
    out->size += (size_t)width + 1;
}

static void write_date(Bytes *out, Date date) {
    if (date.year >= 0 && date.year <= 9999)
        write_field(out, (char)('0' + date.year / 1000), date.year, 3);
    else
        bytes_format(out, "%.4lld", (long long)date.year);
    write_field(out, '-', date.month, 2);
    write_field(out, '-', date.day, 2);
}

static void write_time(Bytes *out, int64_t past_midnight) {
    int64_t seconds = past_midnight / NANOSECONDS_PER_SECOND, fraction = past_midnight % NANOSECONDS_PER_SECOND;
    write_field(out, 'T', seconds / 3600, 2);
    write_field(out, ':', seconds / 60 % 60, 2);
    write_field(out, ':', seconds % 60, 2);
    if (fraction == 0)
        return;
    write_field(out, '.', fraction, 9);
    while (out->data[out->size - 1] == '0')
        out->size--;
}

void timestamp_write(Bytes *out, Instant instant) {
    // RFC 3339 has no room for the seconds of an old local mean time. Dropping them from the offset and from the
    // reading alike keeps the instant exact.
    int minutes_east = zone_offset(instant) / 60;
    Instant reading = instant + minutes_east * MINUTE;
    int64_t days = (int64_t)floor_divide(reading, DAY);
    write_date(out, civil_date(days));
    write_time(out, (int64_t)(reading - days * DAY));
    if (minutes_east == 0) {
        bytes_push(out, 'Z');
        return;
    }
    write_field(out, minutes_east < 0 ? '-' : '+', abs(minutes_east) / 60, 2);
    write_field(out, ':', abs(minutes_east) % 60, 2);
}

// What the local clock and calendar show at an instant.
typedef struct {
    Instant instant;
    Date date;
    int64_t days; // since 1970
    int offset, hour, minute, second, nanosecond;
} LocalTime;

static LocalTime local_time_of(Instant instant) {
    int offset = zone_offset(instant);
    Instant reading = instant + offset * SECOND;
    int64_t days = (int64_t)floor_divide(reading, DAY), past_midnight = (int64_t)(reading - days * DAY);
    int seconds = (int)(past_midnight / NANOSECONDS_PER_SECOND);
    return (LocalTime){instant,        civil_date(days),  days,         offset,
                       seconds / 3600, seconds / 60 % 60, seconds % 60, (int)(past_midnight % NANOSECONDS_PER_SECOND)};
}

// directive = "%" [ "-" | "_" | "0" | ":" | DIGIT ] LETTER
typedef struct {
    char flag, letter; // NUL for one that is missing
} Directive;

static Directive take_directive(Cursor *cursor) {
    Directive directive = {0};
    char next = cursor_peek(cursor);
    if (next == '-' || next == '_' || next == ':' || is_digit(next))
        directive.flag = *cursor->at++;
    if (!cursor_is_done(cursor))
        directive.letter = *cursor->at++;
    return directive;
}

// A number, and how it is padded unless a flag says otherwise.
typedef struct {
    int64_t value;
    int width; // 0 if the directive stands for no number
    char padding;
} Padded;

static int day_of_year(int64_t days) {
    return (int)(days - civil_days((Date){civil_date(days).year, 1, 1}));
}

static Padded week_number_for(char letter, const LocalTime *time) {
    int since_sunday = civil_weekday(time->days), since_monday = (since_sunday + 6) % 7;
    // An ISO week belongs to the year of its Thursday.
    int64_t thursday = time->days - since_monday + 3;
    switch (letter) {
    case 'u':
        return (Padded){since_monday + 1, 1, '0'};
    case 'w':
        return (Padded){since_sunday, 1, '0'};
    case 'U':
        return (Padded){(day_of_year(time->days) + 7 - since_sunday) / 7, 2, '0'};
    case 'W':
        return (Padded){(day_of_year(time->days) + 7 - since_monday) / 7, 2, '0'};
    case 'V':
        return (Padded){day_of_year(thursday) / 7 + 1, 2, '0'};
    case 'G':
        return (Padded){civil_date(thursday).year, 4, '0'};
    case 'g':
        return (Padded){civil_date(thursday).year % 100, 2, '0'};
    default:
        return (Padded){0};
    }
}

static Padded number_for(char letter, const LocalTime *time) {
    switch (letter) {
    case 'Y':
        return (Padded){time->date.year, 4, '0'};
    case 'C':
        return (Padded){time->date.year / 100, 2, '0'};
    case 'y':
        return (Padded){time->date.year % 100, 2, '0'};
    case 'q':
        return (Padded){(time->date.month + 2) / 3, 1, '0'};
    case 'm':
        return (Padded){time->date.month, 2, '0'};
    case 'd':
    case 'e':
        return (Padded){time->date.day, 2, letter == 'd' ? '0' : ' '};
    case 'j':
        return (Padded){day_of_year(time->days) + 1, 3, '0'};
    case 'H':
    case 'k':
        return (Padded){time->hour, 2, letter == 'H' ? '0' : ' '};
    case 'I':
    case 'l':
        return (Padded){(time->hour + 11) % 12 + 1, 2, letter == 'I' ? '0' : ' '};
    case 'M':
        return (Padded){time->minute, 2, '0'};
    case 'S':
        return (Padded){time->second, 2, '0'};
    case 's':
        return (Padded){(int64_t)floor_divide(time->instant, SECOND), 1, '0'};
    default:
        return week_number_for(letter, time);
    }
}

static void write_padded(Bytes *out, Padded number) {
    char digits[24], *end = digits + sizeof digits, *start = end;
    int64_t rest = llabs(number.value);
    do
        *--start = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    while (end - start < number.width)
        *--start = number.padding;
    if (number.value < 0)
        *--start = '-';
    bytes_append(out, start, (size_t)(end - start));
}

// Data is NULL if the directive stands for no word.
static Text word_for(char letter, const LocalTime *time) {
    switch (letter) {
    case 'a':
        return (Text){WEEKDAY_NAMES[civil_weekday(time->days)], SHORT_NAME_SIZE};
    case 'A':
        return text_of(WEEKDAY_NAMES[civil_weekday(time->days)]);
    case 'b':
    case 'h':
        return (Text){MONTH_NAMES[time->date.month - 1], SHORT_NAME_SIZE};
    case 'B':
        return text_of(MONTH_NAMES[time->date.month - 1]);
    case 'p':
        return text_of(time->hour < 12 ? "AM" : "PM");
    case 'P':
        return text_of(time->hour < 12 ? "am" : "pm");
    case 'Z':
        return text_of(zone_abbreviation(time->instant));
    case 'n':
        return text_of("\n");
    case 't':
        return text_of("\t");
    case '%':
        return text_of("%");
    default:
        return (Text){0};
    }
}

// %f has six digits and %N nine, unless a digit in between says how many.
static bool write_fraction(Bytes *out, Directive directive, int nanosecond) {
    if (directive.flag && (directive.flag < '1' || directive.flag > '9'))
        return false;
    int digits = directive.flag ? directive.flag - '0' : directive.letter == 'f' ? 6 : 9;
    write_padded(out, (Padded){nanosecond, 9, '0'});
    out->size -= (size_t)(9 - digits);
    return true;
}

static bool write_offset(Bytes *out, Directive directive, int offset) {
    write_field(out, offset < 0 ? '-' : '+', abs(offset) / 3600, 2);
    if (directive.flag)
        bytes_push(out, ':');
    write_padded(out, (Padded){abs(offset) / 60 % 60, 2, '0'});
    return !directive.flag || directive.flag == ':';
}

static bool write_pattern(Bytes *out, Text pattern, const LocalTime *time);

// False if there is no such directive.
static bool write_directive(Bytes *out, Directive directive, const LocalTime *time) {
    if (directive.letter == 'f' || directive.letter == 'N')
        return write_fraction(out, directive, time->nanosecond);
    if (directive.letter == 'z')
        return write_offset(out, directive, time->offset);
    Padded number = number_for(directive.letter, time);
    if (number.width > 0) {
        number.width = directive.flag == '-' ? 0 : number.width;
        number.padding = (char)(directive.flag == '_' ? ' ' : directive.flag == '0' ? '0' : number.padding);
        write_padded(out, number);
        return !directive.flag || strchr("-_0", directive.flag);
    }
    Text word = word_for(directive.letter, time);
    if (word.data) {
        bytes_append(out, word.data, word.size);
        return !directive.flag;
    }
    const char *expansion = timestamp_expand_directive(directive.letter);
    return expansion && !directive.flag && write_pattern(out, text_of(expansion), time);
}

static bool write_pattern(Bytes *out, Text pattern, const LocalTime *time) {
    for (Cursor cursor = {pattern.data, pattern.data + pattern.size}; !cursor_is_done(&cursor);) {
        if (!take_byte(&cursor, '%'))
            bytes_push(out, *cursor.at++);
        else if (!write_directive(out, take_directive(&cursor), time))
            return false;
    }
    return true;
}

bool timestamp_write_pattern(Bytes *out, Instant instant, Text pattern) {
    LocalTime time = local_time_of(instant);
    return write_pattern(out, pattern, &time);
}
