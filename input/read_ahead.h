// Decompression is slow and cannot be shared within a file, so threads that have nothing to do start on the files that
// come next. What they make is held, within a fixed bound, until the reader gets there.
#pragma once

#include "input/source.h"
#include "input/unpacker.h"

// The start of one compressed file. The unpacker goes on after the chunks.
typedef struct {
    Unpacker *unpacker; // NULL if the file has not been begun, or is not compressed
    LIST(Chunk) chunks;
} HeadStart;

typedef struct ReadAhead ReadAhead;

ReadAhead *read_ahead_new(Sources *sources, size_t threads);
void read_ahead_free(ReadAhead *ahead);

// Makes one chunk, from any thread. False if there is nothing to do for now.
bool read_ahead_step(ReadAhead *ahead);

// The reader has come to this source, and takes over whatever has been made of it.
HeadStart read_ahead_take(ReadAhead *ahead, size_t source);

// The reader has come to the end of the sources, and will now replace them by others.
void read_ahead_restart(ReadAhead *ahead);

// Says whether the source in hand is compressed. Only then is it worth looking at the next ones.
void read_ahead_enable(ReadAhead *ahead, bool enabled);

// Takes over memory for a later chunk, which saves the kernel from clearing new pages.
void read_ahead_recycle(ReadAhead *ahead, Bytes memory);

void head_start_free(HeadStart *start);
