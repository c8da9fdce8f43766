// The scanner: checks a whole record and picks out the wanted fields, raw, without allocating.
// Every text that it reads must be followed by TEXT_PADDING readable bytes.
#pragma once

#include "json/wanted.h"

enum { JSON_MAX_DEPTH = 1024 };

// Chooses the vector instructions: "portable", "sse2", "avx2" or "neon", or NULL for the best that this CPU has, which
// is also the default. Call it before any thread starts. False if this CPU lacks the named ones.
bool scan_select(const char *name);

// A scanner of lines, for one thread. It learns their shapes as it goes, unless told not to.
typedef struct LineScanner LineScanner;

LineScanner *line_scanner_new(const Wanted *wanted, bool learn_shapes);
void line_scanner_free(LineScanner *scanner);

// If the line, which must end in '\n', is one valid value with only spaces around it: fills `record` and the slots, and
// returns the start of the next line. Otherwise NULL, and json/syntax.h can tell why.
const char *scan_line(LineScanner *scanner, const char *line, Value *record, Value *slots);
