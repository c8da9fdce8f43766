// --sort, --limit and --per, over one section of rows at a time.
#pragma once

#include "row/evaluator.h"
#include "window.h"

// Rows of equal sections are sorted and limited together. A section's rows come one after another.
typedef struct {
    uint64_t round;
    Instant window;
} Section;

Section section_of(const Job *job, const Flush *flush);

typedef struct Order Order;

// Both handlers get `context`.
Order *order_new(const Job *job, RowHandler *on_row, UnusableHandler *on_unusable, void *context);

// Rows that it still holds are dropped.
void order_free(Order *order);

// Holds a copy of the row if there is sorting to do, and otherwise passes it on unless it is past the limit.
void order_add(Order *order, const Row *row);

// Whether so many rows have come that most further ones will miss the limit. If so, the second function takes a row of
// which only the sorted fields are there: it returns true if that would miss, and otherwise wants it added in full.
bool order_is_selective(const Order *order);
bool order_skip(Order *order, const Row *sketch);

// Between sections, lowers the limit to `most` rows, or with UINT64_MAX puts it back. It has no effect with --per.
void order_cap(Order *order, uint64_t most);

// How many rows the job's own limit would have let pass and the cap did not, since the last call.
uint64_t order_take_capped(Order *order);

// Passes on the rows that it holds, and begins a new section.
void order_end_section(Order *order);

// Only appends the row's sort key (row/sort_key.h), and reports what order_add would.
void order_write_key(Order *order, const Row *row, Bytes *out);
