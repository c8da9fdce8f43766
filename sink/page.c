#include "sink/page.h"

#include "row/survey.h"
#include "sink/brief_time.h"

#include <stdlib.h>
#include <sys/ioctl.h>

enum {
    PAGE_CELLS = 200000,
    PAGE_BYTES = 8 << 20,
    MOST_MIXED_COLUMNS = 64, // rows with differing names share a table only up to this many
};

ScreenSize screen_size(const Writer *writer) {
    struct winsize size = {0};
    ioctl(writer->destination->screen, TIOCGWINSZ, &size);
    const char *columns = getenv("COLUMNS");
    char *end;
    long width = columns ? strtol(columns, &end, 10) : 0;
    return (ScreenSize){width > 0 && !*end ? (size_t)LESSER(width, UINT16_MAX) : size.ws_col, size.ws_row};
}

bool screen_is_capable(const Writer *writer) {
    const char *terminal = getenv("TERM");
    return writer->on_terminal && !(terminal && strcmp(terminal, "dumb") == 0);
}

void page_init(Page *page, const Writer *writer) {
    *page = (Page){.writer = writer, .pen.colour = screen_is_capable(writer) && !getenv("NO_COLOR")};
    page->sources = field_sources(writer->job, &page->lasting);
}

void page_free(Page *page) {
    free(page->layout.columns.items);
    free(page->rows.items);
    free(page->cells.items);
    free(page->by_column.items);
    bytes_free(&page->pen.line);
    arena_free(&page->lasting);
    arena_free(&page->names);
    arena_free(&page->texts);
}

static bool is_survey_field(const Page *page, Text name, SurveyField field) {
    return page->writer->job->describe && text_equal(name, text_of(survey_field_names[field]));
}

// --describe has more columns than a narrow screen holds. Its paths are there to be copied, so they stay whole, and
// min and max give way to the example.
static void adapt_to_survey(const Page *page, Column *column) {
    enum { ROOM_FOR_ALL_COLUMNS = 100, WIDEST_WHOLE_PATH = 40 };
    bool is_extreme =
        is_survey_field(page, column->name, SURVEY_MIN) || is_survey_field(page, column->name, SURVEY_MAX);
    column->is_label = true;
    column->is_dispensable = is_extreme && screen_size(page->writer).width < ROOM_FOR_ALL_COLUMNS;
    column->uncut_width = is_survey_field(page, column->name, SURVEY_PATH) ? WIDEST_WHOLE_PATH : 0;
}

// ["number","string"] as number,string
static Value bare_words(Value array, Arena *arena) {
    size_t start = arena->draft.size;
    for (int64_t i = 1; i < array.size - 1; i++)
        bytes_append(&arena->draft, array.text + i, array.text[i] != '"');
    return value_of_text(VALUE_STRING, arena_keep_draft(arena, start));
}

static size_t add_column(Page *page, Text name) {
    Layout *layout = &page->layout;
    FieldSource source = source_of_name(page->writer->job, page->sources, name);
    Column column = {.name = arena_copy(&page->names, name),
                     .heading = cell_of(value_of_text(VALUE_STRING, name), &page->names),
                     .is_label = !source.measures,
                     .is_start = source.input == INPUT_WINDOW_START,
                     .is_end = source.input == INPUT_WINDOW_END};
    column.is_dispensable = column.is_end && layout->columns.count == 1 && layout->columns.items[0].is_start;
    if (page->writer->job->describe)
        adapt_to_survey(page, &column);
    LIST_ADD(layout->columns, column);
    LIST_ADD(page->by_column, NULL);
    return layout->columns.count - 1;
}

// NO_FIELD if there is none. Rows mostly repeat their names in order, so `likely` is tried first.
static size_t find_column(const Layout *layout, Text name, size_t likely) {
    if (likely < layout->columns.count && text_equal(name, layout->columns.items[likely].name))
        return likely;
    for (size_t i = 0; i < LESSER(layout->columns.count, MOST_MIXED_COLUMNS); i++) {
        if (text_equal(name, layout->columns.items[i].name))
            return i;
    }
    return NO_FIELD;
}

bool page_has_room_for(const Page *page, const Row *row) {
    size_t count = page->layout.columns.count, likely = 0;
    for (size_t i = 0; i < row->count; i++) {
        size_t column = find_column(&page->layout, row->names[i].text, likely);
        if (column != NO_FIELD)
            likely = column + 1;
        else if (++count > MOST_MIXED_COLUMNS)
            return false;
    }
    return true;
}

// What the cells of a row need to know of those before them.
typedef struct {
    size_t likely_column;
    Text window_start; // data is NULL until one has come
} RowSoFar;

static void add_cell(Page *page, Text name, Value value, RowSoFar *so_far) {
    size_t index = find_column(&page->layout, name, so_far->likely_column);
    if (index == NO_FIELD)
        index = add_column(page, name);
    so_far->likely_column = index + 1;
    Column *column = &page->layout.columns.items[index];
    if ((column->is_start || column->is_end) && value.kind == VALUE_STRING) {
        Text bound = value_text(value), start = column->is_end ? so_far->window_start : (Text){0};
        value = value_of_text(VALUE_STRING, brief_bound(page->writer->job, bound, start, &page->texts));
        so_far->window_start = column->is_start ? bound : start;
    }
    if (value.kind == VALUE_ARRAY && is_survey_field(page, name, SURVEY_TYPES))
        value = bare_words(value, &page->texts);
    PlacedCell placed = {cell_of(value, &page->texts), index};
    if (value.kind != VALUE_STRING)
        column->looks |= placed.cell.look;
    LIST_ADD(page->cells, placed);
}

void page_add(Page *page, const Row *row, RowMark shown_mark) {
    size_t first = page->cells.count;
    RowSoFar so_far = {0};
    for (size_t i = 0; i < row->count; i++)
        add_cell(page, row->names[i].text, row->values[i], &so_far);
    if (shown_mark)
        add_cell(page, text_of(mark_name(shown_mark)), value_of_bool(true), &so_far);
    LIST_ADD(page->rows, (PageRow){first, page->cells.count - first, .window = page->writer->window});
}

bool page_is_full(const Page *page) {
    return page->cells.count + page->rows.count >= PAGE_CELLS || page->texts.used >= PAGE_BYTES;
}

static void each_shown_cell(Page *page, void (*visit)(Page *page, PlacedCell *placed)) {
    for (size_t i = 0; i < page->rows.count; i++) {
        const PageRow *row = &page->rows.items[i];
        for (size_t j = 0; !row->hidden && j < row->cell_count; j++)
            visit(page, &page->cells.items[row->first_cell + j]);
    }
}

// Text gets quotes where its column also has the kind of value that it looks like: "200" beside 200.
static void measure_cell(Page *page, PlacedCell *placed) {
    Column *column = &page->layout.columns.items[placed->column];
    if (placed->cell.is_string && placed->cell.look & column->looks)
        placed->cell = cell_in_quotes(placed->cell, &page->texts);
    column_measure(column, &placed->cell);
}

static void widen_scale(Page *page, PlacedCell *placed) {
    if (placed->column == page->layout.bar_after && placed->cell.kind == CELL_NUMBER)
        scale_widen(&page->pen.scale, &placed->cell);
}

bool page_lay_out(Page *page, size_t room, bool more_to_come) {
    Pen *pen = &page->pen;
    size_t bar_was_after = page->layout.bar_after;
    each_shown_cell(page, measure_cell);
    bool moved = layout_fit(&page->layout, room, more_to_come);
    pen->cuts = room != NO_WIDTH_LIMIT;
    if (page->layout.bar_after != bar_was_after)
        pen->scale = (Scale){0};
    pen->earlier = pen->scale;
    each_shown_cell(page, widen_scale);
    return moved;
}

Text page_header(Page *page) {
    return draw_header(&page->pen, &page->layout);
}

Text page_line(Page *page, const PageRow *row) {
    const PlacedCell *cells = page->cells.items;
    for (size_t i = 0; i < page->by_column.count; i++)
        page->by_column.items[i] = NULL;
    for (size_t i = row->first_cell; i < row->first_cell + row->cell_count; i++)
        page->by_column.items[cells[i].column] = &cells[i].cell;
    return draw_row(&page->pen, &page->layout, page->by_column.items);
}

void page_forget_rows(Page *page) {
    page->cells.count = page->rows.count = 0;
    arena_reset(&page->texts);
}

void page_forget_columns(Page *page) {
    page->layout.columns.count = page->by_column.count = 0;
    page->pen.scale = (Scale){0};
    arena_reset(&page->names);
}
