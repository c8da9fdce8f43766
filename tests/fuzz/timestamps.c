// Timestamps: the input's first line is read, with the rest as its --time-format if that is one. What is read can be
// written and read again, and falls in its windows, in a zone whose clock moves by half an hour.
#include "tests/fuzz/fuzz.h"

#include "time/calendar.h"
#include "time/timestamp.h"
#include "time/zone.h"

static void prepare(void) {
    static const char *const seeds[] = {
        "2024-05-01T10:00:00.123456789Z",
        "2024/04/07 01:45",
        "2024-05-01 12:00:04,5+02:00[Europe/Paris]",
        "01/May/2024:12:00:04 +0200",
        "Wed, 01 May 2024 12:00:04 GMT",
        "Wed May 01 2024 12:00:04 GMT+0200 (CEST)",
        "2024-05-01 12:00:04 CEST",
        "/Date(1714557600000+0200)/",
        "638501544000000000\nticks",
        "1714557600.25",
        "1.7145576e12",
        "-86400\nepoch_ms",
        "01.05.24 03:04:05.678 PM +0530\n%d.%m.%y %I:%M:%S.%f %p %z",
        "2024 122 May\n%Y %j %b",
    };
    SOW_ALL(seeds);
    CHECK(zone_select("Australia/Lord_Howe"), "the zone data is missing");
}

static void check_window(Instant instant, Duration length) {
    Calendar calendar = {.length = length, .slide = length};
    Instant start = calendar_floor(&calendar, instant);
    CHECK(start <= instant && instant < calendar_end(&calendar, start), "a time lies outside its window");
}

static void try_input(Text input) {
    Text text = take_line(&input);
    const char *format = input.size > 0 && !timestamp_check_format(input.data) ? input.data : NULL;
    Instant instant, again;
    if (timestamp_read(text, format, &instant))
        return;
    Bytes written = {0};
    timestamp_write(&written, instant);
    // An offset can carry a time over the edge of the years that are read, 1 to 9999.
    bool is_readable = strncmp(bytes_text(&written).data, "0000", 4) != 0 && written.data[4] == '-';
    CHECK(!is_readable || (!timestamp_read(bytes_text(&written), NULL, &again) && again == instant), "wrote %s",
          written.data);
    bytes_free(&written);
    check_window(instant, (Duration){.length = HOUR});
    check_window(instant, (Duration){.length = 7 * DAY});
    check_window(instant, (Duration){.length = 30 * DAY, .months = 1});
}
