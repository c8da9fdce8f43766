// A syntax check that can stop at any byte and go on when more text comes, and that says what is wrong. It serves
// everything but whole valid lines, which the scanner takes.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

// Values that aggr builds from records, and reads back, can be nested somewhat deeper than records may be.
enum { SYNTAX_CAPACITY = 2048 };

typedef enum { SYNTAX_COMPLETE, SYNTAX_NEEDS_MORE, SYNTAX_BROKEN, SYNTAX_TOO_DEEP } SyntaxResult;

// Offsets and lines are the caller's, usually counted from the start of a file.
typedef struct {
    uint64_t start;
    uint64_t position; // the end of a complete value, or the byte at fault
    uint64_t line;     // of that position
    const char *error; // after SYNTAX_BROKEN, what is wrong
    int state;
    bool in_name;
    const char *word_rest; // of true, false and the like, or of a \u escape
    size_t depth, max_depth;
    uint64_t opened_at[SYNTAX_CAPACITY];
} Syntax;

void syntax_begin(Syntax *syntax, uint64_t start, uint64_t line, size_t max_depth);

// `text` begins at the value's start and grows from call to call; `last` says that no more will come.
SyntaxResult syntax_check(Syntax *syntax, Text text, bool last);

// Whether `position` is inside a string.
bool syntax_in_string(const Syntax *syntax);

// If a bracket at `start` is still open, makes its value the one being checked, keeping the work done, and returns
// true. This keeps a run of torn lines, each of which looks like the start of all the rest, from costing its square.
bool syntax_restart(Syntax *syntax, uint64_t start);
