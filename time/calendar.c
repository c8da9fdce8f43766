// Starts are the readings of the local clock that lie on a grid. A short slide, under a day, starts a window each time
// the clock shows such a reading, so an hour that happens twice is two windows. A long one starts a window the first
// time only, so a day whose midnight happens twice is one day. Either way a reading that is skipped falls at the jump.
//
// Ends are computed from starts, and never go back as starts go on. Which windows hold an instant is then a search,
// and needs no inverse of the rules for ends.
#include "time/calendar.h"

#include "time/civil.h"
#include "time/zone.h"

#define WEEK (7 * DAY)
#define SHORTEST_MONTH (28 * DAY)
// 1970 began on a Thursday.
#define FIRST_MONDAY (-3 * DAY)

enum { MOST_WINDOWS_PER_INSTANT = 1000000, MONTHS_PER_400_YEARS = 4800 };

static bool is_multiple(Instant length, Instant step) {
    return floor_to(length, step) == length;
}

static bool is_short(const Duration *duration) {
    return duration->length < DAY;
}

static bool tumbles(const Calendar *calendar) {
    return calendar->length.length == calendar->slide.length && calendar->length.months == calendar->slide.months;
}

// Whether each window ends at a later one's start, a fixed number of them on.
static bool ends_by_count(const Calendar *calendar) {
    return is_short(&calendar->length) && is_multiple(calendar->length.length, calendar->slide.length);
}

// The reading at which a month begins, counted from January 1970.
static Instant month_reading(int64_t months) {
    return civil_days(civil_month(1970, months)) * DAY;
}

static int64_t month_of(Instant reading) {
    Date date = civil_date((int64_t)floor_divide(reading, DAY));
    return (date.year - 1970) * 12 + date.month - 1;
}

// The part of the offset that is no whole months.
static Instant shift_of(const Calendar *calendar) {
    return calendar->offset.months ? 0 : calendar->offset.length;
}

// The readings on the grid at or before one, and after it.
static Span grid_around(const Calendar *calendar, Instant reading) {
    const Duration *slide = &calendar->slide;
    Instant shift = shift_of(calendar);
    if (slide->months) {
        int32_t origin = calendar->offset.months;
        int64_t first = origin + (int64_t)floor_to(month_of(reading - shift) - origin, slide->months);
        return (Span){month_reading(first) + shift, month_reading(first + slide->months) + shift};
    }
    Instant origin = shift + (!is_short(slide) && is_multiple(slide->length, WEEK) ? FIRST_MONDAY : 0);
    Instant start = origin + floor_to(reading - origin, slide->length);
    return (Span){start, start + slide->length};
}

// The zone's period, for a clock that is set back by the offset. A short slide starts at the multiples on that clock.
static ZonePeriod shifted_period(const Calendar *calendar, Instant instant) {
    ZonePeriod period = zone_period(instant);
    period.offset -= shift_of(calendar);
    return period;
}

static Instant first_time_reading(Instant reading) {
    Instant instant;
    zone_resolve(reading, &instant);
    return instant;
}

static Instant short_floor(const Calendar *calendar, Instant instant) {
    Instant slide = calendar->slide.length;
    for (;;) {
        ZonePeriod period = shifted_period(calendar, instant);
        Instant reading = floor_to(instant + period.offset, slide);
        if (reading - period.offset >= period.span.start)
            return reading - period.offset;
        instant = period.span.start - 1;
        bool was_skipped = reading > instant + shifted_period(calendar, instant).offset;
        if (was_skipped)
            return period.span.start;
    }
}

// The start that is `count` starts after an instant.
static Instant short_advance(const Calendar *calendar, Instant instant, Instant count) {
    Instant slide = calendar->slide.length;
    for (;;) {
        ZonePeriod period = shifted_period(calendar, instant);
        Instant latest = floor_to(instant + period.offset, slide) - period.offset;
        if (latest + count * slide < period.span.end)
            return latest + count * slide;
        instant = period.span.end;
        count -= floor_divide(instant - 1 - latest, slide);
        if (short_floor(calendar, instant) == instant && --count == 0)
            return instant;
    }
}

// The latest start at or before an instant, and the earliest one after it.
static Span starts_around(const Calendar *calendar, Instant instant) {
    const Duration *slide = &calendar->slide;
    if (zone_is_utc())
        return grid_around(calendar, instant);
    if (!is_short(slide)) {
        Span readings = grid_around(calendar, zone_highest_reading(instant));
        return (Span){first_time_reading(readings.start), first_time_reading(readings.end)};
    }
    ZonePeriod period = shifted_period(calendar, instant);
    Instant start = floor_to(instant + period.offset, slide->length) - period.offset;
    if (LIKELY(start >= period.span.start && start + slide->length < period.span.end))
        return (Span){start, start + slide->length};
    return (Span){short_floor(calendar, instant), short_advance(calendar, instant, 1)};
}

Instant calendar_floor(const Calendar *calendar, Instant instant) {
    return starts_around(calendar, instant).start;
}

Instant calendar_next(const Calendar *calendar, Instant instant) {
    return starts_around(calendar, instant).end;
}

// A date that the later month lacks falls where that month ends, as a skipped reading falls at the jump.
static Instant add_months(Instant reading, int32_t months) {
    int64_t month = month_of(reading);
    Instant moved = reading - month_reading(month) + month_reading(month + months);
    Instant limit = month_reading(month + months + 1);
    return LESSER(moved, limit);
}

static Instant end_by_length(const Calendar *calendar, Instant start) {
    const Duration *length = &calendar->length;
    if (!is_multiple(length->length, DAY))
        return start + length->length;
    // The reading that the start stands for, which at a jump is not the one the clock shows.
    Instant reading = grid_around(calendar, zone_highest_reading(start)).start;
    Instant shift = shift_of(calendar);
    return first_time_reading(length->months ? add_months(reading - shift, length->months) + shift
                                             : reading + length->length);
}

Instant calendar_end(const Calendar *calendar, Instant start) {
    if (tumbles(calendar))
        return calendar_next(calendar, start);
    Instant slide = calendar->slide.length;
    if (ends_by_count(calendar))
        return short_advance(calendar, start, floor_divide(calendar->length.length, slide));
    Instant end = end_by_length(calendar, start), next = calendar_next(calendar, start);
    return GREATER(end, next);
}

// The starts of the last window that has ended by an instant, and of the first that has not. The first guess is right
// unless the clock changes or months differ; from there it gallops outwards and then bisects.
static Span starts_around_ending(const Calendar *calendar, Instant instant) {
    const Duration *slide = &calendar->slide;
    Span found = starts_around(calendar, instant - calendar->length.length);
    Instant step = slide->length;
    for (; calendar_end(calendar, found.start) > instant; step *= 2)
        found = (Span){calendar_floor(calendar, found.start - step), found.start};
    for (; calendar_end(calendar, found.end) <= instant; step *= 2)
        found = (Span){found.end, calendar_next(calendar, found.end + step)};
    if (step == slide->length)
        return found;
    for (Instant next; (next = calendar_next(calendar, found.start)) < found.end;) {
        Instant middle = calendar_floor(calendar, next + (found.end - next) / 2);
        if (calendar_end(calendar, middle) > instant)
            found.end = middle;
        else
            found.start = middle;
    }
    return found;
}

Instant calendar_first_holding(const Calendar *calendar, Instant instant) {
    return tumbles(calendar) ? calendar_floor(calendar, instant) : starts_around_ending(calendar, instant).end;
}

// True only if every end is also a start; a false answer merely costs time.
static bool ends_are_starts(const Calendar *calendar) {
    const Duration *length = &calendar->length, *slide = &calendar->slide;
    if (tumbles(calendar) || ends_by_count(calendar))
        return true;
    if (length->months)
        return slide->months ? length->months % slide->months == 0 : is_multiple(DAY, slide->length);
    return !slide->months && is_multiple(length->length, DAY) && is_multiple(length->length, slide->length);
}

Span calendar_pane(const Calendar *calendar, Instant instant) {
    Span starts = starts_around(calendar, instant);
    if (ends_are_starts(calendar))
        return starts;
    Span ending = starts_around_ending(calendar, instant);
    Span ends = {calendar_end(calendar, ending.start), calendar_end(calendar, ending.end)};
    return (Span){GREATER(starts.start, ends.start), LESSER(starts.end, ends.end)};
}

static Instant length_from_month(const Duration *duration, int64_t month) {
    return duration->months ? month_reading(month + duration->months) - month_reading(month) : duration->length;
}

static bool slide_can_be_longer(const Calendar *calendar) {
    int months_to_try = calendar->length.months || calendar->slide.months ? MONTHS_PER_400_YEARS : 1;
    for (int month = 0; month < months_to_try; month++)
        if (length_from_month(&calendar->slide, month) > length_from_month(&calendar->length, month))
            return true;
    return false;
}

const char *calendar_check(const Calendar *calendar) {
    if (calendar->length.length <= 0)
        return "a window must be longer than 0";
    if (calendar->slide.length <= 0)
        return "--slide must be longer than 0";
    if (tumbles(calendar))
        return NULL;
    if (slide_can_be_longer(calendar))
        return !calendar->length.months == !calendar->slide.months
                   ? "--slide is longer than the window, so records would fall between windows; shorten it"
                   : "--slide can be longer than the window (a month has 28 to 31 days); shorten it";
    if (calendar->length.length > MOST_WINDOWS_PER_INSTANT * calendar->slide.length)
        return "each record would be in more than 1,000,000 windows; lengthen --slide or shorten the window";
    return NULL;
}

const char *calendar_check_offset(const Calendar *calendar) {
    const Duration *offset = &calendar->offset, *slide = &calendar->slide;
    if (offset->months && !slide->months)
        return "months can only move windows that start by months; give it in days";
    if (slide->months && !offset->months && offset->length >= SHORTEST_MONTH)
        return "not every month has a day that far in; give less than 28d, or whole months";
    if (offset->months ? offset->months >= slide->months : offset->length >= slide->length)
        return "must be shorter than the time from the start of one window to that of the next";
    return NULL;
}
