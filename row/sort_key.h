// The order of --sort, as bytes. A row's sort key is what sort_key_append() writes for each of its sorted fields, and
// two rows are in the order that memcmp() gives their keys. No key is the start of another.
#pragma once

#include "json/value.h"

// Takes a raw value too. The arena is for scratch. False for an amount such as "$95.00", which has no order and goes
// with null.
bool sort_key_append(Bytes *key, Value value, bool descending, Arena *arena);
