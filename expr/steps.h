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

// Quoted or not.
bool steps_start_with(Steps steps, Steps prefix);

// Takes and gives raw values. The most nested spelling that is present wins; VALUE_MISSING if none is.
Value steps_find(Value value, Steps steps);
