// Sessions: runs of a group's records with no pause longer than --gap. Each group has a track with its sessions in a
// search tree, since unsorted input may hold any number open and a record may fall between two and join them.
//
// With --on-late add, late records form sessions of their own, the fragments. With revise, a session that closes goes
// on the shelf, and a record within its reach brings it back.
#include "base/heap.h"
#include "window/spill.h"

#include <search.h>
#include <stdlib.h>

typedef struct Session {
    Place place; // its span, by which the tree compares, runs from the first record to the last, both included
    // Records put off the end of the session without moving this. It is corrected when it comes up.
    Deadline deadline;
    struct Track *track;
    Buffer *buffer;
} Session;

typedef struct Track {
    Entry entry;
    void *sessions, *fragments; // search trees
    Session *latest;            // the one with the track's newest record, or NULL
    Instant newest;
    Instant closed_until; // a record up to here belongs to a session that has closed
    Deadline forgotten;   // while it has no sessions: when `closed_until` ceases to matter
    bool idle;
} Track;

typedef struct {
    Schedule schedule;
    Pool pool;
    Table tracks;
    Heap open, late, idle;
} Gaps;

static void init(Schedule *schedule) {
    Gaps *own = (Gaps *)schedule;
    own->pool.entry_size = sizeof(Track);
    own->tracks.pool = &own->pool;
    schedule->busy = &own->tracks;
}

static int compare_spans(const void *left, const void *right) {
    const Span *a = left, *b = right;
    return a->end < b->start ? -1 : a->start > b->end;
}

static Session *find_overlap(void *const *tree, Span span) {
    Session **found = span.start <= span.end ? tfind(&span, tree, compare_spans) : NULL;
    return found ? *found : NULL;
}

static Instant due_of(const Job *job, Span span) {
    Instant due = span.end + job->gap + 1, longest = job->calendar.length.length;
    return longest ? LESSER(due, span.start + longest) : due;
}

static Track *find_track(Gaps *own, Text key, uint32_t hash) {
    Track *track = table_find(&own->tracks, key, hash);
    if (!track) {
        track = table_add(&own->tracks, key, hash);
        track->newest = track->closed_until = LONG_AGO;
    } else if (track->idle) {
        heap_remove(&own->idle, &track->forgotten);
        track->idle = false;
    }
    return track;
}

static void forget_track(Gaps *own, Track *track) {
    table_remove(&own->tracks, track);
    pool_give_back(&own->pool, track);
}

static void retire_if_empty(Schedule *schedule, Track *track) {
    Gaps *own = (Gaps *)schedule;
    if (track->sessions || track->fragments)
        return;
    Instant matters_until = track->closed_until + schedule->job->gap + 1;
    track->idle = track->closed_until != LONG_AGO && matters_until > schedule->clock.closed;
    if (track->idle)
        heap_add(&own->idle, &track->forgotten, matters_until);
    else
        forget_track(own, track);
}

static void forget_idle_tracks(Gaps *own, Instant closed) {
    while (own->idle.count > 0 && heap_first_due(&own->idle) <= closed) {
        Track *track = OWNER_OF(own->idle.items[0].deadline, Track, forgotten);
        heap_remove(&own->idle, &track->forgotten);
        forget_track(own, track);
    }
}

static void **tree_for(Track *track, Place place) {
    return place.late && !place.revised ? &track->fragments : &track->sessions;
}

static Heap *heap_for(Schedule *schedule, Place place) {
    return place.late ? &((Gaps *)schedule)->late : &((Gaps *)schedule)->open;
}

static void set_deadline(Schedule *schedule, Session *session) {
    Instant due = due_of(schedule->job, session->place.span);
    heap_add(heap_for(schedule, session->place), &session->deadline, due);
    if (session->place.late)
        schedule->has_late = true;
    else
        schedule->due = LESSER(schedule->due, due);
}

static Session *open_session(Schedule *schedule, Track *track, Place place) {
    Session *session = allocate(sizeof *session);
    Buffer *buffer = pool_take(&schedule->buffers.pool, entry_key(&track->entry));
    *session = (Session){.place = place, .track = track, .buffer = buffer};
    buffer->session = session;
    if (!tsearch(session, tree_for(track, place), compare_spans))
        out_of_memory();
    set_deadline(schedule, session);
    return session;
}

// Its buffer is left to the caller.
static void remove_session(Schedule *schedule, Session *session) {
    Track *track = session->track;
    tdelete(session, tree_for(track, session->place), compare_spans);
    heap_remove(heap_for(schedule, session->place), &session->deadline);
    if (track->latest == session)
        track->latest = NULL;
    free(session);
    retire_if_empty(schedule, track);
    if (((Gaps *)schedule)->open.count == 0)
        schedule->due = NEVER;
}

static void drop(Schedule *schedule, Buffer *buffer) {
    remove_session(schedule, buffer->session);
    discard_buffer(&schedule->buffers, buffer);
}

static void release(Schedule *schedule) {
    Gaps *own = (Gaps *)schedule;
    while (own->open.count + own->late.count > 0) {
        const Heap *heap = own->open.count ? &own->open : &own->late;
        drop(schedule, OWNER_OF(heap->items[heap->count - 1].deadline, Session, deadline)->buffer);
    }
    forget_idle_tracks(own, NEVER);
    table_abandon(&own->tracks);
    pool_free(&own->pool);
    free(own->open.items);
    free(own->late.items);
    free(own->idle.items);
}

// A revised session that grows far enough is no longer late, and waits for its new end like any other.
static void extend(Schedule *schedule, Session *session, Span span) {
    Place *place = &session->place;
    place->span = span_union(place->span, span);
    if (LIKELY(!place->late) || !place->revised || due_of(schedule->job, place->span) <= schedule->clock.closed)
        return;
    heap_remove(heap_for(schedule, *place), &session->deadline);
    place->late = false;
    set_deadline(schedule, session);
}

// The larger takes in the smaller, so that joining many costs little.
static Session *join(Schedule *schedule, Session *a, Session *b) {
    Session *kept = a->buffer->records >= b->buffer->records ? a : b, *gone = kept == a ? b : a;
    Place place = gone->place;
    absorb_buffer(&schedule->buffers, kept->buffer, gone->buffer);
    drop(schedule, gone->buffer);
    kept->place.revised |= place.revised;
    extend(schedule, kept, place.span);
    return kept;
}

// Another session, apart from `session`, that lies within reach.
static Session *find_neighbour(const Session *session, Span reach) {
    void *const *tree = tree_for(session->track, session->place);
    Session *before = find_overlap(tree, (Span){reach.start, session->place.span.start - 1});
    return before ? before : find_overlap(tree, (Span){session->place.span.end + 1, reach.end});
}

// A restored session may reach over many. Joining two with a third between them would hide that one from the tree.
static Session *find_adjacent(const Session *session, Span reach) {
    Session *nearest = NULL;
    Span own = session->place.span;
    for (Session *other; (other = find_neighbour(session, reach)); nearest = other) {
        Span found = other->place.span;
        reach = found.end < own.start ? (Span){found.end + 1, own.end} : (Span){own.start, found.start - 1};
    }
    return nearest;
}

static Buffer *restore(Schedule *schedule, Text key, Place place) {
    Track *track = find_track((Gaps *)schedule, key, table_hash(key));
    Span reach = {place.span.start - schedule->job->gap, place.span.end + schedule->job->gap};
    Session *session = find_overlap(tree_for(track, place), reach);
    if (!session)
        session = open_session(schedule, track, place);
    for (Session *other; (other = find_adjacent(session, reach));)
        session = join(schedule, session, other);
    session->place.revised |= place.revised;
    extend(schedule, session, place.span);
    if (tree_for(track, place) == &track->sessions)
        track->newest = GREATER(track->newest, place.span.end);
    track->latest = NULL;
    return session->buffer;
}

// Takes the group's first session in a span back from the shelf, to be written again. False if it has none there.
static bool reopen(Schedule *schedule, const Record *record, Span span) {
    Kept kept = shelf_take(schedule->buffers.shelf, record->key, record->hash, span);
    if (!kept.buffer)
        return false;
    Place place = {{kept.span.start, kept.span.end - 1}, .revised = true};
    place.late = due_of(schedule->job, place.span) <= schedule->clock.closed;
    Buffer *buffer = restore(schedule, record->key, place);
    buffer_merge(schedule->job, buffer, kept.buffer);
    discard_buffer(&schedule->buffers, kept.buffer);
    return true;
}

// If joining two sessions with a record would break a count or limit, flushes the older one and returns true.
static bool flush_instead_of_joining(Schedule *schedule, Buffer *a, Buffer *b, const Record *record) {
    const Job *job = schedule->job;
    uint64_t records = a->records + b->records + 1;
    Reason reason = REASON_BYTES;
    if (job->count && records > job->count)
        reason = REASON_COUNT;
    else if (job->max_buffer && records > job->max_buffer)
        reason = REASON_BUFFER;
    else if (!job->max_bytes ||
             ties_of(&schedule->buffers, a)->bytes + ties_of(&schedule->buffers, b)->bytes + record->size <=
                 job->max_bytes)
        return false;
    flush_early(schedule, a->first < b->first ? a : b, reason);
    return true;
}

// Whether a record belongs to a session that has closed, unless an open one takes it.
static bool is_behind(const Schedule *schedule, const Track *track, Instant time) {
    return due_of(schedule->job, (Span){time, time}) <= schedule->clock.closed || time <= track->closed_until;
}

// The session for a record, or NULL if a limit flushed one first, and it must be looked for again.
static Session *find_session(Schedule *schedule, const Record *record, Instant time) {
    const Job *job = schedule->job;
    Track *track = find_track((Gaps *)schedule, record->key, record->hash);
    Span reach = {time - job->gap, time + job->gap};
    Session *session = track->latest;
    bool in_order = session && time >= session->place.span.start;
    if (!in_order)
        session = find_overlap(&track->sessions, reach);
    else if (session->place.span.end < reach.start)
        session = NULL;
    bool late = !session && is_behind(schedule, track, time);
    if (late && !schedule->revises)
        session = find_overlap(&track->fragments, reach);
    if (!session)
        return open_session(schedule, track, (Place){{time, time}, late, late && schedule->revises});
    Session *other = in_order && !late ? NULL : find_neighbour(session, reach);
    if (other && flush_instead_of_joining(schedule, session->buffer, other->buffer, record))
        return NULL;
    if (other)
        session = join(schedule, session, other);
    return flush_to_make_room(schedule, session->buffer, record) ? NULL : session;
}

// When the session that a late record belongs to was closed, or else a moment that is certain to be no later.
static Instant missed_end(const Job *job, const Track *track, Instant time) {
    bool follows_last_session = time <= track->closed_until && time >= track->closed_until - job->gap;
    return follows_last_session ? track->closed_until : time;
}

// Reports a record that may belong to a session which the shelf has forgotten, and returns true for it.
static bool reject_too_late(Schedule *schedule, const Record *record, Span reach) {
    // A reading can also change a later session.
    if (!shelf_may_lack(schedule->buffers.shelf,
                        (Span){reach.start, schedule->job->timelines.count ? NEVER : reach.end}))
        return false;
    Track *track = find_track((Gaps *)schedule, record->key, record->hash);
    const Session *before = find_overlap(&track->sessions, (Span){reach.start, record->time});
    bool too_late = is_behind(schedule, track, record->time) && (!before || before->place.late);
    if (too_late)
        note_too_late(schedule, missed_end(schedule->job, track, record->time));
    retire_if_empty(schedule, track);
    return too_late;
}

// Takes back the later sessions whose rows depend on the last readings of this one.
static void reopen_dependants(Schedule *schedule, const Record *record, const Session *session) {
    Span span = session->place.span;
    Instant last = shelf_last_dependant(schedule->buffers.shelf, session->buffer, span);
    while (last > span.start && reopen(schedule, record, (Span){span.end, last + 1}))
        continue;
}

static void add(Schedule *schedule, const Record *record, Instant time) {
    const Job *job = schedule->job;
    if (UNLIKELY(schedule->overflow)) {
        event_clock_expect(&schedule->clock, time + job->gap + 1);
        overflow_add_record(schedule->overflow, time, record, time);
        return;
    }
    bool reopened = false;
    if (schedule->revises) {
        Span reach = {time - job->gap, time + job->gap + 1};
        if (reject_too_late(schedule, record, reach))
            return;
        while (reopen(schedule, record, reach))
            reopened = true;
    }
    Session *session;
    do
        session = find_session(schedule, record, time);
    while (!session);
    Track *track = session->track;
    if (session->place.late || reopened)
        note_late(schedule, missed_end(job, track, time));
    extend(schedule, session, (Span){time, time});
    if (tree_for(track, session->place) == &track->sessions && time >= track->newest) {
        track->newest = time;
        track->latest = session;
    }
    if (!session->place.late)
        event_clock_expect(&schedule->clock, time + job->gap + 1);
    add_to_buffer(schedule, session->buffer, record);
    if (schedule->revises && job->timelines.count && time < shelf_end(schedule->buffers.shelf))
        reopen_dependants(schedule, record, session);
}

static Place place_of(const Schedule *schedule, const Buffer *buffer) {
    Instant skew = schedule->job->time ? 0 : schedule->buffers.now.wall - schedule->buffers.now.steady;
    Place place = buffer->session->place;
    place.span = (Span){place.span.start + skew, place.span.end + skew};
    return place;
}

static void list_heap(Schedule *schedule, const Heap *heap, PlacedList *all) {
    for (size_t i = 0; i < heap->count; i++) {
        Buffer *buffer = OWNER_OF(heap->items[i].deadline, Session, deadline)->buffer;
        LIST_ADD(*all, (Placed){buffer, place_of(schedule, buffer)});
    }
}

static void list(Schedule *schedule, PlacedList *all) {
    list_heap(schedule, &((Gaps *)schedule)->open, all);
    list_heap(schedule, &((Gaps *)schedule)->late, all);
}

static void flush_session(Schedule *schedule, Placed placed, Reason reason) {
    show_buffer(&schedule->buffers, placed.buffer, placed.place, reason);
    if (!schedule->keeps || (placed.place.late && !placed.place.revised)) {
        drop(schedule, placed.buffer);
        return;
    }
    // It is needed until a session of one record at the very end of its reach would have closed.
    Span span = {placed.place.span.start, placed.place.span.end + 1};
    remove_session(schedule, placed.buffer->session);
    shelf_keep(schedule->buffers.shelf, (Kept){span, span.end + 2 * schedule->job->gap, placed.buffer});
    clear_shelf(schedule, span.start);
}

// Flushes the late sessions together with those on a list, and frees it.
static void flush_with_late(Schedule *schedule, PlacedList *due, Reason reason) {
    list_heap(schedule, &((Gaps *)schedule)->late, due);
    schedule->has_late = false;
    sort_as_rows(due);
    for (size_t i = 0; i < due->count; i++)
        flush_session(schedule, due->items[i], reason);
    free(due->items);
}

static void close_late(Schedule *schedule) {
    flush_with_late(schedule, &(PlacedList){0}, REASON_LATE);
}

// Sessions come back from disk as soon as the line of closed ones moves at all, since records can then be late.
static void evict(Schedule *schedule) {
    Heap *open = &((Gaps *)schedule)->open;
    while (open->count > 0) {
        Session *session = OWNER_OF(open->items[open->count - 1].deadline, Session, deadline);
        overflow_add_buffer(schedule->overflow, session->place.span, session->buffer);
        drop(schedule, session->buffer);
    }
    free(open->items);
    *open = (Heap){0};
    schedule->due = LONG_AGO + 1;
}

// Flushes the sessions on disk that are due, and leaves the others in memory.
static void close_from_disk(Schedule *schedule, Instant closed, Reason reason) {
    spill_gather_all(schedule, BY_START);
    for (Placed session; (session = spill_take(schedule)).buffer;) {
        Instant due = due_of(schedule->job, session.place.span);
        session.buffer = spill_bring_home(schedule, session);
        if (closed != NEVER && due <= closed)
            session.buffer->session->track->closed_until = due - 1;
        if (due <= closed)
            flush_session(schedule, session, reason);
    }
}

static void close_sessions(Schedule *schedule, Instant was_closed, Instant closed, Reason reason) {
    (void)was_closed;
    Gaps *own = (Gaps *)schedule;
    if (UNLIKELY(schedule->overflow))
        close_from_disk(schedule, closed, reason);
    PlacedList due = {0};
    if (closed == NEVER)
        list_heap(schedule, &own->open, &due);
    while (closed != NEVER && heap_first_due(&own->open) <= closed) {
        Session *session = OWNER_OF(own->open.items[0].deadline, Session, deadline);
        Instant true_due = due_of(schedule->job, session->place.span);
        heap_remove(&own->open, &session->deadline);
        heap_add(&own->open, &session->deadline, true_due <= closed ? NEVER : true_due);
        if (true_due > closed)
            continue;
        LIST_ADD(due, (Placed){session->buffer, place_of(schedule, session->buffer)});
        if (schedule->job->time)
            session->track->closed_until = GREATER(session->track->closed_until, true_due - 1);
    }
    if (due.count > 0 || closed == NEVER)
        flush_with_late(schedule, &due, reason);
    forget_idle_tracks(own, schedule->clock.closed);
    schedule->due = heap_first_due(&own->open);
}

static Instant first_due(const Schedule *schedule, Instant time) {
    return due_of(schedule->job, (Span){time, time});
}

static size_t count_old(const Schedule *schedule) {
    const Heap *open = &((const Gaps *)schedule)->open;
    size_t count = 0;
    for (size_t i = 0; i < open->count; i++) {
        const Session *session = OWNER_OF(open->items[i].deadline, Session, deadline);
        count += due_of(schedule->job, session->place.span) <= schedule->clock.started;
    }
    return count;
}

static void save_tracks(const Schedule *schedule, Bytes *out) {
    const Gaps *own = (const Gaps *)schedule;
    put_unsigned(out, own->tracks.count);
    TABLE_EACH (Track, track, &own->tracks) {
        put_text(out, entry_key(&track->entry));
        put_signed(out, track->closed_until);
    }
}

static void load_tracks(Schedule *schedule, Decoder *in) {
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        Text key = group_take_key(schedule->job, in);
        Track *track = find_track((Gaps *)schedule, key, table_hash(key));
        track->closed_until = take_instant(in);
        retire_if_empty(schedule, track);
    }
}

const Kind gap_kind = {
    .size = sizeof(Gaps),
    .init = init,
    .release = release,
    .add = add,
    .close = close_sessions,
    .place_of = place_of,
    .drop = drop,
    .list = list,
    .restore = restore,
    .evict = evict,
    .close_late = close_late,
    .first_due = first_due,
    .count_old = count_old,
    .save = save_tracks,
    .load = load_tracks,
};
