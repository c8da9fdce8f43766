// Drives window.h as the fold does, but with made-up time, and keeps what comes out.
#pragma once

#include "compile/read_job.h"
#include "record/extract.h"
#include "tests/unit/unit.h"
#include "time/timestamp.h"
#include "window.h"
#include "json/write.h"

#include <getopt.h>

typedef struct {
    int group;
    int batch; // 0 for none
    Span span;
    Reason reason;
    RowMark mark;
    uint64_t records, round;
    uint64_t results; // a hash of their JSON, each with a comma after it
} Row;

typedef LIST(Row) Rows;

typedef struct {
    char *command; // in words, which the job borrows
    Job job;
    Extractor *extractor;
    Items items;
    Windows *windows;
    bool live;
    Moment now;
    Instant silence;
    Rows rows;
    uint64_t rejected;
    uint64_t late_before; // records, in the windows that rig_resume has replaced
    uint64_t notices[NOTICE_NEVER_ELAPSED + 1];
    Span noticed; // by the latest notice
} Rig;

static inline Instant instant_of(const char *text) {
    Instant instant;
    CHECK(!timestamp_read_date(text_of(text), &instant), "%s", text);
    return instant;
}

static inline int digit_of(Text text) {
    return text.size > 0 ? text.data[0] - '0' : 0;
}

static inline void keep_row(void *context, const Flush *flush) {
    Rig *rig = context;
    Arena arena = {0};
    Bytes json = {0};
    for (const Result *result = rig->job.results.items; result < LIST_END(rig->job.results); result++) {
        char *state = (char *)flush->states + rig->job.stores.items[result->store].offset;
        json_write(&json, result->aggregate->finish(state, &(Finishing){.records = flush->records, .arena = &arena}));
        bytes_push(&json, ',');
    }
    int batch = value_is_null(flush->batch) ? 0 : digit_of(value_text(flush->batch));
    LIST_ADD(rig->rows, (Row){digit_of(flush->key), batch, flush->span, flush->reason, flush->mark, flush->records,
                              flush->round, hash_stable(bytes_text(&json))});
    bytes_free(&json);
    arena_free(&arena);
}

static inline void keep_notice(void *context, Notice notice, Span span) {
    Rig *rig = context;
    rig->notices[notice]++;
    rig->noticed = span;
}

static inline void ignore_admitted(void *context) {
    (void)context;
}

static inline void count_rejected(void *context, const char *why) {
    (void)why;
    ((Rig *)context)->rejected++;
}

static inline Windows *new_windows(Rig *rig) {
    WindowHooks hooks = {.context = rig,
                         .flushed = keep_row,
                         .notice = keep_notice,
                         .rejected = count_rejected,
                         .admitted = ignore_admitted};
    return windows_new(&rig->job, hooks, (Moment){rig->job.started, rig->job.started}, rig->live);
}

// The options are split at spaces. Keys and batch values must be single digits.
static inline Rig *rig_new(const char *options, Instant wall, bool live) {
    Rig *rig = allocate(sizeof *rig);
    *rig = (Rig){.command = text_format("aggr %s", options), .live = live, .now = {wall, wall}};
    char *words[64], *rest = rig->command;
    int count = 0;
    while ((words[count] = strsep(&rest, " ")))
        count++;
    optind = 0;
    CHECK(job_read(count, words, wall, &rig->job), "%s", options);
    rig->extractor = extractor_new(&rig->job);
    rig->windows = new_windows(rig);
    windows_advance(rig->windows, rig->now, 0);
    return rig;
}

static inline void rig_free(Rig *rig) {
    windows_free(rig->windows);
    extractor_free(rig->extractor);
    items_free(&rig->items);
    job_free(&rig->job);
    free(rig->command);
    free(rig->rows.items);
    free(rig);
}

// Lets time pass, while input is either empty or busy with something that is no record.
static inline void rig_pass(Rig *rig, Instant elapsed, bool silent) {
    rig->now = (Moment){rig->now.wall + elapsed, rig->now.steady + elapsed};
    rig->silence = silent ? rig->silence + elapsed : 0;
    windows_advance(rig->windows, rig->now, rig->silence);
}

// Replaces the windows by new ones that load what these save, as a run does that resumes at once after a crash.
static inline void rig_resume(Rig *rig) {
    Bytes saved = {0};
    windows_save(rig->windows, &saved);
    rig->late_before += windows_counts(rig->windows).late;
    windows_free(rig->windows);
    rig->windows = new_windows(rig);
    Decoder in = {.next = saved.data, .end = saved.data + saved.size, .format = SAVED_FORMAT};
    windows_load(rig->windows, &in);
    CHECK(!in.failed && in.next == in.end, "%s: what it saved does not load", rig->job.fingerprint);
    bytes_free(&saved);
}

static inline Instant rig_wait(const Rig *rig) {
    return windows_wait(rig->windows, rig->silence);
}

// Reads {"t": time, MEMBERS}, and returns its size.
static inline size_t rig_read(Rig *rig, Instant time, const char *members) {
    Bytes line = {0};
    bytes_append_string(&line, "{\"t\":\"");
    timestamp_write(&line, time);
    bytes_format(&line, "\",%s}\n", members);
    extractor_begin(rig->extractor, &rig->items, NULL, NULL);
    extract_lines(rig->extractor, bytes_text(&line), (Unwrapper){0}, &(uint64_t){0});
    const Item *item = (const Item *)rig->items.bytes.data;
    CHECK(item->kind <= ITEM_FILTERED_WITH_TIME && !item->faults, "%s", line.data);
    if (item->kind == ITEM_RECORD)
        windows_add(rig->windows, &item->record);
    else if (item->kind == ITEM_FILTERED_WITH_TIME)
        windows_observe(rig->windows, item->record.time);
    size_t size = line.size - 1;
    bytes_free(&line);
    return size;
}
