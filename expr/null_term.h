// Arithmetic is null if one of its terms is. That is right for a record that has none of the terms, but where only one
// is missing, as in `amount - discount`, a sum would lose the others without a word.
#pragma once

#include "expr.h"

// Whether the expression, which gave null, reads a field of this record that is not null.
bool has_term_with_value(const Expr *expr, Scope *scope);

// Whether it also reads one that is.
bool lacks_some_terms(const Expr *expr, Scope *scope);

// For the argument of a sum that gave null. If the cause is one null field beside others that are not, reports it.
// The sum is over records, or else over rows.
void report_null_term(const Expr *expr, Scope *scope, bool in_row);
