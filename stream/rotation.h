// Finds out what has become of the input files since the last run with --state.
#pragma once

#include "stream/marks.h"
#include "stream/source.h"

// Opens the regular files among the sources, gives each its mark and the place to start, and reports rotations that
// were not followed. A file that is named twice is dropped the second time.
void marks_assign(Marks *marks, Sources *sources, Faults *faults);
