// aggr: aggregates newline-delimited JSON by key, window, count and buffer limit.
//
// The source, from the top down. A file includes only from its own line and those below it.
//
//   aggr.c            main: options, run, exit status
//   compile/          settings to a checked job
//   cli/              flags and job files to settings; the option table and --help
//   run/              threads, and all that needs the order of the input
//   store/            what outlasts a run: state files, partial lines, the values of --dedupe
//   input/            bytes to records: files, decoders, framing, prefixes, rotation, following
//   record/           one record to its items; the check for mistyped paths
//   sink/             rows to their format and destination
//   row/              a buffer to a row; --having, --map and the order of rows
//   report/           faults, the dead letter, notes and the progress line
//   window.c window/  when a buffer closes: timers, the calendar, gaps, limits, batches
//   group.c           keys to buffers
//   job.h             the job, read-only once it is made
//   expr.c expr/      text to expressions; paths, operators and functions
//   agg/              the aggregate table, and each family of aggregates
//   json/             values, the scanner, canonical keys, the writer
//   time/             timestamps, durations, zones and calendars
//   number/           decimals
//   base/             memory and its budget, tables, sorting, messages, signals, reading and writing
//
// docs/architecture.md follows a record through them.
#include "base/message.h"
#include "base/parallel.h"
#include "base/signals.h"
#include "compile/read_job.h"
#include "run/run.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

// A file that aggr opens must not take the number of a closed standard stream. Each stand-in is opened the wrong way
// round, so that using it fails as it would have.
static void occupy_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            _exit(STATUS_FAILED);
    }
}

static void prepare_process(void) {
    occupy_standard_streams();
    json_set_alloc_funcs(allocate, free);
#ifdef M_ARENA_MAX
    // The fold moves from thread to thread, and would leave freed buffers behind in each one's heap.
    mallopt(M_ARENA_MAX, 1);
#endif
}

int main(int argc, char **argv) {
    prepare_process();
    Clock clock = clock_start();
    Job job = {0};
    int status = STATUS_FAILED;
    if (job_read(argc, argv, clock_read(&clock).wall, &job)) {
        errands_allow_threads(job.threads > 1);
        signals_install();
        status = run_job(&job, &clock);
    }
    job_free(&job);
    if (signals_ending())
        signals_die_by(signals_ending());
    return status;
}
