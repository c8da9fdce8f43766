#include "run/run.h"

#include "base/io.h"
#include "base/message.h"
#include "report/progress.h"
#include "run/pipeline.h"
#include "store/state.h"

#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

static bool writes_standard_output(const Job *job) {
    bool writes = !job->batch.has_ports;
    for (Port port = 0; port < PORT_COUNT; port++)
        writes |= job->batch.ports[port].written && !job->batch.ports[port].file;
    return writes && !job->exec && !job->post && !job->append && !job->replace;
}

// The parts of a run, each after those that it uses.
typedef struct {
    const Job *job;
    Clock *clock;
    Faults faults;
    Sources sources;
    bool live;
    Positions positions;
    PathCheck *path_check;
    Sink *sink;
    Fold *fold;
    Sequencer *sequencer;
} Run;

static void read_input(Run *run) {
    const Job *job = run->job;
    Sweeps *sweeps = job->state || job->follow ? sweeps_new(&run->positions, &run->faults, run->clock) : NULL;
    Reader *reader = reader_new(job, &run->sources, sweeps, run->clock, writes_standard_output(job));
    pipeline_run(job, reader, run->sequencer);
    if (run->faults.halted)
        fold_end_halted(run->fold);
    reader_free(reader);
    if (sweeps)
        sweeps_free(sweeps);
    if (run->job->state || run->job->replace)
        sink_sync(run->sink);
    if (!run->faults.halted)
        destination_end_rows(sink_destination(run->sink));
}

// The state is saved only once all that it counts as written is on the disk: a crash may repeat rows, but loses
// none.
static void read_input_with_state(Run *run) {
    Faults *faults = &run->faults;
    State state = {.job = run->job,
                   .positions = &run->positions,
                   .seen = fold_seen(run->fold),
                   .sink = run->sink,
                   .path_check = run->path_check};
    state_open(&state, fold_windows(run->fold), faults);
    if (!faults->halted) {
        // --follow saves as soon as it knows its files: a later run could not tell which forms were there at the start.
        Saver saver = {&state, fold_windows(run->fold), faults, run->clock,
                       .saved = run->job->follow ? 0 : clock_read(run->clock).steady};
        sequencer_save_by(run->sequencer, run->live ? &saver : NULL);
        read_input(run);
        sequencer_save_by(run->sequencer, NULL);
        faults_flush(faults, true);
    }
    if (!faults->halted)
        state_save(&state, fold_windows(run->fold), faults);
    // The rows that were saved go out while the state is still locked.
    if (destination_finish(sink_destination(run->sink)) && !faults->halted)
        state_save(&state, fold_windows(run->fold), faults);
    state_close(&state);
}

static void write_stats(Totals totals, const Faults *faults, uint64_t bytes, Instant elapsed) {
    json_t *stats = json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:f}", "records", (json_int_t)totals.records,
                              "filtered", (json_int_t)totals.filtered, "bad", (json_int_t)faults->bad, "unusable",
                              (json_int_t)faults->unusable, "late", (json_int_t)totals.late, "duplicates",
                              (json_int_t)totals.duplicates, "rows", (json_int_t)totals.rows, "bytes",
                              (json_int_t)bytes, "seconds", (double)(int64_t)(elapsed / MILLISECOND) / 1000);
    char *json = json_dumps(stats, JSON_COMPACT | JSON_REAL_PRECISION(12));
    char *line = text_format("%s\n", json);
    write_all(STDERR_FILENO, line, strlen(line));
    free(line);
    free(json);
    json_decref(stats);
}

int run_job(const Job *job, Clock *clock) {
    Moment started = clock_read(clock);
    Run run = {.job = job, .clock = clock, .faults = faults_new(job)};
    run.sources = sources_find(job, &run.faults);
    if (run.faults.halted) {
        sources_free(&run.sources);
        return STATUS_FAILED;
    }
    faults_open_dead_letter(&run.faults);
    progress_begin(job, started.steady);
    bool live = run.live = job->follow || sources_are_live(&run.sources);
    run.path_check = path_check_new(job, live);
    run.sink = sink_open(job, live, faults_from_sink, &run.faults);
    run.fold = fold_new(job, &run.faults, run.path_check, run.sink, started, live);
    run.sequencer = sequencer_new(job, &run.faults, run.path_check, run.fold);
    if (job->state)
        read_input_with_state(&run);
    else
        read_input(&run);
    sink_flush(run.sink);
    if (!run.faults.halted)
        sink_report_absent_names(run.sink, &run.faults);
    destination_finish(sink_destination(run.sink));
    Totals totals = fold_totals(run.fold);
    sink_close(run.sink);
    if (totals.records == 0 && !path_check_has_earlier_records(run.path_check))
        faults_no_record(&run.faults);
    progress_end();
    int status = faults_close(&run.faults);
    if (job->stats)
        write_stats(totals, &run.faults, sequencer_bytes(run.sequencer), clock_read(clock).steady - started.steady);
    sequencer_free(run.sequencer);
    fold_free(run.fold);
    path_check_free(run.path_check);
    positions_free(&run.positions);
    sources_free(&run.sources);
    return status;
}
