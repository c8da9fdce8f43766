// An upper bound on the buffers that sliding windows would have open if each window had its own. It lets
// window/aligned.c share panes for as long as --max-groups cannot fire.
#pragma once

#include "window/buffers.h"

typedef struct Estimate Estimate;

Estimate *estimate_new(const Calendar *calendar);

// Takes NULL too.
void estimate_free(Estimate *estimate);

// Counts the windows of one more record, and returns the bound.
uint64_t estimate_add(Estimate *estimate, Text key, Instant time);

// Nothing is ever taken off for windows that close. Instead, this starts afresh from the pieces that are left.
void estimate_renew(Estimate *estimate, const PlacedList *pieces);

// Whether it has never been renewed, or has so many groups that it should be.
bool estimate_is_stale(const Estimate *estimate);
