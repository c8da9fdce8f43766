// Looking into a value that is not a field itself, for the table in expr/operators.c.
#pragma once

#include "expr.h"

// x[i], where i is any expression.
Value evaluate_index(const Expr *expr, Scope *scope);
char *bind_index(Expr *expr, Binder *binder);

// The operator "follow" takes the steps in expr->path from its one operand, as in split(s, ",")[].length.
char *bind_follow(Expr *expr, Binder *binder);
