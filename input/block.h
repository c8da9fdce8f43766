// What the reader gives: the next bytes of a source, or news of something else that has a place among them.
#pragma once

#include "input/source.h"
#include "input/unpacker.h"

#include <sys/types.h>

// A block of the usual size takes over a chunk of decompressed bytes without copying it.
enum { USUAL_BLOCK_SIZE = CHUNK_SIZE };

typedef enum {
    BLOCK_DATA,       // the next bytes of the source, cut anywhere
    BLOCK_SOURCE_END, // the source has no more
    BLOCK_DAMAGED,    // the same, because its compressed data is cut short or damaged
    BLOCK_FAILED,     // the source cannot be read; with ESTALE, because it was rotated after its inspection
    BLOCK_CUT,        // a signal ends the reading of the source
    BLOCK_TICK,       // only time has passed
    BLOCK_FLUSH,      // SIGUSR1
    BLOCK_END,        // of all input, or by a signal
} BlockKind;

// Zero it to begin. It can be filled again and again.
typedef struct {
    BlockKind kind;
    Source *source;
    Moment arrival;
    Instant silence; // how long input had been empty at `arrival`
    bool in_backlog; // --follow has more to read that was already waiting
    bool only_files; // none of its inputs is a stream
    int error;       // of BLOCK_FAILED
    char *damage;    // of BLOCK_DAMAGED: what is wrong
    Text data;       // in `storage`; once it is loaded, a NUL and TEXT_PADDING follow it
    Bytes storage;
    bool starts_source;   // nothing of the source comes before its data
    bool ends_source;     // nothing comes after it, and that is known to be the true end
    bool is_decompressed; // its data came from a compressed file
    // A range of a regular file is only claimed by the reader, so that threads can load their ranges side by side.
    int fd;
    off_t claimed_offset;
    size_t claimed_size;
} Block;

// Points `data` at room for the bytes from an offset of the source, and returns that room.
char *block_make_room(Block *block, off_t offset, size_t size);

// Makes the data ready, from any thread. If a file has shrunk, the data is shorter than the claim.
void block_load(Block *block);

void block_free(Block *block);
