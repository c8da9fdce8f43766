// What to say of a value that does not fit: the cause, and a remedy only if it would work on that value. Each result is
// a phrase for report_unusable(), about what `expr` gave, and the caller frees it.
#pragma once

#include "base/message.h"
#include "expr.h"

// `fault` is what value_to_number() said.
char *why_no_number(const Expr *expr, Value value, const char *fault);

char *why_no_text(const Expr *expr, Value value, Arena *arena);

// For a value that min or max cannot compare with earlier ones. `displaced` of those are left out for its sake, or if
// that is 0, the value is left out itself.
char *why_incomparable(const Expr *expr, Value value, uint64_t displaced);

// Its spelling without the brackets around it, to be quoted in a remedy.
Excerpt bare_spelling(const Expr *expr);
