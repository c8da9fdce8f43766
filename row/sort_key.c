// A value starts with a byte for its rank. A number of up to eleven digits takes eight bytes in all, which is what the
// sort looks at in one step.
#include "row/sort_key.h"

#include "expr/compare.h"
#include "json/canonical.h"
#include "json/walk.h"

enum {
    END = 0, // of a text or an array, so it comes before any byte that they hold
    LAST_EITHER_WAY = 0xFF,
    HEAD_DIGITS = 11,   // twice such a number fits in 40 bits
    TAIL_BYTES = 12,    // for the other 27 digits
    INSTANT_BYTES = 13, // for LONG_AGO to NEVER
};

// Each rank has room for the three signs of a number.
static uint8_t rank_byte(SortRank rank, int sign) {
    return (uint8_t)(2 + 3 * (int)rank + sign);
}

static void append_big_endian(Bytes *key, Magnitude number, int size) {
    while (size-- > 0)
        bytes_push(key, (char)(number >> 8 * size));
}

// Reverses the order of what was appended since `start`. The last word runs into the padding.
static inline void invert(Bytes *key, size_t start) {
    for (char *at = key->data + start, *end = key->data + key->size; at < end; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        memcpy(at, &(uint64_t){~word}, sizeof word);
    }
}

// After the rank come 16 bits of exponent, the first digits, and a bit that says whether more digits follow.
static ALWAYS_INLINE void append_number(Bytes *key, SortRank rank, Decimal number, Text more_digits) {
    int sign = ORDER_OF(number.coefficient, 0);
    Magnitude magnitude = decimal_magnitude(number), tail = 0;
    int digits = count_digits(magnitude);
    uint64_t head, exponent = sign ? (uint16_t)(number.exponent + digits - INT16_MIN) : 0;
    if (LIKELY(digits <= HEAD_DIGITS)) {
        head = (uint64_t)magnitude * (uint64_t)powers_of_ten[HEAD_DIGITS - digits];
    } else {
        Magnitude unit = (Magnitude)powers_of_ten[digits - HEAD_DIGITS];
        head = (uint64_t)(magnitude / unit);
        tail = (magnitude - head * unit) * (Magnitude)powers_of_ten[DECIMAL_DIGITS - digits];
    }
    size_t start = key->size;
    bool has_tail = tail != 0 || more_digits.size > 0;
    uint64_t word = (uint64_t)rank_byte(rank, sign) << 56 | exponent << 40 | head << 1 | has_tail;
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        word = __builtin_bswap64(word);
    bytes_append(key, &word, sizeof word);
    if (has_tail) {
        append_big_endian(key, tail, TAIL_BYTES);
        bytes_append(key, more_digits.data, more_digits.size);
        bytes_push(key, END);
    }
    if (sign < 0)
        invert(key, start + 1);
}

// UTF-8 has no byte 0xFF, so each can move up by one to leave END free.
static void append_text(Bytes *key, Text text) {
    char *out = bytes_reserve(key, text.size + 1);
    size_t done = 0;
    for (uint64_t word; done + sizeof word <= text.size; done += sizeof word) {
        memcpy(&word, text.data + done, sizeof word);
        memcpy(out + done, &(uint64_t){word + EVERY_BYTE(1)}, sizeof word);
    }
    for (; done < text.size; done++)
        out[done] = (char)(text.data[done] + 1);
    out[text.size] = END;
    key->size += text.size + 1;
}

static void append_ranked(Bytes *key, const Ranked *ranked_value, Arena *arena);

static void append_elements(Bytes *key, Value array, Arena *arena) {
    Value element;
    for (Walk walk = walk_begin(array); walk_element(&walk, &element);) {
        // What lies in a tidy array is compact already, and need not be copied at each depth.
        if (element.kind != VALUE_STRING)
            element.flags = 0;
        Ranked ranked_element = ranked(element, arena);
        append_ranked(key, &ranked_element, arena);
    }
    bytes_push(key, END);
}

static void append_ranked(Bytes *key, const Ranked *ranked_value, Arena *arena) {
    if (ranked_value->rank != RANK_NUMBER && ranked_value->rank != RANK_DURATION)
        bytes_push(key, (char)rank_byte(ranked_value->rank, 0));
    switch (ranked_value->rank) {
    case RANK_NUMBER:
    case RANK_DURATION:
        append_number(key, ranked_value->rank, value_decimal(ranked_value->value), ranked_value->more_digits);
        break;
    case RANK_INSTANT:
        append_big_endian(key, (Magnitude)(ranked_value->instant - LONG_AGO), INSTANT_BYTES);
        break;
    case RANK_TEXT:
        append_text(key, value_text(ranked_value->value));
        break;
    case RANK_ARRAY:
        append_elements(key, ranked_value->value, arena);
        break;
    case RANK_OBJECT:
        append_text(key, canonical_text(ranked_value->value, arena));
        break;
    case RANK_FALSE:
    case RANK_TRUE:
    case RANK_NULL:
        break;
    }
}

bool sort_key_append(Bytes *key, Value value, bool descending, Arena *arena) {
    size_t start = key->size;
    if (LIKELY(value.kind == VALUE_SMALL)) {
        append_number(key, RANK_NUMBER, value_decimal(value), (Text){0});
    } else {
        Ranked ranked_value = ranked(value, arena);
        if (ranked_value.rank == RANK_NULL) {
            bytes_push(key, (char)LAST_EITHER_WAY);
            return !ranked_value.is_amount;
        }
        append_ranked(key, &ranked_value, arena);
    }
    if (descending)
        invert(key, start);
    return true;
}
