// Tests on eight bytes at once, in plain C. Each gives a word with the top bit set in every byte that matches.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define EVERY_BYTE(byte) (0x0101010101010101ULL * (byte))

// The first byte in memory is the lowest of the word.
static inline uint64_t word_at(const char *p) {
    uint64_t word;
    memcpy(&word, p, sizeof word);
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
}

// `least` is 1 to 128.
static inline uint64_t bytes_at_least(uint64_t word, unsigned least) {
    return (((word & EVERY_BYTE(0x7F)) + EVERY_BYTE(0x80 - least)) | word) & EVERY_BYTE(0x80);
}

static inline uint64_t bytes_below(uint64_t word, unsigned limit) {
    return bytes_at_least(word, limit) ^ EVERY_BYTE(0x80);
}

static inline uint64_t bytes_equal(uint64_t word, unsigned char byte) {
    return bytes_below(word ^ EVERY_BYTE(byte), 1);
}

static inline uint64_t bytes_stopping_string(uint64_t word) {
    return bytes_equal(word, '"') | bytes_equal(word, '\\') | bytes_below(word, ' ');
}

static inline bool is_plain(char byte) {
    return byte != '"' && byte != '\\' && (unsigned char)(byte - ' ') < 0x7F - ' ';
}

// Skips the bytes that stand for themselves in a JSON string: `while (p < end && is_plain(*p)) p++`.
static inline const char *skip_plain(const char *p, const char *end) {
    for (; end - p >= 8; p += 8) {
        uint64_t word = word_at(p), others = bytes_stopping_string(word) | bytes_at_least(word, 0x7F);
        if (others)
            return p + __builtin_ctzll(others) / 8;
    }
    while (p < end && is_plain(*p))
        p++;
    return p;
}

static inline bool is_json_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static inline bool is_digit(char byte) {
    return (unsigned char)(byte - '0') < 10;
}

static inline bool is_hex_digit(char byte) {
    return is_digit(byte) || (unsigned char)((byte | 0x20) - 'a') < 6;
}

// Whether a backslash and this byte are a whole escape.
static inline bool is_short_escape(char byte) {
    return byte == '"' || byte == '\\' || byte == '/' || byte == 'b' || byte == 'f' || byte == 'n' || byte == 'r' ||
           byte == 't';
}
