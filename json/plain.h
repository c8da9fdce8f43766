// JSON's classes of bytes, in plain C. A test on eight at once gives a word with the top bit set in every match.
#pragma once

#include "base/ascii.h"
#include "base/bytes.h"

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

// The offset of the first byte from `at` on that is no space, or the size of the text.
static inline size_t skip_json_spaces(Text text, size_t at) {
    while (at < text.size && is_json_space(text.data[at]))
        at++;
    return at;
}

// Whether a backslash and this byte are a whole escape.
static inline bool is_short_escape(char byte) {
    return byte == '"' || byte == '\\' || byte == '/' || byte == 'b' || byte == 'f' || byte == 'n' || byte == 'r' ||
           byte == 't';
}
