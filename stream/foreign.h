// Knows the files that people pass by mistake from their first bytes, so that they get one message and not thousands.
#pragma once

#include "base/bytes.h"

enum { FOREIGN_MARK_SIZE = 4 };

typedef struct {
    const char *format;    // NULL if it may be JSON
    const char *converter; // the command to put in front
} Foreign;

// The first goes only by the marks that formats begin with. The second, for the start of a file, also guesses at
// UTF-16.
Foreign foreign_by_mark(Text start);
Foreign foreign_identify(Text start);
