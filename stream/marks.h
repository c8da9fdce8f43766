// How far each file has been read, for --state. Rotation moves content between names and reuses inodes, so a mark knows
// its file by hashes of the first bytes and of the last ones read.
#pragma once

#include "stream/source.h"

typedef struct Mark {
    char *name;
    uint64_t inode; // only breaks ties between files with the same content
    uint64_t seen;  // bytes read, of which those after `position` did not yet make a record
    uint64_t head_hash, tail_hash;
    FramerPosition position;
    Bytes leftover; // those bytes
    bool retired;   // its name now holds other content
    // In this run
    bool matched, abandoned; // a file has its content; or none ever will, and its leftover is to be read as it is
    uint64_t rereading;      // bytes of the leftover that are still to come again
    Bytes head, tail;
} Mark;

typedef LIST(Mark *) Marks;

void marks_load(Marks *marks, Decoder *in);
void marks_save(Marks *marks, Bytes *out);
void marks_free(Marks *marks);

// Opens the regular files among the sources, gives each its mark and the place to start, and reports rotations that
// were not followed.
void marks_assign(Marks *marks, Sources *sources, Faults *faults);

// Call it with all that is read from the mark's file, in order.
void mark_note_bytes(Mark *mark, Text bytes);
