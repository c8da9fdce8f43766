// A sliding window is the merge of its panes. Merging them all for each window would cost length / slide merges a row,
// so a series keeps two stacks: for its older slices the merge from each to the last of them, and for the newer ones a
// running merge. A row is then two merges. States that grow would be held many times over that way, so they are merged
// plainly.
#include "window/series.h"

#include <stdlib.h>

typedef struct {
    Span pane;
    Buffer *own;
    Buffer *onward; // for an older slice: itself and the older ones after it
} Slice;

typedef struct {
    Entry entry;
    LIST(Slice) slices; // by start; live from `head` on, and older before `middle`
    size_t head, middle;
    Buffer *newer; // the slices from `middle` up to `newer_end`
    size_t newer_end;
} Series;

typedef struct {
    Series *series;
    uint64_t first; // the ordinal of its first record in the window
} Row;

void series_init(SeriesSet *set) {
    *set = (SeriesSet){.pool = {.entry_size = sizeof(Series)}, .by_key = {.pool = &set->pool}};
}

// Merged copies are never in the chains, so they are freed directly.
static void free_copy(Windows *windows, Buffer **copy) {
    if (*copy)
        buffer_free(windows->job, &windows->buffers, *copy);
    *copy = NULL;
}

static void evict_before(Windows *windows, SeriesSet *set, Series *series, Instant start) {
    Slice *slices = series->slices.items;
    for (; series->head < series->slices.count && slices[series->head].pane.start < start; series->head++) {
        discard_buffer(windows, slices[series->head].own);
        free_copy(windows, &slices[series->head].onward);
        set->slice_count--;
    }
    if (series->head < series->middle)
        return;
    free_copy(windows, &series->newer);
    series->middle = series->newer_end = series->head;
    size_t live = series->slices.count - series->head;
    if (series->head > 0 && series->head >= live) {
        memmove(slices, slices + series->head, live * sizeof *slices);
        series->slices.count = live;
        series->head = series->middle = series->newer_end = 0;
    }
}

static bool has_slices(const Series *series) {
    return series->head < series->slices.count;
}

void series_evict(Windows *windows, SeriesSet *set, Instant start, bool keep_groups) {
    TABLE_EACH (Series, series, &set->by_key) {
        evict_before(windows, set, series, start);
        if (keep_groups || has_slices(series))
            continue;
        free(series->slices.items);
        table_remove(&set->by_key, series);
        pool_give_back(&set->pool, series);
    }
}

void series_free(SeriesSet *set) {
    table_abandon(&set->by_key);
    pool_free(&set->pool);
}

static void merge_onward(Windows *windows, Slice *slice, const Slice *next) {
    slice->onward = pool_take(&windows->buffers, text_of(""));
    buffer_merge(windows->job, slice->onward, slice->own);
    if (next)
        buffer_merge(windows->job, slice->onward, next->onward);
}

// Brings the stacks up to date with a slice that was put among those that they cover.
static void merge_inserted(Windows *windows, Series *series, size_t at) {
    Slice *slices = series->slices.items;
    series->newer_end++;
    if (at >= series->middle) {
        buffer_merge(windows->job, series->newer, slices[at].own);
        return;
    }
    series->middle++;
    merge_onward(windows, &slices[at], &slices[at + 1]);
    for (size_t i = series->head; i < at; i++)
        buffer_merge(windows->job, slices[i].onward, slices[at].own);
}

void series_feed(Windows *windows, SeriesSet *set, Buffer *buffer, Span pane) {
    Series *series = table_find_or_add(&set->by_key, buffer_key(buffer), table_hash(buffer_key(buffer)));
    Slice slice = {pane, buffer, NULL};
    size_t at = series->slices.count;
    LIST_ADD(series->slices, slice);
    set->slice_count++;
    // A record that was late for some of its windows brings back a pane that is older than the rest.
    Slice *slices = series->slices.items;
    for (; at > series->head && slices[at - 1].pane.start > pane.start; at--)
        slices[at] = slices[at - 1];
    slices[at] = slice;
    if (at < series->newer_end)
        merge_inserted(windows, series, at);
}

static bool merges_plainly(const Job *job, const Series *series) {
    bool grows = false;
    for (size_t i = 0; i < job->stores.count; i++)
        grows |= job->stores.items[i].accumulator->grows;
    return series->middle == series->head && (grows || series->slices.count - series->head <= 2);
}

static void update_stacks(Windows *windows, Series *series) {
    Slice *slices = series->slices.items;
    size_t count = series->slices.count;
    if (series->middle == series->head) {
        for (size_t i = count; i-- > series->head;)
            merge_onward(windows, &slices[i], i + 1 < count ? &slices[i + 1] : NULL);
        series->middle = series->newer_end = count;
        series->newer = pool_take(&windows->buffers, text_of(""));
    }
    for (; series->newer_end < count; series->newer_end++)
        buffer_merge(windows->job, series->newer, slices[series->newer_end].own);
}

// Gets the series ready to be written, and returns the ordinal of its first record.
static uint64_t prepare(Windows *windows, Series *series) {
    const Slice *slices = series->slices.items;
    uint64_t first = UINT64_MAX;
    if (merges_plainly(windows->job, series)) {
        for (size_t i = series->head; i < series->slices.count; i++)
            first = LESSER(first, slices[i].own->first);
        return first;
    }
    update_stacks(windows, series);
    first = slices[series->head].onward->first;
    return series->newer->records ? LESSER(first, series->newer->first) : first;
}

static void write_row(Windows *windows, const Series *series, Place window, Reason reason) {
    const Slice *slices = series->slices.items + series->head;
    size_t count = series->slices.count - series->head;
    if (count == 1) {
        // One without records stands for a buffer that was flushed early.
        if (slices[0].own->records > 0)
            show_buffer(windows, slices[0].own, window, reason);
        return;
    }
    Buffer *merged = pool_take(&windows->buffers, entry_key(&series->entry));
    if (series->middle > series->head) {
        buffer_merge(windows->job, merged, slices[0].onward);
        buffer_merge(windows->job, merged, series->newer);
    } else {
        for (size_t i = 0; i < count; i++)
            buffer_merge(windows->job, merged, slices[i].own);
    }
    show_buffer(windows, merged, window, reason);
    free_copy(windows, &merged);
}

static int compare_rows(const void *left, const void *right) {
    return ORDER_OF(((const Row *)left)->first, ((const Row *)right)->first);
}

void series_write(Windows *windows, SeriesSet *set, Place window, bool fill, Reason reason) {
    Row *rows = reallocate(NULL, set->by_key.count, sizeof *rows);
    size_t row_count = 0;
    TABLE_EACH (Series, series, &set->by_key) {
        if (has_slices(series))
            rows[row_count++] = (Row){series, prepare(windows, series)};
    }
    qsort(rows, row_count, sizeof *rows, compare_rows);
    // An empty row keeps its group's place; the others fill the remaining places in the order of their first records.
    const Row *row = rows;
    TABLE_EACH (Series, series, &set->by_key) {
        if (has_slices(series))
            write_row(windows, row++->series, window, reason);
        else if (fill)
            show_empty(windows, entry_key(&series->entry), window.span, reason);
    }
    free(rows);
}

void series_list(const SeriesSet *set, PlacedList *all) {
    TABLE_EACH (Series, series, &set->by_key) {
        for (size_t i = series->head; i < series->slices.count; i++)
            LIST_ADD(*all, (Placed){series->slices.items[i].own, {series->slices.items[i].pane, false}});
    }
}
