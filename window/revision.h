// Writes closed calendar windows again, after late records.
#pragma once

#include "window/schedule.h"

// Moves a pane's buffer, which is in no table, onto the shelf.
ShelfGroup *keep_pane(Schedule *schedule, Buffer *buffer, Span pane);

// Whether the shelf has all the earlier records of the windows that hold an instant.
bool can_revise(const Schedule *schedule, Instant time);

// Takes over the buffers of the late panes, and writes each row that they change in the windows that end by `closed`.
void revise_windows(Schedule *schedule, const PlacedList *late, Instant closed);
