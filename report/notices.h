// What aggr tells a person beside faults: notes on how the job is going.
#pragma once

#include "report/faults.h"
#include "window.h"

// Zero it to begin.
typedef struct {
    LIST(const char *) hints; // of expressions, already given
} Notices;

void notices_free(Notices *notices);

// `file` and `line` are the record being added, if there is one.
void notices_tell(Faults *faults, Notice notice, Span span, const char *file, BadText record);

// Whether an expression's hint is due for the first time.
bool notices_first_of(Notices *notices, const char *hint);
