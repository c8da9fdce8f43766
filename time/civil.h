// Arithmetic on the Gregorian calendar, which is taken to run both ways without end. There are no zones here.
#pragma once

#include "base/instant.h"
#include "base/memory.h"

#include <stdbool.h>

enum { NANOSECONDS_PER_SECOND = 1000000000, SECONDS_PER_DAY = 86400 };

typedef struct {
    int64_t year;
    int month, day; // both from 1
} Date;

// The quotient, rounded down. The divisor is positive.
static inline Instant floor_divide(Instant dividend, Instant divisor) {
    // Between 1970 and 2554 one instruction does it; 128 bits take a library call.
    if (LIKELY((dividend | divisor) >> 64 == 0))
        return (uint64_t)dividend / (uint64_t)divisor;
    Instant quotient = dividend / divisor;
    return quotient - (quotient * divisor > dividend);
}

// The greatest multiple of `step` that is at most `value`.
static inline Instant floor_to(Instant value, Instant step) {
    return floor_divide(value, step) * step;
}

static inline bool civil_is_leap(int64_t year) {
    return (year & (year % 25 == 0 ? 15 : 3)) == 0;
}

static inline int civil_month_length(int64_t year, int month) {
    static const uint8_t LENGTHS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return LENGTHS[month - 1] + ((month == 2) & civil_is_leap(year));
}

// Days since 1970-01-01. A day past the end of its month runs on into the next.
static inline int64_t civil_days(Date date) {
    static const uint16_t DAYS_BEFORE[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    // Whole cycles of 400 years, added so that the divisions see no negative year.
    const int64_t cycles = INT64_C(1) << 40, leap_days_to_1970 = 477;
    uint64_t leap_through = (uint64_t)(date.year - (date.month <= 2) + 400 * cycles);
    int64_t leap_days = (int64_t)(leap_through / 4 - leap_through / 100 + leap_through / 400) - 97 * cycles;
    return (date.year - 1970) * 365 + leap_days - leap_days_to_1970 + DAYS_BEFORE[date.month - 1] + date.day - 1;
}

// The inverse of civil_days.
Date civil_date(int64_t days);

// The first day of the month that comes `months` after January of `year`.
Date civil_month(int64_t year, int64_t months);

// 0 for Sunday, up to 6.
int civil_weekday(int64_t days);
