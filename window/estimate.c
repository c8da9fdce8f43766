#include "window/estimate.h"

#include "time/zone.h"

#include <stdlib.h>

// Months and changes of the clock can put more windows in a stretch of time than the lengths say, but not this many
// times more.
enum { IRREGULAR_MARGIN = 3, FEW_ENTRIES = 1024 };

// How full a window is, is added up from the periods that it touches, which have this share of its length. To save
// doing that for each record, a period's amounts are rounded up by as much as this share of their limits.
enum { PERIODS_IN_WINDOW = 32, ROUNDINGS_IN_LIMIT = 1024 };

enum { RECORDS, BYTES, MEASURES };

typedef struct {
    Entry entry; // its key is the number of the period, and then the key of the group
    uint64_t amounts[MEASURES];
} Period;

typedef struct {
    Entry entry;
    Span times; // from its earliest record to its latest
    uint64_t windows;
} Group;

struct Estimate {
    const Job *job;
    size_t most_entries;
    // For --max-groups
    Pool pool;
    Table groups;
    Instant shortest_slide;
    uint64_t overlap; // the most windows that hold one instant
    uint64_t total;
    // For the other limits
    Pool period_pool;
    Table periods;
    Instant period_length;
    uint64_t most[MEASURES];     // that a buffer holds without being flushed; UINT64_MAX without a limit
    uint64_t rounding[MEASURES]; // the low bits that rounding up sets
    Bytes key;
};

static uint64_t rounding_for(uint64_t most) {
    uint64_t step = LESSER(most, MAX_COUNT) / ROUNDINGS_IN_LIMIT;
    return step ? (UINT64_MAX >> __builtin_clzll(step)) / 2 : 0;
}

Estimate *estimate_new(const Job *job) {
    const Calendar *calendar = &job->calendar;
    bool regular = zone_is_utc() && !calendar->length.months && !calendar->slide.months;
    Instant slide = regular ? calendar->slide.length : GREATER(calendar->slide.length / IRREGULAR_MARGIN, 1);
    Estimate *estimate = allocate(sizeof *estimate);
    Instant periods = LESSER(calendar->length.length / calendar->slide.length, PERIODS_IN_WINDOW);
    *estimate = (Estimate){.job = job,
                           .period_pool = {.entry_size = sizeof(Period)},
                           .periods = {.pool = &estimate->period_pool},
                           .period_length = calendar->length.length / GREATER(periods, 1),
                           // Taking 1 from an absent limit gives the greatest number.
                           .most = {LESSER(job->count - 1, job->max_buffer - 1), job->max_bytes ?: UINT64_MAX},
                           .pool = {.entry_size = sizeof(Group)},
                           .groups = {.pool = &estimate->pool},
                           .shortest_slide = slide,
                           .overlap = (uint64_t)(calendar->length.length / slide) + 1};
    for (size_t i = 0; i < MEASURES; i++)
        estimate->rounding[i] = rounding_for(estimate->most[i]);
    return estimate;
}

static void forget_all(Estimate *estimate) {
    TABLE_EACH (Period, period, &estimate->periods)
        pool_give_back(&estimate->period_pool, period);
    table_abandon(&estimate->periods);
    TABLE_EACH (Group, group, &estimate->groups)
        pool_give_back(&estimate->pool, group);
    table_abandon(&estimate->groups);
    estimate->total = 0;
}

void estimate_free(Estimate *estimate) {
    if (!estimate)
        return;
    forget_all(estimate);
    pool_free(&estimate->pool);
    pool_free(&estimate->period_pool);
    bytes_free(&estimate->key);
    free(estimate);
}

// A record adds at most `overlap` windows, and a group has no more than start between its first window and its last.
static void count_windows(Estimate *estimate, Text key, Instant time) {
    Group *group = table_find_or_add(&estimate->groups, key, table_hash(key));
    Span moment = {time, time};
    group->times = group->windows ? span_union(group->times, moment) : moment;
    Instant between = (group->times.end - group->times.start) / estimate->shortest_slide + 1;
    uint64_t windows = (uint64_t)LESSER(between, (Instant)group->windows) + estimate->overlap;
    estimate->total += windows - group->windows;
    group->windows = windows;
}

static Instant period_of(const Estimate *estimate, Instant time) {
    return time / estimate->period_length - (time % estimate->period_length < 0);
}

// Of the group whose key is in place.
static Text period_key(Estimate *estimate, Instant number) {
    memcpy(estimate->key.data, &number, sizeof number);
    return bytes_text(&estimate->key);
}

static void add_rounded(Estimate *estimate, Instant number, int sign, uint64_t *sums) {
    Text key = period_key(estimate, number);
    const Period *period = table_find(&estimate->periods, key, table_hash(key));
    for (size_t i = 0; i < MEASURES; i++)
        sums[i] += (uint64_t)sign * ((period ? period->amounts[i] : 0) | estimate->rounding[i]);
}

// Whether all the windows that touch a period stay within the limits. Those that start in one period are taken
// together.
static bool windows_have_room(Estimate *estimate, Instant number) {
    const Calendar *calendar = &estimate->job->calendar;
    Instant first = period_of(estimate, calendar_first_holding(calendar, number * estimate->period_length));
    uint64_t sums[MEASURES] = {0};
    for (Instant next = first; first <= number; add_rounded(estimate, first++, -1, sums)) {
        Instant last_start = calendar_floor(calendar, (first + 1) * estimate->period_length - 1);
        for (Instant last = period_of(estimate, calendar_end(calendar, last_start) - 1); next <= last; next++)
            add_rounded(estimate, next, 1, sums);
        if (sums[RECORDS] > estimate->most[RECORDS] || sums[BYTES] > estimate->most[BYTES])
            return false;
    }
    return true;
}

// False if that could fill a buffer.
static bool count_amounts(Estimate *estimate, Text group, Instant time, const uint64_t *amounts) {
    Instant number = period_of(estimate, time);
    estimate->key.size = 0;
    bytes_append(&estimate->key, &number, sizeof number);
    bytes_append(&estimate->key, group.data, group.size);
    Text key = bytes_text(&estimate->key);
    Period *period = table_find_or_add(&estimate->periods, key, table_hash(key));
    bool has_grown = false;
    for (size_t i = 0; i < MEASURES; i++) {
        uint64_t rounded = period->amounts[i] | estimate->rounding[i];
        period->amounts[i] = LESSER(period->amounts[i] + amounts[i], MAX_COUNT);
        has_grown |= period->amounts[i] > rounded;
    }
    return !has_grown || windows_have_room(estimate, number);
}

static bool count(Estimate *estimate, Text group, Instant time, const uint64_t *amounts) {
    const Job *job = estimate->job;
    if (job->max_groups)
        count_windows(estimate, group, time);
    return !(job->count || job->max_buffer || job->max_bytes) || count_amounts(estimate, group, time, amounts);
}

static size_t count_entries(const Estimate *estimate) {
    return estimate->groups.count + estimate->periods.count;
}

bool estimate_add(Estimate *estimate, const Record *record, Instant time) {
    return count(estimate, record->key, time, (uint64_t[]){1, record->size}) &&
           estimate->total <= estimate->job->max_groups && count_entries(estimate) <= estimate->most_entries;
}

// Without some room to spare, it would be renewed for every record.
static uint64_t with_room_to_spare(uint64_t most) {
    return most - most / 16;
}

bool estimate_renew(Estimate *estimate, const Buffers *buffers, const PlacedList *slices, const Record *record,
                    Instant time) {
    forget_all(estimate);
    uint64_t most[MEASURES];
    memcpy(most, estimate->most, sizeof most);
    for (size_t i = 0; i < MEASURES; i++)
        estimate->most[i] = with_room_to_spare(most[i]);
    bool has_room = count(estimate, record->key, time, (uint64_t[]){1, record->size});
    for (const Placed *slice = slices->items; has_room && slice < LIST_END(*slices); slice++) {
        uint64_t bytes = estimate->job->max_bytes ? ties_of(buffers, slice->buffer)->bytes : 0;
        has_room = count(estimate, buffer_key(slice->buffer), slice->place.span.start,
                         (uint64_t[]){slice->buffer->records, bytes});
    }
    memcpy(estimate->most, most, sizeof most);
    estimate->most_entries = count_entries(estimate) + slices->count + FEW_ENTRIES;
    return has_room && estimate->total <= with_room_to_spare(estimate->job->max_groups);
}
