// The operators, which include arrays, objects, templates and indexing.
#pragma once

#include "expr.h"

// For expr_bind(), once the operands are bound. Returns any mistake.
char *operator_bind(Expr *expr, Binder *binder);

// x ?? y, which is also default(x, y).
Value evaluate_default(const Expr *expr, Scope *scope);
