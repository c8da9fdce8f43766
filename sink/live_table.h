// --table with --refresh on a terminal: the open buffers are redrawn in place, below the rows that have been flushed.
#pragma once

#include "sink/format.h"

// No screen shows more rows of one section than this, so a view need not sort the rest.
enum { MOST_SCREEN_ROWS = 300 };

extern const FormatType live_table_format;

bool live_table_is_wanted(const Writer *writer);

// Tells of rows that belong to the view, but were never handed over.
void live_table_add_unseen(Writer *writer, uint64_t rows);

// Puts the latest view on the screen, with a line of status below it. It writes nothing if that is there already.
void live_table_draw(Writer *writer, const char *status);
