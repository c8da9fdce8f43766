// The operators of arithmetic, for the table in expr/operators.c.
#pragma once

#include "expr.h"

typedef Value Evaluate(const Expr *expr, Scope *scope);

Evaluate evaluate_add, evaluate_multiply, evaluate_divide, evaluate_remainder, evaluate_negate;

// Also of two timestamps. expr->literal is the --time-format, or has no text.
Evaluate evaluate_subtract;
