// Flushed rows are written as in any table, and scroll away. The latest view of the open buffers is kept as a page, so
// that it can be drawn again, at another size or after a message, without looking at the buffers.
//
// A signal to end leaves the screen as the user last saw it: the rows that it flushes take the place of the view.
#include "sink/live_table.h"

#include "base/signals.h"
#include "report/progress.h"
#include "sink/table_view.h"

enum {
    USUAL_HEIGHT = 24,
    LINES_BESIDES_ROWS = 3, // the cursor's, the header and the status
    FEWEST_PER_WINDOW = 3,  // rather than show fewer rows of each, older windows are left out
    MOST_KEPT_ROWS = 10000,
};

typedef struct {
    TableView flushed;
    Page view;
    size_t rows_of_window; // the last ones in the view
    uint64_t unseen;       // rows of the view that are not in its page
    bool has_shown, is_final;
    Bytes frame;
} LiveTable;

bool live_table_is_wanted(const Writer *writer) {
    const Job *job = writer->job;
    return job->format == FORMAT_TABLE && screen_is_capable(writer) &&
           (job->refresh || (job->refreshes_unasked && writer->live && !input_is_typed(job)));
}

static void live_open(Writer *writer) {
    table_format.open(writer);
    Page *view = &((LiveTable *)writer)->view;
    page_init(view, writer);
    view->layout.cuts_fractions = true;
}

static void forget_view(LiveTable *live) {
    live->unseen = 0;
    page_forget_rows(&live->view);
}

// Where the page has no room for a row, the older rows give way.
static void add_to_view(LiveTable *live, const Row *row, RowMark shown_mark) {
    Page *view = &live->view;
    if (view->rows.count == 0 || view->rows.items[view->rows.count - 1].window != live->flushed.writer.window)
        live->rows_of_window = 0;
    if (live->rows_of_window++ >= MOST_SCREEN_ROWS) {
        live->unseen++;
        return;
    }
    bool has_columns = !row->names_vary || page_has_room_for(view, row);
    if (!has_columns || view->rows.count >= MOST_KEPT_ROWS) {
        live->unseen += view->rows.count;
        page_forget_rows(view);
    }
    if (!has_columns)
        page_forget_columns(view);
    page_add(view, row, shown_mark);
}

static bool live_row(Writer *writer, const Row *row) {
    LiveTable *live = (LiveTable *)writer;
    if (writer->in_view) {
        add_to_view(live, row, MARK_NONE);
        return true;
    }
    if (!live->is_final)
        forget_view(live);
    if (!live->has_shown || !signals_ending() || (job_has_trigger(writer->job) && row->mark != MARK_PARTIAL))
        return table_format.row(writer, row);
    live->is_final = true;
    add_to_view(live, row, row->mark);
    return true;
}

static void live_pause(Writer *writer, Pause pause) {
    if (pause == PAUSE_BEFORE_VIEW)
        forget_view((LiveTable *)writer);
    if (pause != PAUSE_AFTER_VIEW)
        table_format.pause(writer, pause == PAUSE_BEFORE_VIEW ? PAUSE_REQUEST : pause);
}

void live_table_add_unseen(Writer *writer, uint64_t rows) {
    ((LiveTable *)writer)->unseen += rows;
}

// Hides all but the first `most` rows of each of the newest windows, as many windows as fit in `room` lines. Returns
// whether all of them fit.
static bool show_first_rows(Page *view, size_t most, size_t room) {
    PageRow *rows = view->rows.items;
    bool all_fit = true;
    for (size_t end = view->rows.count, start; end > 0; end = start) {
        for (start = end - 1; start > 0 && rows[start - 1].window == rows[start].window;)
            start--;
        bool is_newest = end == view->rows.count;
        size_t shown = LESSER(end - start, is_newest ? LESSER(most, room) : most), lines = shown + !is_newest;
        all_fit &= lines <= room;
        room -= all_fit ? lines : 0;
        for (size_t i = start; i < end; i++)
            rows[i].hidden = !all_fit || i - start >= shown;
    }
    return all_fit;
}

static void choose_rows(Page *view, size_t room) {
    size_t most = FEWEST_PER_WINDOW;
    while (most < LESSER(room, MOST_SCREEN_ROWS) && show_first_rows(view, most + 1, room))
        most++;
    show_first_rows(view, most, room);
}

static void add_line(LiveTable *live, Text line) {
    bytes_append(&live->frame, line.data, line.size);
    bytes_push(&live->frame, '\n');
}

// Returns how many rows it has drawn.
static size_t add_rows(LiveTable *live, size_t width, size_t room) {
    Page *view = &live->view;
    choose_rows(view, room);
    view->pen.scale = (Scale){0};
    page_lay_out(view, width, true);
    add_line(live, page_header(view));
    size_t shown = 0;
    for (const PageRow *row = view->rows.items, *last = NULL; row < LIST_END(view->rows); row++) {
        if (row->hidden)
            continue;
        if (last && last->window != row->window)
            add_line(live, text_of(""));
        add_line(live, page_line(view, row));
        last = row;
        shown++;
    }
    return shown;
}

// The lines of the view, each with its line end.
static Text compose(LiveTable *live, const char *status) {
    ScreenSize size = screen_size(&live->flushed.writer);
    // The shell starts a new line when a signal has ended a command, which must not push the header off the screen.
    size_t height = (size.height ?: USUAL_HEIGHT) - live->is_final;
    // A terminal may wrap a line that fills its last column, or erase that column along with the rest of the line.
    size.width -= size.width > 1;
    uint64_t hidden = live->view.rows.count + live->unseen;
    live->frame.size = 0;
    if (live->view.rows.count > 0 && height > LINES_BESIDES_ROWS)
        hidden -= add_rows(live, size.width, height - LINES_BESIDES_ROWS);
    Bytes footer = {0};
    if (hidden) {
        write_count(&footer, hidden, "more row");
        bytes_append_string(&footer, *status ? STATUS_SEPARATOR : "");
    }
    bytes_append_string(&footer, status);
    if (footer.size > 0 && height > 1)
        add_line(live, draw_note(&live->view.pen, bytes_text(&footer), size.width));
    bytes_free(&footer);
    return bytes_text(&live->frame);
}

void live_table_draw(Writer *writer, const char *status) {
    LiveTable *live = (LiveTable *)writer;
    live->has_shown = true;
    progress_draw_frame(writer->destination->screen, compose(live, status));
}

// What is left of the view is written as ordinary lines, so that it stays.
static void live_close(Writer *writer) {
    LiveTable *live = (LiveTable *)writer;
    Text frame = compose(live, "");
    progress_erase();
    if (frame.size > 0) {
        destination_line(writer->destination, text_of(""));
        destination_line(writer->destination, (Text){frame.data, frame.size - 1});
    }
    bytes_free(&live->frame);
    page_free(&live->view);
    table_format.close(writer);
}

const FormatType live_table_format = {"table", sizeof(LiveTable), NULL, live_open, live_row, live_pause, live_close};
