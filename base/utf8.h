// UTF-8, one character at a time. The C library's converters follow the locale and accept values past U+10FFFF.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UTF8_INVALID UINT32_MAX
#define UTF8_REPLACEMENT 0xFFFD

// Some editors, and PowerShell, put a byte order mark before the text of a file.
static inline size_t utf8_byte_order_mark_size(const char *string) {
    return string[0] == '\xEF' && string[1] == '\xBB' && string[2] == '\xBF' ? 3 : 0;
}

// Reads the character at *cursor, which must be before `end`, and moves past it. A malformed one gives UTF8_INVALID
// and is passed as far as it could have been valid, at least one byte.
uint32_t utf8_next(const char **cursor, const char *end);

// Writes 1 to 4 bytes and returns their number.
size_t utf8_put(uint32_t code_point, char *out);

bool utf8_valid(const char *text, size_t size);

// Whether a terminal would act on the character: C0 and C1 controls, DEL, and the marks that reorder or break a line.
bool utf8_is_control(uint32_t code_point);

// White space of any script, also the kinds that do not break a line, and the byte order mark.
bool utf8_is_blank(uint32_t code_point);

// The columns that a terminal gives the character. One that is newer than utf8proc's tables counts as 1.
int utf8_width(uint32_t code_point);

// One character for one, the same in every language.
uint32_t utf8_lowercase(uint32_t code_point);
uint32_t utf8_uppercase(uint32_t code_point);
