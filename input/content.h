// Looks into a file to find out what it holds, decompressed if need be. Nothing that is read here makes a record.
#pragma once

#include "input/positions.h"
#include "input/unpacker.h"

// Set the path and the stamp, and zero the rest. No descriptor is kept between calls.
typedef struct {
    char *path;
    Stamp stamp;              // what a plain file has grown by since is not looked at
    const Position *nameless; // not NULL if the file has lost its name, and is the one that this position holds open
    int error; // the first, if any. ESTALE says that the file was replaced or cut while it was looked at.
    // Set by content_examine
    bool examined, packed;
    bool is_virtual; // as in /proc or /sys: its size says nothing, and it is made anew for each reader
    bool has_hole;   // it starts with zeros
    Checksum head;   // as in Position
    Digest opening;  // of the first SAMPLE_SIZE bytes that it holds
} Content;

// The file that a position holds open, under the name that it had.
Content content_held_by(const Position *position);

// False if it cannot be read. Only the first call does any work, and the functions below make that call themselves.
bool content_examine(Content *content);

// Whether it begins with all the bytes that the position has read. Unless `wholly`, a plain file is only checked at
// both ends of those. A position of format 1 gets its digest from the first file that fits it.
bool content_has_read(Content *content, Position *position, bool wholly);

// Whether it also begins as the position's file did when that was last seen, which may be more than was read.
bool content_has_head(Content *content, const Position *position);

// Whether all of `start`, which must not be empty, is at the beginning of `whole`. If so, *digest is that of `start`.
bool content_is_start_of(Content *start, Content *whole, Digest *digest);

// A point from which to read on: all that is before it, and the number of its line.
typedef struct {
    Digest digest;
    uint64_t line;
} Place;

// After the zeros that a writer leaves if it goes on at its old offset when its log is truncated.
Place content_after_hole(Content *content);

// After the last line that ends within the first `size` bytes.
Place content_after_lines(Content *content, uint64_t size);

// For going through the bytes in chunks of any size
typedef struct {
    Content *content;
    int fd;
    Unpacker *unpacker;
    Chunk chunk;
    Text unread; // of the chunk
    uint64_t offset;
} Walk;

// Starts at an offset. Call walk_end whatever happens.
Walk walk_begin(Content *content, uint64_t offset);

// At most `most` bytes, valid until the next call. None at the end, or after an error.
Text walk_next(Walk *walk, uint64_t most);
void walk_end(Walk *walk);
