// A sliding window is the merge of its slices. Merging them all for each row would cost as many merges as there are
// windows that overlap, so each store goes one of three ways:
//
// - A state of fixed size is kept in two stacks: for each of the older slices the merge from it to the last of them,
//   and for the newer ones a running merge. A row is then two merges.
// - Distinct values are counted as slices enter and leave (agg/sliding_keys.h).
// - Other states that grow, such as collected values, are merged for each row. Their result needs every value anyway.
#include "window/series.h"

#include "agg/sliding_keys.h"

#include <stdlib.h>

// Up to so many slices, it is cheaper to merge them all.
enum { FEW_TO_STACK = 2, FEW_TO_COUNT = 8 };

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
    Table *keys; // NULL, or one for each store, of which those with distinct values are used
} Series;

// A series with records in the window that is being written.
typedef struct {
    Series *series;
    uint64_t first; // the ordinal of its first record in the window
} DueSeries;

void series_init(SeriesSet *set) {
    *set = (SeriesSet){
        .pool = {.entry_size = sizeof(Series)}, .key_pool = sliding_keys_pool(), .by_key = {.pool = &set->pool}};
}

// Merged copies are never in the chains, so they are freed directly.
static void free_copy(Buffers *buffers, Buffer **copy) {
    if (*copy)
        buffer_free(buffers->job, &buffers->pool, *copy);
    *copy = NULL;
}

// A timeline is of fixed size once it is summed up. That takes its slices in the order of time.
static void merge_fixed_states(const Job *job, Buffer *into, Buffer *from) {
    buffer_merge_counts(into, from);
    for (const Store *store = job->stores.items; store < LIST_END(job->stores); store++)
        if (!store->accumulator->grows)
            store->accumulator->merge(into->states + store->offset, from->states + store->offset);
    for (size_t i = 0; i < job->timelines.count; i++)
        timeline_append_all(buffer_timeline(job, into, i), buffer_timeline(job, from, i));
}

static void count_keys(const Job *job, Series *series, const Slice *slice, bool enters) {
    for (size_t i = 0; series->keys && i < job->stores.count; i++) {
        const Store *store = &job->stores.items[i];
        if (!sliding_keys_fit(store->accumulator))
            continue;
        if (enters)
            sliding_keys_enter(&series->keys[i], slice->own->states + store->offset, slice->pane.start);
        else
            sliding_keys_leave(&series->keys[i], slice->own->states + store->offset, slice->pane.start);
    }
}

static void begin_counting_keys(const Job *job, SeriesSet *set, Series *series) {
    bool has_keys = false;
    for (size_t i = 0; i < job->stores.count; i++)
        has_keys |= sliding_keys_fit(job->stores.items[i].accumulator);
    if (!has_keys)
        return;
    series->keys = allocate_zeroed(job->stores.count, sizeof(Table));
    for (size_t i = 0; i < job->stores.count; i++)
        series->keys[i].pool = &set->key_pool;
    for (size_t i = series->head; i < series->slices.count; i++)
        count_keys(job, series, &series->slices.items[i], true);
}

// Every slice must have left.
static void end_counting_keys(const Job *job, Series *series) {
    for (size_t i = 0; series->keys && i < job->stores.count; i++)
        table_abandon(&series->keys[i]);
    free(series->keys);
    series->keys = NULL;
}

static void evict_before(Buffers *buffers, SeriesSet *set, Series *series, Instant start) {
    Slice *slices = series->slices.items;
    for (; series->head < series->slices.count && slices[series->head].pane.start < start; series->head++) {
        count_keys(buffers->job, series, &slices[series->head], false);
        discard_buffer(buffers, slices[series->head].own);
        free_copy(buffers, &slices[series->head].onward);
        set->slice_count--;
    }
    if (series->head < series->middle)
        return;
    free_copy(buffers, &series->newer);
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

void series_evict(Buffers *buffers, SeriesSet *set, Instant start, bool keep_groups) {
    TABLE_EACH (Series, series, &set->by_key) {
        evict_before(buffers, set, series, start);
        if (has_slices(series))
            continue;
        end_counting_keys(buffers->job, series);
        if (keep_groups)
            continue;
        free(series->slices.items);
        table_remove(&set->by_key, series);
        pool_give_back(&set->pool, series);
    }
}

void series_free(SeriesSet *set) {
    table_abandon(&set->by_key);
    pool_free(&set->pool);
    pool_free(&set->key_pool);
}

static void merge_onward(Buffers *buffers, Slice *slice, const Slice *next) {
    slice->onward = pool_take(&buffers->pool, text_of(""));
    merge_fixed_states(buffers->job, slice->onward, slice->own);
    if (next)
        merge_fixed_states(buffers->job, slice->onward, next->onward);
}

// Brings the stacks up to date with a slice that was put among those that they cover.
static void merge_inserted(Buffers *buffers, Series *series, size_t at) {
    Slice *slices = series->slices.items;
    series->newer_end++;
    if (at >= series->middle) {
        merge_fixed_states(buffers->job, series->newer, slices[at].own);
        return;
    }
    series->middle++;
    merge_onward(buffers, &slices[at], &slices[at + 1]);
    for (size_t i = series->head; i < at; i++)
        merge_fixed_states(buffers->job, slices[i].onward, slices[at].own);
}

static void drop_stacks(Buffers *buffers, Series *series) {
    for (size_t i = series->head; i < series->middle; i++)
        free_copy(buffers, &series->slices.items[i].onward);
    free_copy(buffers, &series->newer);
    series->middle = series->newer_end = series->head;
}

// Late readings belong among those that the stacks have summed up, and maybe among those of one slice. True if that
// slice has taken the buffer.
static bool unite_timelines(Buffers *buffers, Series *series, size_t at, Buffer *buffer, Span pane) {
    Slice *twin = at > series->head && series->slices.items[at - 1].pane.start == pane.start
                      ? &series->slices.items[at - 1]
                      : NULL;
    if (twin || at < series->newer_end)
        drop_stacks(buffers, series);
    if (!twin)
        return false;
    for (size_t i = series->head; i < series->slices.count; i++)
        count_keys(buffers->job, series, &series->slices.items[i], false);
    end_counting_keys(buffers->job, series);
    absorb_buffer(buffers, twin->own, buffer);
    discard_buffer(buffers, buffer);
    return true;
}

void series_feed(Buffers *buffers, SeriesSet *set, Buffer *buffer, Span pane) {
    Series *series = table_find_or_add(&set->by_key, buffer_key(buffer), table_hash(buffer_key(buffer)));
    Slice slice = {pane, buffer, NULL};
    // A record that was late for some of its windows brings back a pane that is older than the rest.
    size_t count = series->slices.count, at = count;
    while (at > series->head && series->slices.items[at - 1].pane.start > pane.start)
        at--;
    if (buffers->job->timelines.count && unite_timelines(buffers, series, at, buffer, pane))
        return;
    LIST_ADD(series->slices, slice);
    set->slice_count++;
    memmove(series->slices.items + at + 1, series->slices.items + at, (count - at) * sizeof slice);
    series->slices.items[at] = slice;
    if (at < series->newer_end)
        merge_inserted(buffers, series, at);
    if (series->keys)
        count_keys(buffers->job, series, &slice, true);
    else if (series->slices.count - series->head > FEW_TO_COUNT)
        begin_counting_keys(buffers->job, set, series);
}

static void update_stacks(Buffers *buffers, Series *series) {
    Slice *slices = series->slices.items;
    size_t count = series->slices.count;
    if (series->middle == series->head) {
        for (size_t i = count; i-- > series->head;)
            merge_onward(buffers, &slices[i], i + 1 < count ? &slices[i + 1] : NULL);
        series->middle = series->newer_end = count;
        series->newer = pool_take(&buffers->pool, text_of(""));
    }
    for (; series->newer_end < count; series->newer_end++)
        merge_fixed_states(buffers->job, series->newer, slices[series->newer_end].own);
}

// Gets the series ready to be written, and returns the ordinal of its first record.
static uint64_t prepare(Buffers *buffers, Series *series) {
    const Slice *slices = series->slices.items;
    uint64_t first = UINT64_MAX;
    if (series->middle == series->head && series->slices.count - series->head <= FEW_TO_STACK) {
        for (size_t i = series->head; i < series->slices.count; i++)
            first = LESSER(first, slices[i].own->first);
        return first;
    }
    update_stacks(buffers, series);
    first = slices[series->head].onward->first;
    return series->newer->records ? LESSER(first, series->newer->first) : first;
}

static void merge_growing_states(const Job *job, const Series *series, Buffer *into) {
    for (size_t i = 0; i < job->stores.count; i++) {
        const Accumulator *accumulator = job->stores.items[i].accumulator;
        size_t offset = job->stores.items[i].offset;
        if (series->keys && sliding_keys_fit(accumulator)) {
            sliding_keys_show(&series->keys[i], accumulator, into->states + offset);
        } else if (accumulator->grows && accumulator != &timeline_accumulator) {
            for (size_t at = series->head; at < series->slices.count; at++)
                accumulator->merge(into->states + offset, series->slices.items[at].own->states + offset);
        }
    }
}

static void write_row(Buffers *buffers, const Series *series, Place window, Reason reason) {
    const Slice *slices = series->slices.items + series->head;
    size_t count = series->slices.count - series->head;
    if (count == 1) {
        // One without records stands for a buffer that was flushed early.
        if (slices[0].own->records > 0)
            show_buffer(buffers, slices[0].own, window, reason);
        return;
    }
    Buffer *merged = pool_take(&buffers->pool, entry_key(&series->entry));
    if (series->middle > series->head) {
        merge_fixed_states(buffers->job, merged, slices[0].onward);
        merge_fixed_states(buffers->job, merged, series->newer);
    } else {
        for (size_t i = 0; i < count; i++)
            merge_fixed_states(buffers->job, merged, slices[i].own);
    }
    merge_growing_states(buffers->job, series, merged);
    show_buffer(buffers, merged, window, reason);
    free_copy(buffers, &merged);
}

static int compare_rows(const void *left, const void *right) {
    return ORDER_OF(((const DueSeries *)left)->first, ((const DueSeries *)right)->first);
}

void series_write(Buffers *buffers, SeriesSet *set, Place window, bool fill, Reason reason) {
    DueSeries *rows = reallocate(NULL, set->by_key.count, sizeof *rows);
    size_t row_count = 0;
    TABLE_EACH (Series, series, &set->by_key) {
        if (has_slices(series))
            rows[row_count++] = (DueSeries){series, prepare(buffers, series)};
    }
    qsort(rows, row_count, sizeof *rows, compare_rows);
    // An empty row keeps its group's place; the others fill the remaining places in the order of their first records.
    const DueSeries *row = rows;
    TABLE_EACH (Series, series, &set->by_key) {
        if (has_slices(series))
            write_row(buffers, row++->series, window, reason);
        else if (fill)
            show_empty(buffers, entry_key(&series->entry), window, reason);
    }
    free(rows);
}

void series_list(const SeriesSet *set, PlacedList *all) {
    TABLE_EACH (Series, series, &set->by_key) {
        for (size_t i = series->head; i < series->slices.count; i++)
            LIST_ADD(*all, (Placed){series->slices.items[i].own, {.span = series->slices.items[i].pane}});
    }
}
