// The part of io.h that builds names of files. It allocates, which the rest must not: running out of memory is reported
// through write_all.
#include "base/io.h"

#include "base/bytes.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

char *folder_of(const char *path) {
    char *copy = text_copy(path, strlen(path)), *folder = text_format("%s", dirname(copy));
    free(copy);
    return folder;
}

bool sync_folder_of(const char *path) {
    char *folder = folder_of(path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(folder);
    return sync_and_close(fd, fd >= 0);
}

char *follow_links(const char *path) {
    char *current = text_copy(path, strlen(path)), target[PATH_MAX];
    ssize_t size;
    for (int links = 0; links < MOST_LINKS && (size = readlink(current, target, sizeof target)) > 0; links++) {
        const char *slash = target[0] == '/' ? NULL : strrchr(current, '/');
        char *next = text_format("%.*s%.*s", slash ? (int)(slash + 1 - current) : 0, current, (int)size, target);
        free(current);
        current = next;
    }
    return current;
}

// Finds the folder in which a file of this name would be made, and returns its name there, which the caller frees.
static char *place_of(const char *path, struct stat *folder) {
    char *target = follow_links(path), *folder_name = folder_of(target), *name = text_format("%s", basename(target));
    stat(folder_name, folder);
    free(folder_name);
    free(target);
    return name;
}

bool name_same_file(const char *a, const char *b) {
    struct stat first = {0}, second = {0};
    if (stat(a, &first) == 0)
        return S_ISREG(first.st_mode) && stat(b, &second) == 0 && same_file(&first, &second);
    char *first_name = place_of(a, &first), *second_name = place_of(b, &second);
    bool same = S_ISDIR(first.st_mode) && same_file(&first, &second) && strcmp(first_name, second_name) == 0;
    free(first_name);
    free(second_name);
    return same;
}

const char *scratch_folder(void) {
    const char *named = getenv("TMPDIR");
    return named && *named ? named : "/tmp";
}

int open_scratch_file(void) {
    char *path = text_format("%s/aggr-XXXXXX", scratch_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}
