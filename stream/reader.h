// Turns the inputs, the passing of time and signals into one sequence of blocks. One thread uses it at a time.
#pragma once

#include "base/clock.h"
#include "stream/extract.h"
#include "stream/source.h"

typedef enum {
    BLOCK_DATA,       // the next bytes of the source, cut anywhere
    BLOCK_SOURCE_END, // the source has no more
    BLOCK_FAILED,     // the source cannot be read
    BLOCK_TICK,       // only time has passed
    BLOCK_FLUSH,      // SIGUSR1
    BLOCK_END,        // of all input; or a signal, and then `source` is the one that it cut short, if any
} BlockKind;

typedef struct {
    BlockKind kind;
    Source *source;
    Moment arrival;
    Instant silence; // how long input had been empty at `arrival`
    int error;       // of BLOCK_FAILED
    Text data;       // in `storage`
    Bytes storage;
    // A piece of a regular file is only claimed by the reader, so that threads can load their pieces side by side.
    int fd;
    off_t claimed_offset;
    size_t claimed_size;
    // Its whole lines, after the first line end, and what a worker made of them
    size_t lines_start, lines_end, extracted_end;
    Items items;
} Block;

typedef struct {
    Sources *sources;
    Clock *clock;
    size_t current;
    bool opened;
    off_t offset, claimable_end; // the second only in a regular file
    Instant empty_since;         // NEVER while input flows
    bool watches_output;
    // After a signal, what was already in the pipe is read first.
    bool flush_pending, end_pending;
    size_t bytes_owed;
} Reader;

// If `watches_output`, aggr ends as soon as nothing reads its standard output, also while it has nothing to write.
Reader reader_new(Sources *sources, Clock *clock, bool watches_output);

// Gives the next block, of at most `size` bytes, or returns false if input is empty for now.
bool reader_next(Reader *reader, Block *block, size_t size);

// Waits for input or a signal, until the steady clock reads `until` at the latest, and gives a tick.
void reader_wait(Reader *reader, Block *block, Instant until);

// Loads a claimed piece, from any thread. If the file has shrunk, the data is shorter than the claim.
void block_load(Block *block);
