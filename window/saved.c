#include "window/saved.h"

#include "window/aligned.h"
#include "window/batch.h"
#include "window/gap.h"

#include <stdlib.h>

static int compare_firsts(const void *left, const void *right) {
    const Placed *a = left, *b = right;
    int order = ORDER_OF(a->buffer->first, b->buffer->first);
    return order ? order : ORDER_OF(a->place.span.start, b->place.span.start);
}

// Loading buffers in this order restores the order of their rows, and which is oldest.
static PlacedList list_by_first_record(Windows *windows) {
    PlacedList all = {0};
    windows->kind->list(windows, &all);
    if (all.count > 1 && windows->kind != &timer_kind)
        qsort(all.items, all.count, sizeof(Placed), compare_firsts);
    return all;
}

// Arrival times would make the same input give different partial lines.
static bool saves_span(const Job *job) {
    return job->state || job->time;
}

static void save_placed(const Windows *windows, Placed placed, Bytes *out) {
    if (saves_span(windows->job)) {
        put_signed(out, placed.place.span.start);
        put_signed(out, placed.place.span.end - placed.place.span.start);
    }
    if (windows->tied)
        put_unsigned(out, placed.buffer->records ? ties_of(windows, placed.buffer)->bytes : 0);
    buffer_save(windows->job, placed.buffer, out);
}

// The buffer is NULL on failure.
static Placed load_placed(Windows *windows, Decoder *in) {
    const Job *job = windows->job;
    Place place = {0};
    if (saves_span(job)) {
        place.span.start = take_instant(in);
        place.span.end = place.span.start + take_instant(in);
        in->failed |= place.span.start == LONG_AGO || place.span.end < place.span.start;
    }
    uint64_t bytes = windows->tied ? take_at_most(in, MAX_COUNT) : 0;
    Buffer *buffer = buffer_load(job, &windows->buffers, in);
    if (buffer && windows->tied)
        ties_of(windows, buffer)->bytes = bytes;
    return (Placed){buffer, place};
}

// Under --fill, a buffer that is flushed early stays in its window without records.
static bool keeps_emptied(const Windows *windows) {
    return windows->job->fill && windows->limited;
}

// Merges a loaded buffer into its place, and frees it.
static bool restore(Windows *windows, Placed loaded) {
    const Job *job = windows->job;
    Text key = buffer_key(loaded.buffer);
    windows->detector = windows->batches ? batch_find(windows->batches, key) : NULL;
    bool possible = (loaded.buffer->records > 0 || keeps_emptied(windows)) && (!windows->batches || windows->detector);
    Buffer *target = possible ? windows->kind->restore(windows, key, loaded.place) : NULL;
    if (target) {
        absorb(windows, target, loaded.buffer);
        if (target->records == 0)
            target->first = loaded.buffer->first; // it still counts in the order of its window's rows
        windows->has_late |= windows->kind->place_of(windows, target).late;
    }
    windows->detector = NULL;
    buffer_free(job, &windows->buffers, loaded.buffer);
    return target != NULL;
}

// A buffer that was emptied and filled again has kept its place in its window, which its first record no longer tells.
// So empty stand-ins go ahead, to take those places.
static void save_buffers(Windows *windows, Bytes *out) {
    PlacedList places = {0}, all = list_by_first_record(windows);
    if (keeps_emptied(windows))
        windows->kind->list(windows, &places);
    put_unsigned(out, places.count + all.count);
    for (size_t i = 0; i < places.count; i++) {
        Buffer *stand_in = pool_take(&windows->buffers, buffer_key(places.items[i].buffer));
        save_placed(windows, (Placed){stand_in, places.items[i].place}, out);
        discard_buffer(windows, stand_in);
    }
    for (size_t i = 0; i < all.count; i++)
        save_placed(windows, all.items[i], out);
    free(places.items);
    free(all.items);
}

void windows_save(Windows *windows, Bytes *out) {
    const Job *job = windows->job;
    put_unsigned(out, windows->ordinal);
    event_clock_save(&windows->clock, out);
    if (windows->batches)
        batches_save(windows->batches, out);
    if (job->fill)
        aligned_save_fill(windows, out);
    if (job->windows == WINDOWS_GAP)
        gap_save_tracks(windows, out);
    save_buffers(windows, out);
}

void windows_load(Windows *windows, Decoder *in) {
    const Job *job = windows->job;
    windows->ordinal = in->ordinal_limit = take_at_most(in, MAX_COUNT);
    event_clock_load(&windows->clock, in);
    // The steady clock starts afresh in each run.
    if (!job->time && job->windows != WINDOWS_ALIGNED)
        windows->clock.closed = LONG_AGO;
    if (windows->batches)
        batches_load(windows->batches, in);
    if (job->fill)
        aligned_load_fill(windows, in);
    if (job->windows == WINDOWS_GAP)
        gap_load_tracks(windows, in);
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        Placed loaded = load_placed(windows, in);
        in->failed = !loaded.buffer || !restore(windows, loaded);
    }
}

// Panes and sessions of one run are merged with each other, so the order of records across them must survive. Other
// buffers only ever follow one another, and their records can simply be numbered again.
static bool interleaves(const Job *job) {
    return job->slides || job->windows == WINDOWS_GAP;
}

// Tells runs apart without a clock or a random number. Two that get the same have their buffers in the same order,
// and are told apart when that order starts again.
static uint64_t identify_run(const Windows *windows, const PlacedList *all) {
    Bytes outline = {0};
    uint64_t identity = windows->ordinal;
    for (size_t i = 0; i < all->count; i++) {
        outline.size = 0;
        put_unsigned(&outline, identity);
        put_text(&outline, buffer_key(all->items[i].buffer));
        put_unsigned(&outline, all->items[i].buffer->first);
        put_signed(&outline, all->items[i].place.span.start);
        identity = hash_stable(bytes_text(&outline));
    }
    bytes_free(&outline);
    return identity | 1;
}

void windows_export(Windows *windows, void (*take)(void *context, const Part *part), void *context) {
    const Job *job = windows->job;
    PlacedList all = list_by_first_record(windows);
    uint64_t run = interleaves(job) ? identify_run(windows, &all) : 0;
    // A sliding window or a gap joins a group's buffers across time, and --fill takes all groups to one last window.
    bool has_window = job->windows == WINDOWS_ALIGNED && !job->slides && !job->fill;
    Bytes saved = {0};
    for (size_t i = 0; i < all.count; i++) {
        saved.size = 0;
        if (interleaves(job)) {
            put_unsigned(&saved, run);
            put_unsigned(&saved, windows->ordinal);
            put_unsigned(&saved, all.items[i].buffer->first);
        }
        save_placed(windows, all.items[i], &saved);
        Text key = job->fill ? text_of("") : buffer_key(all.items[i].buffer);
        take(context, &(Part){key, has_window, all.items[i].place.span.start, bytes_text(&saved)});
    }
    bytes_free(&saved);
    free(all.items);
}

bool windows_import(Windows *windows, PartOrigin *origin, Text saved) {
    Decoder in = {.next = saved.data,
                  .end = saved.data + saved.size,
                  .ordinal_base = windows->ordinal + 1,
                  .ordinal_limit = UINT64_MAX,
                  .renumber = !interleaves(windows->job)};
    PartOrigin from = {0};
    if (!in.renumber) {
        from.run = take_unsigned(&in);
        in.ordinal_limit = take_at_most(&in, MAX_COUNT);
        from.last_first = take_unsigned(&in);
        bool same_run = from.run == origin->run && from.last_first > origin->last_first;
        from.base = in.ordinal_base = same_run ? origin->base : windows->ordinal + 1;
        in.failed |= in.ordinal_base + in.ordinal_limit > MAX_COUNT;
    }
    Placed loaded = load_placed(windows, &in);
    if (loaded.buffer && in.next != in.end) {
        buffer_free(windows->job, &windows->buffers, loaded.buffer);
        return false;
    }
    if (!loaded.buffer || !restore(windows, loaded))
        return false;
    *origin = from;
    windows->ordinal = GREATER(windows->ordinal, in.ordinal_base + (in.renumber ? 0 : in.ordinal_limit));
    return true;
}
