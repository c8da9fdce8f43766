// Reads most numbers in logs without a branch on their length or their point, which no CPU could predict.
#pragma once

#include "json/plain.h"
#include "json/value.h"

// Does what value_to_number does for up to eight digits and points, in a numeral or string that has eight readable
// bytes from its start. False, with nothing changed, for any other value.
static inline bool read_tiny_number(Value *value) {
    if ((value->kind != VALUE_NUMERAL && value->kind != VALUE_STRING) || (uint64_t)value->size - 1 >= 8)
        return false;
    // The last digit goes to the top byte, and zeros come in front.
    uint64_t digits = (word_at(value->text) ^ EVERY_BYTE('0')) << (64 - 8 * value->size);
    uint64_t point = bytes_equal(digits, '.' ^ '0');
    if ((bytes_at_least(digits, 10) ^ point) | (point & (point - 1)) | point >> 63)
        return false;
    uint64_t through_point = (point << 1) - (point != 0);
    digits = (digits & ~through_point) | (digits << 8 & through_point);
    // Neighbours join: into numbers of two digits, then four, then eight.
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    digits = (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
    *value = value_of_small((int64_t)digits, -(__builtin_clzll(point | 1) / 8) * (point != 0));
    return true;
}
