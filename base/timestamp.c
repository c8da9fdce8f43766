// Nearly every record's time is plain RFC 3339 or an epoch number. Those have fast paths here, which leave anything
// unusual or wrong to the general readers: timestamp_spelled.c, timestamp_pattern.c and, for numbers, decimal.c.
#include "base/timestamp.h"

#include "base/decimal.h"
#include "base/timestamp_parts.h"
#include "base/zone.h"

#include <stdlib.h>

// An epoch number's unit, as the power of ten that makes it nanoseconds.
enum { SCALE_BY_SIZE = -1, SCALE_OF_SECONDS = 9 };

// Holds eight bytes of text against a form in which '0' is any digit, and any other byte itself. Each byte of `pairs`
// becomes the two-digit number that starts there: 10 * text[i] + text[i + 1].
static inline bool match_word(const char *text, const char form[8], uint64_t *pairs) {
    uint64_t zeros = word_at(form), digits = word_at(text) ^ zeros;
    uint64_t literals = (((zeros ^ EVERY_BYTE('0')) + EVERY_BYTE(0x7F)) >> 7 & EVERY_BYTE(1)) * 0xFF;
    *pairs = digits * 10 + (digits >> 8);
    return (((digits | (digits + EVERY_BYTE(6))) & EVERY_BYTE(0xF0)) | (digits & literals)) == 0;
}

static int pair_at(uint64_t pairs, int index) {
    return (int)(pairs >> 8 * index & 0xFF);
}

// "Z" or "+02:00", as all that is left.
static inline bool read_usual_offset(Cursor rest, int *offset) {
    *offset = 0;
    if (rest.end - rest.at == 1)
        return *rest.at == 'Z';
    bool is_west = take_byte(&rest, '-');
    int hours, minutes;
    if (!(is_west || take_byte(&rest, '+')) || rest.end - rest.at != 5 || !take_digits(&rest, 2, 2, &hours) ||
        !take_byte(&rest, ':') || !take_digits(&rest, 2, 2, &minutes) || hours > 23 || minutes > 59)
        return false;
    *offset = (hours * 3600 + minutes * 60) * (is_west ? -1 : 1);
    return true;
}

// 2024-05-01T10:00:00, perhaps a fraction, and an offset.
static inline bool read_usual_date(Text text, Instant *out) {
    enum { SIZE_TO_SECONDS = 19 };
    uint64_t year_month, month_day, time;
    if (text.size <= SIZE_TO_SECONDS || (text.data[10] != 'T' && text.data[10] != ' ') ||
        !match_word(text.data, "0000-00-", &year_month) || !match_word(text.data + 2, "00-00-00", &month_day) ||
        !match_word(text.data + 11, "00:00:00", &time))
        return false;
    Date date = {pair_at(year_month, 0) * 100 + pair_at(year_month, 2), pair_at(month_day, 3), pair_at(month_day, 6)};
    int hour = pair_at(time, 0), minute = pair_at(time, 3), second = pair_at(time, 6);
    if (date.year < 1 || date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > civil_month_length(date.year, date.month) || hour > 23 || minute > 59 || second > 59)
        return false;

    Cursor rest = {text.data + SIZE_TO_SECONDS, text.data + text.size};
    int nanosecond = 0, offset;
    if ((take_byte(&rest, '.') && !take_fraction(&rest, &nanosecond)) || !read_usual_offset(rest, &offset))
        return false;
    int past_midnight = hour * 3600 + minute * 60 + second - offset;
    *out = (civil_days(date) * SECONDS_PER_DAY + past_midnight) * SECOND + nanosecond;
    return true;
}

// The unit in which a number with this many digits before its point falls between 1973 and 2286, or -1.
static int scale_for_digits(int64_t digits) {
    return digits < 9 || digits > 19 || digits % 3 == 2 ? -1 : SCALE_OF_SECONDS - (int)(digits - 9) / 3 * 3;
}

// Eight or more digits without a leading zero, and perhaps a fraction.
static inline bool read_usual_epoch(Text text, int scale, Instant *out) {
    uint64_t pairs;
    if (text.size < 8 || text.data[0] == '0' || !match_word(text.data, "00000000", &pairs))
        return false;
    uint64_t whole =
        pair_at(pairs, 0) * 1000000 + pair_at(pairs, 2) * 10000 + pair_at(pairs, 4) * 100 + pair_at(pairs, 6);
    Cursor rest = {text.data + 8, text.data + text.size};
    for (; is_digit(cursor_peek(&rest)); rest.at++)
        whole = whole * 10 + (uint64_t)(*rest.at - '0');
    int natural_scale = scale_for_digits(rest.at - text.data), billionths = 0;
    if (natural_scale < 0 || (scale != SCALE_BY_SIZE && scale != natural_scale) ||
        (take_byte(&rest, '.') && !take_fraction(&rest, &billionths)) || !cursor_is_done(&rest))
        return false;
    int64_t unit = (int64_t)powers_of_ten[natural_scale];
    *out = whole * (uint64_t)unit + (uint64_t)(billionths * unit / NANOSECONDS_PER_SECOND);
    return true;
}

static const char *read_epoch(DecimalStatus status, Decimal number, int scale, Instant *out) {
    if (scale == SCALE_BY_SIZE && status == DECIMAL_OK && number.coefficient > 0)
        scale = scale_for_digits(decimal_leading_exponent(number) + 1);
    if (scale < 0)
        return "is ambiguous: no epoch unit puts it between 1973 and 2286; say how to read it with --time-format, "
               "such as epoch_s or %Y%m%d";
    if (status != DECIMAL_OK || !decimal_scaled(number, scale, out))
        *out = NEVER;
    return timestamp_check_range(*out);
}

// False unless the format names an epoch unit.
static bool scale_of_format(const char *format, int *scale) {
    static const char *const NAMES[] = {"epoch_ns", "epoch_us", "epoch_ms", "epoch_s"};
    for (int i = 0; format[0] == 'e' && i < (int)COUNT_OF(NAMES); i++) {
        if (strcmp(format, NAMES[i]) == 0) {
            *scale = 3 * i;
            return true;
        }
    }
    return false;
}

const char *timestamp_read_date(Text text, Instant *out) {
    return read_usual_date(text, out) ? NULL : timestamp_read_spelled(text, out);
}

const char *timestamp_read(Text text, const char *format, Instant *out) {
    int scale = SCALE_BY_SIZE;
    if (format && !scale_of_format(format, &scale))
        return timestamp_read_pattern(text, format, out);
    if ((!format && read_usual_date(text, out)) || read_usual_epoch(text, scale, out))
        return NULL;
    const char *error = format ? "is not a number, which this --time-format needs" : timestamp_read_spelled(text, out);
    if (!error)
        return NULL;
    Decimal number = {0};
    DecimalStatus status = decimal_parse(text, &number);
    return status == DECIMAL_NOT_A_NUMBER ? error : read_epoch(status, number, scale, out);
}

const char *timestamp_check_format(const char *format) {
    int scale;
    return scale_of_format(format, &scale) ? NULL : timestamp_check_pattern(format);
}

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
