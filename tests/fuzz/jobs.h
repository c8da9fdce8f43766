// For the targets that load saved buffers: jobs that use every aggregate and kind of window, and runs of them on a few
// records. The first byte of an input chooses the job.
#pragma once

#include "tests/fuzz/fuzz.h"

#include "compile/read_job.h"
#include "record/extract.h"
#include "run/fold.h"

#include <getopt.h>

enum { MOST_OPTIONS = 12 };

static const char *const job_options[][MOST_OPTIONS] = {
    {"-o", "count(), count(v), count_if(v), sum(v), avg(v), variance(v), stddev(v)"},
    {"-g", "k", "-o", "min(v), max(s), max(t), first(s), last(.), min_by(s, v), max_by(k, t)"},
    {"-g", "k,s", "-o", "collect(), collect_field(v)"},
    {"-o", "distinct(s), count_distinct(v), top(k, 2), median(v), percentile(v, 90)"},
    {"-o", "approx_count_distinct(s), approx_percentile(v, 90)"},
    {"-t", "t", "-w", "1m", "-g", "k", "-o", "sum(v), first(s), median(v)"},
    {"-t", "t", "-w", "2m", "--slide", "1m", "--fill", "-o", "avg(v), distinct(s), collect_field(k)"},
    {"-t", "t", "--gap", "30s", "-g", "k", "-o", "variance(v), last(s), top(s, 1), approx_percentile(v, 50)"},
    {"-t", "t", "-w", "2m", "--slide", "1m", "-g", "k", "-o", "increase(v), time_avg(v)"},
    // These cannot be split with --partial.
    {"-w", "1h", "-c", "3", "--max-groups", "2", "--max-bytes", "1K", "-g", "k"},
    {"-t", "t", "-w", "1m", "--lateness", "1s", "-c", "2", "-g", "k"},
    {"-t", "t", "--gap", "30s", "--lateness", "0", "-o", "increase(v), avg(v)"},
    {"-t", "t", "-w", "1m", "--lateness", "0", "-g", "k", "-o", "avg(v)"},
    {"-t", "t", "-w", "1m", "--lateness", "0", "-g", "k", "--map", "previous(k), previous(count), running(count / 3)"},
    {"--batch", "s", "-g", "k", "--ports", "all"},
    {"--batch", "s", "--gap", "1m", "-o", "sum(v)"},
    {"-w", "1m", "--align", "--fill", "-g", "k"},
    {"--dedupe", "k,s"},
    {"--dedupe", "s", "--dedupe-for", "90s", "-t", "t"},
};

enum { JOB_COUNT = COUNT_OF(job_options), SPLIT_JOB_COUNT = 9 };

static const char records[] = "{\"k\":1,\"t\":\"2024-05-01T10:00:01Z\",\"v\":1.5,\"s\":\"a\"}\n"
                              "{\"k\":{\"x\":[2]},\"t\":\"2024-05-01T10:01:20Z\",\"v\":-1e30,\"s\":\"b\"}\n"
                              "{\"k\":1,\"t\":\"2024-05-01T10:00:20Z\",\"v\":\"70\",\"s\":\"a\"}\n"
                              "{\"k\":1,\"t\":\"2024-05-01T10:03:00Z\",\"v\":0,\"s\":\"é\"}\n";

// Three minutes after the first record, so that the event clock leaves windows open.
#define NOW ((Moment){1714557781 * SECOND, 1714557781 * SECOND})

static inline void make_job(Job *job, size_t number, const char *mode) {
    char *arguments[MOST_OPTIONS + 4] = {"aggr", "-q", (char *)mode};
    int count = 3;
    for (const char *const *option = job_options[number]; *option; option++)
        arguments[count++] = (char *)*option;
    optind = 0;
    CHECK(job_read(count, arguments, NOW.wall, job), "job %zu is refused", number);
}

typedef struct {
    Faults faults;
    PathCheck *path_check;
    Sink *sink;
    Fold *fold;
    Extractor *extractor;
} Run;

static inline void run_begin(Run *run, const Job *job) {
    run->faults = faults_new(job);
    run->sink = sink_open(job, false, faults_from_sink, &run->faults);
    run->path_check = path_check_new(job, false);
    run->fold = fold_new(job, &run->faults, run->path_check, run->sink, NOW, false);
    run->extractor = extractor_new(job);
}

static inline void run_add_records(Run *run) {
    Bytes padded = {0};
    Items items = {0};
    bytes_append_string(&padded, records);
    extractor_begin(run->extractor, &items, NULL, NULL);
    extract_lines(run->extractor, bytes_text(&padded), (Unwrapper){0}, &(uint64_t){0});
    CHECK(items.bytes.size > 0, "the records give no items");
    fold_advance(run->fold, NOW, 0);
    fold_items(run->fold, &items, 0, items.bytes.size, (Location){.file = "records", .line = 1});
    items_free(&items);
    bytes_free(&padded);
}

static inline void run_end(Run *run) {
    sink_close(run->sink);
    faults_close(&run->faults);
    extractor_free(run->extractor);
    fold_free(run->fold);
    path_check_free(run->path_check);
}
