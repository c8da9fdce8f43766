// Keeps the position of a source up to date while its blocks are taken in order.
#pragma once

#include "input/positions.h"
#include "input/source.h"

// Sets the source's new framing to go on where the position is. That may give frames.
void tracking_begin(Source *source);

// Call it with the bytes of each block before they are framed. It returns how many of them it has dealt with itself.
size_t tracking_take(Source *source, Text bytes, size_t max_record);

// Brings the position up to date for a save, and disturbs nothing.
void tracking_note(Source *source);

// No more of the source comes in this sweep. `extent` says how far it has got.
void tracking_end(Source *source, ReadExtent extent);
