// A carrier makes one try at handing one row to its receiver. delivery.c does the rest: the queue, retries and faults.
#pragma once

#include "job.h"

typedef struct {
    Text row;        // without a line end
    const char *key; // the same for each try of a row, and for no other row
} Parcel;

typedef enum { OUTCOME_DELIVERED, OUTCOME_TRY_AGAIN, OUTCOME_HOPELESS } Outcome;

// What came of a try that failed.
typedef struct {
    Bytes text;          // as in "the server answered 503"
    Instant retry_after; // how long the receiver asked to be left alone, or 0
} Answer;

typedef struct {
    void *(*open)(const Job *job); // any trouble is fatal
    Outcome (*send)(void *carrier, Parcel parcel, Answer *answer);
    void (*close)(void *carrier);
} CarrierType;

extern const CarrierType exec_carrier, post_carrier;
