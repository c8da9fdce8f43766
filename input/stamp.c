#include "input/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

#define INSTANT_OF(time) ((Instant)(time).tv_sec * SECOND + (time).tv_nsec)

// The file is `fd` if the path is empty.
static bool take_stamp(int fd, const char *path, Stamp *stamp) {
#ifdef STATX_BTIME
    struct statx status;
    if (statx(fd, path, fd == AT_FDCWD ? 0 : AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return false;
    mode_t mode = status.stx_mode;
    *stamp = (Stamp){.inode = status.stx_ino,
                     .born = status.stx_mask & STATX_BTIME ? INSTANT_OF(status.stx_btime) : 0,
                     .size = status.stx_size,
                     .modified = INSTANT_OF(status.stx_mtime),
                     .device = (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor,
                     .touched = INSTANT_OF(status.stx_ctime)};
#else
    struct stat status;
    if ((fd == AT_FDCWD ? stat(path, &status) : fstat(fd, &status)) != 0)
        return false;
    mode_t mode = status.st_mode;
    *stamp = (Stamp){.inode = status.st_ino,
                     .size = (uint64_t)status.st_size,
                     .modified = INSTANT_OF(status.st_mtim),
                     .device = (uint64_t)status.st_dev,
                     .touched = INSTANT_OF(status.st_ctim)};
#endif
    errno = EINVAL;
    return S_ISREG(mode);
}

bool stamp_of_path(const char *path, Stamp *stamp) {
    return take_stamp(AT_FDCWD, path, stamp);
}

bool stamp_of_open_file(int fd, Stamp *stamp) {
    return take_stamp(fd, "", stamp);
}

bool path_is_absent(const char *path) {
    struct stat status;
    return stat(path, &status) != 0 && errno == ENOENT;
}

int stamp_open(const char *path, const Stamp *stamp) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Stamp found;
    if (fd < 0 ? errno != ENOENT : stamp_of_open_file(fd, &found) && stamp_is_same_file(&found, stamp))
        return fd;
    if (fd >= 0)
        close(fd);
    errno = ESTALE;
    return -1;
}
