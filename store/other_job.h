// The message for a state file that another job saved.
#pragma once

#include "base/bytes.h"

// Names the first difference between two unequal fingerprints, in options as they are typed. The caller frees it.
char *explain_other_job(Text saved, Text own);
