// Knows the files that people pass by mistake from their first bytes, so that they get one message and not thousands.
#pragma once

#include "base/bytes.h"

typedef struct {
    const char *format;    // NULL if it may be JSON
    const char *converter; // the command to put in front
} Foreign;

// Whether more bytes could not change what foreign_identify says of the start of a file.
bool foreign_can_tell(Text start);

// The first goes only by the bytes that formats begin with. The second, for the start of a file, also guesses at UTF-16
// and knows tar.
Foreign foreign_by_magic(Text start);
Foreign foreign_identify(Text start);
