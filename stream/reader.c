#include "stream/reader.h"

#include "base/io.h"
#include "base/report.h"
#include "base/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

// The usual 64 KiB makes the writer and aggr take turns; this much lets both run.
enum { PIPE_SIZE = 1 << 20, PAGE = 4096 };

Reader reader_new(Sources *sources, Clock *clock, bool watches_output) {
    struct stat output;
    watches_output &= fstat(STDOUT_FILENO, &output) == 0 && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
    return (Reader){.sources = sources, .clock = clock, .empty_since = NEVER, .watches_output = watches_output};
}

static Source *current_source(const Reader *reader) {
    return reader->current < reader->sources->count ? &reader->sources->items[reader->current] : NULL;
}

// As much of a regular file as there is now can be claimed. What it grows by is then read like a pipe.
static bool open_current(Reader *reader) {
    Source *source = current_source(reader);
    struct stat status;
    if (!source_open(source) || fstat(source->fd, &status) != 0)
        return false;
    reader->opened = true;
    reader->offset = reader->claimable_end = 0;
    if (S_ISREG(status.st_mode)) {
        reader->offset = source->path ? (off_t)source->start.offset : lseek(source->fd, 0, SEEK_CUR);
        reader->claimable_end = GREATER(status.st_size, reader->offset);
        return reader->offset >= 0 && lseek(source->fd, reader->claimable_end, SEEK_SET) >= 0;
    }
#ifdef F_SETPIPE_SZ
    fcntl(source->fd, F_SETPIPE_SZ, PIPE_SIZE);
#endif
    return true;
}

static void notice_signals(Reader *reader) {
    bool flush = signals_take_flush(), end = !reader->end_pending && signals_ending();
    if (!flush && !end)
        return;
    reader->flush_pending |= flush;
    reader->end_pending |= end;
    const Source *source = current_source(reader);
    int waiting = 0;
    if (reader->opened && !source->regular)
        ioctl(source->fd, FIONREAD, &waiting);
    reader->bytes_owed = (size_t)waiting;
}

static void end_if_output_is_closed(const Reader *reader) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (!reader->watches_output || poll(&output, 1, 0) <= 0 || !(output.revents & (POLLERR | POLLHUP)))
        return;
    report_progress(NULL);
    signals_die_by(SIGPIPE);
}

static bool give(Reader *reader, Block *block, BlockKind kind) {
    block->kind = kind;
    block->error = errno;
    block->arrival = clock_read(reader->clock);
    if (kind == BLOCK_DATA) {
        end_if_output_is_closed(reader);
        reader->empty_since = NEVER;
    }
    block->silence = reader->empty_since == NEVER ? 0 : block->arrival.steady - reader->empty_since;
    return true;
}

// The kernel copies several times as fast when both sides start at the same place in a page (0.06 s against
// over 0.2 s for 430 MB on a Zen 3), and its side starts where the offset says.
static char *make_room(Block *block, off_t offset, size_t size) {
    char *room = bytes_reserve(&block->storage, size + PAGE);
    room += ((uintptr_t)offset - (uintptr_t)room) % PAGE;
    block->data.data = room;
    return room;
}

static bool read_stream(Reader *reader, Block *block, size_t size) {
    int fd = block->source->fd;
    ssize_t got = -1;
    errno = EAGAIN;
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0)
        got = read(fd, make_room(block, reader->offset, size), size);
    if (got < 0 && errno != EAGAIN && errno != EINTR)
        return give(reader, block, BLOCK_FAILED);
    reader->bytes_owed -= got > 0 ? LESSER((size_t)got, reader->bytes_owed) : reader->bytes_owed;
    if (got < 0)
        return false;
    block->data.size = (size_t)got;
    reader->offset += got;
    if (got == 0) {
        reader->current++;
        reader->opened = false;
        reader->empty_since = NEVER;
    }
    return give(reader, block, got > 0 ? BLOCK_DATA : BLOCK_SOURCE_END);
}

bool reader_next(Reader *reader, Block *block, size_t size) {
    notice_signals(reader);
    block->source = current_source(reader);
    block->data = text_of("");
    block->claimed_size = 0;
    if (reader->flush_pending && reader->bytes_owed == 0) {
        reader->flush_pending = false;
        return give(reader, block, BLOCK_FLUSH);
    }
    if (!block->source || (reader->end_pending && reader->bytes_owed == 0))
        return give(reader, block, BLOCK_END);
    if (!reader->opened && !open_current(reader))
        return give(reader, block, BLOCK_FAILED);
    if (reader->offset >= reader->claimable_end)
        return read_stream(reader, block, size);
    block->fd = block->source->fd;
    block->claimed_offset = reader->offset;
    block->claimed_size = LESSER(size, (size_t)(reader->claimable_end - reader->offset));
    reader->offset += (off_t)block->claimed_size;
    return give(reader, block, BLOCK_DATA);
}

void reader_wait(Reader *reader, Block *block, Instant until) {
    struct pollfd watched[] = {
        {.fd = block->source->fd, .events = POLLIN},
        {.fd = signals_fd(), .events = POLLIN},
        {.fd = reader->watches_output ? STDOUT_FILENO : -1},
    };
    // Input that came while the output was being written was no silence.
    if (poll(watched, 1, 0) > 0) {
        reader->empty_since = NEVER;
    } else if (!reader->flush_pending && !reader->end_pending) {
        Instant now = clock_read(reader->clock).steady;
        reader->empty_since = LESSER(reader->empty_since, now);
        poll(watched, COUNT_OF(watched), until == NEVER ? -1 : poll_timeout(until - now));
    }
    if (watched[1].revents)
        signals_drain();
    if (watched[2].revents)
        end_if_output_is_closed(reader);
    give(reader, block, BLOCK_TICK);
}

void block_load(Block *block) {
    if (block->claimed_size == 0)
        return;
    char *room = make_room(block, block->claimed_offset, block->claimed_size);
    ssize_t got = read_at(block->fd, room, block->claimed_size, block->claimed_offset);
    if (got >= 0) {
        block->data.size = (size_t)got;
    } else {
        block->kind = BLOCK_FAILED;
        block->error = errno;
    }
}
