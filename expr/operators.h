// The operators, which include arrays, objects, templates and indexing.
#pragma once

#include "expr.h"

// For expr_bind(), once the operands are bound.
void operator_bind(Expr *expr, Arena *arena);

// x ?? y, which is also default(x, y).
Value evaluate_default(const Expr *expr, Scope *scope);
