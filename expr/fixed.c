#include "expr/fixed.h"

enum { FEWEST_ELEMENTS = 8, SMALLEST_VALUE = 256 };

// A call without arguments, such as file(), may give anything. A table of --lookup is not yet filled.
static bool is_fixed(const Expr *expr) {
    if (expr->kind == EXPR_LITERAL || expr->fixed.kind != VALUE_MISSING)
        return true;
    if (expr->levels_read > 0 || expr_is_operator(expr, "lookup") ||
        !(expr->kind == EXPR_OPERATOR || (expr->kind == EXPR_CALL && expr->operand_count > 0)))
        return false;
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (!is_fixed(expr->operands[i]))
            return false;
    }
    return true;
}

static bool is_large(const Expr *expr) {
    bool is_list = expr_is_operator(expr, "array") || expr_is_operator(expr, "object");
    bool found = (is_list && expr->operand_count >= FEWEST_ELEMENTS) ||
                 (expr->fixed.kind >= VALUE_STRING && expr->fixed.size >= SMALLEST_VALUE);
    for (size_t i = 0; i < expr->operand_count && !found; i++)
        found = is_large(expr->operands[i]);
    return found;
}

static Value evaluate_fixed(const Expr *expr, Scope *scope) {
    (void)scope;
    return expr->fixed;
}

static void note_hint(Scope *scope, const Expr *expr) {
    (void)expr;
    *(bool *)scope->context = true;
}

static void note_unusable(Scope *scope, const Expr *expr, Value value, const char *why) {
    (void)value, (void)why;
    note_hint(scope, expr);
}

void expr_fix(Expr *expr, Scope *scope) {
    bool is_constant_of_lookup = expr_is_operator(expr, "lookup") && expr->operand_count == 0;
    if (!is_constant_of_lookup && !(is_fixed(expr) && is_large(expr)))
        return;
    bool has_fault = false;
    *scope = (Scope){.arena = scope->arena,
                     .parent_arena = scope->arena,
                     .unusable = note_unusable,
                     .hint = note_hint,
                     .context = &has_fault};
    Value value = expr_evaluate(expr, scope);
    scope->context = NULL;
    if (has_fault)
        return;
    expr->fixed = value;
    expr->evaluate = evaluate_fixed;
}
