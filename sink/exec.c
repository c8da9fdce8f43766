// --exec: a shell command for each try, with the row as its standard input.
#include "base/clock.h"
#include "sink/carrier.h"
#include "sink/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

enum { SHELL_STATUS_OF_SIGNALS = 128, NOT_STARTED = -1, TIMED_OUT = -2 };

typedef struct {
    const Job *job;
    Bytes line;
} Exec;

// The command writes to aggr's standard output, so `aggr --exec cat | head -1` is a closed pipe like any other.
static bool met_closed_output(int status) {
    int signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SHELL_STATUS_OF_SIGNALS;
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    return signal_number == SIGPIPE && poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP));
}

// Returns the wait status, TIMED_OUT, or NOT_STARTED with errno set.
static int run_command(const Job *job, Text line, const char *key) {
    const char *arguments[] = {"sh", "-c", job->exec, NULL};
    const ChildVariable variables[] = {{"AGGR_CONNECTOR", job->target.connector},
                                       {"AGGR_ENDPOINT", job->target.endpoint},
                                       {"AGGR_METHOD", job->target.method},
                                       {"AGGR_IDEMPOTENCY_KEY", key}};
    Instant deadline = job->timeout ? clock_monotonic() + job->timeout : 0;
    pid_t child = child_start(&(ChildPlan){.kind = CHILD_DELIVERY,
                                           .program = "/bin/sh",
                                           .arguments = arguments,
                                           .variables = variables,
                                           .variable_count = COUNT_OF(variables),
                                           .input = line,
                                           .deadline = deadline});
    if (child < 0)
        return NOT_STARTED;
    bool was_killed = deadline && child_kill_at(child, deadline);
    int status = child_wait(CHILD_DELIVERY, child);
    return was_killed && WIFSIGNALED(status) ? TIMED_OUT : status;
}

// A child is in aggr's process group for a moment before it gets its own. A signal to that group, from Ctrl-C or
// `timeout`, then kills it before the command has run, which must not cost the row its try.
static bool was_caught_by_ending_signal(int status) {
    return status >= 0 && WIFSIGNALED(status) && WTERMSIG(status) == signals_ending();
}

static Outcome exec_send(void *carrier, Parcel parcel, Answer *answer) {
    Exec *exec = carrier;
    bytes_clear(&exec->line);
    bytes_append(&exec->line, parcel.row.data, parcel.row.size);
    bytes_push(&exec->line, '\n');
    int status = run_command(exec->job, bytes_text(&exec->line), parcel.key);
    if (was_caught_by_ending_signal(status))
        status = run_command(exec->job, bytes_text(&exec->line), parcel.key);
    int error = errno;
    if (status == 0)
        return OUTCOME_DELIVERED;
    bytes_append_string(&answer->text, "the --exec command ");
    if (status == NOT_STARTED)
        bytes_format(&answer->text, "could not be started: %s", strerror(error));
    else if (status == TIMED_OUT)
        bytes_append_string(&answer->text, "timed out and was killed");
    else if (met_closed_output(status))
        signals_die_by(SIGPIPE);
    else
        child_describe_end(&answer->text, status);
    return status > 0 && WIFEXITED(status) && WEXITSTATUS(status) == EX_DATAERR ? OUTCOME_HOPELESS : OUTCOME_TRY_AGAIN;
}

static void *exec_open(const Job *job) {
    Exec *exec = allocate(sizeof *exec);
    *exec = (Exec){.job = job};
    return exec;
}

static void exec_close(void *carrier) {
    bytes_free(&((Exec *)carrier)->line);
    free(carrier);
}

const CarrierType exec_carrier = {exec_open, exec_send, exec_close};
