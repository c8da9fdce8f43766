// What the stages hand to report/faults.h when they must leave something out. Each is borrowed for the call.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

// Input that is no record, or a record with a value that cannot be used.
typedef struct {
    uint64_t line;
    const char *why;
    Text text;
    bool truncated;  // only the start of a huge text was kept
    bool unfinished; // its only fault is that the input ends there
} BadText;

typedef enum { FAILURE_VALUE, FAILURE_STEP, FAILURE_FORMAT, FAILURE_DELIVERY } FailureKind;

// What --post or --exec knows of a row that it gives up.
typedef struct {
    const char *key; // for idempotency
    uint64_t tries;
    const char *answer; // to the last try; NULL if there was none
    bool more_follow;   // at once, so that one write of the dead letter will do for many
} Undelivered;

// Trouble in making or delivering a row.
typedef struct {
    FailureKind kind;
    const char *message;            // what, and how to mend it
    Text json;                      // the row, or for a step the array of its records
    uint64_t values;                // for FAILURE_VALUE, how many were unusable
    const Undelivered *undelivered; // only from the thread that sends the rows
} Failure;

// Returns false if the job has halted, as under --strict: that row and all later ones are then dropped.
typedef bool FailureHandler(void *context, const Failure *failure);
