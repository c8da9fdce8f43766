// --table: rows in aligned columns, for people.
#pragma once

#include "job.h"
#include "sink/output.h"

typedef struct TableView TableView;

TableView *table_view_new(const Job *job, Output *output);
void table_view_free(TableView *table);

// Holds the row, so that its neighbours share in deciding the widths, but never holds more than some megabytes.
void table_view_add(TableView *table, Text json);

// Draws the rows that it holds. Where it is called shapes the layout, so that must follow from the input alone.
void table_view_draw(TableView *table);
