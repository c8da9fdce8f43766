#include "window/buffers.h"

#include <stdlib.h>

void buffers_init(Buffers *buffers, const Job *job, WindowHooks hooks, Moment now) {
    *buffers =
        (Buffers){.job = job, .hooks = hooks, .pool = buffer_pool(job, needs_ties(job) ? sizeof(Ties) : 0), .now = now};
    buffers->shelf = shelf_new(job, &buffers->pool);
}

void buffers_free(Buffers *buffers) {
    shelf_free(buffers->shelf);
    pool_free(&buffers->pool);
    free(buffers->emptied_batches.items);
    arena_free(&buffers->batch_value_arena);
}

static void chain_insert(Buffers *buffers, Chain *chain, ChainKind kind, Buffer *buffer, Buffer *previous) {
    Buffer **forward = previous ? &ties_of(buffers, previous)->links[kind].next : &chain->first;
    Buffer *next = *forward;
    ties_of(buffers, buffer)->links[kind].previous = previous;
    ties_of(buffers, buffer)->links[kind].next = next;
    *forward = buffer;
    *(next ? &ties_of(buffers, next)->links[kind].previous : &chain->last) = buffer;
}

static void chain_remove(Buffers *buffers, Chain *chain, ChainKind kind, const Buffer *buffer) {
    Buffer *previous = ties_of(buffers, buffer)->links[kind].previous;
    Buffer *next = ties_of(buffers, buffer)->links[kind].next;
    *(previous ? &ties_of(buffers, previous)->links[kind].next : &chain->first) = next;
    *(next ? &ties_of(buffers, next)->links[kind].previous : &chain->last) = previous;
}

void tie_buffer(Buffers *buffers, Buffer *buffer) {
    Batch *batch = buffers->batch;
    *ties_of(buffers, buffer) = (Ties){.batch = batch};
    chain_insert(buffers, &buffers->by_age, CHAIN_AGE, buffer, buffers->by_age.last);
    if (batch)
        chain_insert(buffers, &batch->buffers, CHAIN_BATCH, buffer, batch->buffers.last);
    buffers->tied_count++;
}

void untie_buffer(Buffers *buffers, Buffer *buffer) {
    if (!buffers->tied || buffer->records == 0)
        return;
    chain_remove(buffers, &buffers->by_age, CHAIN_AGE, buffer);
    buffers->tied_count--;
    Batch *batch = ties_of(buffers, buffer)->batch;
    if (!batch)
        return;
    chain_remove(buffers, &batch->buffers, CHAIN_BATCH, buffer);
    if (batch->buffers.first || batch->is_listed)
        return;
    LIST_ADD(buffers->emptied_batches, batch);
    batch->is_listed = true;
}

void discard_buffer(Buffers *buffers, Buffer *buffer) {
    untie_buffer(buffers, buffer);
    buffer_free(buffers->job, &buffers->pool, buffer);
}

void absorb_buffer(Buffers *buffers, Buffer *into, Buffer *from) {
    if (buffers->tied && from->records > 0) {
        if (into->records == 0) {
            tie_buffer(buffers, into);
        } else if (from->first < into->first && ties_of(buffers, from)->links[CHAIN_AGE].next) {
            chain_remove(buffers, &buffers->by_age, CHAIN_AGE, into);
            chain_insert(buffers, &buffers->by_age, CHAIN_AGE, into, from);
        }
    }
    if (needs_ties(buffers->job) && from->records > 0)
        ties_of(buffers, into)->bytes += ties_of(buffers, from)->bytes;
    buffer_merge(buffers->job, into, from);
}

Value batch_value(Buffers *buffers, Batch *batch) {
    if (!batch)
        return NULL_VALUE;
    arena_reset(&buffers->batch_value_arena);
    Value value = value_of_json(bytes_text(&batch->value));
    value_tidy(&value, &buffers->batch_value_arena);
    return value;
}

static RowMark mark_of(const Buffers *buffers, Place place, Reason reason) {
    if (reason == REASON_PEEK || (reason == REASON_SIGNAL && !place.late && job_has_spans(buffers->job)))
        return MARK_PARTIAL;
    return place.revised ? MARK_REVISED : place.late ? MARK_LATE : MARK_NONE;
}

// The time that time_avg() covers, as timeline_frame takes it. It leaves out what --until has filtered out, and in a
// partial row what has not happened yet.
static Span covered_time(const Buffers *buffers, const Flush *flush) {
    const Job *job = buffers->job;
    if (!job_follows_event_time(job))
        return (Span){LONG_AGO, job->until == NEVER ? LONG_AGO : job->until};
    Instant end = LESSER(flush->span.end, job->until);
    return (Span){flush->span.start, flush->mark == MARK_PARTIAL ? LESSER(end, buffers->now.wall) : end};
}

// All of a flush that does not come from its buffer.
static Flush begin_flush(Buffers *buffers, Place place, Reason reason) {
    if (!buffers->peeking)
        buffers->reasons |= 1U << reason;
    return (Flush){
        .span = place.span,
        .batch = NULL_VALUE,
        .reason = place.late ? REASON_LATE : reason,
        .mark = mark_of(buffers, place, reason),
        .peeked = buffers->peeking,
        .round = buffers->round,
    };
}

// Only calendar windows give a group several buffers at once.
static bool may_have_next_buffer(const Buffers *buffers) {
    return !buffers->is_ending || buffers->job->windows == WINDOWS_ALIGNED;
}

void show_buffer(Buffers *buffers, Buffer *buffer, Place place, Reason reason) {
    Flush flush = flush_of(begin_flush(buffers, place, reason), buffer);
    if (buffers->tied && buffer->records)
        flush.batch = batch_value(buffers, ties_of(buffers, buffer)->batch);
    if (UNLIKELY(buffers->job->timelines.count)) {
        shelf_frame(buffers->shelf, buffer, covered_time(buffers, &flush));
        // Without windows by -t, the buffer that comes before a group's next one is simply the one flushed last.
        if (!job_follows_event_time(buffers->job) && !buffers->staying_open && may_have_next_buffer(buffers))
            shelf_keep_last_readings(buffers->shelf, buffer);
    }
    buffers->hooks.flushed(buffers->hooks.context, &flush);
}

void show_buffers(Buffers *buffers, Buffer *const *all, size_t count, Place place, Reason reason) {
    buffers->hooks.flushed_all(buffers->hooks.context, &(FlushList){begin_flush(buffers, place, reason), all, count});
}

void show_empty(Buffers *buffers, Text key, Place place, Reason reason) {
    Buffer *empty = pool_take(&buffers->pool, key);
    show_buffer(buffers, empty, place, reason);
    discard_buffer(buffers, empty);
}

static int compare_as_rows(const void *left, const void *right) {
    const Placed *a = left, *b = right;
    int order = ORDER_OF(a->place.span.start, b->place.span.start);
    return order ? order : ORDER_OF(a->buffer->first, b->buffer->first);
}

void sort_as_rows(PlacedList *list) {
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(Placed), compare_as_rows);
}
