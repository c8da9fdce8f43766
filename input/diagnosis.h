// Puts into words why some input is no record, and how to mend it.
#pragma once

#include "input/framer.h"
#include "json/syntax.h"

// What is known when the fault is found.
typedef struct {
    FramerPosition start;
    size_t indent;     // of its first line
    const char *cause; // NULL for `limit`
    char limit[LONGEST_LIMIT_MESSAGE];
    uint64_t fault_offset, fault_line; // the offset is from its start
    bool fault_in_string;
    bool unfinished; // its only fault is that the input ends there
} Breakage;

// `bad` is the text that the breakage turned out to cover. The caller frees the result.
char *diagnose(const Breakage *breakage, const BadText *bad);

// The likeliest cause of SYNTAX_BROKEN in a text that was checked from its start.
const char *diagnose_syntax(Text text, const Syntax *syntax);
