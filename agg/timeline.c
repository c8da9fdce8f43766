// Both aggregates are sums over neighbouring readings, so a reading that comes out of order needs its neighbours. They
// are kept in a log of differences, at a few bytes each, until they are condensed: summed up into one stretch.
// The older part of a long log may be on disk.
#include "agg/timeline.h"

#include "agg/families.h"
#include "base/budget.h"
#include "base/scratch.h"
#include "base/sorter.h"

#include <stdlib.h>

enum { FEWEST_TO_CONDENSE = 4096, ACCURACIES = DECIMAL_APPROXIMATE + 1, NUMBERS_IN_A_READING = 3 };

// Consecutive readings, summed up. It is empty when zeroed.
typedef struct {
    Reading first, last;
    Decimal growth; // as a counter
    Decimal area;   // as a gauge: each value times the nanoseconds until the next
} Stretch;

// The log holds how each reading differs from the one before, so its writer and its reader both remember that one.
typedef struct {
    Reading reading;
    Instant interval; // since the reading before it
} LogPosition;

typedef struct {
    Pile on_disk;
    Bytes bytes;
    LogPosition end;
    uint64_t count;
    Instant newest;
    bool unsorted;
} Log;

typedef struct {
    Decoder in;
    PileReader on_disk;
    const Bytes *in_memory; // NULL once it has come to those
    LogPosition position;
} LogReader;

struct Timeline {
    Stretch condensed;
    Log log;                  // the readings after those
    uint64_t next_condensing; // the size of the log at which that is worth trying again
    Span window;
    Reading before;
};

static void append_stretch(Stretch *stretch, const Stretch *next) {
    if (!next->first.exists)
        return;
    if (!stretch->first.exists) {
        *stretch = *next;
        return;
    }
    Reading from = stretch->last, to = next->first;
    // A counter that falls has started again from 0.
    Decimal step = decimal_compare(to.value, from.value) < 0 ? to.value : decimal_subtract(to.value, from.value);
    Decimal held = decimal_multiply(from.value, decimal_from(to.time - from.time, 0));
    stretch->growth = decimal_add(decimal_add(stretch->growth, step), next->growth);
    stretch->area = decimal_add(decimal_add(stretch->area, held), next->area);
    stretch->last = next->last;
}

static void append_reading(Stretch *stretch, Reading reading) {
    append_stretch(stretch, &(Stretch){.first = reading, .last = reading});
}

static void log_free(Log *log) {
    pile_free(&log->on_disk);
    bytes_free(&log->bytes);
    *log = (Log){0};
}

// A chunk holds whole readings. The last byte of a number is the one without its high bit.
static void log_evict(Log *log) {
    size_t start = 0, numbers = 0;
    for (size_t end = 1; end <= log->bytes.size; end++) {
        bool ends_reading = (uint8_t)log->bytes.data[end - 1] < 0x80 && ++numbers % NUMBERS_IN_A_READING == 0;
        if (ends_reading && (end - start >= PILE_CHUNK_SIZE || end == log->bytes.size)) {
            pile_add(&log->on_disk, (Text){log->bytes.data + start, end - start});
            start = end;
        }
    }
    bytes_free(&log->bytes);
}

static void log_add(Log *log, Reading reading) {
    size_t capacity = log->bytes.capacity;
    const Reading *previous = &log->end.reading;
    Instant interval = reading.time - previous->time;
    put_signed(&log->bytes, interval - log->end.interval);
    // The difference of two coefficients may wrap around, and then the reader's sum wraps back.
    put_signed(&log->bytes,
               (Coefficient)((Magnitude)reading.value.coefficient - (Magnitude)previous->value.coefficient));
    put_signed(&log->bytes, (Coefficient)reading.value.exponent * ACCURACIES + reading.value.accuracy);
    log->unsorted |= log->count > 0 && interval < 0;
    log->newest = log->count++ > 0 ? GREATER(log->newest, reading.time) : reading.time;
    log->end = (LogPosition){reading, interval};
    if (UNLIKELY(log->bytes.capacity > capacity) && budget_is_outgrown(log->bytes.capacity, 0))
        log_evict(log);
}

// It must be read to the end.
static LogReader log_reader(const Log *log) {
    return (LogReader){.on_disk = pile_reader(&log->on_disk), .in_memory = &log->bytes};
}

// Moves on to the next chunk. False if there is none.
static bool read_on(LogReader *reader) {
    Text chunk = pile_next(&reader->on_disk);
    if (chunk.size == 0 && reader->in_memory) {
        chunk = (Text){reader->in_memory->data, reader->in_memory->size};
        reader->in_memory = NULL;
    }
    if (chunk.size > 0)
        reader->in = (Decoder){.next = chunk.data, .end = chunk.data + chunk.size};
    return chunk.size > 0;
}

// After the last reading it gives one that does not exist.
static Reading log_next(LogReader *reader) {
    if (UNLIKELY(reader->in.next == reader->in.end) && !read_on(reader))
        return (Reading){0};
    Reading *reading = &reader->position.reading;
    reading->exists = true;
    reading->time += reader->position.interval += take_signed(&reader->in);
    Magnitude difference = (Magnitude)take_signed(&reader->in);
    reading->value.coefficient = (Coefficient)((Magnitude)reading->value.coefficient + difference);
    int32_t form = (int32_t)take_signed(&reader->in), accuracy = (form % ACCURACIES + ACCURACIES) % ACCURACIES;
    reading->value.exponent = (form - accuracy) / ACCURACIES;
    reading->value.accuracy = (Accuracy)accuracy;
    return *reading;
}

typedef struct {
    Instant time;
    Decimal value;
    size_t position;
} NumberedReading;

static int compare_readings(const void *left, const void *right) {
    const NumberedReading *a = left, *b = right;
    return a->time != b->time ? ORDER_OF(a->time, b->time) : ORDER_OF(a->position, b->position);
}

static void log_sort_on_disk(Log *log) {
    Sorter *sorter = sorter_new();
    LogReader reader = log_reader(log);
    for (Reading reading; (reading = log_next(&reader)).exists; sorter_end(sorter)) {
        char key[INSTANT_KEY_SIZE + TEXT_PADDING];
        key_put_instant(key, reading.time);
        bytes_append(sorter_begin(sorter, (Text){key, INSTANT_KEY_SIZE}), &reading.value, sizeof reading.value);
    }
    log_free(log);
    sorter_read_ahead(sorter);
    while (sorter_size(sorter) > 0) {
        Sorted sorted = sorter_take(sorter);
        Reading reading = {.time = key_instant(sorted.key.data), .exists = true};
        memcpy(&reading.value, sorted.body.data, sizeof reading.value);
        log_add(log, reading);
    }
    sorter_free(sorter);
}

static void log_sort(Log *log) {
    if (!log->unsorted)
        return;
    size_t count = log->count;
    // qsort takes as much again.
    if (budget_is_outgrown(0, 2 * count * sizeof(NumberedReading))) {
        log_sort_on_disk(log);
        return;
    }
    NumberedReading *all = reallocate(NULL, count, sizeof *all);
    LogReader reader = log_reader(log);
    for (size_t i = 0; i < count; i++) {
        Reading reading = log_next(&reader);
        all[i] = (NumberedReading){reading.time, reading.value, i};
    }
    qsort(all, count, sizeof *all, compare_readings);
    log_free(log);
    for (size_t i = 0; i < count; i++)
        log_add(log, (Reading){all[i].time, all[i].value, true});
    free(all);
}

static void condense_before(Timeline *timeline, Instant end) {
    log_sort(&timeline->log);
    Log rest = {0};
    LogReader reader = log_reader(&timeline->log);
    for (Reading reading; (reading = log_next(&reader)).exists;) {
        if (reading.time < end)
            append_reading(&timeline->condensed, reading);
        else
            log_add(&rest, reading);
    }
    log_free(&timeline->log);
    timeline->log = rest;
}

void timeline_add(Timeline *timeline, Value number, Instant time) {
    if (!value_is_null(number))
        log_add(&timeline->log, (Reading){time, value_decimal(number), true});
}

void timeline_append(Timeline *timeline, Value number) {
    if (!value_is_null(number))
        append_reading(&timeline->condensed, (Reading){0, value_decimal(number), true});
}

static Stretch whole_of(Timeline *timeline) {
    Stretch whole = timeline->condensed;
    log_sort(&timeline->log);
    LogReader reader = log_reader(&timeline->log);
    for (Reading reading; (reading = log_next(&reader)).exists;)
        append_reading(&whole, reading);
    return whole;
}

void timeline_append_all(Timeline *timeline, Timeline *next) {
    Stretch stretch = whole_of(next);
    append_stretch(&timeline->condensed, &stretch);
}

bool timeline_condense(Timeline *timeline, Instant end) {
    uint64_t count = timeline->log.count;
    if (count < GREATER(timeline->next_condensing, FEWEST_TO_CONDENSE))
        return false;
    condense_before(timeline, end);
    timeline->next_condensing = 2 * timeline->log.count;
    return timeline->log.count < count;
}

Instant timeline_end(const Timeline *timeline) {
    if (timeline->log.count > 0)
        return timeline->log.newest;
    return timeline->condensed.last.exists ? timeline->condensed.last.time : LONG_AGO;
}

Reading timeline_last(Timeline *timeline) {
    log_sort(&timeline->log);
    return timeline->log.count > 0 ? timeline->log.end.reading : timeline->condensed.last;
}

void timeline_frame(Timeline *timeline, Span window, Reading before) {
    timeline->window = window;
    timeline->before = before;
}

// Condenses the readings of the log that come before the stretch, and then the stretch. None may lie within it.
static void condense_through(Timeline *timeline, const Stretch *stretch) {
    if (!stretch->first.exists)
        return;
    condense_before(timeline, stretch->first.time);
    append_stretch(&timeline->condensed, stretch);
}

static void merge_timeline(void *into, const void *from) {
    Timeline *timeline = into;
    const Timeline *other = from;
    LogReader reader = log_reader(&other->log);
    Stretch own = timeline->condensed;
    bool follows_own = !other->condensed.first.exists;
    for (Reading reading; (reading = log_next(&reader)).exists;) {
        log_add(&timeline->log, reading);
        follows_own &= reading.time >= own.last.time;
    }
    if (follows_own)
        return;
    bool other_is_first = other->condensed.first.time < own.first.time;
    timeline->condensed = (Stretch){0};
    condense_through(timeline, other_is_first ? &other->condensed : &own);
    condense_through(timeline, other_is_first ? &own : &other->condensed);
}

void reading_save(Bytes *out, Reading reading) {
    put_unsigned(out, reading.exists);
    if (!reading.exists)
        return;
    put_signed(out, reading.time);
    decimal_save(out, reading.value);
}

Reading reading_load(Decoder *in) {
    if (!take_at_most(in, 1))
        return (Reading){0};
    Instant time = take_within(in, FURTHEST_INSTANT);
    return (Reading){time, decimal_load(in), true};
}

static void save_timeline(const void *state, Bytes *out) {
    const Timeline *timeline = state;
    reading_save(out, timeline->condensed.first);
    if (timeline->condensed.first.exists) {
        reading_save(out, timeline->condensed.last);
        decimal_save(out, timeline->condensed.growth);
        decimal_save(out, timeline->condensed.area);
    }
    put_unsigned(out, timeline->log.count);
    LogReader reader = log_reader(&timeline->log);
    Instant previous = 0;
    for (Reading reading; (reading = log_next(&reader)).exists; previous = reading.time) {
        put_signed(out, reading.time - previous);
        decimal_save(out, reading.value);
    }
}

static void load_timeline(void *state, Decoder *in) {
    Timeline *timeline = state;
    timeline->condensed.first = reading_load(in);
    if (timeline->condensed.first.exists) {
        timeline->condensed.last = reading_load(in);
        timeline->condensed.growth = decimal_load(in);
        timeline->condensed.area = decimal_load(in);
    }
    Instant time = 0;
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        time += take_within(in, 2 * FURTHEST_INSTANT);
        in->failed |= time < -FURTHEST_INSTANT || time > FURTHEST_INSTANT;
        log_add(&timeline->log, (Reading){time, decimal_load(in), true});
    }
}

static void release_timeline(void *state) {
    log_free(&((Timeline *)state)->log);
}

static bool evict_timeline(void *state, size_t least) {
    Log *log = &((Timeline *)state)->log;
    if (log->bytes.capacity >= least)
        log_evict(log);
    return !pile_is_empty(&log->on_disk);
}

const Accumulator timeline_accumulator = {
    .name = "timeline",
    .size = sizeof(Timeline),
    .arguments = {ARGUMENT_NUMBER},
    .grows = true,
    .merge = merge_timeline,
    .save = save_timeline,
    .load = load_timeline,
    .release = release_timeline,
    .evict = evict_timeline,
};

// All the readings, after the one from before the window, which is moved up to the window's start.
static Stretch sum_up(Timeline *timeline) {
    Stretch own = whole_of(timeline), whole = {0};
    Reading before = timeline->before;
    before.exists &= !own.first.exists || before.time <= own.first.time;
    before.time = timeline->window.start != LONG_AGO ? timeline->window.start : own.first.time;
    append_reading(&whole, before);
    append_stretch(&whole, &own);
    return whole;
}

Value finish_increase(void *state, Finishing *finishing) {
    return value_of_decimal(sum_up(state).growth, finishing->arena);
}

Value finish_time_avg(void *state, Finishing *finishing) {
    Stretch whole = sum_up(state);
    if (!whole.last.exists)
        return NULL_VALUE;
    Instant end = GREATER(((Timeline *)state)->window.end, whole.last.time);
    append_reading(&whole, (Reading){end, whole.last.value, true});
    Decimal mean;
    if (!decimal_divide(whole.area, decimal_from(end - whole.first.time, 0), &mean))
        mean = whole.last.value;
    return value_of_decimal(mean, finishing->arena);
}
