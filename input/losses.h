// Whether a log can have had lines that are in none of its files any more. If so, its family gets a doubt.
#pragma once

#include "input/lineup.h"

// For a log whose position some file has taken: looks for signs of a form that has been deleted before or after that.
void losses_check_heir(const Lineup *lineup);

// Call it when no other family can take a position any more. If the log's is still free, it makes a last search for
// its file, and otherwise decides whether the log has been edited or replaced.
void losses_conclude(Family *family, const Circumstances *circumstances);
