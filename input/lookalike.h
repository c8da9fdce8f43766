// Knows CSV, TSV and logfmt by their first line, so that such a file gets one message and not one for each line.
#pragma once

#include "base/bytes.h"

// A message that names the format and a converter, or NULL if the line looks like none of them.
const char *lookalike_of(Text line);
