// One run of a job, from opening its files to the exit status.
#pragma once

#include "base/clock.h"
#include "job.h"

int run_job(const Job *job, Clock *clock);
