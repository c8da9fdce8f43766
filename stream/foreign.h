// Knows the files that people pass by mistake from their first bytes, so that they get one message and not thousands.
#pragma once

#include "base/bytes.h"

enum { FOREIGN_MARK_SIZE = 4 };

typedef struct {
    const char *format;    // NULL if it may be JSON
    const char *converter; // the command to put in front
} Foreign;

Foreign foreign_identify(Text start);
