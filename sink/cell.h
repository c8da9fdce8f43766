// One value or name as --table shows it: harmless to a terminal, and measured in its columns.
#pragma once

#include "json/value.h"

typedef enum { CELL_TEXT, CELL_NUMBER, CELL_NULL } CellKind;

typedef struct {
    Text text; // with a NUL after it
    size_t width;
    size_t whole; // of a number, the width before its point; all of it if there is an exponent, so it is never cut
    CellKind kind;
    bool is_time; // text whose end tells the most
} Cell;

// Takes a raw value from a row. The text is copied to the arena.
Cell cell_of(Value value, Arena *arena);

// The longest start of the cell that is at most `width` wide.
Cell cell_start(Cell cell, size_t width);
