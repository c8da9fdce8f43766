// Sessions: runs of a group's records with no pause longer than --gap. Each group has a track with its sessions in a
// search tree, since unsorted input may hold any number open and a record may fall between two and join them.
#include "window/gap.h"

#include "base/heap.h"

#include <search.h>
#include <stdlib.h>

typedef struct Session {
    Span span; // from the first record to the last, both included; the tree compares by it
    // It may be earlier than the session is due: a record only ever puts that off, which is noticed when it comes up.
    Deadline deadline;
    struct Track *track;
    Buffer *buffer;
    bool late;
} Session;

typedef struct Track {
    Entry entry;
    void *open, *late; // trees of sessions
    Session *latest;   // the open one with the track's newest record, or NULL
    Instant newest;
    Instant closed_until; // a record up to here belongs to a session that has closed
    Deadline forgotten;   // while it has no sessions: when `closed_until` ceases to matter
    bool idle;
} Track;

typedef struct {
    Pool pool;
    Table tracks;
    Heap open, late, idle;
} Gaps;

static void *create(Windows *windows) {
    Gaps *own = allocate(sizeof *own);
    *own = (Gaps){.pool = {.entry_size = sizeof(Track)}, .tracks = {.pool = &own->pool}};
    windows->busy = &own->tracks;
    return own;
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

static void retire_if_empty(Windows *windows, Track *track) {
    Gaps *own = windows->own;
    if (track->open || track->late)
        return;
    Instant matters_until = track->closed_until + windows->job->gap + 1;
    track->idle = track->closed_until != LONG_AGO && matters_until > windows->clock.closed;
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

static Session *open_session(Windows *windows, Track *track, Place place) {
    Gaps *own = windows->own;
    Session *session = allocate(sizeof *session);
    Buffer *buffer = pool_take(&windows->buffers, entry_key(&track->entry));
    *session = (Session){.span = place.span, .track = track, .buffer = buffer, .late = place.late};
    buffer->session = session;
    if (!tsearch(session, place.late ? &track->late : &track->open, compare_spans))
        out_of_memory();
    Instant due = due_of(windows->job, place.span);
    heap_add(place.late ? &own->late : &own->open, &session->deadline, due);
    if (!place.late)
        windows->due = LESSER(windows->due, due);
    return session;
}

static void drop(Windows *windows, Buffer *buffer) {
    Gaps *own = windows->own;
    Session *session = buffer->session;
    Track *track = session->track;
    tdelete(session, session->late ? &track->late : &track->open, compare_spans);
    heap_remove(session->late ? &own->late : &own->open, &session->deadline);
    if (track->latest == session)
        track->latest = NULL;
    discard_buffer(windows, buffer);
    free(session);
    retire_if_empty(windows, track);
    if (own->open.count == 0)
        windows->due = NEVER;
}

static void destroy(Windows *windows) {
    Gaps *own = windows->own;
    while (own->open.count + own->late.count > 0) {
        const Heap *heap = own->open.count ? &own->open : &own->late;
        drop(windows, OWNER_OF(heap->items[heap->count - 1].deadline, Session, deadline)->buffer);
    }
    forget_idle_tracks(own, NEVER);
    table_abandon(&own->tracks);
    pool_free(&own->pool);
    free(own->open.items);
    free(own->late.items);
    free(own->idle.items);
    free(own);
}

static void extend(Session *session, Span span) {
    session->span = (Span){LESSER(session->span.start, span.start), GREATER(session->span.end, span.end)};
}

// The larger takes in the smaller, so that joining many costs little.
static Session *join(Windows *windows, Session *a, Session *b) {
    Session *kept = a->buffer->records >= b->buffer->records ? a : b, *gone = kept == a ? b : a;
    Span span = gone->span;
    absorb(windows, kept->buffer, gone->buffer);
    drop(windows, gone->buffer);
    extend(kept, span);
    return kept;
}

// Another session, apart from `session`, that lies within reach.
static Session *find_neighbour(const Session *session, Span reach) {
    void *const *tree = session->late ? &session->track->late : &session->track->open;
    Session *before = find_overlap(tree, (Span){reach.start, session->span.start - 1});
    return before ? before : find_overlap(tree, (Span){session->span.end + 1, reach.end});
}

// If joining two sessions with a record would break a count or limit, flushes the older one and returns true.
static bool flush_instead_of_joining(Windows *windows, Buffer *a, Buffer *b, const Record *record) {
    const Job *job = windows->job;
    uint64_t records = a->records + b->records + 1;
    Reason reason = REASON_BYTES;
    if (job->count && records > job->count)
        reason = REASON_COUNT;
    else if (job->max_buffer && records > job->max_buffer)
        reason = REASON_BUFFER;
    else if (!job->max_bytes ||
             ties_of(windows, a)->bytes + ties_of(windows, b)->bytes + record->size <= job->max_bytes)
        return false;
    flush_early(windows, a->first < b->first ? a : b, reason);
    return true;
}

// The session for a record, or NULL if a limit flushed one first, and it must be looked for again.
static Session *find_session(Windows *windows, const Record *record, Instant time) {
    const Job *job = windows->job;
    Track *track = find_track(windows->own, record->key, record->hash);
    Span moment = {time, time}, reach = {time - job->gap, time + job->gap};
    Session *session = track->latest;
    bool in_order = session && time >= session->span.start;
    if (!in_order)
        session = find_overlap(&track->open, reach);
    else if (session->span.end < reach.start)
        session = NULL;
    bool late = !session && (due_of(job, moment) <= windows->clock.closed || time <= track->closed_until);
    if (late)
        session = find_overlap(&track->late, reach);
    if (!session)
        return open_session(windows, track, (Place){moment, late});
    Session *other = in_order && !late ? NULL : find_neighbour(session, reach);
    if (other && flush_instead_of_joining(windows, session->buffer, other->buffer, record))
        return NULL;
    if (other)
        session = join(windows, session, other);
    return flush_to_make_room(windows, session->buffer, record) ? NULL : session;
}

// When the session that a late record belongs to was closed, or else a moment that is certain to be no later.
static Instant missed_end(const Job *job, const Track *track, Instant time) {
    bool follows_last_session = time <= track->closed_until && time >= track->closed_until - job->gap;
    return follows_last_session ? track->closed_until : time;
}

static void add(Windows *windows, const Record *record, Instant time) {
    Session *session;
    do
        session = find_session(windows, record, time);
    while (!session);
    extend(session, (Span){time, time});
    Track *track = session->track;
    if (session->late) {
        note_late(windows, missed_end(windows->job, track, time));
    } else {
        event_clock_expect(&windows->clock, time + windows->job->gap + 1);
        if (time >= track->newest) {
            track->newest = time;
            track->latest = session;
        }
    }
    add_to_buffer(windows, session->buffer, record);
}

static Place place_of(const Windows *windows, const Buffer *buffer) {
    Instant skew = windows->job->time ? 0 : windows->now.wall - windows->now.steady;
    const Session *session = buffer->session;
    return (Place){{session->span.start + skew, session->span.end + skew}, session->late};
}

static void list_heap(Windows *windows, const Heap *heap, PlacedList *all) {
    for (size_t i = 0; i < heap->count; i++) {
        Buffer *buffer = OWNER_OF(heap->items[i].deadline, Session, deadline)->buffer;
        LIST_ADD(*all, (Placed){buffer, place_of(windows, buffer)});
    }
}

static void list(Windows *windows, PlacedList *all) {
    list_heap(windows, &((Gaps *)windows->own)->open, all);
    list_heap(windows, &((Gaps *)windows->own)->late, all);
}

static void flush_with_late(Windows *windows, PlacedList *due, Reason reason) {
    list_heap(windows, &((Gaps *)windows->own)->late, due);
    windows->has_late = false;
    flush_together(windows, due, reason);
}

static void close_late(Windows *windows) {
    flush_with_late(windows, &(PlacedList){0}, REASON_LATE);
}

static void close_sessions(Windows *windows, Instant was_closed, Instant closed, Reason reason) {
    (void)was_closed;
    Gaps *own = windows->own;
    PlacedList due = {0};
    if (closed == NEVER)
        list_heap(windows, &own->open, &due);
    while (closed != NEVER && heap_first_due(&own->open) <= closed) {
        Session *session = OWNER_OF(own->open.items[0].deadline, Session, deadline);
        Instant true_due = due_of(windows->job, session->span);
        heap_remove(&own->open, &session->deadline);
        heap_add(&own->open, &session->deadline, true_due <= closed ? NEVER : true_due);
        if (true_due > closed)
            continue;
        LIST_ADD(due, (Placed){session->buffer, place_of(windows, session->buffer)});
        if (windows->job->time)
            session->track->closed_until = GREATER(session->track->closed_until, true_due - 1);
    }
    if (due.count > 0 || closed == NEVER)
        flush_with_late(windows, &due, reason);
    forget_idle_tracks(own, windows->clock.closed);
    windows->due = heap_first_due(&own->open);
}

// A loaded session may reach over many. Joining two with a third between them would hide that one from the tree.
static Session *find_adjacent(const Session *session, Span reach) {
    Session *nearest = NULL;
    for (Session *other; (other = find_neighbour(session, reach)); nearest = other)
        reach = other->span.end < session->span.start ? (Span){other->span.end + 1, session->span.end}
                                                      : (Span){session->span.start, other->span.start - 1};
    return nearest;
}

static Buffer *restore(Windows *windows, Text key, Place place) {
    Track *track = find_track(windows->own, key, table_hash(key));
    Span reach = {place.span.start - windows->job->gap, place.span.end + windows->job->gap};
    Session *session = find_overlap(place.late ? &track->late : &track->open, reach);
    if (!session)
        session = open_session(windows, track, place);
    for (Session *other; (other = find_adjacent(session, reach));)
        session = join(windows, session, other);
    extend(session, place.span);
    track->newest = GREATER(track->newest, place.span.end);
    track->latest = NULL;
    return session->buffer;
}

void gap_save_tracks(const Windows *windows, Bytes *out) {
    const Gaps *own = windows->own;
    put_unsigned(out, own->tracks.count);
    TABLE_EACH (Track, track, &own->tracks) {
        put_text(out, entry_key(&track->entry));
        put_signed(out, track->closed_until);
    }
}

void gap_load_tracks(Windows *windows, Decoder *in) {
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        Text key = group_take_key(windows->job, in);
        Track *track = find_track(windows->own, key, table_hash(key));
        track->closed_until = take_instant(in);
        retire_if_empty(windows, track);
    }
}

const Kind gap_kind = {
    .create = create,
    .destroy = destroy,
    .add = add,
    .close = close_sessions,
    .close_late = close_late,
    .place_of = place_of,
    .drop = drop,
    .list = list,
    .restore = restore,
};
