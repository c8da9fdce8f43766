// The triggers that flush a buffer ahead of its window: -c, -b, --max-bytes and --max-groups.
#include "window/batch.h"
#include "window/kind.h"

static void chain_insert(Windows *windows, Chain *chain, ChainKind kind, Buffer *buffer, Buffer *previous) {
    Buffer **forward = previous ? &ties_of(windows, previous)->links[kind].next : &chain->first;
    Buffer *next = *forward;
    ties_of(windows, buffer)->links[kind].previous = previous;
    ties_of(windows, buffer)->links[kind].next = next;
    *forward = buffer;
    *(next ? &ties_of(windows, next)->links[kind].previous : &chain->last) = buffer;
}

static void chain_remove(Windows *windows, Chain *chain, ChainKind kind, const Buffer *buffer) {
    Buffer *previous = ties_of(windows, buffer)->links[kind].previous;
    Buffer *next = ties_of(windows, buffer)->links[kind].next;
    *(previous ? &ties_of(windows, previous)->links[kind].next : &chain->first) = next;
    *(next ? &ties_of(windows, next)->links[kind].previous : &chain->last) = previous;
}

// Puts a buffer that is about to get its first records in the chains.
static void tie(Windows *windows, Buffer *buffer) {
    Detector *detector = windows->detector;
    *ties_of(windows, buffer) = (Ties){.detector = detector};
    chain_insert(windows, &windows->by_age, CHAIN_AGE, buffer, windows->by_age.last);
    if (detector)
        chain_insert(windows, &detector->buffers, CHAIN_BATCH, buffer, detector->buffers.last);
    windows->open_count++;
}

void untie(Windows *windows, Buffer *buffer) {
    if (!windows->tied || buffer->records == 0)
        return;
    chain_remove(windows, &windows->by_age, CHAIN_AGE, buffer);
    windows->open_count--;
    Detector *detector = ties_of(windows, buffer)->detector;
    if (detector) {
        chain_remove(windows, &detector->buffers, CHAIN_BATCH, buffer);
        batch_forget_if_idle(windows, detector);
    }
}

void absorb(Windows *windows, Buffer *into, Buffer *from) {
    if (windows->tied && from->records > 0) {
        if (into->records == 0) {
            tie(windows, into);
        } else if (from->first < into->first && ties_of(windows, from)->links[CHAIN_AGE].next) {
            chain_remove(windows, &windows->by_age, CHAIN_AGE, into);
            chain_insert(windows, &windows->by_age, CHAIN_AGE, into, from);
        }
        ties_of(windows, into)->bytes += ties_of(windows, from)->bytes;
    }
    buffer_merge(windows->job, into, from);
}

void flush_early(Windows *windows, Buffer *buffer, Reason reason) {
    if (reason == REASON_BUFFER && windows->job->max_buffer_is_default)
        notify_once(windows, NOTICE_DEFAULT_BUFFER, (Span){0});
    windows->round++;
    show_buffer(windows, buffer, windows->kind->place_of(windows, buffer), reason);
    windows->kind->drop(windows, buffer);
}

bool flush_to_make_room(Windows *windows, Buffer *buffer, const Record *record) {
    uint64_t most = windows->job->max_bytes;
    if (!most || buffer->records == 0 || ties_of(windows, buffer)->bytes + record->size <= most)
        return false;
    flush_early(windows, buffer, REASON_BYTES);
    return true;
}

void add_within_limits(Windows *windows, Buffer *buffer, const Record *record) {
    const Job *job = windows->job;
    if (windows->tied) {
        if (buffer->records == 0) {
            if (job->max_groups && windows->open_count >= job->max_groups)
                flush_early(windows, windows->by_age.first, REASON_GROUPS);
            tie(windows, buffer);
        }
        ties_of(windows, buffer)->bytes += record->size;
    }
    buffer_add(job, buffer, record, windows->ordinal, windows->hooks.complain, windows->hooks.context);
    if (job->count && buffer->records >= job->count)
        flush_early(windows, buffer, REASON_COUNT);
    else if (job->max_buffer && buffer->records >= job->max_buffer)
        flush_early(windows, buffer, REASON_BUFFER);
}
