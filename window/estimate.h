// Upper bounds on the buffers that sliding windows would have if each window had its own: how many would be open, and
// how full any would be. They let window/aligned.c share panes for as long as no count or limit can fire.
#pragma once

#include "window/buffers.h"

typedef struct Estimate Estimate;

Estimate *estimate_new(const Job *job);

// Takes NULL too.
void estimate_free(Estimate *estimate);

// Counts one more record. False if a limit could fire, or if the estimate is stale: it must then be renewed.
bool estimate_add(Estimate *estimate, const Record *record, Instant time);

// Nothing is ever taken off for windows that close. Instead, this starts afresh from the slices that are left, and
// counts that record. False if a limit is still near.
bool estimate_renew(Estimate *estimate, const Buffers *buffers, const PlacedList *slices, const Record *record,
                    Instant time);
