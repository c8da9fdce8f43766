// What is remembered of the bytes that were read from a file, in a fixed size. More can be added at any time, also in a
// later run, and the result does not depend on the chunks that they come in.
#pragma once

#include "base/codec.h"

enum { SAMPLE_SIZE = 4096, LINES_REMEMBERED = 8, LINE_START_SIZE = 128 };

// Of the first `size` bytes of a file.
typedef struct {
    uint64_t size, crc;
} Checksum;

void checksum_add(Checksum *checksum, Text bytes);

static inline bool checksum_equal(Checksum a, Checksum b) {
    return a.size == b.size && a.crc == b.crc;
}

// Zero it to begin.
typedef struct {
    Checksum all;
    uint64_t earlier_crcs[2]; // as it stood at the last two multiples of SAMPLE_SIZE
    // The rest serves to find the place again in a file that has been edited.
    size_t line_count; // whole ones, but no more than are remembered
    uint64_t first_lines[LINES_REMEMBERED], last_lines[LINES_REMEMBERED];
    uint64_t
        numbers[2];     // the first and the longest word with a digit in the last line, or 0: its time or id, with luck
    Checksum open_line; // what follows the last line end
    char open_line_start[LINE_START_SIZE];
} Digest;

void digest_add(Digest *digest, Text bytes);

// A point shortly before the end. Adding the bytes that follow it must give `all`, which checks them without the rest.
Checksum digest_checkpoint(const Digest *digest);

// Whether it would be too much of a coincidence for another file to begin with these bytes. It would not be for nothing
// at all, for a single line such as a banner, or for the same few lines over and over.
bool digest_is_distinctive(const Digest *digest);

// Whether the first lines are the same, as far as both go. False if either has none.
bool digests_begin_alike(const Digest *a, const Digest *b);

void digest_save(const Digest *digest, Bytes *out);
void digest_load(Digest *digest, Decoder *in);
