// Rows of a table, gathered so that they can be measured together and then drawn. The columns carry on from one page to
// the next, and only grow.
#pragma once

#include "row/sources.h"
#include "sink/draw.h"
#include "sink/format.h"

typedef struct {
    Cell cell;
    size_t column;
} PlacedCell;

typedef struct {
    size_t first_cell, cell_count;
    Instant window; // rows of different windows are kept apart
    bool hidden;    // it is neither measured nor drawn
} PageRow;

typedef struct {
    const Writer *writer;
    const FieldSource *sources;
    Arena lasting; // for those
    Layout layout;
    Arena names; // of the columns
    Pen pen;

    LIST(PageRow) rows;
    LIST(PlacedCell) cells;
    Arena texts; // of the cells
    LIST(const Cell *) by_column;
} Page;

void page_init(Page *page, const Writer *writer);
void page_free(Page *page);

// False if the row's names would make too many columns.
bool page_has_room_for(const Page *page, const Row *row);

void page_add(Page *page, const Row *row, RowMark shown_mark);

// Whether it holds as much as a page should: some megabytes.
bool page_is_full(const Page *page);

// Fits the columns to lines of at most `room`, and widens the scale of the bars to the rows. Returns whether the
// columns have moved.
bool page_lay_out(Page *page, size_t room, bool more_to_come);

// Each returns a line without its end, which lasts until the next call.
Text page_header(Page *page);
Text page_line(Page *page, const PageRow *row);

void page_forget_rows(Page *page);
void page_forget_columns(Page *page); // of a page without rows

// The size of the writer's terminal now, or 0 for what it does not have. COLUMNS takes the place of its width.
typedef struct {
    size_t width, height;
} ScreenSize;

ScreenSize screen_size(const Writer *writer);

// Whether the writer's destination is a terminal that takes escape sequences.
bool screen_is_capable(const Writer *writer);
