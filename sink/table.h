// --table: rows in aligned columns, for people.
#pragma once

#include "job.h"
#include "sink/output.h"

typedef struct Table Table;

Table *table_new(const Job *job, Output *output);
void table_free(Table *table);

// Holds the row, so that its neighbours share in deciding the widths, but never holds more than some megabytes.
void table_add(Table *table, Text row);

// Draws the rows that it holds. Where it is called shapes the layout, so that must follow from the input alone.
void table_draw(Table *table);
