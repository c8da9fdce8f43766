// Finds out what has become of a log since it was last seen: which file now has the lines that were read, and which
// files hold the lines that came after them. Nothing is changed but the family and which positions are taken.
#pragma once

#include "input/lineup.h"

// Call it when files have taken the positions that they are the same as, all but the log its own.
void rotation_follow(Family *family, const Circumstances *circumstances);
