// A long list in the job, or a large value of --lookup, is the same for every record. So what is made from nothing
// else, such as keys(rates), is worked out once, at binding.
#pragma once

#include "expr.h"

// If a bound expression is such a one, sets its `fixed` and makes it give that. One that has a fault is left alone, to
// report it for each record. The scope needs only an arena, and is the caller's to free.
void expr_fix(Expr *expr, Scope *scope);
