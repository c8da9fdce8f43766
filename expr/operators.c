// One function for each operator, and a table of them by the names that the parser gives. Arithmetic stays in 64 bits
// where it can: prices and counts nearly always do.
#include "expr/operators.h"

#include "expr/compare.h"
#include "json/walk.h"
#include "json/write.h"

#include <stdlib.h>

// Logic

static inline bool operand_is_true(const Expr *expr, size_t index, Scope *scope) {
    return value_is_true(expr_evaluate(expr->operands[index], scope));
}

static Value evaluate_choice(const Expr *expr, Scope *scope) {
    return evaluate_operand(expr, operand_is_true(expr, 0, scope) ? 1 : 2, scope);
}

Value evaluate_default(const Expr *expr, Scope *scope) {
    Value value = evaluate_operand(expr, 0, scope);
    return value_is_null(value) ? evaluate_operand(expr, 1, scope) : value;
}

static Value evaluate_or(const Expr *expr, Scope *scope) {
    return value_of_bool(operand_is_true(expr, 0, scope) || operand_is_true(expr, 1, scope));
}

static Value evaluate_and(const Expr *expr, Scope *scope) {
    return value_of_bool(operand_is_true(expr, 0, scope) && operand_is_true(expr, 1, scope));
}

static Value evaluate_not(const Expr *expr, Scope *scope) {
    return value_of_bool(!operand_is_true(expr, 0, scope));
}

// Comparison

static inline bool operands_are_equal(const Expr *expr, Scope *scope) {
    Value left = evaluate_operand(expr, 0, scope);
    return compare_equal(left, evaluate_operand(expr, 1, scope), scope->arena);
}

static Value evaluate_equal(const Expr *expr, Scope *scope) {
    return value_of_bool(operands_are_equal(expr, scope));
}

static Value evaluate_unequal(const Expr *expr, Scope *scope) {
    return value_of_bool(!operands_are_equal(expr, scope));
}

// Whether the order of the operands, -1, 0 or 1, is from `least` to `most`.
static inline Value order_is(int least, int most, const Expr *expr, Scope *scope) {
    Value left = evaluate_operand(expr, 0, scope), right = evaluate_operand(expr, 1, scope);
    if (value_is_null(left) || value_is_null(right))
        return value_of_bool(false);
    int order;
    if (left.kind == VALUE_STRING && right.kind == VALUE_STRING) {
        order = compare_strings(left, right, scope->arena);
    } else {
        left = as_number(left, expr->operands[0], scope);
        right = as_number(right, expr->operands[1], scope);
        if (value_is_null(left) || value_is_null(right))
            return value_of_bool(false);
        order = compare_computed(left, right);
    }
    order = ORDER_OF(order, 0);
    return value_of_bool(order >= least && order <= most);
}

static Value evaluate_less(const Expr *expr, Scope *scope) {
    return order_is(-1, -1, expr, scope);
}

static Value evaluate_at_most(const Expr *expr, Scope *scope) {
    return order_is(-1, 0, expr, scope);
}

static Value evaluate_greater(const Expr *expr, Scope *scope) {
    return order_is(1, 1, expr, scope);
}

static Value evaluate_at_least(const Expr *expr, Scope *scope) {
    return order_is(0, 1, expr, scope);
}

static Value evaluate_in(const Expr *expr, Scope *scope) {
    Value part = evaluate_operand(expr, 0, scope), whole = evaluate_operand(expr, 1, scope);
    return value_of_bool(value_is_true(compare_contains(expr->operands[1], whole, expr->operands[0], part, scope)));
}

// `status in [500, 503]` needs no array to be built.
static Value evaluate_in_list(const Expr *expr, Scope *scope) {
    Value wanted = evaluate_operand(expr, 0, scope);
    const Expr *list = expr->operands[1];
    for (size_t i = 0; i < list->operand_count; i++) {
        if (compare_equal(wanted, evaluate_operand(list, i, scope), scope->arena))
            return value_of_bool(true);
    }
    return value_of_bool(false);
}

// Arithmetic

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

static Value evaluate_add(const Expr *expr, Scope *scope) {
    Value a, b;
    int64_t sum;
    if (!number_operands(expr, scope, &a, &b))
        return NULL_VALUE;
    if (is_everyday(a) && is_everyday(b) && a.size == b.size &&
        !__builtin_add_overflow(a.coefficient, b.coefficient, &sum))
        return value_of_small(sum, (int32_t)a.size);
    return as_result(decimal_add(value_decimal(a), value_decimal(b)), expr, scope);
}

static Value evaluate_subtract(const Expr *expr, Scope *scope) {
    Value a, b;
    int64_t difference;
    if (!number_operands(expr, scope, &a, &b))
        return NULL_VALUE;
    if (is_everyday(a) && is_everyday(b) && a.size == b.size &&
        !__builtin_sub_overflow(a.coefficient, b.coefficient, &difference))
        return value_of_small(difference, (int32_t)a.size);
    return as_result(decimal_subtract(value_decimal(a), value_decimal(b)), expr, scope);
}

static Value evaluate_multiply(const Expr *expr, Scope *scope) {
    Value a, b;
    int64_t product;
    if (!number_operands(expr, scope, &a, &b))
        return NULL_VALUE;
    if (is_everyday(a) && is_everyday(b) && !__builtin_mul_overflow(a.coefficient, b.coefficient, &product))
        return value_of_small(product, (int32_t)(a.size + b.size));
    return as_result(decimal_multiply(value_decimal(a), value_decimal(b)), expr, scope);
}

static Value divide_with(bool (*divide)(Decimal, Decimal, Decimal *), const Expr *expr, Scope *scope) {
    Value a, b;
    Decimal result;
    if (!number_operands(expr, scope, &a, &b) || !divide(value_decimal(a), value_decimal(b), &result))
        return NULL_VALUE;
    return as_result(result, expr, scope);
}

static Value evaluate_divide(const Expr *expr, Scope *scope) {
    return divide_with(decimal_divide, expr, scope);
}

static Value evaluate_remainder(const Expr *expr, Scope *scope) {
    return divide_with(decimal_remainder, expr, scope);
}

static Value evaluate_negate(const Expr *expr, Scope *scope) {
    Value number = as_number(evaluate_operand(expr, 0, scope), expr->operands[0], scope);
    return value_is_null(number) ? number : value_of_decimal(decimal_negate(value_decimal(number)), scope->arena);
}

// Taking values apart, and putting them together

static Value evaluate_index(const Expr *expr, Scope *scope) {
    Value whole = evaluate_operand(expr, 0, scope), key = evaluate_operand(expr, 1, scope), found = {0};
    int64_t index;
    if (whole.kind == VALUE_OBJECT) {
        key = as_text(key, expr->operands[1], scope);
        if (!value_is_null(key))
            found = walk_find_member(whole, value_text(key));
    } else if (whole.kind == VALUE_ARRAY) {
        key = try_number(key, scope->arena);
        if (!value_is_null(key) && decimal_to_integer(value_decimal(key), &index))
            found = walk_find_element(whole, index);
    }
    value_tidy(&found, scope->arena);
    return value_is_null(found) ? NULL_VALUE : found;
}

// `marks` are the opener, what follows an even and an odd operand, and the closer.
static Value build_container(ValueKind kind, const char marks[4], const Expr *expr, Scope *scope) {
    Bytes *draft = &scope->arena->draft;
    size_t start = draft->size;
    bytes_push(draft, marks[0]);
    for (size_t i = 0; i < expr->operand_count; i++) {
        json_write(draft, evaluate_operand(expr, i, scope));
        if (i + 1 < expr->operand_count)
            bytes_push(draft, marks[1 + i % 2]);
    }
    bytes_push(draft, marks[3]);
    return keep_draft(kind, scope->arena, start);
}

static Value evaluate_array(const Expr *expr, Scope *scope) {
    return build_container(VALUE_ARRAY, "[,,]", expr, scope);
}

static Value evaluate_object(const Expr *expr, Scope *scope) {
    return build_container(VALUE_OBJECT, "{:,}", expr, scope);
}

static Value evaluate_template(const Expr *expr, Scope *scope) {
    size_t start = scope->arena->draft.size;
    for (size_t i = 0; i < expr->operand_count; i++)
        write_as_text(&scope->arena->draft, evaluate_operand(expr, i, scope));
    return keep_draft(VALUE_STRING, scope->arena, start);
}

typedef struct {
    const char *name;
    Value (*evaluate)(const Expr *expr, Scope *scope);
    bool is_condition;
    bool takes_numbers; // how a numeral among its operands was written makes no difference
} Operator;

static const Operator operators[] = {
    {.name = "?:", .evaluate = evaluate_choice},
    {.name = "??", .evaluate = evaluate_default},
    {.name = "||", .evaluate = evaluate_or, .is_condition = true},
    {.name = "&&", .evaluate = evaluate_and, .is_condition = true},
    {.name = "!", .evaluate = evaluate_not, .is_condition = true},
    {.name = "==", .evaluate = evaluate_equal, .is_condition = true, .takes_numbers = true},
    {.name = "!=", .evaluate = evaluate_unequal, .is_condition = true, .takes_numbers = true},
    {.name = "<", .evaluate = evaluate_less, .is_condition = true, .takes_numbers = true},
    {.name = "<=", .evaluate = evaluate_at_most, .is_condition = true, .takes_numbers = true},
    {.name = ">", .evaluate = evaluate_greater, .is_condition = true, .takes_numbers = true},
    {.name = ">=", .evaluate = evaluate_at_least, .is_condition = true, .takes_numbers = true},
    {.name = "in", .evaluate = evaluate_in, .is_condition = true},
    {.name = "+", .evaluate = evaluate_add, .takes_numbers = true},
    {.name = "-", .evaluate = evaluate_subtract, .takes_numbers = true},
    {.name = "*", .evaluate = evaluate_multiply, .takes_numbers = true},
    {.name = "/", .evaluate = evaluate_divide, .takes_numbers = true},
    {.name = "%", .evaluate = evaluate_remainder, .takes_numbers = true},
    {.name = "negate", .evaluate = evaluate_negate, .takes_numbers = true},
    {.name = "[]", .evaluate = evaluate_index},
    {.name = "array", .evaluate = evaluate_array},
    {.name = "object", .evaluate = evaluate_object},
    {.name = "template", .evaluate = evaluate_template},
};

// The parser gives no name that the table lacks.
static const Operator *operator_of(const Expr *expr) {
    const Operator *row = operators;
    while (!text_equal(text_of(row->name), expr->name))
        row++;
    return row;
}

static void convert_operands(Expr *expr, Arena *arena) {
    for (size_t i = 0; i < expr->operand_count; i++)
        convert_literal(expr->operands[i], arena);
}

void operator_bind(Expr *expr, Arena *arena) {
    const Operator *row = operator_of(expr);
    expr->evaluate = row->evaluate;
    if (row->takes_numbers)
        convert_operands(expr, arena);
    if (expr->evaluate == evaluate_in && expr->operands[1]->evaluate == evaluate_array) {
        expr->evaluate = evaluate_in_list;
        convert_operands(expr->operands[1], arena);
    }
}

bool expr_is_condition(const Expr *expr) {
    return expr->kind == EXPR_OPERATOR && operator_of(expr)->is_condition;
}
