// What the file system says about a file: which one it is, and whether it has changed.
#pragma once

#include "base/instant.h"

#include <stdbool.h>
#include <stdint.h>

// All zero for no file.
typedef struct {
    uint64_t inode;
    Instant born; // 0 where the system does not record it. It tells a new file from a deleted one with the same inode.
    uint64_t size;
    Instant modified;
    // These are not saved, since they can change while the file stays as it is.
    uint64_t device;
    Instant touched; // by any change, a renaming too
} Stamp;

// False on failure with errno set, which is EINVAL for what is no regular file.
bool stamp_of_path(const char *path, Stamp *stamp);
bool stamp_of_open_file(int fd, Stamp *stamp);

// Whether nothing has this path. Unlike access(), it heeds the capabilities of the process.
bool path_is_absent(const char *path);

static inline bool stamp_is_same_file(const Stamp *a, const Stamp *b) {
    return a->inode == b->inode && (a->born == b->born || !a->born || !b->born);
}

static inline bool stamp_is_unchanged(const Stamp *a, const Stamp *b) {
    return stamp_is_same_file(a, b) && a->size == b->size && a->modified == b->modified;
}

// Opens the file that has this stamp, for reading. -1 on failure with errno set, which is ESTALE if the path no longer
// leads to that file.
int stamp_open(const char *path, const Stamp *stamp);
