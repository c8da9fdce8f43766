#include "input/feed.h"

#include "base/io.h"
#include "input/positions.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

// The usual 64 KiB makes the writer and aggr take turns; this much lets both run.
enum { PIPE_SIZE = 1 << 20 };

// As much of a regular file as there is now can be claimed. What it grows by is then read like a pipe, and so is a file
// that does not tell its size, as in /proc. A file with a position is read only as far as it was inspected.
static bool open_regular(Feed *feed, off_t size) {
    const Source *source = feed->source;
    off_t origin = source->path ? 0 : lseek(source->fd, 0, SEEK_CUR);
    const Compression *compression = size > 0 ? compression_of_file(source->fd, origin) : NULL;
    if (compression) {
        feed->packed.unpacker = unpacker_of_file(compression, source->fd, origin);
        return lseek(source->fd, 0, SEEK_END) >= 0;
    }
    feed->offset = origin + (off_t)source->start.offset;
    size = source->position ? (off_t)source->position->stamp.size : size;
    feed->claimable_end = GREATER(size, feed->offset);
    return origin >= 0 && lseek(source->fd, feed->claimable_end, SEEK_SET) >= 0;
}

bool feed_open(Feed *feed, Source *source, ReadAhead *ahead, HeadStart start) {
    *feed = (Feed){.source = source, .ahead = ahead, .packed = start};
    struct stat status;
    if (!source_open(source) || fstat(source->fd, &status) != 0)
        return false;
    if (S_ISREG(status.st_mode))
        return feed_is_compressed(feed) || open_regular(feed, status.st_size);
    feed->has_unknown_format = true;
#ifdef F_SETPIPE_SZ
    fcntl(source->fd, F_SETPIPE_SZ, PIPE_SIZE);
#endif
    return true;
}

void feed_close(Feed *feed) {
    head_start_free(&feed->packed);
    bytes_free(&feed->first_bytes);
    bytes_free(&feed->chunk.bytes);
    *feed = (Feed){0};
}

static bool give_data(Feed *feed, Block *block, size_t size) {
    block->kind = BLOCK_DATA;
    block->starts_source = feed->offset == 0;
    block->data.size = size;
    feed->offset += (off_t)size;
    return true;
}

static bool give_end(Block *block, BlockKind kind, int error) {
    block->kind = kind;
    block->error = error;
    return true;
}

// Compressed sources

static void take_next_chunk(Feed *feed) {
    feed->chunk_given = 0;
    if (feed->next_chunk == feed->packed.chunks.count) {
        unpacker_fill(feed->packed.unpacker, &feed->chunk);
        return;
    }
    if (feed->chunk.bytes.data)
        read_ahead_recycle(feed->ahead, feed->chunk.bytes);
    feed->chunk = feed->packed.chunks.items[feed->next_chunk];
    feed->packed.chunks.items[feed->next_chunk++].bytes = (Bytes){0};
}

// A compressed file cannot be entered in the middle, so what an earlier run has read is decoded and passed over.
static void pass_over_known_bytes(Feed *feed) {
    uint64_t known = feed->source->start.offset - LESSER((uint64_t)feed->offset, feed->source->start.offset);
    size_t size = LESSER(known, feed->chunk.bytes.size - feed->chunk_given);
    feed->chunk_given += size;
    feed->offset += (off_t)size;
}

static bool give_from_chunk(Feed *feed, Block *block, size_t size) {
    Bytes *bytes = &feed->chunk.bytes;
    size = LESSER(size, bytes->size - feed->chunk_given);
    if (size == bytes->size) {
        Bytes emptied = block->storage;
        block->storage = *bytes;
        block->data.data = bytes->data;
        *bytes = emptied;
        bytes->size = 0;
    } else {
        memcpy(block_make_room(block, 0, size), bytes->data + feed->chunk_given, size);
        feed->chunk_given += size;
    }
    block->is_decompressed = feed->source->regular;
    block->ends_source = feed->chunk_given == bytes->size && feed->chunk.status == UNPACK_ENDED;
    return give_data(feed, block, size);
}

static bool next_unpacked(Feed *feed, Block *block, size_t size) {
    const Chunk *chunk = &feed->chunk;
    while (feed->chunk_given == chunk->bytes.size && !unpack_is_over(chunk->status)) {
        take_next_chunk(feed);
        if (chunk->status == UNPACK_WAITS && chunk->bytes.size == 0)
            return false;
        pass_over_known_bytes(feed);
    }
    if (feed->chunk_given < chunk->bytes.size)
        return give_from_chunk(feed, block, size);
    if (chunk->status == UNPACK_ENDED || chunk->status == UNPACK_FAILED)
        return give_end(block, chunk->status == UNPACK_ENDED ? BLOCK_SOURCE_END : BLOCK_FAILED, chunk->error);
    free(block->damage);
    block->damage = unpacker_explain(feed->packed.unpacker, chunk->status);
    return give_end(block, BLOCK_DAMAGED, 0);
}

// Streams

// Bytes are held back only while they could be the start of a magic, which those of JSON never are.
static bool learn_format(Feed *feed, Block *block, size_t size) {
    Bytes *first = &feed->first_bytes;
    const Compression *compression = NULL;
    for (bool undecided = true; !compression && undecided;) {
        ssize_t got = read_available(feed->source->fd, bytes_reserve(first, size), size);
        if (got < 0 && errno != EAGAIN)
            return give_end(block, BLOCK_FAILED, errno);
        if (got < 0 && !(feed->owed_until > 0 && first->size > 0))
            return false;
        first->size += (size_t)GREATER(got, 0);
        compression = compression_of(bytes_text(first), &undecided);
        undecided &= got > 0;
    }
    feed->has_unknown_format = false;
    if (compression) {
        feed->packed.unpacker = unpacker_of_stream(compression, feed->source->fd, bytes_text(first));
        return next_unpacked(feed, block, size);
    }
    memcpy(block_make_room(block, 0, first->size), first->data, first->size);
    return first->size > 0 ? give_data(feed, block, first->size) : give_end(block, BLOCK_SOURCE_END, 0);
}

static bool next_from_stream(Feed *feed, Block *block, size_t size) {
    ssize_t got = read_available(feed->source->fd, block_make_room(block, feed->offset, size), size);
    if (got > 0)
        return give_data(feed, block, (size_t)got);
    return (got == 0 || errno != EAGAIN) && give_end(block, got == 0 ? BLOCK_SOURCE_END : BLOCK_FAILED, errno);
}

static bool claim_range(Feed *feed, Block *block, size_t size) {
    block->source = feed->source;
    block->fd = feed->source->fd;
    block->claimed_offset = feed->offset;
    block->claimed_size = LESSER(size, (size_t)(feed->claimable_end - feed->offset));
    give_data(feed, block, 0);
    feed->offset += (off_t)block->claimed_size;
    return true;
}

bool feed_next(Feed *feed, Block *block, size_t size) {
    bool given = feed_is_compressed(feed)             ? next_unpacked(feed, block, size)
                 : feed->has_unknown_format           ? learn_format(feed, block, size)
                 : feed->offset < feed->claimable_end ? claim_range(feed, block, size)
                 : feed->source->position             ? give_end(block, BLOCK_SOURCE_END, 0)
                                                      : next_from_stream(feed, block, size);
    if (!given)
        feed->owed_until = 0;
    return given;
}

void feed_note_waiting_bytes(Feed *feed) {
    if (feed->source->regular)
        return;
    int waiting = 0;
    ioctl(feed->source->fd, FIONREAD, &waiting);
    uint64_t taken = feed_is_compressed(feed)   ? unpacker_bytes_read(feed->packed.unpacker)
                     : feed->has_unknown_format ? feed->first_bytes.size
                                                : (uint64_t)feed->offset;
    feed->owed_until = taken + (uint64_t)waiting;
}

// A decoder can hold output for input that it has taken, so it owes until it has gone past that or run dry.
bool feed_owes_bytes(const Feed *feed) {
    if (feed->owed_until == 0 || !feed_is_compressed(feed))
        return (uint64_t)feed->offset < feed->owed_until;
    if (unpacker_bytes_decoded(feed->packed.unpacker) <= feed->owed_until)
        return true;
    return feed->chunk_given < feed->chunk.bytes.size;
}
