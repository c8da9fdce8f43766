// A record's value for an aggregate, in the form that the aggregate takes.
#pragma once

#include "job.h"

// What does not fit is reported, and becomes null.
Value argument_evaluate(const Argument *argument, Scope *scope);
