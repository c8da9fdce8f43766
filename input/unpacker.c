#include "input/unpacker.h"

#include "base/io.h"

#include <errno.h>
#include <stdlib.h>

enum { READ_SIZE = 64 << 10 };

struct Unpacker {
    const Compression *compression;
    void *decoder;
    int fd;
    bool is_stream, input_ended;
    bool in_member;
    bool lacks_magic; // the member in hand, so that it is probably none
    int64_t offset;   // of the next read in a file
    uint64_t bytes_read;
    Bytes packed;
    Text unread; // the end of `packed`
};

Unpacker *unpacker_of_file(const Compression *compression, int fd, int64_t offset) {
    Unpacker *unpacker = allocate(sizeof *unpacker);
    *unpacker = (Unpacker){.compression = compression, .fd = fd, .offset = offset, .unread = text_of("")};
    return unpacker;
}

Unpacker *unpacker_of_stream(const Compression *compression, int fd, Text start) {
    Unpacker *unpacker = unpacker_of_file(compression, fd, 0);
    unpacker->is_stream = true;
    unpacker->bytes_read = start.size;
    bytes_append(&unpacker->packed, start.data, start.size);
    unpacker->unread = bytes_text(&unpacker->packed);
    return unpacker;
}

static void release_decoder(Unpacker *unpacker) {
    if (unpacker->decoder)
        unpacker->compression->release(unpacker->decoder);
    unpacker->decoder = NULL;
}

void unpacker_free(Unpacker *unpacker) {
    release_decoder(unpacker);
    bytes_free(&unpacker->packed);
    free(unpacker);
}

// `at_end` is what it means if there is no more.
static UnpackStatus read_more(Unpacker *unpacker, UnpackStatus at_end) {
    if (unpacker->input_ended)
        return at_end;
    Bytes *packed = &unpacker->packed;
    packed->size = unpacker->unread.size;
    if (packed->size > 0)
        memmove(packed->data, unpacker->unread.data, packed->size);
    char *room = bytes_reserve(packed, READ_SIZE);
    ssize_t got = unpacker->is_stream ? read_available(unpacker->fd, room, READ_SIZE)
                                      : read_at(unpacker->fd, room, READ_SIZE, unpacker->offset);
    packed->size += (size_t)GREATER(got, 0);
    unpacker->unread = (Text){packed->data, packed->size};
    if (got < 0)
        return errno == EAGAIN ? UNPACK_WAITS : UNPACK_FAILED;
    unpacker->offset += got;
    unpacker->bytes_read += (size_t)got;
    unpacker->input_ended = got == 0;
    return UNPACK_GOES_ON;
}

// Zeros after a member are padding. Members of different formats may follow one another, as `cat` leaves them.
static UnpackStatus begin_member(Unpacker *unpacker) {
    Text *unread = &unpacker->unread;
    while (unread->size > 0 && unread->data[0] == '\0')
        *unread = (Text){unread->data + 1, unread->size - 1};
    bool undecided;
    const Compression *next = compression_of(*unread, &undecided);
    if (!next && undecided)
        return read_more(unpacker, unread->size == 0 ? UNPACK_ENDED : UNPACK_CUT);
    if (next && next != unpacker->compression) {
        release_decoder(unpacker);
        unpacker->compression = next;
    }
    // zstd has frames that are to be skipped, under magics of their own. So the decoder has the last word.
    unpacker->lacks_magic = !next;
    unpacker->decoder = unpacker->compression->begin(unpacker->decoder);
    unpacker->in_member = true;
    return UNPACK_GOES_ON;
}

static UnpackStatus decode_some(Unpacker *unpacker, Bytes *out) {
    Flow flow = {unpacker->unread, out->data + out->size, CHUNK_SIZE - out->size};
    MemberStatus status = unpacker->compression->decode(unpacker->decoder, &flow);
    bool moved = flow.in.size < unpacker->unread.size || CHUNK_SIZE - flow.room > out->size;
    unpacker->unread = flow.in;
    out->size = CHUNK_SIZE - flow.room;
    unpacker->in_member = status == MEMBER_GOES_ON;
    if (status == MEMBER_DAMAGED)
        return unpacker->lacks_magic ? UNPACK_FOLLOWED : UNPACK_DAMAGED;
    if (moved || status == MEMBER_ENDED)
        return UNPACK_GOES_ON;
    return read_more(unpacker, unpacker->lacks_magic ? UNPACK_FOLLOWED : UNPACK_CUT);
}

void unpacker_fill(Unpacker *unpacker, Chunk *chunk) {
    chunk->bytes.size = 0;
    bytes_reserve(&chunk->bytes, CHUNK_SIZE);
    chunk->status = UNPACK_GOES_ON;
    while (chunk->status == UNPACK_GOES_ON && chunk->bytes.size < CHUNK_SIZE)
        chunk->status = unpacker->in_member ? decode_some(unpacker, &chunk->bytes) : begin_member(unpacker);
    chunk->error = errno;
    if (unpack_is_over(chunk->status))
        release_decoder(unpacker);
}

uint64_t unpacker_bytes_read(const Unpacker *unpacker) {
    return unpacker->bytes_read;
}

uint64_t unpacker_bytes_decoded(const Unpacker *unpacker) {
    return unpacker->bytes_read - unpacker->unread.size;
}

char *unpacker_explain(const Unpacker *unpacker, UnpackStatus status) {
    const char *name = unpacker->compression->name;
    if (status == UNPACK_CUT)
        return text_format("the %s data is cut short here, so the rest is missing; fetch the file again", name);
    if (status == UNPACK_FOLLOWED)
        return text_format("the %s data ends here, and what follows it is not compressed and was not read; give that "
                           "part as a file of its own",
                           name);
    return text_format("the %s data is damaged: what came before is counted but may be wrong, and the rest is missing; "
                       "fetch the file again",
                       name);
}
