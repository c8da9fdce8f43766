// How far each file has been read, for --state. Rotation moves content between names and reuses inodes, so a mark knows
// its file by hashes of the first bytes and of the last ones read.
#pragma once

#include "base/codec.h"
#include "stream/framer.h"

enum { MARK_SAMPLE_SIZE = 4096 };

typedef struct Mark {
    char *name;
    uint64_t inode; // only decides between files with the same content
    uint64_t seen;  // bytes read, of which those after `position` did not yet make a record
    uint64_t head_hash, tail_hash;
    FramerPosition position;
    Bytes leftover; // those bytes
    bool retired;   // its name now holds other content
    // In this run
    bool matched, abandoned; // a file has its content; or none ever will, and its leftover is to be read as it is
    uint64_t rereading;      // bytes of the leftover that are still to come again
    Bytes head, tail;
    Bytes first_line;    // if it may be the rest of a line that a rotation cut; the reader starts after it
    struct Mark *before; // then, the mark of the file that would end in the start of that line
} Mark;

typedef LIST(Mark *) Marks;

Mark *marks_add(Marks *marks, Text name);
void marks_load(Marks *marks, Decoder *in);
void marks_save(Marks *marks, Bytes *out);
void marks_free(Marks *marks);

// Whether two pieces of text are one record together.
bool makes_record(Text start, Text rest);

// Sets the framer to go on with the mark's file, when the files before it have been read.
void mark_resume(Mark *mark, Framer *framer);

// Call it with all that is then read from the file, in order.
void mark_note_bytes(Mark *mark, Text bytes);
