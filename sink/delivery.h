// --exec, with --retry and --backoff.
#pragma once

#include "job.h"

// Gives the row to the command. Returns NULL once it has succeeded, or else a message that the caller frees.
char *deliver(const Job *job, Text row);
