// Reads and writes that carry on through short counts, interruptions and non-blocking descriptors.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

// False on failure, with errno set.
bool write_all(int fd, const void *data, size_t size);

// The same, but a failure takes half a line back out of a regular file, so that a full disk leaves only whole ones.
bool write_lines(int fd, const char *lines, size_t size);

// Reads `size` bytes at `offset`, or fewer where the file ends. -1 on failure, with errno set.
ssize_t read_at(int fd, void *data, size_t size, off_t offset);

// A pipe whose ends are closed on exec. False on failure, with errno set.
bool open_pipe(int ends[2]);

void set_nonblocking(int fd);

// Whether a file is the other one, or the one that a descriptor has open, under whatever name.
bool same_file(const struct stat *a, const struct stat *b);
bool is_open_as(const struct stat *file, int fd);

// Whether a regular file, which is open as `appending`, has bytes after its last line end.
bool ends_in_half_a_line(const char *path, int appending);

// Opens a file of lines to add to. If a full disk or a crash left half a line at its end, that line is ended first, so
// that it cannot spoil the next. It may be the file of standard output or error. -1 on failure, with errno set.
int open_to_append(const char *path);

// fsync, for what can be synced: a pipe or a terminal needs none. False on failure, with errno set.
bool make_durable(int fd);
