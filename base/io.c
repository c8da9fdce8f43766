#include "base/io.h"

#include "base/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

// Returns how much was written, which is less than `size` on failure.
static size_t write_most(int fd, const char *data, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t written = write(fd, data + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            break;
    }
    return done;
}

bool write_all(int fd, const void *data, size_t size) {
    return write_most(fd, data, size) == size;
}

bool write_lines(int fd, const char *lines, size_t size) {
    size_t done = write_most(fd, lines, size), half_line = 0;
    if (done == size)
        return true;
    int error = errno;
    while (half_line < done && lines[done - half_line - 1] != '\n')
        half_line++;
    // If another writer has appended since, cutting would take its lines.
    struct stat file;
    if (half_line > 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && lseek(fd, 0, SEEK_CUR) == file.st_size &&
        ftruncate(fd, file.st_size - (off_t)half_line) == 0)
        lseek(fd, 0, SEEK_END);
    errno = error;
    return false;
}

bool write_at(int fd, const void *data, size_t size, off_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, (const char *)data + done, size - done, offset + (off_t)done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

ssize_t read_at(int fd, void *data, size_t size, off_t offset) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(fd, (char *)data + done, size - done, offset + (off_t)done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            break;
        else if (errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

ssize_t read_available(int fd, void *data, size_t size) {
    errno = EAGAIN;
    ssize_t got = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0 ? read(fd, data, size) : -1;
    if (got < 0 && errno == EINTR)
        errno = EAGAIN;
    return got;
}

static bool close_on_exec(const int ends[2]) {
    return fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

bool open_socket_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && close_on_exec(ends);
}

bool open_pipe(int ends[2]) {
    return pipe(ends) == 0 && close_on_exec(ends);
}

void set_nonblocking(int fd) {
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool is_open_as(const struct stat *file, int fd) {
    struct stat other;
    return fstat(fd, &other) == 0 && same_file(file, &other);
}

bool ends_in_half_a_line(const char *path, int appending) {
    struct stat status;
    if (fstat(appending, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    char last = '\n';
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        read_at(fd, &last, 1, status.st_size - 1);
        close(fd);
    }
    return last != '\n';
}

// Opened anew, such a file would have two offsets, and what is written at one would be overwritten from the other.
static int standard_stream_at(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || S_ISCHR(file.st_mode))
        return -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (is_open_as(&file, fd))
            return fd;
    }
    return -1;
}

int open_to_append(const char *path) {
    int standard = standard_stream_at(path);
    if (standard >= 0)
        return fcntl(standard, F_DUPFD_CLOEXEC, 0);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    return fd >= 0 && ends_in_half_a_line(path, fd) && !write_all(fd, "\n", 1) ? -1 : fd;
}

bool make_durable(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && (!S_ISREG(status.st_mode) || fsync(fd) == 0);
}

bool sync_and_close(int fd, bool written) {
    bool synced = written && fsync(fd) == 0;
    int error = errno;
    bool closed = fd >= 0 && close(fd) == 0;
    if (!synced)
        errno = error;
    return synced && closed;
}
