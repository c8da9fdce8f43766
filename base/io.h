// Reads and writes that carry on through short counts, interruptions and non-blocking descriptors.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// False on failure, with errno set.
bool write_all(int fd, const void *data, size_t size);

// Reads `size` bytes at `offset`, or fewer where the file ends. -1 on failure, with errno set.
ssize_t read_at(int fd, void *data, size_t size, off_t offset);

// A pipe whose ends are closed on exec. False on failure, with errno set.
bool open_pipe(int ends[2]);

void set_nonblocking(int fd);
