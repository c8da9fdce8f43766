// Finds the place again in a file that no longer begins with what was read of it, as after sed -i.
#pragma once

#include "input/content.h"

// From the least to the most that a file can have in common with what was read.
typedef enum {
    LIKENESS_NONE,
    LIKENESS_SOME,  // a line or so, as another log of the same program might have too
    LIKENESS_MUCH,  // most of the first or the last lines, but where to go on is not clear
    LIKENESS_PLACE, // the last lines, at one place
} Likeness;

// For LIKENESS_PLACE, sets *place to the point that now corresponds to the end of what was read.
Likeness edits_find_place(Content *content, const Position *position, Place *place);

// How many whole lines the position has read.
uint64_t position_line_count(const Position *position);
