#include "json/modest.h"

#include "json/plain.h"
#include "json/scan.h"

static inline bool read_number(Value *value) {
    if ((value->kind != VALUE_NUMERAL && value->kind != VALUE_STRING) || (uint64_t)value->size - 1 >= 8)
        return false;
    // The last digit goes to the top byte, and zeros come in front.
    uint64_t digits = (word_at(value->text) ^ EVERY_BYTE('0')) << (64 - 8 * value->size);
    uint64_t point = bytes_at_least(digits, 10);
    // Without a point this is the last digit, so that nothing below needs a case of its own.
    unsigned point_bit = (unsigned)__builtin_ctzll(point | 1ULL << 63);
    uint64_t has_point = -(uint64_t)(point != 0);
    if ((point & (point - 1)) | point >> 63 | (((digits >> (point_bit - 7) & 0xFF) ^ ('.' ^ '0')) & has_point))
        return false;
    uint64_t through_point = (point ^ (point - 1)) & has_point;
    digits ^= (digits ^ digits << 8) & through_point;
    // Neighbours join: into numbers of two digits, then four, then eight.
    digits = digits * (10 << 8 | 1) >> 8 & 0x00FF00FF00FF00FF;
    digits = digits * (100 << 16 | 1) >> 16 & 0x0000FFFF0000FFFF;
    digits = digits * (10000ULL << 32 | 1) >> 32;
    *value = value_of_small((int64_t)digits, (int32_t)(point_bit / 8) - 7);
    return true;
}

uint64_t read_numbers_by_words(const NumberColumn *given, uint64_t lanes) {
    NumberColumn column = *given;
    uint64_t others = 0;
    EACH_LANE (lane, lanes) {
        Value value = *(const Value *)(column.from + lane * column.from_stride);
        if (LIKELY(read_number(&value)))
            *(Value *)(column.to + lane * column.to_stride) = value;
        else
            others |= 1ULL << lane;
    }
    return others;
}
