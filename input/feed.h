// The bytes of one open source, as blocks: from a regular file or a stream, compressed or not. It never waits.
#pragma once

#include "input/block.h"
#include "input/read_ahead.h"

typedef struct {
    Source *source;
    ReadAhead *ahead;            // takes back the memory of the head start; may be NULL if there is none
    off_t offset, claimable_end; // in the bytes as they are decompressed; the second only in a plain regular file
    bool has_unknown_format;     // a stream, of which too little has come to tell
    Bytes first_bytes;           // those
    HeadStart packed;            // its unpacker is NULL unless the source is compressed
    size_t next_chunk;           // of the head start
    Chunk chunk;                 // in hand
    size_t chunk_given;
    uint64_t owed_until; // see feed_note_waiting_bytes
} Feed;

// Opens the source, to be read from its `start`. The feed takes over the head start, which may be empty. False on
// failure, with errno set; close the feed either way.
bool feed_open(Feed *feed, Source *source, ReadAhead *ahead, HeadStart start);

// The descriptor stays open for the blocks that have claimed a range of it.
void feed_close(Feed *feed);

static inline bool feed_is_compressed(const Feed *feed) {
    return feed->packed.unpacker != NULL;
}

// Sets the block's kind and what belongs to that, with at most `size` bytes. False if a stream is empty for now.
// A plain file can be asked again after its end, and gives what it has grown by.
bool feed_next(Feed *feed, Block *block, size_t size);

// After a signal, what was already in a pipe is still to be read. The first call notes how much that is, and the second
// says whether any of it is left.
void feed_note_waiting_bytes(Feed *feed);
bool feed_owes_bytes(const Feed *feed);
