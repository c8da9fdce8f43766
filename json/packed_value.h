// A value as bytes that can be moved, for as long as the process lives.
#pragma once

#include "json/value.h"

void pack_value(Bytes *out, Value value);

// Reads what pack_value() wrote, and moves the cursor past it. The value borrows from those bytes or the arena.
Value unpack_value(const char **cursor, Arena *arena);
