// Bytes that wait their turn, first in and first out: in memory while they are few, and otherwise in a file.
//
// Without a state that file has no name. With one it is STATE.aggr-rows, and works like a database's journal. A save
// commits the bytes that are there, and only committed bytes may be passed on. The file records how many have been, and
// is removed when all are. After a crash, the next run therefore finds exactly what was committed and not yet taken.
//
// Positions count from the last time that the spool was empty. A failure is fatal unless the function says otherwise.
#pragma once

#include "base/codec.h"

enum { SPOOL_NOTES = 4 };

// It is empty when zeroed.
typedef struct {
    char *path; // NULL without a state
    int fd;
    uint64_t id;                 // tells the file from the ones before and after it; 0 while there is none
    uint64_t taken, committed;   // positions
    uint64_t written;            // the position up to which the file has the bytes
    uint64_t released;           // and up to which it has given their room back
    Bytes tail;                  // the bytes after `written`
    uint64_t notes[SPOOL_NOTES]; // the user's own, kept in the file with `taken`
} Spool;

// What a state file says about its spool.
typedef struct {
    uint64_t id, size;
    Bytes contents; // if they are in the state file itself
} SavedSpool;

static inline uint64_t spool_end(const Spool *spool) {
    return spool->written + spool->tail.size;
}

static inline uint64_t spool_waiting(const Spool *spool) {
    return spool_end(spool) - spool->taken;
}

// Each adds a line end. If the disk has no room, the first keeps the line in memory and returns false.
bool spool_try_add_line(Spool *spool, Text line);
void spool_add_line(Spool *spool, Text line);

// Appends to `out` at most `size` bytes from a position on.
void spool_read(const Spool *spool, uint64_t position, size_t size, Bytes *out);

// The bytes before this position are done with. If that is all of them, positions start again from 0.
void spool_take(Spool *spool, uint64_t position);

// Waits until `taken` and the notes are on the disk.
void spool_sync(Spool *spool);

// Writes the spool's part of a state file, having made the spool durable. With `with_contents` the waiting bytes go
// into the state file itself, which then needs no other.
void spool_save(Spool *spool, bool with_contents, Bytes *out);
void spool_load(SavedSpool *saved, Decoder *in);

// Ties an empty spool to a state, and fills it with what that state had committed and is still waiting.
void spool_resume(Spool *spool, const char *state_path, SavedSpool *saved);

// The file stays only if it has committed bytes that were not taken.
void spool_close(Spool *spool);
