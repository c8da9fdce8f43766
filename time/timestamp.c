// Nearly every record's time is plain RFC 3339 or an epoch number. Those have fast paths here, which leave anything
// unusual or wrong to the general readers: timestamp_spelled.c, timestamp_pattern.c and, for numbers, decimal.c.
#include "time/timestamp.h"

#include "number/decimal.h"
#include "time/timestamp_parts.h"

// How a number counts time.
typedef struct {
    const char *name; // for --time-format
    int scale;        // its unit, as the power of ten that makes it nanoseconds
    int first_year;   // it counts from the start of this year
} Count;

static const Count COUNTS[] = {
    {"epoch_s", 9, 1970},  {"epoch_ms", 6, 1970}, {"epoch_us", 3, 1970},
    {"epoch_ns", 0, 1970}, {"ticks", 2, 1},       {"filetime", 2, 1601},
};

enum { SCALE_OF_SECONDS = 9 };

// Whether eight bytes of text fit a form, in which '0' stands for any digit and every other byte for itself. Byte i of
// `pairs` becomes the two-digit number that starts at text[i].
static inline bool match_word(const char *text, const char form[8], uint64_t *pairs) {
    uint64_t zeros = word_at(form), digits = word_at(text) ^ zeros;
    uint64_t literals = (((zeros ^ EVERY_BYTE('0')) + EVERY_BYTE(0x7F)) >> 7 & EVERY_BYTE(1)) * 0xFF;
    *pairs = digits * 10 + (digits >> 8);
    return (((digits | (digits + EVERY_BYTE(6))) & EVERY_BYTE(0xF0)) | (digits & literals)) == 0;
}

static int pair_at(uint64_t pairs, int index) {
    return (int)(pairs >> 8 * index & 0xFF);
}

// Reads "Z" or "+02:00", if nothing follows it.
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

// "2024-05-01T10:00" as seconds since 1970, before any offset. The records of a log mostly share it with the one
// before.
static inline bool read_usual_minute(const char *text, int64_t *seconds) {
    enum { MINUTE_SIZE = 16 };
    static _Thread_local struct {
        char text[MINUTE_SIZE + 1];
        int64_t seconds;
    } latest = {"1970-01-01T00:00", 0};
    if (memcmp(text, latest.text, MINUTE_SIZE) != 0) {
        uint64_t year_month, month_day, time;
        if ((text[10] != 'T' && text[10] != ' ') || !match_word(text, "0000-00-", &year_month) ||
            !match_word(text + 2, "00-00-00", &month_day) || !match_word(text + 11, "00:00:00", &time))
            return false;
        Date date = {pair_at(year_month, 0) * 100 + pair_at(year_month, 2), pair_at(month_day, 3),
                     pair_at(month_day, 6)};
        int hour = pair_at(time, 0), minute = pair_at(time, 3);
        if (date.year < 1 || date.month < 1 || date.month > 12 || date.day < 1 ||
            date.day > civil_month_length(date.year, date.month) || hour > 23 || minute > 59)
            return false;
        memcpy(latest.text, text, MINUTE_SIZE);
        latest.seconds = civil_days(date) * SECONDS_PER_DAY + (hour * 3600 + minute * 60);
    }
    *seconds = latest.seconds;
    return true;
}

// 2024-05-01T10:00:00, perhaps a fraction, and an offset.
static inline bool read_usual_date(Text text, Instant *out) {
    enum { SIZE_TO_SECONDS = 19 };
    int64_t seconds;
    if (text.size <= SIZE_TO_SECONDS || text.data[16] != ':' || (unsigned char)(text.data[17] - '0') > 5 ||
        !is_digit(text.data[18]) || !read_usual_minute(text.data, &seconds))
        return false;
    seconds += (text.data[17] - '0') * 10 + (text.data[18] - '0');
    Cursor rest = {text.data + SIZE_TO_SECONDS, text.data + text.size};
    int nanosecond = 0, offset;
    if ((take_byte(&rest, '.') && !take_fraction(&rest, &nanosecond)) || !read_usual_offset(rest, &offset))
        return false;
    *out = (seconds - offset) * SECOND + nanosecond;
    return true;
}

// The unit in which a number with this many digits before its point falls between 1973 and 2286, or -1.
static int scale_for_digits(int64_t digits) {
    return digits < 9 || digits > 19 || digits % 3 == 2 ? -1 : SCALE_OF_SECONDS - (int)(digits - 9) / 3 * 3;
}

// Without --time-format, these may be something other than a time since 1970. See why_ambiguous.
static bool needs_second_look(int64_t digits) {
    return digits == 12 || digits == 18;
}

// Eight or more digits without a leading zero, and perhaps a fraction. `count` is NULL if no format was given.
static inline bool read_usual_epoch(Text text, const Count *count, Instant *out) {
    uint64_t pairs;
    if (text.size < 8 || text.data[0] == '0' || !match_word(text.data, "00000000", &pairs))
        return false;
    uint64_t whole =
        pair_at(pairs, 0) * 1000000 + pair_at(pairs, 2) * 10000 + pair_at(pairs, 4) * 100 + pair_at(pairs, 6);
    Cursor rest = {text.data + 8, text.data + text.size};
    for (; is_digit(cursor_peek(&rest)); rest.at++)
        whole = whole * 10 + (uint64_t)(*rest.at - '0');
    int natural_scale = scale_for_digits(rest.at - text.data), billionths = 0;
    if (natural_scale < 0 || (count ? count->scale != natural_scale : needs_second_look(rest.at - text.data)) ||
        (take_byte(&rest, '.') && !take_fraction(&rest, &billionths)) || !cursor_is_done(&rest))
        return false;
    int64_t unit = (int64_t)powers_of_ten[natural_scale];
    *out = whole * (uint64_t)unit + (uint64_t)(billionths * unit / NANOSECONDS_PER_SECOND);
    return true;
}

// Whether twelve digits spell a plausible time, as 202405011000 or 240501100000 do.
static bool spells_date_and_time(int64_t number) {
    int pairs[6];
    for (int i = 5; i >= 0; i--, number /= 100)
        pairs[i] = (int)(number % 100);
    bool has_century = pairs[0] >= 19 && pairs[0] <= 22 && pairs[2] >= 1 && pairs[2] <= 12 && pairs[3] >= 1 &&
                       pairs[3] <= 31 && pairs[4] <= 23 && pairs[5] <= 59;
    bool has_seconds = pairs[0] < 50 && pairs[1] >= 1 && pairs[1] <= 12 && pairs[2] >= 1 && pairs[2] <= 31 &&
                       pairs[3] <= 23 && pairs[4] <= 59 && pairs[5] <= 59;
    return has_century || has_seconds;
}

// NULL if a number with so many digits before its point can only be a time since 1970.
static const char *why_ambiguous(Decimal number, int64_t digits) {
    int64_t whole;
    if (digits == 18)
        return "is ambiguous: it may be .NET's ticks, Windows' file time or nanoseconds; say which with --time-format "
               "ticks, filetime or epoch_ns";
    if (digits == 12 && decimal_to_integer(number, &whole) && spells_date_and_time(whole))
        return "is ambiguous: it may spell a date and time; say how to read it with --time-format, such as %Y%m%d%H%M "
               "or epoch_ms";
    if (scale_for_digits(digits) < 0)
        return "is ambiguous: no epoch unit puts it between 1973 and 2286; say how to read it with --time-format, "
               "such as epoch_s or %Y%m%d";
    return NULL;
}

static const char *read_count(DecimalStatus status, Decimal number, const Count *count, Instant *out) {
    int64_t digits = status == DECIMAL_OK && number.coefficient > 0 ? decimal_leading_exponent(number) + 1 : 0;
    const char *why = count ? NULL : why_ambiguous(number, digits);
    if (why)
        return why;
    if (status != DECIMAL_OK || !decimal_scaled(number, count ? count->scale : scale_for_digits(digits), out))
        *out = NEVER;
    *out += count ? civil_days((Date){count->first_year, 1, 1}) * DAY : 0;
    return timestamp_check_range(*out);
}

// NULL if the format is a pattern.
static const Count *count_named(const char *format) {
    for (size_t i = 0; format[0] != '%' && i < COUNT_OF(COUNTS); i++) {
        if (strcmp(format, COUNTS[i].name) == 0)
            return &COUNTS[i];
    }
    return NULL;
}

const char *timestamp_read_date(Text text, Instant *out) {
    return read_usual_date(text, out) ? NULL : timestamp_read_spelled(text, out);
}

const char *timestamp_read(Text text, const char *format, Instant *out) {
    const Count *count = format ? count_named(format) : NULL;
    if (format && !count)
        return timestamp_read_pattern(text, format, out);
    if ((!format && read_usual_date(text, out)) || read_usual_epoch(text, count, out))
        return NULL;
    const char *error = format ? "is not a number, which this --time-format needs" : timestamp_read_spelled(text, out);
    if (!error)
        return NULL;
    Decimal number = {0};
    DecimalStatus status = decimal_parse(text, &number);
    return status == DECIMAL_NOT_A_NUMBER ? error : read_count(status, number, count, out);
}

const char *timestamp_check_format(const char *format) {
    return count_named(format) ? NULL : timestamp_check_pattern(format);
}

static bool has_year_last(Text text) {
    Cursor cursor = cursor_over(text);
    const char *start = cursor.at;
    int part, year;
    if (!take_digits(&cursor, 1, 2, &part))
        return false;
    // With dots or dashes, a single digit could be part of a version or a code.
    char separator = cursor_peek(&cursor);
    int fewest = separator == '/' ? 1 : 2;
    return cursor.at - start >= fewest && strchr("/.-", separator) && take_byte(&cursor, separator) &&
           take_digits(&cursor, fewest, 2, &part) && take_byte(&cursor, separator) &&
           take_digits(&cursor, 4, 4, &year) && year >= 1900 && year < 2100 &&
           (cursor_is_done(&cursor) || strchr(" T,", cursor_peek(&cursor)));
}

// date = [ WEEKDAY [ "," ] " " ] MONTH " " D [ "," ] " " ( YYYY | H ":" ), and then no lower-case letter
static bool has_month_name_first(Text text) {
    enum { LONGEST = 48 };
    Cursor cursor = cursor_over(text);
    int number;
    if (text.size > LONGEST || !memchr(text.data, ' ', text.size))
        return false;
    if (take_weekday_name(&cursor, &number))
        take_byte(&cursor, ','), take_spaces(&cursor);
    if (!take_month_name(&cursor, &number) || !take_spaces(&cursor) || !take_digits(&cursor, 1, 2, &number))
        return false;
    take_byte(&cursor, ',');
    if (!take_spaces(&cursor) ||
        !(take_digits(&cursor, 4, 4, &number) || (take_digits(&cursor, 1, 2, &number) && take_byte(&cursor, ':'))))
        return false;
    while (!cursor_is_done(&cursor) && (*cursor.at < 'a' || *cursor.at > 'z'))
        cursor.at++;
    return cursor_is_done(&cursor);
}

bool timestamp_needs_format(Text text) {
    return has_year_last(text) || (has_month_name_first(text) && timestamp_read_spelled(text, &(Instant){0}));
}
