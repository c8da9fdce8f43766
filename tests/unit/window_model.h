// What window.h should do, in the plainest way: one list of buffers that keep their records, searched whole at every
// step. It shares only time/calendar.h with the real thing.
#pragma once

#include "tests/unit/window_rig.h"

enum { GROUPS = 4, DISCARDED_VALUE = 3, MOST_HELD = 4096 };

typedef struct {
    int id; // rises from record to record
    int group;
    int value; // for --batch; 0 is null
    bool signal, filtered;
    Instant time;
    size_t size;
} Event;

typedef struct {
    int group;
    Span span;
    bool late, chosen;
    LIST(int) ids; // none, if it only shows that a window needs no filling
    uint64_t bytes;
} Held;

typedef struct {
    const Job *job;
    bool live;
    Moment now;
    Instant started, newest, clock, lag, counted_silence, first_live_end, closed;
    Held *held; // room for MOST_HELD
    size_t held_count;
    struct {
        int batch;
        bool is_filled;
        Instant closed_until;
    } groups[GROUPS];
    Instant next_to_fill;
    Rows rows;
    uint64_t round, late, rejected;
    uint64_t placings; // of a record in a window
} Model;

static Model model_new(const Job *job, Instant wall, bool live) {
    Model model = {.job = job, .live = live, .now = {wall, wall}, .started = wall};
    model.held = reallocate(NULL, MOST_HELD, sizeof(Held));
    model.newest = model.clock = LONG_AGO;
    model.closed = job->time ? LONG_AGO : wall;
    model.first_live_end = model.next_to_fill = NEVER;
    for (int group = 0; group < GROUPS; group++)
        model.groups[group].closed_until = LONG_AGO;
    return model;
}

// Of either collect_field(id), or count(), sum(id), first(id) and last(id).
static uint64_t results_of(const Job *job, const Held *held) {
    Bytes json = {0};
    const int *ids = held->ids.items;
    size_t count = held->ids.count;
    if (job->results.count == 1) {
        bytes_push(&json, '[');
        for (size_t i = 0; i < count; i++)
            bytes_format(&json, i ? ",%d" : "%d", ids[i]);
        bytes_append_string(&json, "],");
    } else if (count == 0) {
        bytes_append_string(&json, "0,0,null,null,");
    } else {
        long sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += ids[i];
        bytes_format(&json, "%zu,%ld,%d,%d,", count, sum, ids[0], ids[count - 1]);
    }
    uint64_t hash = hash_stable(bytes_text(&json));
    bytes_free(&json);
    return hash;
}

static void write_row(Model *model, const Held *held, Reason reason) {
    const Job *job = model->job;
    Span span = held->span;
    Instant skew = model->now.wall - model->now.steady;
    if (!job->time && job->windows != WINDOWS_ALIGNED)
        span = (Span){span.start + skew, job->windows == WINDOWS_GAP ? span.end + skew : model->now.wall};
    bool cut_short = reason == REASON_SIGNAL && job_has_spans(job);
    RowMark mark = held->late ? MARK_LATE : cut_short ? MARK_PARTIAL : MARK_NONE;
    LIST_ADD(model->rows, (Row){held->group, model->groups[held->group].batch, span, held->late ? REASON_LATE : reason,
                                mark, held->ids.count, model->round, results_of(job, held)});
}

static int first_id(const Held *held) {
    return held->ids.count ? held->ids.items[0] : 0;
}

static void remove_held(Model *model, Held *held) {
    free(held->ids.items);
    memmove(held, held + 1, (size_t)(model->held + --model->held_count - held) * sizeof *held);
}

static void flush_chosen(Model *model, Reason reason, bool early) {
    for (;;) {
        Held *next = NULL;
        for (Held *held = model->held; held < model->held + model->held_count; held++) {
            if (held->chosen && (!next || held->span.start < next->span.start ||
                                 (held->span.start == next->span.start && first_id(held) < first_id(next))))
                next = held;
        }
        if (!next)
            return;
        if (next->ids.count > 0)
            write_row(model, next, reason);
        if (early && model->job->fill && !next->late)
            next->ids.count = next->bytes = next->chosen = 0;
        else
            remove_held(model, next);
    }
}

static void flush_one(Model *model, Held *held, Reason reason) {
    held->chosen = true;
    model->round++;
    flush_chosen(model, reason, true);
}

static Instant due_of(const Job *job, const Held *held) {
    Instant length = job->calendar.length.length, timer = length ? held->span.start + length : NEVER;
    if (job->windows == WINDOWS_ALIGNED)
        return held->span.end;
    return job->windows == WINDOWS_GAP ? LESSER(held->span.end + job->gap + 1, timer) : timer;
}

static Held *find_held(Model *model, int group, Instant start, bool late) {
    for (Held *held = model->held; held < model->held + model->held_count; held++) {
        if (held->group == group && held->late == late &&
            (held->span.start == start || model->job->windows != WINDOWS_ALIGNED))
            return held;
    }
    return NULL;
}

// Writes the empty rows of the windows that are due, and returns whether there are any such windows.
static bool fill_due(Model *model, Instant closed, Reason reason) {
    const Calendar *calendar = &model->job->calendar;
    Instant start = model->next_to_fill, last = LONG_AGO;
    for (Held *held = model->held; held < model->held + model->held_count; held++) {
        start = held->late ? start : LESSER(start, held->span.start);
        last = held->late ? last : GREATER(last, held->span.start);
    }
    bool any = false;
    for (; start != NEVER && (closed == NEVER ? start <= last : calendar_end(calendar, start) <= closed);
         start = calendar_next(calendar, start)) {
        bool is_new = model->next_to_fill == NEVER || start >= model->next_to_fill;
        for (int group = 0; group < GROUPS; group++) {
            if (find_held(model, group, start, false))
                model->groups[group].is_filled = true;
            else if (is_new && model->groups[group].is_filled)
                write_row(model, &(Held){.group = group, .span = {start, calendar_end(calendar, start)}}, reason);
        }
        model->next_to_fill = is_new ? calendar_next(calendar, start) : model->next_to_fill;
        any = true;
    }
    if (closed == NEVER && model->next_to_fill != NEVER) {
        Instant future = calendar_next(calendar, GREATER(model->now.wall, model->closed));
        model->next_to_fill = LESSER(model->next_to_fill, future);
    }
    return any;
}

// With NEVER it flushes all.
static void model_close(Model *model, Instant closed, Reason reason) {
    const Job *job = model->job;
    model->round++;
    bool any = (job->fill && fill_due(model, closed, reason)) || closed == NEVER;
    for (Held *held = model->held; held < model->held + model->held_count; held++) {
        held->chosen = !held->late && due_of(job, held) <= closed;
        any |= held->chosen;
        Instant *until = &model->groups[held->group].closed_until;
        if (held->chosen && job->gap && job->time && closed != NEVER)
            *until = GREATER(*until, held->span.end + job->gap);
    }
    for (Held *held = model->held; held < model->held + model->held_count; held++)
        held->chosen |= any && held->late;
    flush_chosen(model, reason, false);
}

static bool closes_as_it_reads(const Model *model) {
    LatenessKind kind = model->job->lateness_kind;
    return kind == LATENESS_GIVEN || (kind == LATENESS_DEFAULT && model->live);
}

static void follow_clock(Model *model) {
    if (!closes_as_it_reads(model) || model->clock == LONG_AGO)
        return;
    bool given = model->job->lateness_kind == LATENESS_GIVEN;
    Instant closed =
        model->clock - (given ? model->job->lateness : GREATER(5 * SECOND, LESSER(model->lag, 10 * MINUTE)));
    if (given || closed >= model->first_live_end)
        model->closed = GREATER(model->closed, closed);
    model_close(model, model->closed, REASON_WINDOW);
}

static void flush_stranded(Model *model) {
    bool any_open = model->next_to_fill != NEVER;
    for (Held *held = model->held; held < model->held + model->held_count; held++)
        any_open |= !held->late;
    for (Held *held = model->held; held < model->held + model->held_count; held++)
        held->chosen = !any_open;
    model->round++;
    flush_chosen(model, REASON_LATE, false);
}

static void model_advance(Model *model, Moment now, Instant silence) {
    model->now = now;
    if (!model->job->time) {
        model->closed = GREATER(model->closed, model->job->windows == WINDOWS_ALIGNED ? now.wall : now.steady);
        model_close(model, model->closed, REASON_WINDOW);
        return;
    }
    Instant counted = silence >= 100 * MILLISECOND ? silence : 0;
    if (model->clock != LONG_AGO) {
        Instant run_on = model->clock + (counted ? counted - model->counted_silence : 0);
        model->clock = GREATER(model->clock, LESSER(GREATER(run_on, model->newest), now.wall));
    }
    model->counted_silence = counted;
    follow_clock(model);
    if (silence >= 5 * SECOND)
        flush_stranded(model);
}

static void observe(Model *model, Instant time) {
    if (time <= model->now.wall + 5 * MINUTE) {
        model->newest = GREATER(model->newest, time);
        model->clock = GREATER(model->clock, LESSER(time, model->now.wall));
    }
    model->lag = GREATER(model->lag, model->clock - time);
    follow_clock(model);
}

static void expect_row(Model *model, Instant end) {
    if (end > model->started)
        model->first_live_end = LESSER(model->first_live_end, end);
}

static bool is_too_full(const Job *job, const Held *held, const Event *event) {
    return held && job->max_bytes && held->ids.count > 0 && held->bytes + event->size > job->max_bytes;
}

// Makes way for one more buffer with records.
static void keep_to_max_groups(Model *model) {
    Held *oldest = NULL;
    uint64_t open = 0;
    for (Held *held = model->held; held < model->held + model->held_count; held++) {
        open += held->ids.count > 0;
        if (held->ids.count > 0 && (!oldest || first_id(held) < first_id(oldest) ||
                                    (first_id(held) == first_id(oldest) && held->span.start < oldest->span.start)))
            oldest = held;
    }
    if (model->job->max_groups && open >= model->job->max_groups)
        flush_one(model, oldest, REASON_GROUPS);
}

static Held *open_held(Model *model, int group, Span span, bool late) {
    CHECK(model->held_count < MOST_HELD, "the model is full");
    model->held[model->held_count] = (Held){.group = group, .span = span, .late = late};
    return &model->held[model->held_count++];
}

static void put(Model *model, Held *held, const Event *event) {
    LIST_ADD(held->ids, event->id);
    held->bytes += event->size;
    model->placings++;
    if (held->ids.count == model->job->count)
        flush_one(model, held, REASON_COUNT);
    else if (held->ids.count == model->job->max_buffer)
        flush_one(model, held, REASON_BUFFER);
}

static void add_to_window(Model *model, const Event *event, Span span, bool late) {
    Held *held = find_held(model, event->group, span.start, late);
    if (is_too_full(model->job, held, event))
        flush_one(model, held, REASON_BYTES);
    held = find_held(model, event->group, span.start, late);
    if (!held || held->ids.count == 0)
        keep_to_max_groups(model);
    held = find_held(model, event->group, span.start, late);
    put(model, held ? held : open_held(model, event->group, span, late), event);
}

static Instant first_window_holding(const Calendar *calendar, Instant time) {
    Instant start = calendar_floor(calendar, time);
    while (calendar_end(calendar, calendar_floor(calendar, start - 1)) > time)
        start = calendar_floor(calendar, start - 1);
    return start;
}

static void add_aligned(Model *model, const Event *event, Instant time) {
    const Calendar *calendar = &model->job->calendar;
    Instant first = first_window_holding(calendar, time);
    Instant first_live_end = calendar_end(calendar, first_window_holding(calendar, model->started));
    model->late += calendar_end(calendar, first) <= model->closed;
    for (Instant start = first; start <= time; start = calendar_next(calendar, start)) {
        Span span = {start, calendar_end(calendar, start)};
        bool late = span.end <= model->closed;
        if (!late)
            expect_row(model, model->job->fill ? GREATER(span.end, first_live_end) : span.end);
        if (late && model->job->fill) {
            model->groups[event->group].is_filled = true;
            if (model->next_to_fill == NEVER)
                model->next_to_fill = first_window_holding(calendar, model->closed);
        }
        add_to_window(model, event, span, late);
    }
}

// The group's sessions within the gap of a time, the older first. There are at most two.
static size_t find_sessions(Model *model, int group, Instant time, bool late, Held *found[2]) {
    size_t count = 0;
    for (Held *held = model->held; held < model->held + model->held_count; held++) {
        if (held->group == group && held->late == late && time >= held->span.start - model->job->gap &&
            time <= held->span.end + model->job->gap)
            found[count++] = held;
    }
    return count;
}

static int compare_ids(const void *left, const void *right) {
    return ORDER_OF(*(const int *)left, *(const int *)right);
}

static void join_or_flush(Model *model, Held *older, Held *newer, const Event *event) {
    const Job *job = model->job;
    uint64_t records = older->ids.count + newer->ids.count + 1;
    if (job->count && records > job->count) {
        flush_one(model, older, REASON_COUNT);
    } else if (job->max_buffer && records > job->max_buffer) {
        flush_one(model, older, REASON_BUFFER);
    } else if (job->max_bytes && older->bytes + newer->bytes + event->size > job->max_bytes) {
        flush_one(model, older, REASON_BYTES);
    } else {
        for (size_t i = 0; i < newer->ids.count; i++)
            LIST_ADD(older->ids, newer->ids.items[i]);
        qsort(older->ids.items, older->ids.count, sizeof(int), compare_ids);
        older->bytes += newer->bytes;
        older->span = (Span){LESSER(older->span.start, newer->span.start), GREATER(older->span.end, newer->span.end)};
        remove_held(model, newer);
    }
}

static void add_to_session(Model *model, const Event *event, Instant time) {
    const Job *job = model->job;
    Held *near[2];
    size_t count;
    bool late;
    for (;;) {
        late = find_sessions(model, event->group, time, false, near) == 0 &&
               (time + job->gap < model->closed || time <= model->groups[event->group].closed_until);
        count = find_sessions(model, event->group, time, late, near);
        if (count == 2)
            join_or_flush(model, near[0], near[1], event);
        else if (count == 1 && is_too_full(job, near[0], event))
            flush_one(model, near[0], REASON_BYTES);
        else
            break;
    }
    if (count == 0) {
        keep_to_max_groups(model);
        near[0] = open_held(model, event->group, (Span){time, time}, late);
    }
    near[0]->span = (Span){LESSER(near[0]->span.start, time), GREATER(near[0]->span.end, time)};
    model->late += late;
    if (!late)
        expect_row(model, time + job->gap + 1);
    put(model, near[0], event);
}

// Whether the record is data.
static bool detect_batch(Model *model, const Event *event) {
    const Job *job = model->job;
    int *batch = &model->groups[event->group].batch;
    model->rejected += event->value == 0;
    if (event->value == 0 || (job->batch.discard && *batch && event->value == DISCARDED_VALUE))
        return false;
    if (event->value != *batch) {
        for (Held *held = model->held; held < model->held + model->held_count; held++)
            held->chosen = held->group == event->group;
        model->round++;
        flush_chosen(model, REASON_BATCH, true);
        *batch = event->value;
    }
    return !(job->batch.signal && event->signal);
}

static void model_read(Model *model, const Event *event) {
    const Job *job = model->job;
    if (job->time && event->filtered && event->time >= model->started)
        expect_row(model, job->gap ? event->time + job->gap + 1
                                   : calendar_end(&job->calendar, first_window_holding(&job->calendar, event->time)));
    if (job->time)
        observe(model, event->time);
    if (event->filtered || (job->batch.value && !detect_batch(model, event)))
        return;
    Instant time = job->time ? event->time : model->closed;
    if (job->windows == WINDOWS_ALIGNED)
        add_aligned(model, event, time);
    else if (job->windows == WINDOWS_GAP)
        add_to_session(model, event, time);
    else
        add_to_window(model, event, (Span){time, time}, false);
}

static void model_free(Model *model) {
    for (Held *held = model->held; held < model->held + model->held_count; held++)
        free(held->ids.items);
    free(model->held);
    free(model->rows.items);
}
