// --sort and --limit, over one section of rows at a time.
#pragma once

#include "window.h"

// Rows of equal sections are sorted and limited together. A section's rows come one after another.
typedef struct {
    uint64_t round;
    Instant window;
} Section;

Section section_of(const Job *job, const Flush *flush);

typedef void RowHandler(void *context, Text row);

typedef struct Order Order;

Order *order_new(const Job *job, RowHandler *on_row, void *context);

// Rows that it still holds are dropped.
void order_free(Order *order);

// Holds a copy of the row if there is sorting to do, and otherwise passes it on unless it is past the limit.
void order_add(Order *order, Text row);

// Passes on the rows that it holds, and begins a new section.
void order_end_section(Order *order);
