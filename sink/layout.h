// The columns of --table, and how they share the width of the window.
#pragma once

#include "sink/cell.h"

enum { COLUMN_GAP = 2, NO_WIDTH_LIMIT = 0 };

typedef struct {
    Text name;
    Cell heading;
    bool is_label;         // a key or a bound, which gets no bar
    bool is_start, is_end; // of a window
    bool is_dispensable;   // the first to go when room is short
    size_t uncut_width;    // up to this width it is not cut for want of room

    // Of all its cells so far.
    unsigned looks; // of those that are no strings
    bool has_numbers, has_text, has_times;
    size_t widest, whole, fraction; // a fraction includes its point
    size_t wanted;                  // its width if there is room

    size_t width; // as laid out; 0 if it is hidden
} Column;

typedef struct {
    LIST(Column) columns;
    size_t bar_after, bar_width; // there is no bar if its width is 0
    bool hides_columns;
    bool cuts_fractions; // even where there is room, since digits that change at each drawing are only noise
} Layout;

void column_measure(Column *column, const Cell *cell);

static inline bool column_is_numeric(const Column *column) {
    return column->has_numbers && !column->has_text;
}

// Sets the widths, for lines of at most `room`. With `more_to_come`, columns get spare room so that they seldom have to
// grow. Returns whether anything moved.
bool layout_fit(Layout *layout, size_t room, bool more_to_come);
