// Finds the records in input that is not one value a line: values back to back or over many lines, top-level arrays,
// lines that a block boundary cut, and bad lines. It takes the bytes in pieces of any size, with the same result.
#pragma once

#include "json/value.h"

enum { RECORD_SEPARATOR = 0x1E }; // of RFC 7464

// Text that is no record. It is borrowed for the call.
typedef struct {
    uint64_t line;
    const char *why;
    Text text;
    bool truncated;  // only the start of a huge text was kept
    bool unfinished; // its only fault is that the input ends there
} BadText;

typedef struct {
    void *context;
    void (*record)(void *context, Value record, uint64_t line); // raw, and borrowed for the call
    void (*bad)(void *context, const BadText *bad);
    void (*foreign)(void *context, const char *format, const char *converter); // the file is not UTF-8 text at all
} FramerHooks;

typedef enum {
    ARRAY_NONE,
    ARRAY_WANTS_ELEMENT,
    ARRAY_WANTS_COMMA,
    ARRAY_TAKES_EITHER, // after a bad element
} ArrayState;

// A point between records, from which a file can be read on.
typedef struct {
    uint64_t offset, line;
    ArrayState array;
    bool array_broken; // and reported, so that it need not be closed
} FramerPosition;

#define FILE_START ((FramerPosition){.line = 1})

typedef struct Framer Framer;

Framer *framer_new(size_t max_record, FramerHooks hooks);
void framer_free(Framer *framer);

void framer_begin(Framer *framer, FramerPosition position);
void framer_push(Framer *framer, Text bytes);

// Whether it holds nothing and is outside any array. If so, and it was last given a line end, the caller may deal with
// whole lines itself: it then moves the position past them.
bool framer_idle(const Framer *framer);
FramerPosition *framer_position(Framer *framer);

// The input ends here. If `cut`, it might have gone on, so a number at the very end is not taken for a whole one.
void framer_finish(Framer *framer, bool cut);

// The file may yet grow. Gives the point to go on from, and appends the unfinished text after it to `leftover`.
FramerPosition framer_pause(Framer *framer, Bytes *leftover);
