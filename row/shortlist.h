// The first few rows for each value of --per, when there are too many values to count the rows of each in memory.
#pragma once

#include "base/sorter.h"

typedef struct Shortlist Shortlist;

Shortlist *shortlist_new(void);
void shortlist_free(Shortlist *shortlist);

// So many rows with this value have been written already.
void shortlist_note_passed(Shortlist *shortlist, Text value, uint64_t rows);

// The sort key is empty without --sort.
void shortlist_add(Shortlist *shortlist, Text value, Text sort_key, Text row);

// Moves up to `limit` rows of each value to the sorter, which gives them back by sort key and then as they were added.
void shortlist_choose(Shortlist *shortlist, uint64_t limit, Sorter *chosen);
