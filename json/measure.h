// What "less" means. A value is measured as a number, a timestamp, a duration or text, and only measures of one kind
// can be compared.
#pragma once

#include "base/instant.h"
#include "json/value.h"

// min and max prefer the later kinds to the earlier ones.
typedef enum { MEASURE_NONE, MEASURE_TEXT, MEASURE_DURATION, MEASURE_TIMESTAMP, MEASURE_NUMBER } MeasureKind;

typedef struct {
    union {
        Decimal number; // also the seconds of a duration
        Instant instant;
    };
    MeasureKind kind;
} Measure;

// MEASURE_NONE for null, "", booleans, NaN, arrays, and objects other than MongoDB's numbers and dates.
Measure measure_of(Value value);

// Gives -1, 0 or 1 for two measures of one kind. Each comes with its value, which orders text, and numbers that have
// more digits than a Decimal. For a computed number, null will do as the value.
int measure_compare(const Measure *a, Value a_value, const Measure *b, Value b_value);

// The first instant of "2024", "2024-05" or "2024-05-01T10", which are too short to be timestamps by themselves.
bool read_start_of_period(Text text, Instant *out);
