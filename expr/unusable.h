// The one form of a message about a value: "SUBJECT: VALUE WHY". The result lies in the arena.
#pragma once

#include "expr.h"

const char *describe_fault(Arena *arena, const char *subject, Text value, const char *why);

// For what an expression gave, which may be raw.
const char *describe_unusable(Arena *arena, const Expr *expr, Value value, const char *why);
