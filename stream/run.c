#include "stream/run.h"

#include "base/io.h"
#include "base/report.h"
#include "stream/pipeline.h"
#include "stream/state.h"

#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

static bool writes_standard_output(const Job *job) {
    bool writes = !job->batch.has_ports;
    for (Port port = 0; port < PORT_COUNT; port++)
        writes |= job->batch.ports[port].written && !job->batch.ports[port].file;
    return writes && !job->exec;
}

static void read_input(const Job *job, Sources *sources, Clock *clock, Fold *fold) {
    Reader reader = reader_new(sources, clock, writes_standard_output(job));
    pipeline_run(job, &reader, fold);
}

static void read_abandoned_leftovers(Marks *marks, Fold *fold) {
    for (size_t i = 0; i < marks->count; i++) {
        Mark *mark = marks->items[i];
        if (!mark->abandoned || mark->leftover.size == 0)
            continue;
        char *name = source_name(mark->name);
        fold_leftover(fold, name, mark->position, bytes_text(&mark->leftover));
        free(name);
        mark->position.offset = mark->seen;
        mark->leftover.size = 0;
    }
}

// The state is saved only once all that it counts as written is on the disk: a crash repeats rows, but loses none.
static void read_input_with_state(const Job *job, Sources *sources, Clock *clock, Fold *fold, Sink *sink,
                                  Faults *faults) {
    State state = state_open(job, fold_windows(fold), faults);
    if (!faults->halted)
        marks_assign(&state.marks, sources, faults);
    if (!faults->halted) {
        read_abandoned_leftovers(&state.marks, fold);
        read_input(job, sources, clock, fold);
        sink_sync(sink);
        faults_flush(faults, true);
    }
    if (!faults->halted)
        state_save(&state, fold_windows(fold), faults);
    state_close(&state);
}

static void write_stats(Totals totals, const Faults *faults, uint64_t rows, Instant elapsed) {
    json_t *stats =
        json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:f}", "records", (json_int_t)totals.records, "filtered",
                  (json_int_t)totals.filtered, "bad", (json_int_t)faults->bad, "unusable", (json_int_t)faults->unusable,
                  "late", (json_int_t)totals.late, "rows", (json_int_t)rows, "bytes", (json_int_t)totals.bytes,
                  "seconds", (double)(int64_t)(elapsed / MILLISECOND) / 1000);
    char *json = json_dumps(stats, JSON_COMPACT | JSON_REAL_PRECISION(12));
    char *line = text_format("%s\n", json);
    write_all(STDERR_FILENO, line, strlen(line));
    free(line);
    free(json);
    json_decref(stats);
}

int run_job(const Job *job, Clock *clock) {
    Moment started = clock_read(clock);
    Faults faults = faults_new(job);
    Sources sources = sources_find(job, &faults);
    if (faults.halted) {
        sources_free(&sources);
        return STATUS_FAILED;
    }
    faults_open_dead_letter(&faults);
    bool live = sources_are_live(&sources);
    Sink *sink = sink_open(job, live, faults_from_sink, &faults);
    Fold *fold = fold_new(job, &faults, sink, started, live);
    if (job->state)
        read_input_with_state(job, &sources, clock, fold, sink, &faults);
    else
        read_input(job, &sources, clock, fold);
    sink_flush(sink);
    uint64_t rows = sink_rows(sink);
    sink_close(sink);
    report_progress(NULL);
    int status = faults_close(&faults);
    if (job->stats)
        write_stats(fold_totals(fold), &faults, rows, clock_read(clock).steady - started.steady);
    fold_free(fold);
    sources_free(&sources);
    return status;
}
