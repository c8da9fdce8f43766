// The one spelling of a value: values that mean the same give the same JSON, so keys compare as bytes.
#pragma once

#include "json/plain.h"
#include "json/value.h"

// Numbers lose their trailing zeros, members are sorted by name, and of a repeated name the last stays.
void canonical_write(Bytes *out, Value value);
Text canonical_copy(Value value, Arena *arena);

// The value's own text if that is plainly canonical, as for a simple string or a whole number. Otherwise data is NULL.
static inline Text canonical_as_is(Value value) {
    if (value.flags & VALUE_QUOTED)
        return (Text){value.text - 1, (size_t)value.size + 2};
    if (value.kind != VALUE_NUMERAL || value.size > DECIMAL_DIGITS)
        return (Text){0};
    const char *text = value.text;
    int64_t size = value.size;
    // Up to three digits are checked without a loop, whose length the CPU would keep guessing wrong.
    int others = !is_digit(text[0]) + !is_digit(text[size / 2]) + !is_digit(text[size - 1]);
    for (int64_t i = 1; size > 3 && i < size - 1; i++)
        others += !is_digit(text[i]);
    return others ? (Text){0} : value_text(value);
}

// A copy is made only where it must be.
static inline Text canonical_text(Value value, Arena *arena) {
    Text as_is = canonical_as_is(value);
    return LIKELY(as_is.data) ? as_is : canonical_copy(value, arena);
}
