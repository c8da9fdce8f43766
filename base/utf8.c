#include "base/utf8.h"

#include "base/ascii.h"

#include <utf8proc.h>

uint32_t utf8_next(const char **cursor, const char *end) {
    unsigned lead = (unsigned char)*(*cursor)++;
    if (lead < 0x80)
        return lead;
    if (lead < 0xC2 || lead > 0xF4)
        return UTF8_INVALID;
    int following = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    uint32_t code_point = lead & (0x3FU >> following);
    // The range of the second byte rules out overlong forms, surrogates and values past U+10FFFF.
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (; following > 0; following--, low = 0x80, high = 0xBF) {
        unsigned byte = *cursor < end ? (unsigned char)**cursor : 0;
        if (byte < low || byte > high)
            return UTF8_INVALID;
        code_point = code_point << 6 | (byte & 0x3F);
        ++*cursor;
    }
    return code_point;
}

size_t utf8_put(uint32_t code_point, char *out) {
    static const unsigned char lead_bits[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t size = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code_point >>= 6)
        out[i] = (char)(0x80 | (code_point & 0x3F));
    out[0] = (char)(lead_bits[size] | code_point);
    return size;
}

bool utf8_valid(const char *text, size_t size) {
    for (const char *end = text + size; text < end;) {
        if ((unsigned char)*text < 0x80)
            text++;
        else if (utf8_next(&text, end) == UTF8_INVALID)
            return false;
    }
    return true;
}

bool utf8_is_control(uint32_t code_point) {
    return code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0) ||
           (code_point >= 0x2028 && code_point <= 0x202E) || (code_point >= 0x2066 && code_point <= 0x2069);
}

bool utf8_is_blank(uint32_t code_point) {
    if (code_point < 0x80)
        return is_ascii_space((char)code_point);
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code_point);
    return (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP) || code_point == 0x85 ||
           code_point == 0xFEFF;
}

int utf8_width(uint32_t code_point) {
    return code_point < 0x80 ? 1 : utf8proc_charwidth((utf8proc_int32_t)code_point);
}

uint32_t utf8_lowercase(uint32_t code_point) {
    if (code_point < 0x80)
        return is_ascii_letter((char)code_point) ? code_point | 0x20 : code_point;
    return (uint32_t)utf8proc_tolower((utf8proc_int32_t)code_point);
}

uint32_t utf8_uppercase(uint32_t code_point) {
    // Unicode gives the sharp s no capital of one character, but some releases of utf8proc do.
    enum { SHARP_S = 0xDF };
    if (code_point < 0x80)
        return is_ascii_letter((char)code_point) ? code_point & ~0x20U : code_point;
    return code_point == SHARP_S ? code_point : (uint32_t)utf8proc_toupper((utf8proc_int32_t)code_point);
}
