// duration = "0" | part { part }
// part     = NUMBER UNIT, with spaces allowed around either
#include "base/duration.h"

#include "base/decimal.h"

#include <strings.h>

#define UNITS_HINT "ms, s, m, h, d, w, mo or y, as in 10s, 1h30m or \"7 days\""

enum { MOST_YEARS = 1000, LONGEST_NUMBER = 30 };

typedef struct {
    const char *names[5];
    int64_t nanoseconds, months;
} Unit;

static const Unit UNITS[] = {
    {{"ns", "nanosecond", "nanoseconds"}, 1, 0},
    {{"us", "\u00B5s", "microsecond", "microseconds"}, 1000, 0},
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

static const Unit *find_unit(Text word) {
    for (const Unit *unit = UNITS; unit < UNITS + COUNT_OF(UNITS); unit++)
        for (size_t i = 0; i < COUNT_OF(unit->names) && unit->names[i]; i++)
            if (strlen(unit->names[i]) == word.size && strncasecmp(unit->names[i], word.data, word.size) == 0)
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
    return decimal_compare(number, (Decimal){limit, 0}) > 0;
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
    decimal_write(out, (Decimal){rest, in_milliseconds ? -6 : -9});
    bytes_append_string(out, in_milliseconds ? "ms" : "s");
}
