// From the command line, a job file and the environment to a job that is checked and compiled.
#pragma once

#include "job.h"

// Reports any mistake and returns false; free the job either way. For --help, --version and --completions it writes to
// standard output and exits. It also selects the time zone and the scanner, so call it before any thread starts.
bool job_read(int argc, char **argv, Instant started, Job *job);

void job_free(Job *job);
