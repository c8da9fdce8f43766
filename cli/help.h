// What aggr can tell about its options.
#pragma once

#include "base/bytes.h"

void write_help(Bytes *out);

// False if it does not know the shell.
bool write_completions(Bytes *out, const char *shell);
