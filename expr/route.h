// How a bound path finds its value: what expr/paths.c plans and expr/path_value.c follows.
//
// A path has one *route* to its value, and source.x has two: x, then source.x. A route starts at one level, the record
// or an element of --each, and has a *spelling* for each way to cut its leading names into keys (a.b.c, a."b.c",
// "a.b".c, "a.b.c"). Each spelling is a slot that the scanner fills, and the steps that remain are walked at run time.
//
// The places that a spelling passes through are its *parents*. They are objects as a rule, but the scanner also keeps
// what stands there if it is something else. A string may hold the object: it is then scanned into the same slots.
//
// No record is ever built for an element of --each. A path that leads into the element reads the element's slots, and
// any other reads those of the level before. A path that leads to something around the element, such as `.`, needs a
// copy with the element put in the array's place, which is called *splicing*.
#pragma once

#include "expr.h"
#include "expr/steps.h"

typedef struct {
    int32_t slot;
    Steps rest;
} Spelling;

typedef struct {
    const Wanted *wanted; // its opened_slot becomes true once a string there is scanned, or that string if it is broken
    Steps rest;           // of the path, from there
} Parent;

// Where a level's element stands: under its name, or at either route of its array's path.
typedef struct {
    Steps places[2];
    size_t place_count;
    bool named;
} Target;

typedef struct {
    size_t level;
    int32_t element; // the slot of all of it
    Target target;   // from the value that it is spliced into
} Splice;

typedef struct {
    const Paths *paths;
    size_t level;
    Spelling *spellings; // the preferred first
    size_t spelling_count;
    Parent *parents; // each before those inside it
    size_t parent_count;
    Splice *splices; // the last level's first
    size_t splice_count;
    int32_t replaced; // with splices, a spare slot for what the first of them replaces
} Route;

typedef struct PathBinding {
    Route plain;
    Route own_source; // without spellings unless the path was typed as source.x
} PathBinding;

// Gives a path whose routes are planned the quickest function that evaluates it.
void path_choose_evaluation(Expr *path);
