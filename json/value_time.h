// JSON values as timestamps, and the objects in which MongoDB's exports wrap times and numbers.
#pragma once

#include "base/instant.h"
#include "json/value.h"

// Both readers return NULL on success, or a constant phrase as those of time/timestamp.h do.

// Reads a string, a number since 1970 or {"$date":...}. `format` is --time-format, or NULL.
const char *value_to_instant(Value value, const char *format, Arena *arena, Instant *out);

// Reads only what is a timestamp by its own looks: a string that spells a date, or {"$date":...}, but no bare number.
const char *value_to_date(Value value, Arena *arena, Instant *out);

// What {"$numberLong":"12"} holds, tidy, and likewise $numberInt, $numberDouble and $numberDecimal. Any other value is
// returned as it is.
Value value_unwrap_number(Value value, Arena *arena);
