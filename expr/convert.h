// Values as operators and functions need them. Each takes the expression that gave the value, to report it by.
#pragma once

#include "expr.h"

#define NOT_UTF8 "is not valid UTF-8, so U+FFFD stands for what is wrong; convert the input with iconv"
#define OUT_OF_RANGE "is out of range, with an exponent past 9,999; scale the numbers down"

// Returns null, which is what an unusable value acts as.
Value report_unusable(Scope *scope, const Expr *expr, Value value, const char *why);

// Saves a call for the literal in `status >= 500`.
static inline Value evaluate_operand(const Expr *expr, size_t index, Scope *scope) {
    const Expr *operand = expr->operands[index];
    return operand->kind == EXPR_LITERAL ? operand->literal : expr_evaluate(operand, scope);
}

// A computed number, or null.
static inline Value as_number(Value value, const Expr *expr, Scope *scope) {
    const char *why = value.kind == VALUE_SMALL ? NULL : value_to_number(&value, scope->arena);
    return UNLIKELY(why) ? report_unusable(scope, expr, value, why) : value;
}

// The same with nothing reported.
static inline Value try_number(Value value, Arena *arena) {
    return value.kind == VALUE_SMALL || !value_to_number(&value, arena) ? value : NULL_VALUE;
}

// What arithmetic gave, or null if it is out of range.
Value as_result(Decimal number, const Expr *expr, Scope *scope);

// A string as it is, and anything else as its JSON.
void write_as_text(Bytes *out, Value value);
Value as_string(Value value, Arena *arena);

// A string, also for a number or a boolean, or null.
Value as_text(Value value, const Expr *expr, Scope *scope);

// What was written to the arena's draft since `start`.
static inline Value keep_draft(ValueKind kind, Arena *arena, size_t start) {
    return value_of_text(kind, arena_keep_draft(arena, start));
}

// At binding: reads a literal numeral now, where that loses nothing, so that no record has to.
void convert_literal(Expr *expr, Arena *arena);
