// Durations: what is read can be written and read again, and as a window it holds the instant that it is found for.
#include "tests/fuzz/fuzz.h"

#include "time/calendar.h"

static void prepare(void) {
    static const char *const seeds[] = {"0",     "250ms",  "1h30m",          "1.5h",       "2w1d",
                                        "1y6mo", "1 hour", "30 minutes 5 s", "-P1DT2H0.5S"};
    SOW_ALL(seeds);
}

static void try_input(Text input) {
    Duration duration, again;
    Decimal seconds;
    bool is_in_data = duration_read(input, &seconds);
    if (duration_parse(input.data, &duration))
        return;
    Coefficient nanoseconds;
    CHECK(!is_in_data || (decimal_scaled(seconds, 9, &nanoseconds) && nanoseconds == duration.length),
          "the two readers differ");
    Bytes written = {0};
    duration_write(&written, duration.length);
    CHECK(!duration_parse(bytes_text(&written).data, &again) && again.length == duration.length, "wrote %s",
          written.data);
    bytes_free(&written);
    Calendar calendar = {.length = duration, .slide = duration};
    if (duration.length == 0 || calendar_check(&calendar))
        return;
    Instant instant = 1714557600 * SECOND, start = calendar_floor(&calendar, instant);
    CHECK(start <= instant && instant < calendar_end(&calendar, start), "a time lies outside its window");
}
