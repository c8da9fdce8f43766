#include "base/signals.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/message.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

// Any thread may run a handler, hence atomics. The ending pipe is never drained, so that it wakes every later sleep.
static atomic_int ending_signal;
static atomic_llong ending_since;
static atomic_bool flush_asked;
static _Atomic pid_t child_groups[CHILD_KINDS];
static int wake_pipe[2] = {-1, -1}, ending_pipe[2] = {-1, -1};

static struct {
    void (*say)(void *context);
    void *context;
    pthread_t thread;
    int pipe[2];
    atomic_bool wanted;
    atomic_int signal_number; // the second ending signal, once it has come
} last_words;

static void knock(int fd) {
    int saved_errno = errno;
    // It fails only when the pipe is full, and so already readable.
    (void)!write(fd, "", 1);
    errno = saved_errno;
}

static void on_flush_signal(int signal_number) {
    (void)signal_number;
    flush_asked = true;
    knock(wake_pipe[1]);
}

static void on_ending_signal(int signal_number) {
    long long now = (long long)clock_monotonic(), since = 0;
    if (atomic_compare_exchange_strong(&ending_since, &since, now)) {
        ending_signal = signal_number;
        knock(ending_pipe[1]);
        knock(wake_pipe[1]);
    } else if (now - since >= SECOND && atomic_compare_exchange_strong(&ending_since, &since, now)) {
        if (atomic_exchange(&last_words.signal_number, signal_number) || !last_words.wanted)
            signals_die_by(signal_number);
        knock(last_words.pipe[1]);
    }
}

static void on_sent_interrupt(int signal_number, siginfo_t *origin, void *unused) {
    (void)unused;
    if (origin->si_code == SI_USER)
        on_ending_signal(signal_number);
}

// A signal that was ignored on entry stays so, as nohup asks. A script's `&` ignores SIGINT only to keep Ctrl-C away,
// so one that is sent with kill is still heeded.
static void catch_unless_ignored(int signal_number, void (*handler)(int)) {
    struct sigaction action;
    if (sigaction(signal_number, NULL, &action) != 0 || action.sa_handler != SIG_IGN)
        action = (struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART};
    else if (signal_number == SIGINT)
        action = (struct sigaction){.sa_sigaction = on_sent_interrupt, .sa_flags = SA_RESTART | SA_SIGINFO};
    sigaction(signal_number, &action, NULL);
}

void signals_install(void) {
    if (!open_pipe(wake_pipe) || !open_pipe(ending_pipe))
        fatal("cannot make a pipe: %s", strerror(errno));
    set_nonblocking(wake_pipe[0]);
    set_nonblocking(wake_pipe[1]);
    catch_unless_ignored(SIGINT, on_ending_signal);
    catch_unless_ignored(SIGTERM, on_ending_signal);
    catch_unless_ignored(SIGHUP, on_ending_signal);
    catch_unless_ignored(SIGUSR1, on_flush_signal);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int signals_ending(void) {
    return ending_signal;
}

bool signals_take_flush(void) {
    return atomic_exchange(&flush_asked, false);
}

int signals_fd(void) {
    return wake_pipe[0];
}

void signals_drain(void) {
    char knocks[256];
    while (read(wake_pipe[0], knocks, sizeof knocks) > 0) {
    }
}

void signals_sleep(Instant duration) {
    Instant until = clock_monotonic() + duration;
    for (Instant left = duration; left > 0 && !ending_signal; left = until - clock_monotonic())
        poll(&(struct pollfd){.fd = ending_pipe[0], .events = POLLIN}, 1, poll_timeout(left));
}

static void *await_second_signal(void *unused) {
    char knocked;
    while (read(last_words.pipe[0], &knocked, 1) < 0 && errno == EINTR) {
    }
    if (!last_words.signal_number)
        return unused;
    last_words.say(last_words.context);
    signals_die_by(last_words.signal_number);
}

// The pipe is never closed, since a handler may be about to knock on it.
void signals_set_last_words(void (*say)(void *context), void *context) {
    if (!say) {
        last_words.wanted = false;
        knock(last_words.pipe[1]);
        pthread_join(last_words.thread, NULL);
        return;
    }
    last_words.say = say;
    last_words.context = context;
    int error =
        open_pipe(last_words.pipe) ? pthread_create(&last_words.thread, NULL, await_second_signal, NULL) : errno;
    if (error)
        fatal("cannot start a thread to wait for signals: %s", strerror(error));
    last_words.wanted = true;
}

void signals_watch_child(ChildKind slot, pid_t group) {
    child_groups[slot] = group;
}

void signals_die_by(int signal_number) {
    for (int slot = 0; slot < CHILD_KINDS; slot++) {
        pid_t group = child_groups[slot];
        if (group > 0)
            kill(-group, SIGKILL);
    }
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
    _exit(128 + signal_number); // as process 1 of a container, which default actions do not kill
}
