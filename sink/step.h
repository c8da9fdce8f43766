// --step: calls to a script in one long-lived node process, pipelined and answered in order.
#pragma once

#include "row/maker.h"
#include "row/order.h"

// Gets the outcome of each call, from inside any function below: its rows as an array of objects, or else a failure.
// A failure with no records says that node ended badly between calls.
typedef void AnswerHandler(void *context, Section section, Value rows, const Failure *failure);

typedef struct Step Step;

// Starts node and loads the script. Any trouble is fatal.
Step *step_open(const char *script, AnswerHandler *on_answer, void *context);

// Waits only while too much is unanswered.
void step_call(Step *step, StepArguments arguments, Section section);

// Waits for all the answers.
void step_settle(Step *step);

// Ends node. Calls that are still unanswered are dropped.
void step_close(Step *step);
