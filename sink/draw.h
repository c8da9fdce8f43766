// The lines of --table, given its layout.
#pragma once

#include "sink/layout.h"

// The values that the two ends of the bars' room stand for; zero is always between them.
typedef struct {
    double low, high;
} Scale;

void scale_widen(Scale *scale, const Cell *cell);

typedef struct {
    Bytes line;
    size_t blanks; // owed before the next text, so that no line ends in spaces
    bool colour;
    bool cuts; // otherwise a cell that is too wide pushes the rest of its line along
    Scale scale;
    Scale earlier; // of the bars that were drawn before; a bar beyond it is marked, as it has shrunk the rest
} Pen;

// Each returns a line without its end, which lasts until the next call.
Text draw_header(Pen *pen, const Layout *layout);
Text draw_row(Pen *pen, const Layout *layout, const Cell *const *cells); // one for each column, NULL if absent
Text draw_note(Pen *pen, Text note, size_t room);                        // faint, and cut to the room
