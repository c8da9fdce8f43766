// The second stage of aligned windows, for --slide and --fill. A series is one group's recent past: its buffers from
// the panes that closed, for as long as a window still needs them.
#pragma once

#include "window/kind.h"

typedef struct {
    Pool pool;
    Table by_key;       // in the order in which the groups first appeared
    size_t slice_count; // in all series together
} SeriesSet;

void series_init(SeriesSet *set);
void series_free(Windows *windows, SeriesSet *set);

// Takes over a buffer, in no table, from a pane.
void series_feed(SeriesSet *set, Buffer *buffer, Span pane, Windows *windows);

// Writes a window from all that has been fed, with empty rows if `fill`, and lets go of panes before `next_start`.
void series_write(Windows *windows, SeriesSet *set, Span window, Instant next_start, bool fill, Reason reason);

void series_list(const SeriesSet *set, PlacedList *all);
