// aggr: aggregates newline-delimited JSON by key, window, count and buffer limit.
//
// The source, from the top down. A file includes only from its own line and those below it.
//
//   aggr.c            main: options, run, exit status
//   cli/              the option table, --help and job files; fills and checks the job
//   stream/           reading, framing and threads; the fold; faults, state files and partial lines
//   sink/             what happens to a row: shaping, the table, the step script, delivery
//   window.c window/  when a buffer closes: timers, the calendar, gaps, limits, batches
//   group.c           keys to buffers
//   job.h             the job, read-only once it is made
//   expr.c expr/      text to expressions; paths, operators and functions
//   agg/              the aggregate table, and each family of aggregates
//   json/             values, the scanner, canonical keys, the writer
//   base/             decimals, time, tables, memory, messages, signals
//
// docs/architecture.md follows a record through them.
#include "base/report.h"
#include "base/signals.h"
#include "cli/cli.h"
#include "stream/run.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <locale.h>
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
    // For regular expressions and character widths. The user's locale must not change a result.
    if (!setlocale(LC_CTYPE, "C.UTF-8") && errno == ENOMEM)
        out_of_memory();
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
    if (cli_read_job(argc, argv, clock_read(&clock).wall, &job)) {
        signals_install();
        status = run_job(&job, &clock);
    }
    cli_free_job(&job);
    if (signals_ending())
        signals_die_by(signals_ending());
    return status;
}
