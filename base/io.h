// Files and descriptors. Reads and writes carry on through short counts, interruptions and non-blocking descriptors.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

// False on failure, with errno set.
bool write_all(int fd, const void *data, size_t size);

// The same, but a failure takes half a line back out of a regular file, so that a full disk leaves only whole ones.
bool write_lines(int fd, const char *lines, size_t size);

// False on failure, with errno set.
bool write_at(int fd, const void *data, size_t size, off_t offset);

// Reads `size` bytes at `offset`, or fewer where the file ends. -1 on failure, with errno set.
ssize_t read_at(int fd, void *data, size_t size, off_t offset);

// Reads what a stream has, without waiting. -1 on failure with errno set, which is EAGAIN if it is empty for now.
ssize_t read_available(int fd, void *data, size_t size);

// The ends of each are closed on exec. False on failure, with errno set.
bool open_pipe(int ends[2]);
bool open_socket_pair(int ends[2]);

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

// Ends the writing of a new file, whose `fd` may be -1. False, with errno set, if it was not `written` or this fails.
bool sync_and_close(int fd, bool written);

// Makes the name of a new or renamed file durable. False on failure, with errno set.
bool sync_folder_of(const char *path);

// The caller frees it.
char *folder_of(const char *path);

// The name that a symbolic link leads to, whether or not a file has it, or else the path itself. The caller frees it.
char *follow_links(const char *path);

// Whether two paths name one regular file, or would once it is made.
bool name_same_file(const char *a, const char *b);

// TMPDIR, or /tmp.
const char *scratch_folder(void);

// A file there that only the user can read, and that has no name, so that it vanishes however aggr ends. -1 on
// failure, with errno set.
int open_scratch_file(void);
