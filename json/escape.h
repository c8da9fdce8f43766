// Reading the escapes of JSON strings that are known to be valid.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

// The letter after a backslash, and at the same index the byte that the two stand for.
extern const char escape_letters[], escaped_bytes[];

// utf8_next for a raw string.
uint32_t json_next_character(const char **cursor, const char *end);
