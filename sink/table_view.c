// Rows are gathered into a page, which is measured and then drawn. Columns and the scale of the bars carry on from page
// to page and only grow, and the header is repeated only if the layout has moved.
#include "sink/table_view.h"

#include "sink/draw.h"
#include "json/walk.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    PAGE_CELLS = 200000,
    PAGE_BYTES = 8 << 20,
    MOST_MIXED_COLUMNS = 64, // rows with differing names share a table only up to this many
};

typedef struct {
    Cell cell;
    size_t column;
} PlacedCell;

struct TableView {
    const Job *job;
    Output *output;
    size_t fixed_width; // from COLUMNS
    bool has_drawn;

    Layout layout;
    Arena names;
    Pen pen;

    LIST(PlacedCell) cells;
    LIST(size_t) row_ends; // in `cells`
    Arena page;
};

static size_t width_from_environment(void) {
    const char *columns = getenv("COLUMNS");
    char *end;
    long width = columns ? strtol(columns, &end, 10) : 0;
    return width > 0 && !*end ? (size_t)LESSER(width, UINT16_MAX) : NO_WIDTH_LIMIT;
}

// Asked for each page, since a window can be resized.
static size_t available_width(const TableView *table) {
    struct winsize size;
    if (table->fixed_width == NO_WIDTH_LIMIT && ioctl(table->output->fd, TIOCGWINSZ, &size) == 0)
        return size.ws_col;
    return table->fixed_width;
}

static bool wants_colour(int fd) {
    const char *terminal = getenv("TERM");
    return isatty(fd) && !getenv("NO_COLOR") && !(terminal && strcmp(terminal, "dumb") == 0);
}

TableView *table_view_new(const Job *job, Output *output) {
    TableView *table = allocate(sizeof *table);
    *table = (TableView){.job = job,
                         .output = output,
                         .fixed_width = width_from_environment(),
                         .pen = {.colour = wants_colour(output->fd)}};
    return table;
}

void table_view_free(TableView *table) {
    free(table->layout.columns.items);
    free(table->cells.items);
    free(table->row_ends.items);
    bytes_free(&table->pen.line);
    arena_free(&table->names);
    arena_free(&table->page);
    free(table);
}

static const Expr *expr_named(const ExprList *list, Text name) {
    for (size_t i = 0; i < list->count; i++) {
        if (text_equal(list->items[i].name, name))
            return list->items[i].expr;
    }
    return NULL;
}

static bool is_label_before_map(const Job *job, Text name);

// Whether an output, or an item of --map, rests on an aggregate.
static bool measures(const Job *job, const Expr *expr) {
    if (expr->kind == EXPR_INPUT)
        return expr->input >= INPUT_FIRST_KEY + job->keys.count;
    if (expr->kind == EXPR_PATH)
        return expr->path.step_count == 0 || !is_label_before_map(job, expr->path.steps[0].name);
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (measures(job, expr->operands[i]))
            return true;
    }
    return false;
}

// The names in a step script's rows, and in events, are known only if they are those of keys.
static bool is_label_before_map(const Job *job, Text name) {
    const Expr *field = expr_named(&job->fields, name);
    return field ? !measures(job, field) : expr_named(&job->keys, name) != NULL;
}

static bool is_label(const Job *job, Text name) {
    const Expr *item = expr_named(&job->map, name);
    return item ? !measures(job, item) : is_label_before_map(job, name);
}

static size_t add_column(TableView *table, Value name) {
    Layout *layout = &table->layout;
    Column column = {.name = arena_copy(&table->names, value_text(name)), .heading = cell_of(name, &table->names)};
    column.is_label = is_label(table->job, column.name);
    column.is_dispensable = layout->columns.count == 1 && text_equal(column.name, text_of("window_end")) &&
                            text_equal(layout->columns.items[0].name, text_of("window_start"));
    LIST_ADD(layout->columns, column);
    return layout->columns.count - 1;
}

// SIZE_MAX if there is none. Rows mostly repeat their names in order, so `likely` is tried first.
static size_t find_column(const Layout *layout, Value name, size_t likely) {
    if (likely < layout->columns.count && walk_name_is(name, layout->columns.items[likely].name))
        return likely;
    for (size_t i = 0; i < LESSER(layout->columns.count, MOST_MIXED_COLUMNS); i++) {
        if (walk_name_is(name, layout->columns.items[i].name))
            return i;
    }
    return SIZE_MAX;
}

static bool fits_columns(const Layout *layout, Value row) {
    size_t count = layout->columns.count, likely = 0;
    Value name, value;
    for (Walk walk = walk_begin(row); walk_member(&walk, &name, &value);) {
        size_t column = find_column(layout, name, likely);
        if (column != SIZE_MAX)
            likely = column + 1;
        else if (++count > MOST_MIXED_COLUMNS)
            return false;
    }
    return true;
}

static void start_afresh(TableView *table) {
    table_view_draw(table);
    table->layout.columns.count = 0;
    table->pen.scale = (Scale){0};
    arena_reset(&table->names);
}

void table_view_add(TableView *table, Text json) {
    Value row = value_of_text(VALUE_OBJECT, json), name, value;
    if (!fits_columns(&table->layout, row))
        start_afresh(table);
    size_t likely = 0;
    for (Walk walk = walk_begin(row); walk_member(&walk, &name, &value);) {
        value_tidy(&name, &table->page);
        PlacedCell placed = {cell_of(value, &table->page), find_column(&table->layout, name, likely)};
        if (placed.column == SIZE_MAX)
            placed.column = add_column(table, name);
        column_measure(&table->layout.columns.items[placed.column], &placed.cell);
        LIST_ADD(table->cells, placed);
        likely = placed.column + 1;
    }
    LIST_ADD(table->row_ends, table->cells.count);
    if (table->cells.count + table->row_ends.count >= PAGE_CELLS || table->page.used >= PAGE_BYTES)
        table_view_draw(table);
}

static void lay_out_page(TableView *table) {
    Layout *layout = &table->layout;
    Pen *pen = &table->pen;
    size_t room = available_width(table), bar_was_after = layout->bar_after;
    pen->cuts = room != NO_WIDTH_LIMIT;
    if (layout_fit(layout, room, job_has_trigger(table->job)) || !table->has_drawn) {
        if (table->has_drawn)
            output_line(table->output, text_of(""));
        output_line(table->output, draw_header(pen, layout));
        table->has_drawn = true;
    }
    if (layout->bar_after != bar_was_after)
        pen->scale = (Scale){0};
    pen->earlier = pen->scale;
    for (size_t i = 0; i < table->cells.count; i++) {
        const PlacedCell *placed = &table->cells.items[i];
        if (placed->column == layout->bar_after && placed->cell.kind == CELL_NUMBER)
            scale_widen(&pen->scale, &placed->cell);
    }
}

void table_view_draw(TableView *table) {
    if (table->row_ends.count == 0)
        return;
    lay_out_page(table);
    size_t column_count = table->layout.columns.count;
    const Cell **by_column = arena_allocate(&table->page, column_count * sizeof(const Cell *));
    for (size_t row = 0, next = 0; row < table->row_ends.count; row++) {
        memset(by_column, 0, column_count * sizeof(const Cell *));
        for (; next < table->row_ends.items[row]; next++)
            by_column[table->cells.items[next].column] = &table->cells.items[next].cell;
        output_line(table->output, draw_row(&table->pen, &table->layout, by_column));
    }
    table->cells.count = table->row_ends.count = 0;
    arena_reset(&table->page);
}
