#include "sink/delivery.h"

#include "sink/child.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SHELL_STATUS_OF_SIGNALS = 128, NOT_STARTED = -1 };

// The command writes to aggr's standard output, so `aggr --exec cat | head -1` is a closed pipe like any other.
static bool met_closed_output(int status) {
    int signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SHELL_STATUS_OF_SIGNALS;
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    return signal_number == SIGPIPE && poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP));
}

// Returns the wait status, or NOT_STARTED with errno set.
static int run_command(const char *command, Text line) {
    const char *arguments[] = {"sh", "-c", command, NULL};
    pid_t child =
        child_start(&(ChildPlan){.kind = CHILD_DELIVERY, .program = "/bin/sh", .arguments = arguments, .input = line});
    return child < 0 ? NOT_STARTED : child_wait(CHILD_DELIVERY, child);
}

// A child is in aggr's process group for a moment before it gets its own. A signal to that group, from Ctrl-C or
// `timeout`, then kills it before the command has run, which must not cost the row its try.
static bool was_caught_by_ending_signal(int status) {
    return status != NOT_STARTED && WIFSIGNALED(status) && WTERMSIG(status) == signals_ending();
}

// On failure, replaces `why`.
static bool try_command(const char *command, Text line, Bytes *why) {
    int status = run_command(command, line);
    if (was_caught_by_ending_signal(status))
        status = run_command(command, line);
    why->size = 0;
    if (status == NOT_STARTED) {
        bytes_format(why, "could not be started: %s", strerror(errno));
        return false;
    }
    if (status == 0)
        return true;
    if (met_closed_output(status))
        signals_die_by(SIGPIPE);
    child_describe_end(why, status);
    return false;
}

char *deliver(const Job *job, Text row) {
    Bytes line = {0}, why = {0};
    bytes_append(&line, row.data, row.size);
    bytes_push(&line, '\n');
    char *failure = NULL;
    Instant pause = job->backoff;
    for (uint64_t tries = 1; !try_command(job->exec, bytes_text(&line), &why); tries++) {
        if (tries > job->retries || signals_ending()) {
            failure = text_format("a row was not delivered in %" PRIu64 " %s: the --exec command %s", tries,
                                  tries == 1 ? "try" : "tries", bytes_text(&why).data);
            break;
        }
        signals_sleep(pause);
        pause = LESSER(2 * pause, NEVER);
    }
    bytes_free(&line);
    bytes_free(&why);
    return failure;
}
