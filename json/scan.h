// The scanner: checks a whole record and picks out the wanted fields, raw, without allocating.
// Every text that it reads must be followed by TEXT_PADDING readable bytes.
#pragma once

#include "json/modest.h"
#include "json/wanted.h"

enum { JSON_MAX_DEPTH = 1024 };

// Chooses the vector instructions: "portable", "sse2", "avx2", "avx512" or "neon", or NULL for the best that this CPU
// has, which is also the default. Call it before any thread starts. False if this CPU lacks the named ones.
bool scan_select(const char *name);

// The one that goes with those instructions.
NumberReader *scan_number_reader(void);

// A scanner of lines, for one thread. It learns their shapes as it goes, unless told not to.
typedef struct LineScanner LineScanner;

LineScanner *line_scanner_new(const Wanted *wanted, bool learn_shapes);
void line_scanner_free(LineScanner *scanner);

// If the line, which must end in '\n', is one valid value with only spaces around it: fills `record` and the slots, and
// returns the start of the next line. Otherwise NULL, and json/syntax.h can tell why.
const char *scan_line(LineScanner *scanner, const char *line, Value *record, Value *slots);

// The same for an object that starts at `start`, may span lines and may be followed by anything. Returns the end of the
// object, or NULL if there is no whole and valid one. Unless the object is known to be whole, the text must end in a
// NUL byte, with the padding after that. A scanner serves either this function or scan_line, never both.
const char *scan_value(LineScanner *scanner, const char *start, Value *record, Value *slots);

// Lines that are scanned together, which is several times as fast as one by one. Each has a *lane*.
enum { LANE_COUNT = 64 };

typedef struct {
    size_t count;
    const char *starts[LANE_COUNT + 1];
    Value records[LANE_COUNT]; // VALUE_MISSING for a line that scan_line would refuse
    Value *slots;              // the caller's, with room for `slot_count` in each lane
    size_t slot_count;
    size_t most; // lanes that may be used
} Lanes;

static inline Value *lane_slots(const Lanes *lanes, size_t lane) {
    return lanes->slots + lane * lanes->slot_count;
}

// A set of lanes is a word with a bit for each.
static inline uint64_t first_lanes(size_t count) {
    return count ? UINT64_MAX >> (LANE_COUNT - count) : 0;
}

#define EACH_LANE(lane, set)                                                                                           \
    for (uint64_t lanes_left = (set), (lane); lanes_left && ((lane) = (unsigned)__builtin_ctzll(lanes_left), true);    \
         lanes_left &= lanes_left - 1)

// Gives lanes to the first whole lines of `text`. starts[count] becomes the end of the last of them.
void scan_find_lines(const LineScanner *scanner, Text text, Lanes *lanes);

// Does what scan_line does from each of the starts, which the caller may have moved, such as past a prefix.
void scan_lines(LineScanner *scanner, Lanes *lanes);

// Both of those, for a text that ends in a line end.
void scan_next_lines(LineScanner *scanner, Text lines, Lanes *lanes);

// Copies from a valid raw string to *out, which it moves on, with each \" as a bare quote. Returns where it stopped: at
// any other escape, or at the end. *out needs TEXT_PADDING more room. Without a scanner it uses no vectors.
const char *scan_copy_quotes(const LineScanner *scanner, const char *p, const char *end, char **out);
