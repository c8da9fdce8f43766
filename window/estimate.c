#include "window/estimate.h"

#include "time/zone.h"

#include <stdlib.h>

// Months and changes of the clock can put more windows in a stretch of time than the lengths say, but not this many
// times more.
enum { IRREGULAR_MARGIN = 3, FEW_GROUPS = 1024 };

typedef struct {
    Entry entry;
    Span times; // from its earliest record to its latest
    uint64_t windows;
} Group;

struct Estimate {
    Pool pool;
    Table groups;
    Instant shortest_slide;
    uint64_t overlap; // the most windows that hold one instant
    uint64_t total;
    size_t most_groups;
};

Estimate *estimate_new(const Calendar *calendar) {
    bool regular = zone_is_utc() && !calendar->length.months && !calendar->slide.months;
    Instant slide = regular ? calendar->slide.length : GREATER(calendar->slide.length / IRREGULAR_MARGIN, 1);
    Estimate *estimate = allocate(sizeof *estimate);
    *estimate = (Estimate){.pool = {.entry_size = sizeof(Group)},
                           .groups = {.pool = &estimate->pool},
                           .shortest_slide = slide,
                           .overlap = (uint64_t)(calendar->length.length / slide) + 1};
    return estimate;
}

static void forget_groups(Estimate *estimate) {
    TABLE_EACH (Group, group, &estimate->groups)
        pool_give_back(&estimate->pool, group);
    table_abandon(&estimate->groups);
    estimate->total = 0;
}

void estimate_free(Estimate *estimate) {
    if (!estimate)
        return;
    forget_groups(estimate);
    pool_free(&estimate->pool);
    free(estimate);
}

// A record adds at most `overlap` windows, and a group has no more than start between its first window and its last.
uint64_t estimate_add(Estimate *estimate, Text key, Instant time) {
    Group *group = table_find_or_add(&estimate->groups, key, table_hash(key));
    Span moment = {time, time};
    group->times = group->windows ? span_union(group->times, moment) : moment;
    Instant between = (group->times.end - group->times.start) / estimate->shortest_slide + 1;
    uint64_t windows = (uint64_t)LESSER(between, (Instant)group->windows) + estimate->overlap;
    estimate->total += windows - group->windows;
    group->windows = windows;
    return estimate->total;
}

void estimate_renew(Estimate *estimate, const PlacedList *pieces) {
    forget_groups(estimate);
    for (size_t i = 0; i < pieces->count; i++)
        estimate_add(estimate, buffer_key(pieces->items[i].buffer), pieces->items[i].place.span.start);
    estimate->most_groups = estimate->groups.count + pieces->count + FEW_GROUPS;
}

bool estimate_is_stale(const Estimate *estimate) {
    return estimate->groups.count > estimate->most_groups;
}
