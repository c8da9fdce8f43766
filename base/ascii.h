// Classes of ASCII bytes, whatever the locale, and eight bytes as one word.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool is_digit(char byte) {
    return (unsigned char)(byte - '0') < 10;
}

static inline bool is_hex_digit(char byte) {
    return is_digit(byte) || (unsigned char)((byte | 0x20) - 'a') < 6;
}

static inline bool is_ascii_letter(char byte) {
    return (unsigned char)((byte | 0x20) - 'a') < 26;
}

static inline bool is_ascii_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

#define EVERY_BYTE(byte) (0x0101010101010101ULL * (byte))

// The first byte in memory is the lowest of the word.
static inline uint64_t word_at(const char *p) {
    uint64_t word;
    memcpy(&word, p, sizeof word);
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
}
