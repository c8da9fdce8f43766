#include "json/escape.h"

#include "base/ascii.h"
#include "base/utf8.h"

const char escape_letters[] = "\"\\bfnrt/", escaped_bytes[] = "\"\\\b\f\n\r\t/";

static uint32_t read_hex4(const char *p) {
    uint32_t number = 0;
    for (int i = 0; i < 4; i++)
        number = number << 4 | (uint32_t)(is_digit(p[i]) ? p[i] - '0' : (p[i] | 0x20) - 'a' + 10);
    return number;
}

// Reads a valid escape, or the two that make a surrogate pair.
static uint32_t read_escape(const char **cursor, const char *end) {
    const char *p = *cursor;
    if (p[1] != 'u') {
        *cursor += 2;
        return p[1] == 'n' ? '\n' : (uint32_t)escaped_bytes[strchr(escape_letters, p[1]) - escape_letters];
    }
    *cursor += 6;
    uint32_t high = read_hex4(p + 2);
    if (high < 0xD800 || high > 0xDFFF)
        return high;
    uint32_t low = end - p >= 12 && p[6] == '\\' && p[7] == 'u' ? read_hex4(p + 8) : 0;
    if (high > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return UTF8_INVALID;
    *cursor += 6;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

uint32_t json_next_character(const char **cursor, const char *end) {
    return **cursor == '\\' ? read_escape(cursor, end) : utf8_next(cursor, end);
}
