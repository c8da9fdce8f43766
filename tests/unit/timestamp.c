// Timestamps, durations and the date arithmetic under them. The argument names the part to test.
#include "time/timestamp.h"
#include "tests/unit/unit.h"
#include "time/duration.h"
#include "time/timestamp_parts.h"
#include "time/zone.h"

#include <time.h>

// `expected` is the instant in UTC, or a part of the refusal.
typedef struct {
    const char *text, *expected, *format;
} Case;

#define TEN "2024-05-01T10:00:00Z"
#define MIDNIGHT "2024-05-01T00:00:00Z"

static const Case SPELLINGS[] = {
    {TEN, TEN, NULL},
    {"2024-05-01t10:00:00z", TEN, NULL},
    {"  2024-05-01 10:00:00\t", TEN, NULL},
    {"2024-05-01T10:00", TEN, NULL},
    {"2024-05-01T12:00+02:00", TEN, NULL},
    {"2024-05-01", MIDNIGHT, NULL},
    {"2024-05-01 UTC", MIDNIGHT, NULL},
    {"2024/05/01", MIDNIGHT, NULL},
    {"2024/5/1 9:00:00 -01", TEN, NULL},
    {"20240501T100000Z", TEN, NULL},
    {"20240501T1200+0200", TEN, NULL},
    {"2024-05-01 10:00:00,250", "2024-05-01T10:00:00.25Z", NULL},
    {"2024-05-01T10:00:00.1234567899999Z", "2024-05-01T10:00:00.123456789Z", NULL},
    {"2024-05-01T15:45:00+05:45", TEN, NULL},
    {"2024-05-01T06:30:00-0330", TEN, NULL},
    {"2024-05-01T10:53:28+00:53:28", TEN, NULL},
    {"2024-05-01T10:00:00-00:00", TEN, NULL},
    {"2024-05-01 10:00:00 UTC", TEN, NULL},
    {"2024-05-01 12:00:00 GMT+2", TEN, NULL},
    {"2024-05-01 10:00:00 +0000 UTC", TEN, NULL},
    {"2024-05-01 15:45:00 +0545 +0545", TEN, NULL},
    {"2024-05-01 12:00:00.000 +0200 CEST m=+0.000123", TEN, NULL},
    {"2024-05-01T12:00:00+02:00[Europe/Paris][u-ca=iso8601]", TEN, NULL},
    {"2016-12-31T23:59:60Z", "2016-12-31T23:59:59.999999999Z", NULL},
    {"0001-01-01T00:00:00Z", "0001-01-01T00:00:00Z", NULL},
    {"0001-01-01T00:00:00+01:00", "0000-12-31T23:00:00Z", NULL},
    {"9999-12-31T23:59:59.9-01:00", "10000-01-01T00:59:59.9Z", NULL},
    {"1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.5Z", NULL},
    {"01/May/2024:12:00:00 +0200", TEN, NULL},
    {"[01/May/2024:12:00:00 +0200]", TEN, NULL},
    {"01-MAY-2024 10:00:00.000", TEN, NULL},
    {"Wed, 01 May 2024 12:00:00 +0200", TEN, NULL},
    {"Wed,  1 May 2024 12:00:00 +0200 (CEST)", TEN, NULL},
    {"Wed, 01 May 2024 10:00:00 GMT", TEN, NULL},
    {"1 May 2024 05:00 EST", TEN, NULL},
    {"01 May 24 03:00 PDT", TEN, NULL},
    {"Wednesday, 1 May 2024", MIDNIGHT, NULL},
    {"2024-05-01 12:00:00.000 CEST", TEN, NULL},
    {"2024-05-01T19:00:00JST", TEN, NULL},
    {"Wed, 01 May 2024 19:30:00 ACST", TEN, NULL},
    {"2024-05-01 13:00 MSK", TEN, NULL},
    {"Wed May 01 2024 12:00:00 GMT+0200 (Mitteleurop\u00E4ische Sommerzeit)", TEN, NULL},
    {"Wed May 01 2024", MIDNIGHT, NULL},
    {"/Date(1714557600000)/", TEN, NULL},
    {"/Date(1714557600000+0200)/", TEN, NULL},
    {"/Date(-62135596800000)/", "0001-01-01T00:00:00Z", NULL},

    {"/Date()/", "known spelling", NULL},
    {"/Date(1714557600000)", "known spelling", NULL},
    {"/Date(999999999999999999)/", "years 1 to 9999", NULL},
    {"2012-05-01 14:00 MSK", "abbreviation", NULL},
    {"2024-05-01 12:00 CEST again", "more text", NULL},
    {"2024-13-01 12:00 CEST", "months go", NULL},
    {"", "empty", NULL},
    {"soon", "known spelling", NULL},
    {"2024-05", "known spelling", NULL},
    {"2024-05-01-10", "known spelling", NULL},
    {"2024-05-01T10:00:00.Z", "known spelling", NULL},
    {"01 May 24", "known spelling", NULL},
    {"May  1 10:00:00", "no year", NULL},
    {"03/04/2024", "ambiguous", NULL},
    {"03.04.2024 10:00", "ambiguous", NULL},
    {"2024-05-01 10:00:00 CST", "abbreviation", NULL},
    {"Wed, 01 May 2024 10:00:00 IST", "abbreviation", NULL},
    {"2024-05-01T10:00:00[Europe/Paris]", "no offset", NULL},
    {"2024-05-01 10:00:00 PM", "more text", NULL},
    {"2024-05-01T10:00:00Zx", "more text", NULL},
    {"2024-05-01T10:00:00Z and", "more text", NULL},
    {"2024-05-01T10:00:00+020", "more text", NULL},
    {"2024-05-01 10:00:00 +0100 +0200", "more text", NULL},
    {"2023-02-29T00:00:00Z", "no such day", NULL},
    {"2100-02-29", "no such day", NULL},
    {"2024-13-01T00:00:00Z", "months go", NULL},
    {"0000-01-01T00:00:00Z", "years 1 to 9999", NULL},
    {"2024-05-01T24:00:00Z", "time of day", NULL},
    {"2024-05-01T10:00:61Z", "time of day", NULL},
    {"2024-05-01T10:00:00+24:00", "impossible offset", NULL},
    {"2024-05-01T10:00:00+02:60", "impossible offset", NULL},
};

static const Case EPOCHS[] = {
    {"1714557600", TEN, NULL},
    {"1714557600000", TEN, NULL},
    {"1714557600000000", TEN, NULL},
    {"1714557600000000000", TEN, NULL},
    {" 1714557600 ", TEN, NULL},
    {"1.7145576e9", TEN, NULL},
    {"17145576E5", TEN, NULL},
    {"1714557600.000000001", "2024-05-01T10:00:00.000000001Z", NULL},
    {"1714557600000.5", "2024-05-01T10:00:00.0005Z", NULL},
    {"1714557600000000000.9", TEN, NULL},
    {"100000000", "1973-03-03T09:46:40Z", NULL},
    {"9999999999999999999", "2286-11-20T17:46:39.999999999Z", NULL},
    {"978307200000", "2001-01-01T00:00:00Z", NULL},
    {"202405011000", "spell a date", NULL},
    {"240501100000", "spell a date", NULL},
    {"202405011000", "1976-05-31T15:36:51Z", "epoch_ms"},
    {"638501544000000000", "ticks", NULL},
    {"638501544000000001", "2024-05-01T10:00:00.0000001Z", "ticks"},
    {"133590312000000000", TEN, "filetime"},
    {"0", "1601-01-01T00:00:00Z", "filetime"},
    {"-1", "years 1 to 9999", "ticks"},
    {"978307200000000000", "2001-01-01T00:00:00Z", "epoch_ns"},
    {"0", "ambiguous", NULL},
    {"-1714557600", "ambiguous", NULL},
    {"20240501", "ambiguous", NULL},
    {"10000000000", "ambiguous", NULL},
    {"20240501100000", "ambiguous", NULL},
    {"17145576000000000000", "ambiguous", NULL},
    {"1e99999", "ambiguous", NULL},
    {"0", "1970-01-01T00:00:00Z", "epoch_s"},
    {"-1.5", "1969-12-31T23:59:58.5Z", "epoch_s"},
    {"1714557600", "1970-01-20T20:15:57.6Z", "epoch_ms"},
    {"1714557600000", TEN, "epoch_ms"},
    {"1", "1970-01-01T00:00:00.000001Z", "epoch_us"},
    {"253402300799999999999", "9999-12-31T23:59:59.999999999Z", "epoch_ns"},
    {"1714557600000", "years 1 to 9999", "epoch_s"},
    {"1e500", "years 1 to 9999", "epoch_s"},
    {TEN, "not a number", "epoch_s"},
};

static const Case PATTERNS[] = {
    {"01/05/2024", MIDNIGHT, "%d/%m/%Y"},
    {"5/1/24 10:00", TEN, "%D %R"},
    {"20240501100000", TEN, "%Y%m%d%H%M%S"},
    {"2024-05", MIDNIGHT, "%Y-%m"},
    {"Wed May  1 10:00:00 2024", TEN, "%c"},
    {"may 1, 2024 12:00:00.25 pm +02:00", "2024-05-01T10:00:00.25Z", "%B %-d, %Y %I:%M:%S.%f %p %:z"},
    {"2024-05-01 12:00:00 AM", MIDNIGHT, "%F %r"},
    {"2024-05-01T10:00:00Z", TEN, "%FT%T%z"},
    {"100% 2024.122", MIDNIGHT, "100%% %Y.%j"},
    {"690501", "1969-05-01T00:00:00Z", "%y%m%d"},
    {"at 1714557600.5", "2024-05-01T10:00:00.5Z", "at %s.%f"},
    {"-1.5", "1969-12-31T23:59:58.5Z", "%s.%f"},
    {"31/02/2024", "no such day", "%d/%m/%Y"},
    {"2023.366", "no such day", "%Y.%j"},
    {"2024-W53", "no such day or week", "%G-W%V"},
    {"01/05/24", "does not match", "%d/%m/%Y"},
    {"2024-05-01 13:00:00 PM", "does not match", "%F %r"},
    {"01/05/2024 10:00", "more text", "%d/%m/%Y"},
    {"1714557600000", "years 1 to 9999", "%s"},
    {"", "no year", "%b %d %T"},
    {"", "no year", "%%Y %d"},
    {"", "has %Z", "%F %T %Z"},
    {"", "unknown directive", "%F %Q"},
    {"", "unknown directive", "%F %"},
    {"", "needs %p", "%F %I:%M"},
    {"", "together", "%Y-W%V"},
    {"", "epoch_ms", "epoch"},
};

static const Case IN_SAO_PAULO[] = {
    {"2024-05-01 07:00", "2024-05-01T07:00:00-03:00", NULL},     {TEN, "2024-05-01T07:00:00-03:00", NULL},
    {"2018-02-17 23:30", "2018-02-17T23:30:00-02:00", NULL},     {"2018-11-04", "2018-11-04T01:00:00-02:00", NULL},
    {"04.11.2018", "2018-11-04T01:00:00-02:00", "%d.%m.%Y"},     {"2018-11-04 00:30", "clock skips", NULL},
    {"1900-01-01T12:00:00Z", "1900-01-01T08:54:00-03:06", NULL},
};

// The copy has no room after it, so that a sanitizer sees a read past the end.
static const char *read_unpadded(Text text, const char *format, Instant *out) {
    char *copy = memcpy(allocate(GREATER(text.size, 1)), text.data, text.size);
    const char *error = timestamp_read((Text){copy, text.size}, format, out);
    free(copy);
    return error;
}

static void check_cases(const Case *cases, size_t count) {
    for (const Case *test = cases; test < cases + count; test++) {
        Instant instant;
        const char *error = test->format ? timestamp_check_format(test->format) : NULL;
        if (!error)
            error = read_unpadded(text_of(test->text), test->format, &instant);
        if (error) {
            CHECK(strstr(error, test->expected), "\"%s\" %s", test->text, error);
            continue;
        }
        Bytes written = {0};
        timestamp_write(&written, instant);
        CHECK(strcmp(bytes_text(&written).data, test->expected) == 0, "\"%s\" is %s", test->text, written.data);
        bytes_free(&written);
    }
}

static void test_spellings(void) {
    check_cases(SPELLINGS, COUNT_OF(SPELLINGS));
    check_cases(EPOCHS, COUNT_OF(EPOCHS));
    Instant instant;
    CHECK(timestamp_read_date(text_of("1714557600"), &instant), "a bare number is no date");
    CHECK(zone_select("America/Sao_Paulo"), "no zone data");
    check_cases(IN_SAO_PAULO, COUNT_OF(IN_SAO_PAULO));
}

// What strftime writes with a pattern, the same pattern reads.
static void test_patterns(void) {
    static const char *const WHOLE[] = {
        "%F %T %z", "%A %d %B %Y %r", "%C%y %j %k:%M:%S", "%G-W%V-%u %X", "%Y %U %a %T", "%Y %W %w %T", "%c"};
    check_cases(PATTERNS, COUNT_OF(PATTERNS));
    Random random = random_seeded();
    for (int round = 0; round < 20000; round++) {
        time_t second = (time_t)random_below(&random, 250000000000);
        const char *pattern = RANDOM_PICK(&random, WHOLE);
        char text[100];
        strftime(text, sizeof text, pattern, gmtime_r(&second, &(struct tm){0}));
        Instant instant;
        const char *error = timestamp_read(text_of(text), pattern, &instant);
        CHECK(!error && instant == second * SECOND, "\"%s\" as %s: %s", text, pattern, error ? error : "wrong");
    }
}

static void test_writing(void) {
    static const char PATTERN[] =
        "%a %A %b %B %c %C %d %D %e %F %g %G %h %H %I %j %k %l %m %M %n %p %P %r %R %S %t %T %u "
        "%U %V %w %W %x %X %y %Y %z %Z %% %-d %_m %0e";
    CHECK(zone_select("America/St_Johns"), "no zone data");
    Random random = random_seeded();
    Bytes written = {0};
    for (int round = 0; round < 20000; round++) {
        time_t second = (time_t)random_below(&random, 8000000000) - 3000000000;
        char expected[400];
        const char *volatile pattern = PATTERN; // hidden from the compiler, which warns of two-digit years
        strftime(expected, sizeof expected, pattern, localtime_r(&second, &(struct tm){0}));
        written.size = 0;
        CHECK(timestamp_write_pattern(&written, second * SECOND, text_of(PATTERN)) &&
                  strcmp(bytes_text(&written).data, expected) == 0,
              "%s, not %s", written.data, expected);
    }
    bytes_free(&written);
}

static void test_dates(void) {
    for (int64_t days = -800000; days<3000000; days += days> 0 && days < 30000 ? 1 : 37) {
        struct tm expected;
        gmtime_r(&(time_t){days * SECONDS_PER_DAY}, &expected);
        Date date = civil_date(days);
        CHECK(date.year == expected.tm_year + 1900 && date.month == expected.tm_mon + 1 &&
                  date.day == expected.tm_mday && civil_weekday(days) == expected.tm_wday && civil_days(date) == days,
              "day %lld", (long long)days);
    }
}

// A space in front keeps a text from the fast paths.
static void check_against_general_reader(Bytes *text, const char *format) {
    Bytes spaced = {0};
    bytes_push(&spaced, ' ');
    bytes_append(&spaced, text->data, text->size);
    Instant fast, general;
    const char *error = read_unpadded(bytes_text(text), format, &fast);
    CHECK(error == read_unpadded(bytes_text(&spaced), format, &general) && (error || fast == general), "\"%s\"",
          text->data);
    bytes_free(&spaced);
}

static void damage(Random *random, Bytes *text) {
    static const char LIKELY_BYTES[] = "0123456789-:.+TZ /";
    size_t at = random_below(random, text->size);
    if (random_below(random, 8) == 0)
        text->size = at + 1;
    else
        text->data[at] =
            (char)(random_below(random, 4) ? RANDOM_PICK(random, LIKELY_BYTES) : (int)random_below(random, 256));
}

static void test_fast_paths(void) {
    static const char *const ZONES[] = {"UTC", "Asia/Kathmandu", "America/St_Johns"};
    static const char *const FORMATS[] = {NULL, NULL, NULL, "epoch_s", "epoch_ms", "epoch_ns"};
    static const Instant PRECISIONS[] = {1, MILLISECOND, SECOND};
    Random random = random_seeded();
    Bytes text = {0};
    for (int round = 0; round < 60000; round++) {
        if (round % 20000 == 0)
            CHECK(zone_select(ZONES[round / 20000]), "no zone data");
        Instant instant = ((Instant)random_below(&random, 3650000) - 719000) * DAY + random_below(&random, DAY), read;
        instant = floor_to(instant, RANDOM_PICK(&random, PRECISIONS));
        text.size = 0;
        timestamp_write(&text, instant);
        CHECK(!timestamp_read_date(bytes_text(&text), &read) && read == instant, "%s", text.data);
        if (round % 3 == 1) {
            text.size = 0;
            bytes_format(&text, round % 2 ? "%llu" : "%llu.0625",
                         (unsigned long long)(random_next(&random) >> random_below(&random, 42)));
        } else if (round % 3 == 2) {
            text.size = 0;
            bytes_format(&text, "%s ", RANDOM_PICK(&random, SPELLINGS).text);
        }
        for (int times = 0; times < 3; times++, damage(&random, &text))
            check_against_general_reader(&text, RANDOM_PICK(&random, FORMATS));
    }
    bytes_free(&text);
}

static void check_durations_in_data(void) {
    static const char *const CASES[][2] = {
        {"900\u00B5s", "0.0009"},
        {"900\u03BCs", "0.0009"},
        {"-1.2s", "-1.2"},
        {"1m30s", "90"},
        {" 2 hours 5 min", "7500"},
        {"0.5ns", "0.0000000005"},
        {"PT1.5S", "1.5"},
        {"-P1DT2H", "-93600"},
        {"PT-1M-0.5S", "-60.5"},
        {"P0Y0M0DT0H1M0S", "60"},
        {"P2W", "1209600"},
        {"", NULL},
        {"0", NULL},
        {"1h30", NULL},
        {"s", NULL},
        {"5M", NULL},
        {"1mo", NULL},
        {"P1M", NULL},
        {"P", NULL},
        {"P1DT", NULL},
        {"PT1S1M", NULL},
        {"1.2.3s", NULL},
        {"10mb", NULL},
        {"1s ago", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Decimal seconds, expected;
        bool is_duration = duration_read(text_of(CASES[i][0]), &seconds);
        CHECK(is_duration == (CASES[i][1] != NULL), "\"%s\"", CASES[i][0]);
        CHECK(!is_duration || (decimal_parse(text_of(CASES[i][1]), &expected) == DECIMAL_OK &&
                               decimal_compare(seconds, expected) == 0),
              "\"%s\"", CASES[i][0]);
    }
}

static void test_durations(void) {
    check_durations_in_data();
    static const struct {
        const char *text, *expected; // as duration_write gives it, or a part of the refusal
        int months;
    } CASES[] = {
        {"0", "0s", 0},
        {"250ms", "250ms", 0},
        {"1500 us", "1.5ms", 0},
        {"123.5s", "2m3.5s", 0},
        {"1.5h", "1h30m", 0},
        {" 1 Hour 30 minutes ", "1h30m", 0},
        {"2w", "14d", 0},
        {"1mo", "30d", 1},
        {"12 months", "365d", 12},
        {"1.5y", "545d", 18},
        {"1000y", "365000d", 12000},
        {"", "a number and", 0},
        {"h", "a number and", 0},
        {"1.2.3s", "a number and", 0},
        {"60", "needs a unit: ms, s, m, h", 0},
        {"1h30", "needs a unit", 0},
        {"5 fortnights", "unknown unit", 0},
        {"1M", "mo for months", 0},
        {"-5s", "negative", 0},
        {"1mo1d", "mixed", 0},
        {"0.5mo", "whole", 0},
        {"0.5ns", "nanoseconds", 0},
        {"1001y", "at most", 0},
        {"99999999999999999999999999w", "at most", 0},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Duration duration;
        const char *error = duration_parse(CASES[i].text, &duration);
        if (error) {
            CHECK(strstr(error, CASES[i].expected), "\"%s\": %s", CASES[i].text, error);
            continue;
        }
        Bytes written = {0};
        duration_write(&written, duration.length);
        CHECK(strcmp(bytes_text(&written).data, CASES[i].expected) == 0 && duration.months == CASES[i].months,
              "\"%s\" is %s", CASES[i].text, written.data);
        bytes_free(&written);
    }
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*test)(void);
    } PARTS[] = {{"spellings", test_spellings}, {"patterns", test_patterns},     {"writing", test_writing},
                 {"dates", test_dates},         {"fast-paths", test_fast_paths}, {"durations", test_durations}};

    for (size_t i = 0; count == 2 && i < COUNT_OF(PARTS); i++) {
        if (strcmp(arguments[1], PARTS[i].name) == 0) {
            PARTS[i].test();
            return 0;
        }
    }
    fputs("usage: timestamp spellings|patterns|writing|dates|fast-paths|durations\n", stderr);
    return 2;
}
