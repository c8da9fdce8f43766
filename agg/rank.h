// Order statistics: where a percentile lies among sorted values, and finding the value of a rank.
#pragma once

#include "number/decimal.h"

// `fraction` of the way from the value of one rank, counted from 0, to the next. If it is 0 there may be no next.
typedef struct {
    uint64_t below;
    Decimal fraction;
} Rank;

// Among one or more values.
Rank rank_of_percent(Decimal percent, uint64_t count);

Decimal rank_interpolate(Rank rank, Decimal below, Decimal above);

// An index below `count` that no input can foresee, for a pivot.
size_t random_place(const void *items, size_t count);

// Moves the item of a rank to that index, with none greater before it and none less after it, in linear time. Here
// and in sorting, no item may be INT64_MAX.
void select_integer(int64_t *items, size_t count, size_t rank);

void sort_integers(int64_t *items, size_t count);
