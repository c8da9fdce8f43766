#include "sink/spool.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { HEADER_SIZE = 64, MOST_IN_MEMORY = 1 << 20, WORTH_RELEASING = 16 << 20, OWNER_ONLY = 0600 };

static _Noreturn void fail(const Spool *spool) {
    if (spool->path)
        fatal("%s: cannot keep the waiting rows there: %s", spool->path, strerror(errno));
    fatal("cannot keep the waiting rows in %s: %s; name another folder in TMPDIR", scratch_folder(), strerror(errno));
}

// It is one small write, so a crash leaves either the old header or the new.
static bool write_header(const Spool *spool) {
    Bytes header = {0};
    put_unsigned(&header, spool->id);
    put_unsigned(&header, spool->taken);
    for (size_t i = 0; i < SPOOL_NOTES; i++)
        put_unsigned(&header, spool->notes[i]);
    while (header.size < HEADER_SIZE)
        bytes_push(&header, '\0');
    bool written = write_at(spool->fd, header.data, header.size, 0);
    bytes_free(&header);
    return written;
}

static bool create_file(Spool *spool) {
    spool->fd =
        spool->path ? open(spool->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY) : open_scratch_file();
    if (spool->fd < 0)
        return false;
    spool->id = random_number() | 1;
    if (spool->path)
        sync_folder_of(spool->path); // if this fails, so does the same for the state file, which then says so
    return write_header(spool);
}

static bool write_tail(Spool *spool) {
    if ((!spool->id && !create_file(spool)) ||
        !write_at(spool->fd, spool->tail.data, spool->tail.size, (off_t)(HEADER_SIZE + spool->written)))
        return false;
    spool->written += spool->tail.size;
    bytes_clear(&spool->tail);
    return true;
}

bool spool_try_add_line(Spool *spool, Text line) {
    bytes_append(&spool->tail, line.data, line.size);
    bytes_push(&spool->tail, '\n');
    return spool->tail.size < MOST_IN_MEMORY || write_tail(spool);
}

void spool_add_line(Spool *spool, Text line) {
    if (!spool_try_add_line(spool, line))
        fail(spool);
}

void spool_read(const Spool *spool, uint64_t position, size_t size, Bytes *out) {
    size = LESSER(size, spool_end(spool) - position);
    size_t from_file = position < spool->written ? LESSER(size, spool->written - position) : 0;
    errno = EIO; // in case the file is only too short
    if (read_at(spool->fd, bytes_reserve(out, size), from_file, (off_t)(HEADER_SIZE + position)) != (ssize_t)from_file)
        fail(spool);
    out->size += from_file;
    if (size > from_file)
        bytes_append(out, spool->tail.data + (position + from_file - spool->written), size - from_file);
}

static void make_empty(Spool *spool) {
    if (spool->id && spool->path && unlink(spool->path) != 0 && errno != ENOENT)
        fail(spool);
    if (spool->id)
        close(spool->fd);
    bytes_clear(&spool->tail);
    *spool = (Spool){.path = spool->path, .tail = spool->tail};
}

// A spool that is never quite empty would otherwise fill the disk with bytes that are done with.
static void release_room(Spool *spool) {
#ifdef FALLOC_FL_PUNCH_HOLE
    if (spool->path)
        spool_sync(spool);
    fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, HEADER_SIZE, (off_t)spool->taken);
#endif
    spool->released = spool->taken;
}

void spool_take(Spool *spool, uint64_t position) {
    spool->taken = position;
    if (position == spool_end(spool))
        make_empty(spool);
    else if (spool->id && position - spool->released >= WORTH_RELEASING)
        release_room(spool);
    else if (spool->id && spool->path && !write_header(spool))
        fail(spool);
}

void spool_sync(Spool *spool) {
    if (!write_header(spool) || fsync(spool->fd) != 0)
        fail(spool);
}

void spool_save(Spool *spool, bool with_contents, Bytes *out) {
    Bytes contents = {0};
    if (with_contents) {
        spool_read(spool, spool->taken, spool_waiting(spool), &contents);
    } else if (spool_waiting(spool)) {
        if (!write_tail(spool))
            fail(spool);
        spool_sync(spool);
    }
    put_unsigned(out, with_contents ? 0 : spool->id);
    put_unsigned(out, with_contents ? 0 : spool->written);
    put_text(out, bytes_text(&contents));
    bytes_free(&contents);
}

void spool_load(SavedSpool *saved, Decoder *in) {
    saved->id = take_unsigned(in);
    saved->size = take_at_most(in, MAX_COUNT);
    Text contents = take_text(in);
    bytes_append(&saved->contents, contents.data, contents.size);
}

// False if there is no file, or only one that this state never committed.
static bool adopt_file(Spool *spool, const SavedSpool *saved) {
    int fd = saved->id ? open(spool->path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0 && (!saved->id || errno == ENOENT))
        return false;
    char header[HEADER_SIZE] = {0};
    struct stat file;
    if (fd < 0 || read_at(fd, header, sizeof header, 0) < 0 || fstat(fd, &file) != 0)
        fail(spool);
    Decoder in = {.next = header, .end = header + sizeof header};
    if (take_unsigned(&in) != saved->id) {
        close(fd);
        return false;
    }
    uint64_t taken = take_unsigned(&in);
    for (size_t i = 0; i < SPOOL_NOTES; i++)
        spool->notes[i] = take_unsigned(&in);
    if (in.failed || (uint64_t)file.st_size < HEADER_SIZE + saved->size)
        fatal("%s: it is damaged; restore it, or remove it to give up the rows that wait in it", spool->path);
    spool->fd = fd;
    spool->id = saved->id;
    spool->written = saved->size;
    spool_take(spool, LESSER(taken, saved->size));
    return true;
}

void spool_resume(Spool *spool, const char *state_path, SavedSpool *saved) {
    spool->path = text_format("%s.aggr-rows", state_path);
    if (!adopt_file(spool, saved))
        unlink(spool->path);
    bytes_append(&spool->tail, saved->contents.data, saved->contents.size);
    bytes_free(&saved->contents);
    spool->committed = spool_end(spool);
}

void spool_close(Spool *spool) {
    if (spool->taken >= spool->committed)
        make_empty(spool);
    else if (spool->id)
        close(spool->fd);
    bytes_free(&spool->tail);
    free(spool->path);
}
