// The bounds of windows as a table shows them: local time, without the parts that are the same for all of them.
#pragma once

#include "job.h"

// Takes a bound as rows have it. For an end that is shown after its start, `start` is that; otherwise its data is NULL.
Text brief_bound(const Job *job, Text bound, Text start, Arena *arena);
