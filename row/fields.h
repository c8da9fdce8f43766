// The fields that the items of -o or --map give, for one row after another.
#pragma once

#include "row/row.h"

typedef struct {
    const ExprList *items;
    Row row; // a field for each item, where a `...EXPR` has its whole object
    bool spreads;
    RowBuilder spread; // the same row with the members of those objects
    Arena arena;
} Fields;

void fields_init(Fields *fields, const ExprList *items);
void fields_free(Fields *fields);

// Computes the value of one item.
void fields_evaluate(Fields *fields, size_t item, Scope *scope);

// The row, once each item has its value. It lasts until one of them changes.
const Row *fields_row(Fields *fields, RowMark mark);
