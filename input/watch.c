#include "input/watch.h"

#include <unistd.h>

void watch_close(int watch) {
    if (watch >= 0)
        close(watch);
}

#ifdef __linux__

#include <sys/inotify.h>

int watch_open(void) {
    return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

int watch_file(int watch, const char *path) {
    return inotify_add_watch(watch, path, IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF);
}

int watch_folder(int watch, const char *path) {
    return inotify_add_watch(watch, path, IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | IN_ONLYDIR);
}

void watch_remove(int watch, int number) {
    inotify_rm_watch(watch, number);
}

// One read is enough: what is left keeps the descriptor readable.
bool watch_take_changes(int watch, void (*on_write)(void *context, int number), void *context) {
    _Alignas(struct inotify_event) char events[64 << 10];
    ssize_t size = watch < 0 ? 0 : read(watch, events, sizeof events);
    bool other = false;
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + at);
        if (event->mask == IN_MODIFY)
            on_write(context, event->wd);
        else
            other = true;
        at += (ssize_t)(sizeof *event + event->len);
    }
    return other;
}

#else

#include <errno.h>

int watch_open(void) {
    return -1;
}

int watch_file(int watch, const char *path) {
    return watch_folder(watch, path);
}

int watch_folder(int watch, const char *path) {
    (void)watch, (void)path;
    errno = ENOSYS;
    return -1;
}

void watch_remove(int watch, int number) {
    (void)watch, (void)number;
}

bool watch_take_changes(int watch, void (*on_write)(void *context, int number), void *context) {
    (void)watch, (void)on_write, (void)context;
    return false;
}

#endif
