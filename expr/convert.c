// Conversions are lenient where the meaning is plain ("19.90" is a number, 404 is text), and report everything else.
#include "expr/convert.h"

#include "base/ascii.h"
#include "expr/remedy.h"
#include "json/value_time.h"
#include "json/write.h"

#include <stdlib.h>

Value report_unusable(Scope *scope, const Expr *expr, Value value, const char *why) {
    // Two reports of one field can be told to be the same by the address of its text, which a tidied copy lacks.
    scope->unusable(scope, expr, expr->kind == EXPR_PATH ? path_origin(expr, scope, value) : value, why);
    return NULL_VALUE;
}

bool may_be_block(Value value) {
    size_t tail = LESSER((size_t)value.size, strlen("/128"));
    return value.kind == VALUE_STRING && tail > 0 && is_digit(value.text[value.size - 1]) &&
           memchr(value.text + value.size - tail, '/', tail);
}

Value report_phrase(Scope *scope, const Expr *expr, Value value, char *why) {
    report_unusable(scope, expr, value, why);
    free(why);
    return NULL_VALUE;
}

Value report_no_number(Value value, const Expr *expr, Scope *scope) {
    const char *fault = value_to_number(&value, scope->arena);
    return report_phrase(scope, expr, value, why_no_number(expr, value, fault));
}

bool read_instant(Value value, const char *time_format, Arena *arena, Instant *out) {
    return !value_to_instant(value, NULL, arena, out) ||
           (time_format && !value_to_instant(value, time_format, arena, out));
}

Value value_of_seconds(Instant instant, Arena *arena) {
    enum { NANOSECOND_EXPONENT = -9 };
    if (instant % SECOND == 0)
        return value_of_small((int64_t)(instant / SECOND), 0);
    return value_of_decimal(decimal_from(instant, NANOSECOND_EXPONENT), arena);
}

Value as_result(Decimal number, const Expr *expr, Scope *scope) {
    Value value = value_of_decimal(number, scope->arena);
    return decimal_in_range(number) ? value : report_unusable(scope, expr, value, OUT_OF_RANGE);
}

void write_as_text(Bytes *out, Value value) {
    if (value.kind == VALUE_STRING)
        bytes_append(out, value.text, (size_t)value.size);
    else
        json_write(out, value);
}

Value as_string(Value value, Arena *arena) {
    if (value.kind == VALUE_STRING)
        return value;
    size_t start = arena->draft.size;
    json_write(&arena->draft, value);
    return keep_draft(VALUE_STRING, arena, start);
}

Value as_text(Value value, const Expr *expr, Scope *scope) {
    if (LIKELY(value.kind == VALUE_STRING) || value_is_null(value))
        return value;
    value = value_unwrap_number(value, scope->arena);
    if (value.kind == VALUE_ARRAY || value.kind == VALUE_OBJECT || value.kind == VALUE_NAN)
        return report_phrase(scope, expr, value, why_no_text(expr, value, scope->arena));
    return as_string(value, scope->arena);
}

void convert_literal(Expr *expr, Arena *arena) {
    if (expr->kind == EXPR_LITERAL && expr->literal.kind == VALUE_NUMERAL && expr->literal.size <= DECIMAL_DIGITS)
        value_to_number(&expr->literal, arena);
}
