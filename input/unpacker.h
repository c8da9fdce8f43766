// Reads a compressed file or stream as the bytes that it holds, through all its members.
#pragma once

#include "input/compression.h"

enum { CHUNK_SIZE = 192 << 10 };

typedef enum {
    UNPACK_GOES_ON,
    UNPACK_WAITS, // a stream is empty for now
    UNPACK_ENDED,
    UNPACK_CUT,      // the input ends inside a member
    UNPACK_DAMAGED,  // a member makes no sense, or fails its checksum
    UNPACK_FOLLOWED, // what comes after a member is no member
    UNPACK_FAILED,   // the input cannot be read
} UnpackStatus;

static inline bool unpack_is_over(UnpackStatus status) {
    return status >= UNPACK_ENDED;
}

// The next bytes, and how things stand after them.
typedef struct {
    Bytes bytes;
    UnpackStatus status;
    int error; // of UNPACK_FAILED
} Chunk;

typedef struct Unpacker Unpacker;

// The first reads a regular file from an offset. The second never waits for its stream, of which `start` has been read
// already. The descriptor stays the caller's.
Unpacker *unpacker_of_file(const Compression *compression, int fd, int64_t offset);
Unpacker *unpacker_of_stream(const Compression *compression, int fd, Text start);
void unpacker_free(Unpacker *unpacker);

// Replaces the chunk by up to CHUNK_SIZE bytes. All that came before a fault is given. Do not call it after the last.
void unpacker_fill(Unpacker *unpacker, Chunk *chunk);

// How many compressed bytes it has read, and how many of those it has decoded.
uint64_t unpacker_bytes_read(const Unpacker *unpacker);
uint64_t unpacker_bytes_decoded(const Unpacker *unpacker);

// What went wrong, for a status from UNPACK_CUT to UNPACK_FOLLOWED. The caller frees it.
char *unpacker_explain(const Unpacker *unpacker, UnpackStatus status);
