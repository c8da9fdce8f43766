// Looks out for mistyped paths. The first records are a sample, from which it learns what names the input does have.
#pragma once

#include "record/extract.h"
#include "report/faults.h"

typedef struct PathCheck PathCheck;

// `live` says that the input may have no end.
PathCheck *path_check_new(const Job *job, bool live);
void path_check_free(PathCheck *check);

// The paths that extraction should look for, or NULL. The list never changes, and lasts as long as the check.
const SoughtPaths *path_check_sought(const PathCheck *check);
void path_check_found(PathCheck *check, const Expr *path);

// While it is sampling, it must be shown every record after its items have been folded. When that returns true the
// sample is complete, and is to be ended.
bool path_check_is_sampling(const PathCheck *check);
bool path_check_sample(PathCheck *check, Value record);
void path_check_end_sample(PathCheck *check, Faults *faults);

// At the end of the input, reports the paths that are still sought.
void path_check_conclude(PathCheck *check, Faults *faults);

// With --state, a path that an earlier run found is no slip, and a run may well bring no good record of its own.
void path_check_save(const PathCheck *check, Bytes *out);
void path_check_load(PathCheck *check, Decoder *in);
bool path_check_has_earlier_records(const PathCheck *check);
