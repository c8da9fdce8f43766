#include "sink/delivery.h"

#include "sink/child.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SHELL_STATUS_OF_SIGNALS = 128 };

// The command writes to aggr's standard output, so `aggr --exec cat | head -1` is a closed pipe like any other.
static bool met_closed_output(int status) {
    int signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SHELL_STATUS_OF_SIGNALS;
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    return signal_number == SIGPIPE && poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP));
}

// On failure, replaces `why`.
static bool try_command(const char *command, Text line, Bytes *why) {
    const char *arguments[] = {"sh", "-c", command, NULL};
    pid_t child =
        child_start(&(ChildPlan){.kind = CHILD_DELIVERY, .program = "/bin/sh", .arguments = arguments, .input = line});
    why->size = 0;
    if (child < 0) {
        bytes_format(why, "could not be started: %s", strerror(errno));
        return false;
    }
    int status = child_wait(CHILD_DELIVERY, child);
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
