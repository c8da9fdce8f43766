#include "sink/child.h"

#include "base/io.h"
#include "base/report.h"
#include "base/zone.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Setting up a spawn can fail only for lack of memory.
static void must(int error) {
    if (error)
        out_of_memory();
}

static void init_attributes(posix_spawnattr_t *attributes) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    must(posix_spawnattr_init(attributes));
    must(posix_spawnattr_setsigmask(attributes, &none));
    must(posix_spawnattr_setsigdefault(attributes, &all));
    must(posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
}

// Returns 0 or an error number.
static int spawn(const ChildPlan *plan, int input, pid_t *child) {
    posix_spawnattr_t attributes;
    init_attributes(&attributes);
    posix_spawn_file_actions_t actions;
    must(posix_spawn_file_actions_init(&actions));
    must(posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO));
    for (size_t i = 0; i < plan->redirection_count; i++)
        must(posix_spawn_file_actions_adddup2(&actions, plan->redirections[i].from, plan->redirections[i].to));
    char **environment = zone_child_environment();
    int error = posix_spawnp(child, plan->program, &actions, &attributes, (char *const *)plan->arguments, environment);
    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

pid_t child_start(const ChildPlan *plan) {
    int input[2];
    if (!open_pipe(input))
        return -1;
    signal(SIGCHLD, SIG_DFL); // were it inherited as ignored, the child's status would be lost
    report_progress(NULL);
    pid_t child;
    int error = spawn(plan, input[0], &child);
    close(input[0]);
    if (!error) {
        signals_watch_child(plan->kind, child);
        // This fails only if the child has stopped reading, and then its status says whether that matters.
        write_all(input[1], plan->input.data, plan->input.size);
    }
    close(input[1]);
    errno = error;
    return error ? -1 : child;
}

int child_wait(ChildKind kind, pid_t child) {
    int status;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR)
            fatal("cannot wait for a child process: %s", strerror(errno));
    }
    signals_watch_child(kind, 0);
    return status;
}

void child_describe_end(Bytes *out, int status) {
    if (WIFSIGNALED(status))
        bytes_format(out, "was killed by signal %d", WTERMSIG(status));
    else
        bytes_format(out, "ended with status %d", WEXITSTATUS(status));
}
