// The patterns of --time-format, which are strptime's. strptime itself will not do: it has no %f and forgets %I when
// a pattern is cut around one, its %z and %s differ between C libraries, and it takes "24" for the year 24.
#include "time/timestamp_parts.h"

// What the directives have found. Several of them only make a date together.
typedef struct {
    TimeParts parts;
    uint64_t seen; // a bit for each directive
    int century, short_year, day_of_year, week, weekday;
    bool is_afternoon, is_before_1970;
    int64_t epoch; // without its sign
} Findings;

static uint64_t bit_of(char directive) {
    return directive >= 'A' && directive <= 'z' ? UINT64_C(1) << (directive - 'A') : 0;
}

static bool has_any(uint64_t seen, const char *directives) {
    for (; *directives; directives++)
        if (seen & bit_of(*directives))
            return true;
    return false;
}

// The letter of the directive after a `%`, without the flags that only matter for writing.
static char next_directive(const char **pattern) {
    while (**pattern && strchr("-_0^#:EO", **pattern))
        ++*pattern;
    return (char)(**pattern ? *(*pattern)++ : 0);
}

const char *timestamp_expand_directive(char directive) {
    switch (directive) {
    case 'c':
        return "%a %b %e %H:%M:%S %Y";
    case 'D':
    case 'x':
        return "%m/%d/%y";
    case 'F':
        return "%Y-%m-%d";
    case 'r':
        return "%I:%M:%S %p";
    case 'R':
        return "%H:%M";
    case 'T':
    case 'X':
        return "%H:%M:%S";
    case 'n':
    case 't':
        return " ";
    default:
        return NULL;
    }
}

static const char *collect_directives(const char *pattern, uint64_t *seen) {
    while ((pattern = strchr(pattern, '%'))) {
        pattern++;
        char directive = next_directive(&pattern);
        const char *expansion = timestamp_expand_directive(directive);
        if (directive == 'Z')
            return "has %Z, but zone abbreviations are ambiguous; use %z, or put the letters themselves and give --tz";
        if (expansion)
            collect_directives(expansion, seen);
        else if (!directive || !strchr("%aAbBCdefGhHIjklmMpPsSuUVwWyYz", directive))
            return "has an unknown directive; use those of strptime or %f, and %% for a percent sign";
        *seen |= bit_of(directive);
    }
    return NULL;
}

const char *timestamp_check_pattern(const char *pattern) {
    uint64_t seen = 0;
    const char *error = collect_directives(pattern, &seen);
    if (error)
        return error;
    if (!seen)
        return "is neither a strptime pattern such as %d/%m/%Y nor one of epoch_s, epoch_ms, epoch_us, epoch_ns, ticks "
               "and filetime";
    if (!has_any(seen, "YyGs"))
        return "has no year, and aggr does not guess one; add %Y, and if the records lack a year, put "
               "one in front of their time in -t";
    if (has_any(seen, "Il") && !has_any(seen, "pP"))
        return "has an hour from 1 to 12, which needs %p for AM or PM; for 0 to 23 use %H";
    if (has_any(seen, "G") != has_any(seen, "V"))
        return "has only one of the ISO week %V and its year %G, which go together";
    return NULL;
}

static bool take_number(Cursor *cursor, int most_digits, int *out) {
    take_spaces(cursor);
    return take_digits(cursor, 1, most_digits, out);
}

static bool take_date_directive(Cursor *cursor, char directive, Findings *found) {
    switch (directive) {
    case 'Y':
    case 'G':
        return take_digits(cursor, 4, 4, &found->parts.year);
    case 'C':
        return take_number(cursor, 2, &found->century);
    case 'y':
        return take_number(cursor, 2, &found->short_year);
    case 'm':
        return take_number(cursor, 2, &found->parts.month);
    case 'b':
    case 'B':
    case 'h':
        return take_month_name(cursor, &found->parts.month);
    case 'd':
    case 'e':
        return take_number(cursor, 2, &found->parts.day);
    case 'j':
        return take_number(cursor, 3, &found->day_of_year);
    case 'U':
    case 'V':
    case 'W':
        return take_number(cursor, 2, &found->week);
    case 'a':
    case 'A':
        return take_weekday_name(cursor, &found->weekday);
    case 'u':
    case 'w':
        return take_number(cursor, 1, &found->weekday) && found->weekday <= 7;
    default:
        return take_byte(cursor, directive);
    }
}

static bool take_directive(Cursor *cursor, char directive, Findings *found) {
    TimeParts *parts = &found->parts;
    switch (directive) {
    case 'H':
    case 'k':
        return take_number(cursor, 2, &parts->hour);
    case 'I':
    case 'l':
        return take_number(cursor, 2, &parts->hour) && parts->hour >= 1 && parts->hour <= 12;
    case 'p':
    case 'P':
        found->is_afternoon = take_word(cursor, "pm");
        return found->is_afternoon || take_word(cursor, "am");
    case 'M':
        return take_number(cursor, 2, &parts->minute);
    case 'S':
        return take_number(cursor, 2, &parts->second);
    case 'f':
        return take_fraction(cursor, &parts->nanosecond);
    case 'z':
        take_spaces(cursor);
        return take_offset(cursor, parts);
    case 's':
        found->is_before_1970 = take_byte(cursor, '-');
        return take_long_number(cursor, &found->epoch);
    default:
        return take_date_directive(cursor, directive, found);
    }
}

static bool match(Cursor *cursor, const char *pattern, Findings *found) {
    for (char byte; (byte = *pattern++);) {
        if (is_ascii_space(byte)) {
            take_spaces(cursor);
        } else if (byte != '%') {
            if (!take_byte(cursor, byte))
                return false;
        } else {
            char directive = next_directive(&pattern);
            const char *expansion = timestamp_expand_directive(directive);
            if (!(expansion ? match(cursor, expansion, found) : take_directive(cursor, directive, found)))
                return false;
            found->seen |= bit_of(directive);
        }
    }
    return true;
}

// The day that a week and a weekday name. Without a weekday, it is the first of the week.
static int64_t day_in_week(const Findings *found) {
    int first_weekday = has_any(found->seen, "U") ? 0 : 1;
    // ISO's week 1 holds 4 January. The others' is the first whole one, which holds the 7th.
    int64_t anchor = civil_days((Date){found->parts.year, 1, has_any(found->seen, "V") ? 4 : 7});
    int64_t week_one = anchor - (civil_weekday(anchor) - first_weekday + 7) % 7;
    int into_week = has_any(found->seen, "aAuw") ? (found->weekday - first_weekday + 7) % 7 : 0;
    return week_one + (int64_t)(found->week - 1) * 7 + into_week;
}

// For a date given by its place in the year. False if the year has no such place.
static bool resolve_day_of_year(Findings *found) {
    TimeParts *parts = &found->parts;
    bool by_number = has_any(found->seen, "j");
    int64_t day = by_number ? civil_days((Date){parts->year, 1, found->day_of_year}) : day_in_week(found);
    // An ISO week belongs to the year of its Thursday.
    int64_t deciding_day = !by_number && has_any(found->seen, "V") ? day - (civil_weekday(day) + 6) % 7 + 3 : day;
    if (civil_date(deciding_day).year != parts->year)
        return false;
    Date date = civil_date(day);
    parts->year = (int)date.year;
    parts->month = date.month;
    parts->day = date.day;
    return true;
}

static const char *resolve(Findings *found, Instant *out) {
    TimeParts *parts = &found->parts;
    if (has_any(found->seen, "s")) {
        *out = (found->epoch * SECOND + parts->nanosecond) * (found->is_before_1970 ? -1 : 1);
        return timestamp_check_range(*out);
    }
    if (!has_any(found->seen, "YG")) {
        int usual_century = found->short_year < 69 ? 20 : 19;
        parts->year = (has_any(found->seen, "C") ? found->century : usual_century) * 100 + found->short_year;
    }
    bool has_day_of_month = has_any(found->seen, "de") && has_any(found->seen, "mbBh");
    if (!has_day_of_month && has_any(found->seen, "jUVW") && !resolve_day_of_year(found))
        return "is not a real date: that year has no such day or week";
    if (has_any(found->seen, "pP") && parts->hour <= 12)
        parts->hour = parts->hour % 12 + (found->is_afternoon ? 12 : 0);
    parts->has_time = has_any(found->seen, "HIkl");
    return time_parts_resolve(parts, out);
}

const char *timestamp_read_pattern(Text text, const char *pattern, Instant *out) {
    Cursor cursor = cursor_over(text);
    Findings found = {.parts = {.month = 1, .day = 1}};
    if (!match(&cursor, pattern, &found))
        return "does not match --time-format";
    if (!cursor_is_done(&cursor))
        return "has more text after the part that --time-format matches; extend the pattern";
    return resolve(&found, out);
}
