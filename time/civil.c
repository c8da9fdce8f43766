#include "time/civil.h"

enum { DAYS_PER_400_YEARS = 146097, WEEKDAY_OF_DAY_ZERO = 4 };

Date civil_month(int64_t year, int64_t months) {
    int64_t years = months / 12 - (months % 12 < 0);
    return (Date){year + years, (int)(months - years * 12) + 1, 1};
}

// No month begins more than a few days from where months of the average length would put it, so the estimate is the
// right month or its neighbour.
Date civil_date(int64_t days) {
    int64_t months = (int64_t)floor_divide((Instant)days * 400 * 12, DAYS_PER_400_YEARS);
    for (;;) {
        Date date = civil_month(1970, months);
        int64_t day = days - civil_days(date) + 1;
        if (day >= 1 && day <= civil_month_length(date.year, date.month))
            return (Date){date.year, date.month, (int)day};
        months += day < 1 ? -1 : 1;
    }
}

int civil_weekday(int64_t days) {
    return (int)((days % 7 + 7 + WEEKDAY_OF_DAY_ZERO) % 7);
}
