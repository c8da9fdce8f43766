// Modest numbers, as most in logs are: at most 19 digits, of which at most 9 are places. They are read a column at a
// time, without a branch on their length or their point, which no CPU could predict.
#pragma once

#include "json/value.h"

enum { MOST_MODEST_PLACES = 9 };

// So many add up within 38 digits, and thus to the same sum in any order.
#define MOST_MODEST_TERMS 10000000000ULL

// Null counts too.
static inline bool value_is_modest(Value value) {
    return value.kind == VALUE_SMALL ? value.size <= 0 && value.size >= -MOST_MODEST_PLACES : value_is_null(value);
}

// One value for each lane, and where its number goes. Strides are in bytes.
typedef struct {
    const char *from;
    char *to;
    size_t from_stride, to_stride;
} NumberColumn;

// Does what value_to_number does for numerals and strings of a few digits, with or without a point, whose text has its
// padding. The results are modest. Returns the lanes that it has left alone.
typedef uint64_t NumberReader(const NumberColumn *column, uint64_t lanes);

// Takes up to eight bytes. scan_number_reader() may have a faster one.
NumberReader read_numbers_by_words;
