// The one spelling of a value: values that mean the same give the same JSON, so keys compare as bytes.
#pragma once

#include "json/value.h"

// Numbers lose their trailing zeros, members are sorted by name, and of a repeated name the last stays.
void canonical_write(Bytes *out, Value value);

// The same, without a copy where the value is already spelled that way.
Text canonical_text(Value value, Arena *arena);
