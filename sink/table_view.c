// Rows are held in a page, so that their neighbours share in deciding the widths. Where a page ends shapes the layout,
// so that follows from the input alone. The header is repeated only if the columns have moved.
#include "sink/table_view.h"

static void table_open(Writer *writer) {
    TableView *table = (TableView *)writer;
    page_init(&table->page, writer);
    // Rows that come from files as fast as those are read have nobody watching for the next one.
    table->waits_for_end = !writer->live && (writer->job->windows == WINDOWS_NONE || writer->job->time);
    table->needs_header = true;
}

static void draw_page(TableView *table) {
    Page *page = &table->page;
    Destination *destination = table->writer.destination;
    if (page->rows.count == 0)
        return;
    table->needs_header |= page_lay_out(page, screen_size(&table->writer).width, job_has_trigger(table->writer.job));
    for (const PageRow *row = page->rows.items; row < LIST_END(page->rows); row++) {
        if (table->has_drawn && (table->needs_header || row->window != table->window))
            destination_line(destination, text_of(""));
        if (table->needs_header)
            destination_line(destination, page_header(page));
        destination_line(destination, page_line(page, row));
        table->has_drawn = true;
        table->needs_header = false;
        table->window = row->window;
    }
    page_forget_rows(page);
}

static void start_afresh(TableView *table) {
    draw_page(table);
    page_forget_columns(&table->page);
    table->needs_header = true;
}

static bool table_row(Writer *writer, const Row *row) {
    TableView *table = (TableView *)writer;
    if (row->names_vary && !page_has_room_for(&table->page, row))
        start_afresh(table);
    page_add(&table->page, row, row->mark);
    if (page_is_full(&table->page))
        draw_page(table);
    return true;
}

// Each view is a table of its own.
static void table_pause(Writer *writer, Pause pause) {
    TableView *table = (TableView *)writer;
    table->waits_for_end &= pause == PAUSE_ROUND;
    if (pause == PAUSE_BEFORE_VIEW || pause == PAUSE_AFTER_VIEW)
        start_afresh(table);
    else if (!table->waits_for_end)
        draw_page(table);
    if (pause == PAUSE_AFTER_VIEW && writer->job->replace)
        table->has_drawn = false;
}

static void table_close(Writer *writer) {
    page_free(&((TableView *)writer)->page);
}

const FormatType table_format = {"table", sizeof(TableView), NULL, table_open, table_row, table_pause, table_close};
