// Looking inside an array or object, raw or tidy. What comes out may be raw either way.
#pragma once

#include "json/value.h"

typedef struct {
    const char *next, *end;
} Walk;

static inline Walk walk_begin(Value container) {
    return (Walk){container.text + 1, container.text + container.size};
}

// False at the end. A repeated name is met each time it occurs.
bool walk_element(Walk *walk, Value *element);
bool walk_member(Walk *walk, Value *name, Value *value);

// Whether a raw or tidy string means `name`.
bool walk_name_is(Value string, Text name);

// VALUE_MISSING if there is none, or the value is of another kind. A negative index counts from the end.
Value walk_find_member(Value object, Text name);
Value walk_find_element(Value array, int64_t index);

// The end of the valid value that starts at `p`.
const char *walk_skip_value(const char *p, const char *end);
