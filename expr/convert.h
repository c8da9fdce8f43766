// Values as operators and functions need them. Each takes the expression that gave the value, to report it by.
#pragma once

#include "expr.h"

#define NOT_UTF8 "is not valid UTF-8, so U+FFFD stands for what is wrong; convert the input with iconv"
#define BROKEN_JSON "starts as JSON does, but is broken; the program that wrote it may have been cut off"
#define OUT_OF_RANGE "is out of range, with an exponent past 9,999; scale the numbers down"

// Returns null, which is what an unusable value acts as.
Value report_unusable(Scope *scope, const Expr *expr, Value value, const char *why);

// The same, and frees the phrase.
Value report_phrase(Scope *scope, const Expr *expr, Value value, char *why);

// Tells the user expr->hint, once in a run. The status stays as it is.
static inline void give_hint(Scope *scope, const Expr *expr) {
    if (scope->hint)
        scope->hint(scope, expr);
}

// Null, or the empty string that logs write in its place.
static inline bool value_is_blank(Value value) {
    return value_is_null(value) || (value.kind == VALUE_STRING && value.size == 0);
}

// A quick test that tells most text from a block of addresses.
bool may_be_block(Value value);

// Saves a call for the literal in `status >= 500`.
static inline Value evaluate_operand(const Expr *expr, size_t index, Scope *scope) {
    const Expr *operand = expr->operands[index];
    return operand->kind == EXPR_LITERAL ? operand->literal : expr_evaluate(operand, scope);
}

// Makes it a computed number or null. False, with the value unchanged, if it is neither.
static inline bool make_number(Value *value, Arena *arena) {
    return value->kind == VALUE_SMALL || !value_to_number(value, arena);
}

// Reports a value that make_number() refused, and returns null.
Value report_no_number(Value value, const Expr *expr, Scope *scope);

// A computed number, or null.
static inline Value as_number(Value value, const Expr *expr, Scope *scope) {
    return LIKELY(make_number(&value, scope->arena)) ? value : report_no_number(value, expr, scope);
}

// The same with nothing reported.
static inline Value try_number(Value value, Arena *arena) {
    return make_number(&value, arena) ? value : NULL_VALUE;
}

// Reads a timestamp, or a number since 1970. `time_format` is --time-format or NULL, and is tried second, since it
// describes only the field of -t: epoch_ms must not misread another field that is in seconds.
bool read_instant(Value value, const char *time_format, Arena *arena, Instant *out);

// An instant or a length of time, as a number of seconds.
Value value_of_seconds(Instant instant, Arena *arena);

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
