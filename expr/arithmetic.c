// Arithmetic stays in 64 bits where it can, as prices and counts nearly always do.
#include "expr/arithmetic.h"

#include "expr/compare.h"
#include "json/amount.h"
#include "json/measure.h"

#include <stdlib.h>

// False if either is null. Both are evaluated whatever the first is, so that both are reported.
static inline bool number_operands(const Expr *expr, Scope *scope, Value *left, Value *right) {
    *left = as_number(evaluate_operand(expr, 0, scope), expr->operands[0], scope);
    *right = as_number(evaluate_operand(expr, 1, scope), expr->operands[1], scope);
    return !value_is_null(*left) && !value_is_null(*right);
}

// A number of 64 bits, so far from the ends of the range that no sum or product of two such can leave it.
static inline bool is_everyday(Value number) {
    return number.kind == VALUE_SMALL && llabs(number.size) < DECIMAL_MAX_EXPONENT / 4;
}

// One of the two is no number. If that is text that was typed, or if both are text, the wish was to join them.
static Value add_others(const Expr *expr, Value left, Value right, Scope *scope) {
    const Value values[] = {left, right};
    bool is_text[] = {measure_of(left).kind == MEASURE_TEXT, measure_of(right).kind == MEASURE_TEXT};
    bool was_typed = (is_text[0] && expr->operands[0]->kind == EXPR_LITERAL) ||
                     (is_text[1] && expr->operands[1]->kind == EXPR_LITERAL);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        Amount amount;
        if (is_text[i] && (was_typed || is_text[1 - i]) && !amount_read(value_text(values[i]), &amount))
            report_unusable(scope, expr->operands[i], values[i],
                            "is not a number, and + only adds; a template such as \"{{a}}-{{b}}\" joins text");
        else
            as_number(values[i], expr->operands[i], scope);
    }
    return NULL_VALUE;
}

Value evaluate_add(const Expr *expr, Scope *scope) {
    Value a = evaluate_operand(expr, 0, scope), b = evaluate_operand(expr, 1, scope);
    int64_t sum;
    if (UNLIKELY(!make_number(&a, scope->arena) || !make_number(&b, scope->arena)))
        return add_others(expr, a, b, scope);
    if (value_is_null(a) || value_is_null(b))
        return NULL_VALUE;
    if (is_everyday(a) && is_everyday(b) && a.size == b.size &&
        !__builtin_add_overflow(a.coefficient, b.coefficient, &sum))
        return value_of_small(sum, (int32_t)a.size);
    return as_result(decimal_add(value_decimal(a), value_decimal(b)), expr, scope);
}

// One of the two is no number.
static Value subtract_others(Operand left, Operand right, Scope *scope) {
    Measure a = measure_of(left.value), b = measure_of(right.value);
    if (a.kind != MEASURE_TIMESTAMP && b.kind != MEASURE_TIMESTAMP) {
        as_number(left.value, left.expr, scope);
        as_number(right.value, right.expr, scope);
        return NULL_VALUE;
    }
    if ((a.kind != MEASURE_TIMESTAMP && !operand_as_instant(left, scope, &a.instant)) ||
        (b.kind != MEASURE_TIMESTAMP && !operand_as_instant(right, scope, &b.instant)))
        return NULL_VALUE;
    return value_of_seconds(a.instant - b.instant, scope->arena);
}

Value evaluate_subtract(const Expr *expr, Scope *scope) {
    Value left = evaluate_operand(expr, 0, scope), right = evaluate_operand(expr, 1, scope), a = left, b = right;
    int64_t difference;
    if (UNLIKELY(!make_number(&a, scope->arena) || !make_number(&b, scope->arena)))
        return subtract_others((Operand){expr->operands[0], left}, (Operand){expr->operands[1], right}, scope);
    if (value_is_null(a) || value_is_null(b))
        return NULL_VALUE;
    if (is_everyday(a) && is_everyday(b) && a.size == b.size &&
        !__builtin_sub_overflow(a.coefficient, b.coefficient, &difference))
        return value_of_small(difference, (int32_t)a.size);
    return as_result(decimal_subtract(value_decimal(a), value_decimal(b)), expr, scope);
}

Value evaluate_multiply(const Expr *expr, Scope *scope) {
    Value a, b;
    int64_t product;
    if (!number_operands(expr, scope, &a, &b))
        return NULL_VALUE;
    if (is_everyday(a) && is_everyday(b) && !__builtin_mul_overflow(a.coefficient, b.coefficient, &product))
        return value_of_small(product, (int32_t)(a.size + b.size));
    return as_result(decimal_multiply(value_decimal(a), value_decimal(b)), expr, scope);
}

Value evaluate_divide(const Expr *expr, Scope *scope) {
    Value a, b;
    Decimal quotient;
    if (!number_operands(expr, scope, &a, &b) || !decimal_divide(value_decimal(a), value_decimal(b), &quotient))
        return NULL_VALUE;
    return as_result(quotient, expr, scope);
}

// A remainder depends on the last digits, which are those that rounding changes.
static bool has_all_digits(Value number, const Expr *expr, Scope *scope) {
    if (LIKELY(number.kind == VALUE_SMALL) || !decimal_has_lost_digits(value_decimal(number)))
        return true;
    report_unusable(scope, expr, number,
                    "has more than 38 digits, so a remainder would not be exact; substring() can take its last digits");
    return false;
}

Value evaluate_remainder(const Expr *expr, Scope *scope) {
    Value a, b;
    Decimal remainder;
    if (!number_operands(expr, scope, &a, &b) || !has_all_digits(a, expr->operands[0], scope) ||
        !has_all_digits(b, expr->operands[1], scope) ||
        !decimal_remainder(value_decimal(a), value_decimal(b), &remainder))
        return NULL_VALUE;
    return as_result(remainder, expr, scope);
}

Value evaluate_negate(const Expr *expr, Scope *scope) {
    Value number = as_number(evaluate_operand(expr, 0, scope), expr->operands[0], scope);
    return value_is_null(number) ? number : value_of_decimal(decimal_negate(value_decimal(number)), scope->arena);
}
