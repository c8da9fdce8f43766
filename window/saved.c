#include "window/saved.h"

#include "window/spill.h"

#include <stdlib.h>

static int compare_firsts(const void *left, const void *right) {
    const Placed *a = left, *b = right;
    int order = ORDER_OF(a->buffer->first, b->buffer->first);
    return order ? order : ORDER_OF(a->place.span.start, b->place.span.start);
}

// Loading buffers in this order restores the order of their rows, and which is oldest.
static PlacedList list_by_first_record(Schedule *schedule) {
    PlacedList all = {0};
    spill_before_listing(schedule);
    schedule->kind->list(schedule, &all);
    if (all.count > 1 && job_has_spans(schedule->job))
        qsort(all.items, all.count, sizeof(Placed), compare_firsts);
    return all;
}

// What is saved of a buffer's place.
typedef enum {
    PLACE_NOTHING, // arrival times would make the same input give different partial lines
    PLACE_SPAN,
    PLACE_WHOLE, // also whether it is late or revised
} PlaceForm;

static PlaceForm place_form_in_state(const Job *job, int format) {
    return format >= 2 && job_follows_event_time(job) ? PLACE_WHOLE : PLACE_SPAN;
}

static PlaceForm place_form_in_part(const Job *job) {
    return job_follows_event_time(job) ? PLACE_SPAN : PLACE_NOTHING;
}

// The slices that sliding windows share are in no chain, but --max-bytes may come to need their sizes.
static bool counts_bytes(const Buffers *buffers) {
    return buffers->tied || buffers->job->max_bytes;
}

static void save_placed(const Buffers *buffers, Placed placed, PlaceForm form, Bytes *out) {
    if (form != PLACE_NOTHING)
        put_span(out, placed.place.span);
    if (form == PLACE_WHOLE) {
        put_unsigned(out, placed.place.late);
        put_unsigned(out, placed.place.revised);
    }
    if (counts_bytes(buffers))
        put_unsigned(out, placed.buffer->records ? ties_of(buffers, placed.buffer)->bytes : 0);
    buffer_save(buffers->job, placed.buffer, out);
}

// The buffer is NULL on failure.
static Placed load_placed(Buffers *buffers, PlaceForm form, Decoder *in) {
    Place place = {0};
    if (form != PLACE_NOTHING)
        place.span = take_span(in);
    if (form == PLACE_WHOLE) {
        place.late = take_at_most(in, 1);
        place.revised = take_at_most(in, 1);
    }
    uint64_t bytes = counts_bytes(buffers) ? take_at_most(in, MAX_COUNT) : 0;
    Buffer *buffer = buffer_load(buffers->job, &buffers->pool, in);
    if (buffer && counts_bytes(buffers))
        ties_of(buffers, buffer)->bytes = bytes;
    return (Placed){buffer, place};
}

// Under --fill, a buffer that is flushed early stays in its window without records.
static bool keeps_emptied(const Schedule *schedule) {
    return schedule->job->fill && schedule->limited;
}

// Merges a loaded buffer into its place, and frees it.
static bool restore(Schedule *schedule, Batches *batches, Placed loaded) {
    Buffers *buffers = &schedule->buffers;
    Text key = buffer_key(loaded.buffer);
    buffers->batch = batches ? batches_find(batches, key) : NULL;
    bool possible = (loaded.buffer->records > 0 || keeps_emptied(schedule)) && (!batches || buffers->batch);
    Buffer *target = possible ? schedule->kind->restore(schedule, key, loaded.place) : NULL;
    if (target) {
        absorb_buffer(buffers, target, loaded.buffer);
        if (target->records == 0)
            target->first = loaded.buffer->first; // it still counts in the order of its window's rows
        schedule->has_late |= schedule->kind->place_of(schedule, target).late;
    }
    buffers->batch = NULL;
    buffer_free(schedule->job, &buffers->pool, loaded.buffer);
    if (target && schedule->overflow)
        schedule->kind->evict(schedule);
    spill_if_short(schedule);
    return target != NULL;
}

typedef struct {
    const Buffers *buffers;
    Bytes *out;
} Saving;

static void save_in_state(void *context, Placed placed) {
    const Saving *saving = context;
    save_placed(saving->buffers, placed, place_form_in_state(saving->buffers->job, SAVED_FORMAT), saving->out);
}

// A buffer that was emptied and filled again has kept its place in its window, which its first record no longer tells.
// So empty stand-ins go ahead, to take those places.
static void save_buffers(Schedule *schedule, Bytes *out) {
    Buffers *buffers = &schedule->buffers;
    Saving saving = {buffers, out};
    PlacedList places = {0}, all = list_by_first_record(schedule);
    if (keeps_emptied(schedule))
        schedule->kind->list(schedule, &places);
    put_unsigned(out, places.count + all.count + spill_gather_all(schedule, BY_FIRST_RECORD));
    for (size_t i = 0; i < places.count; i++) {
        Buffer *stand_in = pool_take(&buffers->pool, buffer_key(places.items[i].buffer));
        save_in_state(&saving, (Placed){stand_in, places.items[i].place});
        discard_buffer(buffers, stand_in);
    }
    for (size_t i = 0; i < all.count; i++)
        save_in_state(&saving, all.items[i]);
    spill_visit(schedule, save_in_state, &saving);
    free(places.items);
    free(all.items);
}

void save_schedule(Schedule *schedule, Batches *batches, bool with_shelf, Bytes *out) {
    put_unsigned(out, schedule->buffers.ordinal);
    event_clock_save(&schedule->clock, out);
    if (batches)
        batches_save(batches, out);
    if (schedule->kind->save)
        schedule->kind->save(schedule, out);
    save_buffers(schedule, out);
    put_unsigned(out, with_shelf);
    if (with_shelf)
        shelf_save(schedule->buffers.shelf, out);
    if (schedule->job->timelines.count)
        put_signed(out, schedule->condensed_until);
}

// --on-late may change between runs. If this run or the last keeps no shelf, the closed windows are lost.
static void load_shelf(Schedule *schedule, Decoder *in) {
    bool was_kept = in->format >= 2 && take_at_most(in, 1);
    if (was_kept)
        shelf_load(schedule->buffers.shelf, in);
    if (was_kept && (schedule->revises || schedule->job->timelines.count))
        return;
    Instant closed = schedule->clock.closed;
    if (schedule->kind == &aligned_kind && closed != LONG_AGO)
        closed = calendar_pane(&schedule->job->calendar, closed).start;
    shelf_lose_all(schedule->buffers.shelf, closed);
}

void load_schedule(Schedule *schedule, Batches *batches, Decoder *in) {
    schedule->buffers.ordinal = in->ordinal_limit = take_at_most(in, MAX_COUNT);
    event_clock_load(&schedule->clock, in);
    // The steady clock starts afresh in each run.
    if (!job_follows_event_time(schedule->job) && schedule->kind != &aligned_kind)
        schedule->clock.closed = LONG_AGO;
    if (batches)
        batches_load(batches, in);
    if (schedule->kind->load)
        schedule->kind->load(schedule, in);
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        Placed loaded = load_placed(&schedule->buffers, place_form_in_state(schedule->job, in->format), in);
        in->failed = !loaded.buffer || !restore(schedule, batches, loaded);
    }
    load_shelf(schedule, in);
    if (schedule->job->timelines.count)
        schedule->condensed_until = take_instant(in);
}

// Panes and sessions of one run are merged with each other, so the order of records across them must survive. Other
// buffers only ever follow one another, and their records can simply be numbered again.
static bool interleaves(const Job *job) {
    return job->slides || job->windows == WINDOWS_GAP;
}

// A hash that tells runs apart without a clock or a random number. Two runs with the same hash list their buffers in
// the same order, so a merge sees the second begin when the ordinals fall back.
static uint64_t identify_run(const Buffers *buffers, const PlacedList *all) {
    Bytes outline = {0};
    uint64_t identity = buffers->ordinal;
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

typedef struct {
    const Buffers *buffers;
    uint64_t run;
    PartTaker *take;
    void *context;
    Bytes saved;
} Export;

static void export_part(void *context, Placed placed) {
    Export *export = context;
    const Job *job = export->buffers->job;
    Bytes *saved = &export->saved;
    saved->size = 0;
    if (interleaves(job)) {
        put_unsigned(saved, export->run);
        put_unsigned(saved, export->buffers->ordinal);
        put_unsigned(saved, placed.buffer->first);
    }
    save_placed(export->buffers, placed, place_form_in_part(job), saved);
    // Sliding windows, sessions and timelines join a group's buffers across time, and --fill takes all groups to one
    // last window.
    bool has_window = job->windows == WINDOWS_ALIGNED && !job->slides && !job->fill && !job->timelines.count;
    Text key = job->fill ? text_of("") : buffer_key(placed.buffer);
    export->take(export->context, &(Part){key, has_window, placed.place.span.start, bytes_text(saved)});
}

void export_parts(Schedule *schedule, PartTaker *take, void *context) {
    const Buffers *buffers = &schedule->buffers;
    PlacedList all = list_by_first_record(schedule);
    Export export = {buffers, interleaves(buffers->job) ? identify_run(buffers, &all) : 0, take, .context = context};
    for (size_t i = 0; i < all.count; i++)
        export_part(&export, all.items[i]);
    spill_gather_all(schedule, BY_FIRST_RECORD);
    spill_visit(schedule, export_part, &export);
    bytes_free(&export.saved);
    free(all.items);
}

bool import_part(Schedule *schedule, PartOrigin *origin, Text saved, int format) {
    Buffers *buffers = &schedule->buffers;
    Decoder in = {.next = saved.data,
                  .end = saved.data + saved.size,
                  .format = format,
                  .ordinal_base = buffers->ordinal + 1,
                  .ordinal_limit = UINT64_MAX,
                  .renumber = !interleaves(buffers->job)};
    PartOrigin from = {0};
    if (!in.renumber) {
        from.run = take_unsigned(&in);
        in.ordinal_limit = take_at_most(&in, MAX_COUNT);
        from.last_first = take_unsigned(&in);
        bool same_run = from.run == origin->run && from.last_first > origin->last_first;
        from.base = in.ordinal_base = same_run ? origin->base : buffers->ordinal + 1;
        in.failed |= in.ordinal_base + in.ordinal_limit > MAX_COUNT;
    }
    Placed loaded = load_placed(buffers, place_form_in_part(buffers->job), &in);
    if (loaded.buffer && in.next != in.end) {
        buffer_free(buffers->job, &buffers->pool, loaded.buffer);
        return false;
    }
    if (!loaded.buffer || !restore(schedule, NULL, loaded))
        return false;
    *origin = from;
    buffers->ordinal = GREATER(buffers->ordinal, in.ordinal_base + (in.renumber ? 0 : in.ordinal_limit));
    return true;
}
