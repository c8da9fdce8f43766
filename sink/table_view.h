// --table: rows in aligned columns, for people.
#pragma once

#include "sink/page.h"

// It is here for the live table to build on.
typedef struct {
    Writer writer;
    Page page;
    bool waits_for_end; // rather than drawing each round
    bool has_drawn;
    bool needs_header; // even if the columns have not moved
    Instant window;    // of the last row that was drawn
} TableView;

extern const FormatType table_format;
