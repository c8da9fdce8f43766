// Regular expressions as people write them, made into ones that are safe to give to regcomp().
#pragma once

#include "base/bytes.h"

// Roughly, the size of a pattern once its repetitions are written out. regcomp() takes up to its square in memory.
enum { HEAVIEST_PATTERN = 2500 };

// Appends a POSIX extended regular expression with the same groups, and sets *weight. Returns NULL, or else a constant
// phrase that follows the pattern in a message.
const char *regex_translate(Bytes *out, Text pattern, size_t *weight);
