// Text as an array of its bytes, which is how journalctl writes a message that has control characters in it.
#pragma once

#include "json/value.h"

// False unless the value is an array of whole numbers from 0 to 255, or from -128 as Java has them. The bytes lie in
// the arena, and need not be UTF-8.
bool byte_array_read(Value value, Arena *arena, Text *out);
