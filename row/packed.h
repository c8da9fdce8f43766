// Rows that have to wait, copied end to end into one run of bytes. The owner may append bytes of its own between them.
#pragma once

#include "row/row.h"
#include "json/packed_value.h"

// Empty when zeroed. Either all its rows have names that vary, or all have the same.
typedef struct {
    Bytes bytes;
    Row row;            // the latest to be unpacked; it also remembers the names, if they do not vary
    RowBuilder builder; // holds the arrays of that row
} PackedRows;

void pack_row(PackedRows *rows, const Row *row);

// Reads what pack_row() wrote, and moves the cursor past it. The row lasts until the next one is unpacked.
const Row *unpack_row(PackedRows *rows, const char **cursor);

void packed_rows_free(PackedRows *rows);
