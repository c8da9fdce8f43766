#include "window/shelf.h"

#include "base/heap.h"
#include "window/event_clock.h"

#include <stdlib.h>

struct ShelfGroup {
    Entry entry;
    LIST(Kept) kept; // by start; those before `head` are gone
    size_t head;
    Deadline deadline;  // by the expiry of its first buffer
    bool has_forgotten; // some of its buffers are gone
    Reading before[];   // for each timeline, the last reading in the buffers that are gone
};

struct Shelf {
    const Job *job;
    Pool *buffers;
    Pool pool;
    Table groups;
    Heap by_expiry;
    Instant end;
    Span forgotten; // reaches over all that is gone; it is empty while nothing is
};

Shelf *shelf_new(const Job *job, Pool *pool) {
    Shelf *shelf = allocate(sizeof *shelf);
    *shelf = (Shelf){.job = job,
                     .buffers = pool,
                     .pool = {.entry_size = sizeof(ShelfGroup) + job->timelines.count * sizeof(Reading)},
                     .groups = {.pool = &shelf->pool},
                     .end = LONG_AGO,
                     .forgotten = {NEVER, LONG_AGO}};
    return shelf;
}

static void remove_group(Shelf *shelf, ShelfGroup *group) {
    free(group->kept.items);
    table_remove(&shelf->groups, group);
    pool_give_back(&shelf->pool, group);
}

void shelf_free(Shelf *shelf) {
    shelf_forget(shelf, NEVER);
    TABLE_EACH (ShelfGroup, group, &shelf->groups)
        remove_group(shelf, group);
    table_abandon(&shelf->groups);
    pool_free(&shelf->pool);
    free(shelf->by_expiry.items);
    free(shelf);
}

static bool is_empty(const ShelfGroup *group) {
    return group->head == group->kept.count;
}

// Timelines and --fill depend on what came before, however long ago that was.
static bool remembers_groups(const Shelf *shelf) {
    return shelf->job->timelines.count || shelf->job->fill;
}

static ShelfGroup *find_group(const Shelf *shelf, const Buffer *buffer) {
    return table_find(&shelf->groups, buffer_key(buffer), table_hash(buffer_key(buffer)));
}

static ShelfGroup *find_or_add_group(Shelf *shelf, Text key) {
    return table_find_or_add(&shelf->groups, key, table_hash(key));
}

// A group is out of the heap from here to end_change.
static void begin_change(Shelf *shelf, ShelfGroup *group) {
    if (!is_empty(group))
        heap_remove(&shelf->by_expiry, &group->deadline);
}

static void end_change(Shelf *shelf, ShelfGroup *group) {
    if (is_empty(group) && !remembers_groups(shelf)) {
        remove_group(shelf, group);
        return;
    }
    size_t live = group->kept.count - group->head;
    if (group->head >= live) {
        memmove(group->kept.items, group->kept.items + group->head, live * sizeof(Kept));
        group->kept.count = live;
        group->head = 0;
    }
    if (live > 0)
        heap_add(&shelf->by_expiry, &group->deadline, group->kept.items[group->head].expiry);
}

// The index of the first buffer that ends after an instant.
static size_t first_ending_after(const ShelfGroup *group, Instant instant) {
    size_t low = group->head, high = group->kept.count;
    if (low == high || group->kept.items[high - 1].span.end <= instant)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (group->kept.items[middle].span.end > instant)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

ShelfGroup *shelf_keep(Shelf *shelf, Kept kept) {
    ShelfGroup *group = find_or_add_group(shelf, buffer_key(kept.buffer));
    size_t at = first_ending_after(group, kept.span.start), count = group->kept.count;
    shelf->end = GREATER(shelf->end, kept.span.end);
    if (at < count && group->kept.items[at].span.start == kept.span.start) {
        buffer_merge(shelf->job, group->kept.items[at].buffer, kept.buffer);
        buffer_free(shelf->job, shelf->buffers, kept.buffer);
        return group;
    }
    bool is_first = at == group->head;
    if (is_first)
        begin_change(shelf, group);
    LIST_ADD(group->kept, kept);
    memmove(group->kept.items + at + 1, group->kept.items + at, (count - at) * sizeof(Kept));
    group->kept.items[at] = kept;
    if (is_first)
        end_change(shelf, group);
    return group;
}

Kept shelf_take(Shelf *shelf, Text key, uint32_t hash, Span span) {
    ShelfGroup *group = span.start < shelf->end ? table_find(&shelf->groups, key, hash) : NULL;
    size_t at = group ? first_ending_after(group, span.start) : 0;
    if (!group || at == group->kept.count || group->kept.items[at].span.start >= span.end)
        return (Kept){0};
    Kept taken = group->kept.items[at];
    begin_change(shelf, group);
    memmove(group->kept.items + at, group->kept.items + at + 1, (--group->kept.count - at) * sizeof(Kept));
    end_change(shelf, group);
    return taken;
}

Buffer *shelf_merge(const Shelf *shelf, const ShelfGroup *group, Span window) {
    size_t first = first_ending_after(group, window.start), end = first;
    while (end < group->kept.count && group->kept.items[end].span.start < window.end)
        end++;
    bool is_filled = shelf->job->fill && (first > group->head || group->has_forgotten);
    if (end == first && !is_filled)
        return NULL;
    Buffer *merged = pool_take(shelf->buffers, entry_key(&group->entry));
    for (size_t i = first; i < end; i++)
        buffer_merge(shelf->job, merged, group->kept.items[i].buffer);
    return merged;
}

Instant shelf_group_start(const Shelf *shelf, const Buffer *buffer) {
    const ShelfGroup *group = find_group(shelf, buffer);
    if (group && group->has_forgotten)
        return LONG_AGO;
    return group && !is_empty(group) ? group->kept.items[group->head].span.start : NEVER;
}

Instant shelf_end(const Shelf *shelf) {
    return shelf->end;
}

static Timeline *kept_timeline(const Shelf *shelf, const ShelfGroup *group, size_t at, size_t timeline) {
    return buffer_timeline(shelf->job, group->kept.items[at].buffer, timeline);
}

static Reading reading_before(const Shelf *shelf, const ShelfGroup *group, Instant start, size_t timeline) {
    for (size_t at = first_ending_after(group, start); at-- > group->head;) {
        Reading last = timeline_last(kept_timeline(shelf, group, at, timeline));
        if (last.exists)
            return last;
    }
    return group->before[timeline];
}

void shelf_frame(Shelf *shelf, Buffer *buffer, Span window) {
    const ShelfGroup *group = find_group(shelf, buffer);
    for (size_t i = 0; i < shelf->job->timelines.count; i++) {
        Reading before = group ? reading_before(shelf, group, window.start, i) : (Reading){0};
        timeline_frame(buffer_timeline(shelf->job, buffer, i), window, before);
    }
}

static void remember_last_readings(const Shelf *shelf, ShelfGroup *group, Buffer *buffer) {
    for (size_t i = 0; i < shelf->job->timelines.count; i++) {
        Reading last = timeline_last(buffer_timeline(shelf->job, buffer, i));
        if (last.exists && (!group->before[i].exists || last.time >= group->before[i].time))
            group->before[i] = last;
    }
}

void shelf_keep_last_readings(Shelf *shelf, Buffer *buffer) {
    remember_last_readings(shelf, find_or_add_group(shelf, buffer_key(buffer)), buffer);
}

// The start of the first kept buffer that has a reading after an instant, or NEVER.
static Instant start_of_next_reading(const Shelf *shelf, const ShelfGroup *group, Instant instant, size_t timeline) {
    for (size_t at = first_ending_after(group, instant); at < group->kept.count; at++)
        if (timeline_end(kept_timeline(shelf, group, at, timeline)) > instant)
            return group->kept.items[at].span.start;
    return NEVER;
}

Instant shelf_last_dependant(const Shelf *shelf, Buffer *late, Span span) {
    Instant last = span.start;
    for (size_t i = 0; i < shelf->job->timelines.count; i++) {
        const ShelfGroup *group = find_group(shelf, late);
        Instant end = timeline_end(buffer_timeline(shelf->job, late, i));
        if (end == LONG_AGO)
            continue;
        Instant next = group ? start_of_next_reading(shelf, group, end, i) : NEVER;
        last = GREATER(last, next);
    }
    return last;
}

ShelfGroup *shelf_next_group(const Shelf *shelf, const ShelfGroup *group) {
    return group ? table_next(&shelf->groups, group) : table_first(&shelf->groups);
}

void shelf_forget(Shelf *shelf, Instant expiry) {
    while (shelf->by_expiry.count > 0 && heap_first_due(&shelf->by_expiry) <= expiry) {
        ShelfGroup *group = OWNER_OF(shelf->by_expiry.items[0].deadline, ShelfGroup, deadline);
        begin_change(shelf, group);
        for (; !is_empty(group) && group->kept.items[group->head].expiry <= expiry; group->head++) {
            const Kept *kept = &group->kept.items[group->head];
            shelf->forgotten = span_union(shelf->forgotten, kept->span);
            remember_last_readings(shelf, group, kept->buffer);
            group->has_forgotten = true;
            buffer_free(shelf->job, shelf->buffers, kept->buffer);
        }
        end_change(shelf, group);
    }
}

void shelf_lose_all(Shelf *shelf, Instant end) {
    shelf_forget(shelf, NEVER);
    if (end != LONG_AGO)
        shelf->forgotten = span_union(shelf->forgotten, (Span){LONG_AGO, end});
}

bool shelf_may_lack(const Shelf *shelf, Span span) {
    return span.start < shelf->forgotten.end && shelf->forgotten.start < span.end;
}

static void save_groups(const Shelf *shelf, Bytes *out) {
    put_unsigned(out, shelf->groups.count);
    TABLE_EACH (ShelfGroup, group, &shelf->groups) {
        put_text(out, entry_key(&group->entry));
        put_unsigned(out, group->has_forgotten);
        for (size_t i = 0; i < shelf->job->timelines.count; i++)
            reading_save(out, group->before[i]);
    }
}

static void load_groups(Shelf *shelf, Decoder *in) {
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        ShelfGroup *group = find_or_add_group(shelf, group_take_key(shelf->job, in));
        group->has_forgotten = take_at_most(in, 1);
        for (size_t i = 0; i < shelf->job->timelines.count; i++)
            group->before[i] = reading_load(in);
    }
}

void shelf_save(const Shelf *shelf, Bytes *out) {
    put_signed(out, shelf->forgotten.end);
    if (shelf->forgotten.end != LONG_AGO)
        put_signed(out, shelf->forgotten.start);
    size_t count = 0;
    TABLE_EACH (ShelfGroup, group, &shelf->groups)
        count += group->kept.count - group->head;
    put_unsigned(out, count);
    TABLE_EACH (ShelfGroup, group, &shelf->groups) {
        for (const Kept *kept = group->kept.items + group->head; kept < LIST_END(group->kept); kept++) {
            put_span(out, kept->span);
            put_signed(out, kept->expiry - kept->span.end);
            buffer_save(shelf->job, kept->buffer, out);
        }
    }
    if (remembers_groups(shelf))
        save_groups(shelf, out);
}

void shelf_load(Shelf *shelf, Decoder *in) {
    shelf->forgotten.end = take_instant(in);
    if (shelf->forgotten.end != LONG_AGO)
        shelf->forgotten.start = take_instant(in);
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        Kept kept = {.span = take_span(in)};
        kept.expiry = kept.span.end + take_instant(in);
        in->failed |= kept.span.end == kept.span.start || kept.expiry < kept.span.end;
        kept.buffer = buffer_load(shelf->job, shelf->buffers, in);
        if (!kept.buffer)
            return;
        in->failed |= kept.buffer->records == 0;
        shelf_keep(shelf, kept);
    }
    if (remembers_groups(shelf))
        load_groups(shelf, in);
}
