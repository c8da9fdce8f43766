// How far a bad record reaches. It is its first line and, if that leaves a bracket open, the lines indented deeper and
// their closer: so a torn line costs only itself, and a broken pretty-printed record is one.
#pragma once

#include "input/diagnosis.h"

typedef struct {
    Breakage breakage;
    Bytes text;
    size_t most_kept;
    bool truncated, is_array;
    enum { IN_FIRST_LINE, IN_MARGIN, IN_DEEPER_LINE, IN_CLOSER_LINE } part;
    size_t depth, margin;
    bool in_string, escaped;
    bool closed_array;  // it took the end of the top-level array with it
    bool whole_element; // it ended where the array's next comma stands
} BadReader;

void bad_reader_begin(BadReader *reader, Breakage breakage);

// Takes as much as belongs to the bad record and returns its size. Sets *ended once no more does.
size_t bad_reader_take(BadReader *reader, Text bytes, bool last, bool *ended);

// The caller frees `why`.
BadText bad_reader_result(BadReader *reader);
