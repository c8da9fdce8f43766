// One value or name as --table shows it: harmless to a terminal, and measured in its columns.
#pragma once

#include "json/value.h"

typedef enum { CELL_TEXT, CELL_NUMBER, CELL_NULL } CellKind;

// What a cell's text would be taken for, as bits.
enum { LOOK_TEXT = 0, LOOK_NUMBER = 1, LOOK_NULL = 2, LOOK_BOOLEAN = 4, LOOK_JSON = 8 };

typedef struct {
    Text text; // with a NUL after it
    size_t width;
    size_t whole; // of a number, the width before its point; all of it if there is an exponent, so it is never cut
    CellKind kind;
    bool is_time; // text whose end tells the most
    bool is_string;
    uint8_t look;
} Cell;

// Takes a value from a row. The text is copied to the arena.
Cell cell_of(Value value, Arena *arena);

// The same cell, which then no longer looks like anything but text.
Cell cell_in_quotes(Cell cell, Arena *arena);

// Appends text, with the characters that a terminal would act on escaped.
void write_harmless(Bytes *out, Text text);

// The longest start of the cell that is at most `width` wide.
Cell cell_start(Cell cell, size_t width);
