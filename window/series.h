// The second stage of aligned windows, for --slide and --fill. A series is one group's recent past: its buffers from
// the panes that closed, for as long as a window still needs them.
#pragma once

#include "window/buffers.h"

typedef struct {
    Pool pool, key_pool;
    Table by_key;       // in the order in which the groups first appeared
    size_t slice_count; // in all series together
} SeriesSet;

void series_init(SeriesSet *set);

// It must have been emptied.
void series_free(SeriesSet *set);

// Takes over a buffer, in no table, from a pane.
void series_feed(Buffers *buffers, SeriesSet *set, Buffer *buffer, Span pane);

// Writes a window from all that has been fed, with empty rows for the other groups if `fill`.
void series_write(Buffers *buffers, SeriesSet *set, Place window, bool fill, Reason reason);

// Lets go of the panes before `start`, and of the groups that have none left unless `keep_groups`.
void series_evict(Buffers *buffers, SeriesSet *set, Instant start, bool keep_groups);

void series_list(const SeriesSet *set, PlacedList *all);
