#include "sink/child.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/message.h"
#include "report/progress.h"
#include "time/zone.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Two threads start children. A new descriptor is closed on exec only after a second call, and a child that started in
// between would keep it open.
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

void child_open_sockets(int ends[2]) {
    pthread_mutex_lock(&starting);
    if (!open_socket_pair(ends))
        fatal("cannot make a socket for a child process: %s", strerror(errno));
    pthread_mutex_unlock(&starting);
}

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

// The strings that it adds live in `arena`.
static char **make_environment(const ChildPlan *plan, Arena *arena) {
    LIST(char *) entries = {0};
    for (size_t i = 0; i < plan->variable_count; i++) {
        if (!plan->variables[i].value)
            continue;
        bytes_format(&arena->draft, "%s=%s", plan->variables[i].name, plan->variables[i].value);
        LIST_ADD(entries, (char *)arena_keep_draft(arena, 0).data);
    }
    size_t added = entries.count;
    char **inherited = zone_child_environment();
    for (char **entry = inherited; *entry; entry++) {
        bool is_replaced = false;
        for (size_t i = 0; i < added; i++)
            is_replaced |= strncmp(*entry, entries.items[i], strcspn(entries.items[i], "=") + 1) == 0;
        if (!is_replaced)
            LIST_ADD(entries, *entry);
    }
    free(inherited);
    LIST_ADD(entries, NULL);
    return entries.items;
}

// It stops early if the child has stopped reading, and then the child's status says whether that matters.
static void give_input(int fd, Text input, Instant deadline) {
    set_nonblocking(fd);
    while (input.size > 0 && (!deadline || clock_monotonic() < deadline)) {
        ssize_t written = write(fd, input.data, input.size);
        if (written >= 0)
            input = (Text){input.data + written, input.size - (size_t)written};
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1,
                 deadline ? poll_timeout(deadline - clock_monotonic()) : -1);
        else if (errno != EINTR)
            return;
    }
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
    Arena arena = {0};
    char **environment = make_environment(plan, &arena);
    int error = posix_spawnp(child, plan->program, &actions, &attributes, (char *const *)plan->arguments, environment);
    free(environment);
    arena_free(&arena);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

pid_t child_start(const ChildPlan *plan) {
    int input[2];
    pthread_mutex_lock(&starting);
    bool has_pipe = open_pipe(input);
    pthread_mutex_unlock(&starting);
    if (!has_pipe)
        return -1;
    signal(SIGCHLD, SIG_DFL); // were it inherited as ignored, the child's status would be lost
    progress_erase();
    pid_t child;
    pthread_mutex_lock(&starting);
    int error = spawn(plan, input[0], &child);
    pthread_mutex_unlock(&starting);
    close(input[0]);
    if (!error) {
        signals_watch_child(plan->kind, child);
        give_input(input[1], plan->input, plan->deadline);
        // The end of its input must not let it pass half a row for a whole one.
        if (plan->deadline && clock_monotonic() >= plan->deadline)
            kill(-child, SIGKILL);
    }
    close(input[1]);
    errno = error;
    return error ? -1 : child;
}

bool child_kill_at(pid_t child, Instant deadline) {
    for (Instant nap = MILLISECOND / 10; clock_monotonic() < deadline; nap = LESSER(nap + nap / 4, 20 * MILLISECOND)) {
        siginfo_t end = {0};
        if (waitid(P_PID, (id_t)child, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = (long)nap}, NULL);
    }
    kill(-child, SIGKILL);
    return true;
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
