// Where aligned windows fall on the calendar of the selected zone (time/zone.h).
//
// Windows start at every multiple of `slide` and last `length`; when the two are equal they tile time. Every instant is
// in at least one window, and a window that starts later never ends earlier.
#pragma once

#include "time/duration.h"

typedef struct {
    Duration length, slide;
    Duration offset; // moves every bound later on the local clock
} Calendar;

// NULL if the length and the slide make sense, otherwise why not. The second does the same for the offset.
const char *calendar_check(const Calendar *calendar);
const char *calendar_check_offset(const Calendar *calendar);

// The latest start at or before an instant, and the earliest one after it.
Instant calendar_floor(const Calendar *calendar, Instant instant);
Instant calendar_next(const Calendar *calendar, Instant instant);

// The end of the window that begins at `start`.
Instant calendar_end(const Calendar *calendar, Instant start);

// The start of the earliest window that holds an instant: the first whose end is after it.
Instant calendar_first_holding(const Calendar *calendar, Instant instant);

// The longest span around an instant in which no window starts or ends, so that the same windows hold all of it.
Span calendar_pane(const Calendar *calendar, Instant instant);
