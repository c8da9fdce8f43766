// The table of compressed formats. Adding one takes its three functions and a row in compression.c.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

// A decoder moves both of these on, by what it has read and written.
typedef struct {
    Text in;
    char *out;
    size_t room;
} Flow;

typedef enum { MEMBER_GOES_ON, MEMBER_ENDED, MEMBER_DAMAGED } MemberStatus;

// An archive is any number of members, each compressed by itself.
typedef struct {
    const char *name;
    Text magics[2]; // what a member starts with; ? stands for any byte
    // Gives the state for a new member. It is given that of the member before, or NULL.
    void *(*begin)(void *state);
    MemberStatus (*decode)(void *state, Flow *flow);
    void (*release)(void *state);
} Compression;

enum { LONGEST_MAGIC = 10 };

// The format that starts with these bytes, or NULL. Sets *undecided if more bytes could change the answer.
const Compression *compression_of(Text start, bool *undecided);

// The same for the bytes at an offset in a regular file.
const Compression *compression_of_file(int fd, int64_t offset);
