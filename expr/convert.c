// Conversions are lenient where the meaning is plain ("19.90" is a number, 404 is text), and report everything else.
#include "expr/convert.h"

#include "json/write.h"

Value report_unusable(Scope *scope, const Expr *expr, Value value, const char *why) {
    // Two reports of one field can be told to be the same by the address of its text, which a tidied copy lacks.
    scope->unusable(scope, expr, expr->kind == EXPR_PATH ? path_origin(expr, scope) : value, why);
    return NULL_VALUE;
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
    if (value.kind == VALUE_ARRAY || value.kind == VALUE_OBJECT || value.kind == VALUE_NAN)
        return report_unusable(scope, expr, value, "is not text; to_string() gives its JSON");
    return as_string(value, scope->arena);
}

void convert_literal(Expr *expr, Arena *arena) {
    if (expr->kind == EXPR_LITERAL && expr->literal.kind == VALUE_NUMERAL && expr->literal.size <= DECIMAL_DIGITS)
        value_to_number(&expr->literal, arena);
}
