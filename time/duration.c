// duration = "0" | part { part }
// part     = NUMBER UNIT, with spaces allowed around either
#include "time/duration.h"

#include "time/timestamp_parts.h"

#define UNITS_HINT "ms, s, m, h, d, w, mo or y, as in 10s, 1h30m or \"7 days\""

enum { MOST_YEARS = 1000, LONGEST_NUMBER = 30 };

typedef struct {
    const char *names[5];
    int64_t nanoseconds, months;
} Unit;

static const Unit UNITS[] = {
    {{"ns", "nanosecond", "nanoseconds"}, 1, 0},
    {{"us", "\u00B5s", "\u03BCs", "microsecond", "microseconds"}, 1000, 0},
    {{"ms", "msec", "millis", "millisecond", "milliseconds"}, MILLISECOND, 0},
    {{"s", "sec", "secs", "second", "seconds"}, SECOND, 0},
    {{"m", "min", "mins", "minute", "minutes"}, MINUTE, 0},
    {{"h", "hr", "hrs", "hour", "hours"}, HOUR, 0},
    {{"d", "day", "days"}, DAY, 0},
    {{"w", "wk", "wks", "week", "weeks"}, 7 * DAY, 0},
    {{"mo", "mon", "mos", "month", "months"}, 0, 1},
    {{"y", "yr", "yrs", "year", "years"}, 0, 12},
};

typedef struct {
    Decimal nanoseconds, months;
} Total;

static bool is_name(const char *name, Text word) {
    size_t i = 0;
    while (i < word.size && name[i] && name[i] == (is_ascii_letter(word.data[i]) ? word.data[i] | 0x20 : word.data[i]))
        i++;
    return i == word.size && !name[i];
}

// In either letter case. Data nearly always has a unit's first name, so those are tried first.
static const Unit *find_unit(Text word) {
    for (size_t i = 0; i < COUNT_OF(UNITS->names); i++)
        for (const Unit *unit = UNITS; unit < UNITS + COUNT_OF(UNITS); unit++)
            if (unit->names[i] && is_name(unit->names[i], word))
                return unit;
    return NULL;
}

// Takes `size` bytes, and the spaces after them.
static Text take(const char **at, size_t size) {
    Text taken = {*at, size};
    *at += size + strspn(*at + size, " ");
    return taken;
}

static const char *read_part(const char **at, Total *total) {
    if (**at == '-')
        return "is negative; a duration is 0 or more";
    Text number = take(at, strspn(*at, "0123456789."));
    Text word = take(at, strcspn(*at, "0123456789. "));
    Decimal amount;
    if (number.size > LONGEST_NUMBER)
        return "has too many digits";
    if (decimal_parse(number, &amount) != DECIMAL_OK)
        return "is not a duration: give a number and one of the units " UNITS_HINT;
    if (word.size == 0)
        return amount.coefficient == 0 ? NULL : "needs a unit: " UNITS_HINT;
    if (text_equal(word, text_of("M")))
        return "is ambiguous: write m for minutes or mo for months";
    const Unit *unit = find_unit(word);
    if (!unit)
        return "has an unknown unit; use " UNITS_HINT;
    total->nanoseconds = decimal_add(total->nanoseconds, decimal_multiply(amount, decimal_of(unit->nanoseconds)));
    total->months = decimal_add(total->months, decimal_multiply(amount, decimal_of(unit->months)));
    return NULL;
}

static bool exceeds(Decimal number, Coefficient limit) {
    return decimal_compare(number, decimal_from(limit, 0)) > 0;
}

static const char *total_to_duration(Total total, Duration *out) {
    if (total.months.coefficient && total.nanoseconds.coefficient)
        return "has months or years, which vary in length, mixed with other units; write it in days";
    if (exceeds(total.months, (Coefficient)MOST_YEARS * 12) || exceeds(total.nanoseconds, 365 * DAY * MOST_YEARS))
        return "is too long: a duration is at most 1,000 years";
    int64_t months;
    if (!decimal_to_integer(total.months, &months))
        return "is not a whole number of months, which vary in length; write it in days";
    Coefficient length;
    if (!decimal_scaled(total.nanoseconds, 0, &length) || exceeds(total.nanoseconds, length))
        return "is not a whole number of nanoseconds";
    *out = (Duration){length + (months / 12 * 365 + months % 12 * 30) * DAY, (int32_t)months};
    return NULL;
}

const char *duration_parse(const char *text, Duration *out) {
    Total total = {0};
    text += strspn(text, " ");
    do {
        const char *error = read_part(&text, &total);
        if (error)
            return error;
    } while (*text);
    return total_to_duration(total, out);
}

// amount = DIGITS [ "." DIGITS ], where either run of digits may be empty, but not both
static bool take_amount(Cursor *cursor, Decimal *amount) {
    Cursor rest = *cursor;
    int digits = 0;
    *amount = (Decimal){0};
    for (bool after_point = false; digits < LONGEST_NUMBER;) {
        if (is_digit(cursor_peek(&rest))) {
            amount->coefficient = amount->coefficient * 10 + (*rest.at++ - '0');
            amount->exponent -= after_point;
            digits++;
        } else if (!after_point && take_byte(&rest, '.')) {
            after_point = true;
        } else {
            break;
        }
    }
    if (digits > 0)
        *cursor = rest;
    return digits > 0;
}

static void add_amount(Decimal *seconds, Decimal amount, int64_t unit_in_nanoseconds) {
    Decimal part = decimal_multiply(amount, decimal_from(unit_in_nanoseconds, -9));
    *seconds = seconds->coefficient ? decimal_add(*seconds, part) : part;
}

// parts = amount UNIT { amount UNIT }, with spaces allowed in between
static bool read_parts(Cursor cursor, Decimal *seconds) {
    do {
        Decimal amount;
        if (!take_amount(&cursor, &amount))
            return false;
        take_spaces(&cursor);
        const char *word = cursor.at;
        while ((unsigned char)cursor_peek(&cursor) >= 'a')
            cursor.at++;
        const Unit *unit = cursor.at > word ? find_unit((Text){word, (size_t)(cursor.at - word)}) : NULL;
        if (!unit || unit->months)
            return false;
        add_amount(seconds, amount, unit->nanoseconds);
        take_spaces(&cursor);
    } while (!cursor_is_done(&cursor));
    return true;
}

// Takes one part of an ISO duration if it has this letter. Java puts the sign here: PT-1.5S.
static bool take_iso_part(Cursor *cursor, char letter, int64_t unit_in_nanoseconds, Decimal *seconds) {
    Cursor rest = *cursor;
    bool is_negative = take_byte(&rest, '-'), varies_in_length = unit_in_nanoseconds == 0;
    Decimal amount;
    if (!take_amount(&rest, &amount) || !take_byte(&rest, letter) || (varies_in_length && amount.coefficient))
        return false;
    add_amount(seconds, is_negative ? decimal_negate(amount) : amount, unit_in_nanoseconds);
    *cursor = rest;
    return true;
}

// iso = "P" [ "0Y" ] [ "0M" ] [ amount "W" ] [ amount "D" ] [ "T" [ amount "H" ] [ amount "M" ] [ amount "S" ] ]
static bool read_iso_parts(Cursor cursor, Decimal *seconds) {
    bool has_part = take_iso_part(&cursor, 'Y', 0, seconds);
    has_part |= take_iso_part(&cursor, 'M', 0, seconds);
    has_part |= take_iso_part(&cursor, 'W', 7 * DAY, seconds);
    has_part |= take_iso_part(&cursor, 'D', DAY, seconds);
    if (take_byte(&cursor, 'T')) {
        has_part = take_iso_part(&cursor, 'H', HOUR, seconds);
        has_part |= take_iso_part(&cursor, 'M', MINUTE, seconds);
        has_part |= take_iso_part(&cursor, 'S', SECOND, seconds);
    }
    return has_part && cursor_is_done(&cursor);
}

bool duration_read(Text text, Decimal *seconds) {
    Cursor cursor = cursor_over(text);
    bool is_negative = take_byte(&cursor, '-');
    if (!is_negative)
        take_byte(&cursor, '+');
    Decimal total = {0};
    if (!(take_byte(&cursor, 'P') ? read_iso_parts(cursor, &total) : read_parts(cursor, &total)))
        return false;
    *seconds = is_negative ? decimal_negate(total) : total;
    return true;
}

void duration_write(Bytes *out, Instant length) {
    static const struct {
        Instant length;
        char name;
    } WHOLE_UNITS[] = {{DAY, 'd'}, {HOUR, 'h'}, {MINUTE, 'm'}};

    Instant rest = length;
    for (size_t i = 0; i < COUNT_OF(WHOLE_UNITS); i++) {
        if (rest >= WHOLE_UNITS[i].length)
            bytes_format(out, "%lld%c", (long long)(rest / WHOLE_UNITS[i].length), WHOLE_UNITS[i].name);
        rest %= WHOLE_UNITS[i].length;
    }
    if (rest == 0 && length > 0)
        return;
    bool in_milliseconds = rest > 0 && rest < SECOND;
    decimal_write(out, decimal_from(rest, in_milliseconds ? -6 : -9));
    bytes_append_string(out, in_milliseconds ? "ms" : "s");
}
