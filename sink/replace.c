// Rows gather in the spool. Only when they are complete are they written to a file beside the old one, which then takes
// its name, so a run that fails or is killed on the way leaves nothing behind.
#include "sink/replace.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/message.h"
#include "base/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COPY_SIZE = 256 << 10 };

typedef struct {
    Destination base;
    const char *name;
    bool has_state, live;
    bool is_due;   // the spool has the last rows of the run
    bool has_rows; // in the spool
    bool has_replaced;
    char *path;      // with symbolic links followed
    char *temporary; // hidden and without the file's suffix, so that a reader of the folder passes over it
} Replace;

static _Noreturn void fail(const Replace *replace) {
    int error = errno;
    unlink(replace->temporary);
    fatal("cannot replace %s: %s", replace->name, strerror(error));
}

// The new file gets the old one's mode, and its owner and group as far as the user may give them.
static int create_temporary(const Replace *replace) {
    struct stat old;
    bool exists = stat(replace->path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        fatal("%s: this is no regular file; give --replace the name of one, new or old", replace->name);
    int fd = open(replace->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? S_IRUSR | S_IWUSR : 0666);
    if (fd >= 0 && exists && fchown(fd, old.st_uid, old.st_gid) != 0)
        (void)!fchown(fd, (uid_t)-1, old.st_gid);
    if (fd < 0 || (exists && fchmod(fd, old.st_mode & 0777) != 0))
        fail(replace);
    return fd;
}

static void replace_end_view(Destination *destination) {
    Replace *replace = (Replace *)destination;
    Spool *spool = &destination->spool;
    int fd = create_temporary(replace);
    Bytes chunk = {0};
    bool written = true;
    for (uint64_t position = 0; written && position < spool_end(spool); position += chunk.size) {
        chunk.size = 0;
        spool_read(spool, position, COPY_SIZE, &chunk);
        written = write_all(fd, chunk.data, chunk.size);
    }
    if (!sync_and_close(fd, written) || rename(replace->temporary, replace->path) != 0)
        fail(replace);
    sync_folder_of(replace->path);
    bytes_free(&chunk);
    spool_take(spool, spool_end(spool));
    replace->has_rows = replace->is_due = false;
    replace->has_replaced = true;
}

// With a state this comes at the last moment before the commit. Any earlier, a state that cannot be saved would stop a
// job that had replaced its file. Any later, a crash would lose rows that the state counts as written.
static void replace_if_due(Destination *destination) {
    if (((Replace *)destination)->is_due)
        replace_end_view(destination);
}

static void replace_end_rows(Destination *destination) {
    Replace *replace = (Replace *)destination;
    replace->is_due = replace->has_rows || !replace->has_replaced;
    if (replace->has_state)
        return;
    if (signals_ending() && !replace->live)
        report("%s: not replaced, since a signal cut the run short", replace->name);
    else
        replace_if_due(destination);
}

static void replace_line(Destination *destination, Text line) {
    spool_add_line(&destination->spool, line);
    ((Replace *)destination)->has_rows = true;
}

static void replace_header(Destination *destination, Text line) {
    spool_add_line(&destination->spool, line);
}

static SaveNeed replace_save_need(Destination *destination) {
    return ((Replace *)destination)->has_rows ? SAVE_NOT_YET : SAVE_ANY_TIME;
}

static bool replace_is_chosen_by(const Job *job) {
    return job->replace;
}

static Destination *replace_open(const DestinationSetup *setup) {
    const Job *job = setup->job;
    Replace *replace = allocate(sizeof *replace);
    *replace = (Replace){.base.screen = -1,
                         .name = job->replace,
                         .has_state = job->state,
                         .live = setup->live,
                         .path = follow_links(job->replace)};
    char *folder = folder_of(replace->path);
    replace->temporary = text_format("%s/.aggr-new-%016jx", folder, (uintmax_t)random_number());
    free(folder);
    // A folder that cannot be written to is found out before any input is read.
    close(create_temporary(replace));
    unlink(replace->temporary);
    return &replace->base;
}

static void replace_close(Destination *destination) {
    free(((Replace *)destination)->path);
    free(((Replace *)destination)->temporary);
}

const DestinationType replace_destination = {
    .is_chosen_by = replace_is_chosen_by,
    .open = replace_open,
    .header = replace_header,
    .line = replace_line,
    .end_view = replace_end_view,
    .end_rows = replace_end_rows,
    .close = replace_close,
    .save_need = replace_save_need,
    .before_commit = replace_if_due,
};
