#include "sink/draw.h"

#include <math.h>
#include <stdlib.h>

#define ELLIPSIS "…"
#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define RED "\033[31m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

enum { EIGHTHS = 8 };

// Only the length of a bar rests on floating point.
static double magnitude_of(const Cell *cell) {
    return fmax(-1e300, fmin(strtod(cell->text.data, NULL), 1e300));
}

void scale_widen(Scale *scale, const Cell *cell) {
    double value = magnitude_of(cell);
    *scale = (Scale){fmin(scale->low, value), fmax(scale->high, value)};
}

static void repeat(Pen *pen, const char *text, size_t times) {
    while (times-- > 0)
        bytes_append_string(&pen->line, text);
}

// The style may be NULL.
static void begin_ink(Pen *pen, const char *style) {
    repeat(pen, " ", pen->blanks);
    pen->blanks = 0;
    if (style && pen->colour)
        bytes_append_string(&pen->line, style);
}

static void end_ink(Pen *pen, const char *style) {
    if (style && pen->colour)
        bytes_append_string(&pen->line, PLAIN);
}

static void draw_mark(Pen *pen, const char *mark, const char *style) {
    begin_ink(pen, style);
    bytes_append_string(&pen->line, mark);
    end_ink(pen, style);
}

// Fills `width` columns. What is cut ends in an ellipsis, and a number that would lose whole digits is not shown.
static void draw_cell(Pen *pen, Cell cell, size_t indent, size_t width, const char *style) {
    size_t room = width - indent;
    bool cut = pen->cuts && cell.width > room;
    if (cut)
        cell = cell_start(cell, cell.kind == CELL_NUMBER && cell.whole >= room ? 0 : room - 1);
    pen->blanks += indent;
    begin_ink(pen, style);
    bytes_append(&pen->line, cell.text.data, cell.text.size);
    repeat(pen, ELLIPSIS, cut);
    end_ink(pen, style);
    pen->blanks += room - LESSER(room, cell.width + cut);
}

// Numbers line up at the point, as far right as their fractions allow.
static size_t indent_of(const Column *column, const Cell *cell) {
    if (!column_is_numeric(column) || cell->whole > column->whole)
        return 0;
    size_t point = column->width - LESSER(column->fraction, column->width - column->whole);
    return point - cell->whole;
}

// The columns left of zero. Each sign that occurs gets at least one.
static size_t axis_of(Scale scale, size_t width) {
    if (scale.low == 0 || scale.high == 0)
        return scale.low == 0 ? 0 : width;
    size_t axis = (size_t)lround(-scale.low / (scale.high - scale.low) * (double)width);
    return GREATER(LESSER(axis, width - 1), 1);
}

// What is not zero is never drawn as nothing.
static size_t eighths_of(double value, Scale scale, size_t width, size_t room) {
    size_t eighths = (size_t)lround(fabs(value) / (scale.high - scale.low) * (double)(width * EIGHTHS));
    return GREATER(LESSER(eighths, room * EIGHTHS), 1);
}

static void draw_bar_right(Pen *pen, size_t eighths, size_t room, bool marked) {
    static const char *const tips[EIGHTHS] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t length = (eighths + EIGHTHS - 1) / EIGHTHS;
    begin_ink(pen, CYAN);
    repeat(pen, "█", marked ? length - 1 : eighths / EIGHTHS);
    repeat(pen, marked ? "▸" : tips[eighths % EIGHTHS], 1);
    end_ink(pen, CYAN);
    pen->blanks += room - length;
}

static void draw_bar_left(Pen *pen, size_t eighths, size_t room, bool marked) {
    static const char *const tips[EIGHTHS] = {"█", "▕", "▕", "▐", "▐", "▐", "█", "█"};
    size_t length = (eighths + EIGHTHS - 1) / EIGHTHS;
    pen->blanks += room - length;
    begin_ink(pen, RED);
    repeat(pen, marked ? "◂" : tips[eighths % EIGHTHS], 1);
    repeat(pen, "█", length - 1);
    end_ink(pen, RED);
}

static void draw_bar(Pen *pen, const Cell *cell, size_t width) {
    double value = cell && cell->kind == CELL_NUMBER ? magnitude_of(cell) : 0;
    size_t left = axis_of(pen->scale, width), right = width - left;
    bool marked = pen->earlier.low < pen->earlier.high && (value < pen->earlier.low || value > pen->earlier.high);
    if (value < 0)
        draw_bar_left(pen, eighths_of(value, pen->scale, width, left), left, marked);
    else
        pen->blanks += left;
    if (value > 0)
        draw_bar_right(pen, eighths_of(value, pen->scale, width, right), right, marked);
    else
        pen->blanks += right;
}

static void begin_line(Pen *pen) {
    bytes_clear(&pen->line);
    pen->blanks = 0;
}

Text draw_header(Pen *pen, const Layout *layout) {
    begin_line(pen);
    for (size_t i = 0; i < layout->columns.count; i++) {
        const Column *column = &layout->columns.items[i];
        if (column->width == 0)
            continue;
        size_t spare = column->width - LESSER(column->heading.width, column->width);
        draw_cell(pen, column->heading, column_is_numeric(column) ? spare : 0, column->width, BOLD);
        pen->blanks += COLUMN_GAP;
        if (i == layout->bar_after && layout->bar_width)
            pen->blanks += layout->bar_width + COLUMN_GAP;
    }
    if (layout->hides_columns)
        draw_mark(pen, ELLIPSIS, FAINT);
    return bytes_text(&pen->line);
}

Text draw_row(Pen *pen, const Layout *layout, const Cell *const *cells) {
    begin_line(pen);
    for (size_t i = 0; i < layout->columns.count; i++) {
        const Column *column = &layout->columns.items[i];
        const Cell *cell = cells[i];
        if (column->width == 0)
            continue;
        if (cell)
            draw_cell(pen, *cell, indent_of(column, cell), column->width, cell->kind == CELL_NULL ? FAINT : NULL);
        else
            pen->blanks += column->width;
        pen->blanks += COLUMN_GAP;
        if (i == layout->bar_after && layout->bar_width) {
            draw_bar(pen, cell, layout->bar_width);
            pen->blanks += COLUMN_GAP;
        }
    }
    return bytes_text(&pen->line);
}

Text draw_note(Pen *pen, Text note, size_t room) {
    begin_line(pen);
    Cell cell = cell_start((Cell){.text = note}, SIZE_MAX);
    pen->cuts = room != NO_WIDTH_LIMIT;
    draw_cell(pen, cell, 0, room, FAINT);
    return bytes_text(&pen->line);
}
