#include "window/revision.h"

#include <stdlib.h>

// A group, and the start of one of its panes or windows.
typedef struct {
    const ShelfGroup *group; // NULL stands for all of them
    Instant start;
    Instant last_start; // for a pane: no window that starts after this is changed by it
} Change;

typedef LIST(Change) Changes;

ShelfGroup *keep_pane(Schedule *schedule, Buffer *buffer, Span pane) {
    const Job *job = schedule->job;
    Instant last_end =
        job->slides ? calendar_end(&job->calendar, calendar_floor(&job->calendar, pane.start)) : pane.end;
    return shelf_keep(schedule->buffers.shelf, (Kept){pane, last_end, buffer});
}

bool can_revise(const Schedule *schedule, Instant time) {
    const Calendar *calendar = &schedule->job->calendar;
    Span windows = {calendar_first_holding(calendar, time), calendar_end(calendar, calendar_floor(calendar, time))};
    // A reading can also change every later window.
    if (schedule->job->timelines.count)
        windows.end = NEVER;
    return !shelf_may_lack(schedule->buffers.shelf, windows);
}

static int compare_by_start(const void *left, const void *right) {
    return ORDER_OF(((const Change *)left)->start, ((const Change *)right)->start);
}

static int compare_by_group(const void *left, const void *right) {
    int order = ORDER_OF((uintptr_t)((const Change *)left)->group, (uintptr_t)((const Change *)right)->group);
    return order ? order : compare_by_start(left, right);
}

// Lists each closed window that holds one of the panes, once for each group, in the order of their starts.
static Changes windows_of_panes(const Calendar *calendar, Changes *panes, Instant closed) {
    Changes windows = {0};
    if (panes->count > 1)
        qsort(panes->items, panes->count, sizeof(Change), compare_by_group);
    Instant start = LONG_AGO;
    for (size_t i = 0; i < panes->count; i++) {
        const Change *pane = &panes->items[i];
        Instant first = calendar_first_holding(calendar, pane->start);
        start = i > 0 && pane[-1].group == pane->group ? GREATER(start, first) : first;
        for (; start <= pane->last_start && calendar_end(calendar, start) <= closed;
             start = calendar_next(calendar, start))
            LIST_ADD(windows, (Change){.group = pane->group, .start = start});
    }
    if (windows.count > 1)
        qsort(windows.items, windows.count, sizeof(Change), compare_by_start);
    return windows;
}

static void add_row(Schedule *schedule, const ShelfGroup *group, Span window, PlacedList *rows) {
    Buffer *merged = shelf_merge(schedule->buffers.shelf, group, window);
    if (merged)
        LIST_ADD(*rows, (Placed){merged, {window, .late = true, .revised = true}});
}

// Writes the rows of the changes that have the start of the first, and returns the change after them.
static const Change *write_window(Schedule *schedule, const Change *change, const Change *end) {
    Span window = {change->start, calendar_end(&schedule->job->calendar, change->start)};
    PlacedList rows = {0};
    for (; change < end && change->start == window.start; change++) {
        if (change->group)
            add_row(schedule, change->group, window, &rows);
        for (const ShelfGroup *group = NULL;
             !change->group && (group = shelf_next_group(schedule->buffers.shelf, group));)
            add_row(schedule, group, window, &rows);
    }
    sort_as_rows(&rows);
    for (size_t i = 0; i < rows.count; i++) {
        show_buffer(&schedule->buffers, rows.items[i].buffer, rows.items[i].place, REASON_LATE);
        discard_buffer(&schedule->buffers, rows.items[i].buffer);
    }
    free(rows.items);
    return change;
}

// The start of the last window that a late buffer changes. Under --fill, one that makes its group older also gives it
// empty rows, up to the first that it had. From beyond the horizon, those could be any number.
static Instant last_changed_start(const Schedule *schedule, const Placed *late, Instant closed) {
    const Shelf *shelf = schedule->buffers.shelf;
    Span pane = late->place.span;
    Instant last = shelf_last_dependant(shelf, late->buffer, pane);
    Instant first_known = schedule->job->fill ? shelf_group_start(shelf, late->buffer) : LONG_AGO;
    if (first_known <= pane.start || pane.end <= closed - schedule->job->horizon)
        return last;
    Instant first_row = first_known == NEVER ? NEVER : calendar_first_holding(&schedule->job->calendar, first_known);
    return GREATER(last, first_row - 1);
}

void revise_windows(Schedule *schedule, const PlacedList *late, Instant closed) {
    const Job *job = schedule->job;
    Changes panes = {0};
    for (size_t i = 0; i < late->count; i++) {
        const Placed *placed = &late->items[i];
        Instant last_start = last_changed_start(schedule, placed, closed);
        const ShelfGroup *group = keep_pane(schedule, placed->buffer, placed->place.span);
        LIST_ADD(panes, (Change){job_compares_groups(job) ? NULL : group, placed->place.span.start, last_start});
    }
    Changes windows = windows_of_panes(&job->calendar, &panes, closed);
    for (size_t done = 0; done < windows.count;)
        done = (size_t)(write_window(schedule, windows.items + done, windows.items + windows.count) - windows.items);
    free(panes.items);
    free(windows.items);
}
