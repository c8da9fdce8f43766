// A run of the steps of a path, and following it through a value at run time.
#pragma once

#include "expr/paths.h"

typedef struct {
    const PathStep *items;
    size_t count;
} Steps;

static inline Steps steps_of(const Path *path) {
    return (Steps){path->steps, path->step_count};
}

static inline Steps steps_after(Steps steps, size_t count) {
    return count ? (Steps){steps.items + count, steps.count - count} : steps;
}

// A copy, behind a step named `first` unless that is NULL. Its names lie one after another with dots between them,
// which steps_key() and steps_find() rely on.
Steps steps_lay_out(const char *first, Steps steps, Arena *arena);

// How many of the leading steps could together be one key: none for an index, one for a quoted name.
size_t steps_joinable(Steps steps);

// The key that the first `count` steps spell.
Text steps_key(Steps steps, size_t count);

// How many come before the first [], which is all if there is none.
size_t steps_before_every_element(Steps steps);

// Quoted or not.
bool steps_start_with(Steps steps, Steps prefix);

// Whether they are just `.length`, and the value is a string or an array, which has no members but has a length.
bool steps_ask_length(Steps steps, Value value);

// Of a raw or tidy string or array.
Value length_of(Value value, Arena *arena);

// What following steps may need, and what it may learn on the way.
typedef struct {
    Arena *arena;       // for what a string holds, and for the array that [] makes
    Value broken;       // a string that a step went into, which starts as JSON does but is none
    bool elements_lack; // the result is such an array, but no element had what the steps lead to
} Trail;

// Takes and gives raw values. The most nested spelling that is present wins; VALUE_MISSING if none is. Without a trail
// the result is always a part of the value's own text: no step then goes into a string, and none may be [].
Value steps_find(Value value, Steps steps, Trail *trail);
