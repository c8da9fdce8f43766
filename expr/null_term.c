// The parts of the expression are evaluated a second time, with reports turned off. Only records that gave null pay.
#include "expr/null_term.h"

#include "expr/convert.h"
#include "expr/remedy.h"
#include "json/measure.h"

typedef struct {
    Scope *scope;
    bool was_unusable; // the latest evaluation met a value that has been reported already
    bool has_timestamp;
    bool is_divisor;
} Inquiry;

static void note_unusable(Scope *scope, const Expr *expr, Value value, const char *why) {
    (void)expr, (void)value, (void)why;
    ((Inquiry *)scope->context)->was_unusable = true;
}

static Value evaluate_quietly(const Expr *expr, Inquiry *inquiry) {
    Scope *scope = inquiry->scope, before = *scope;
    inquiry->was_unusable = false;
    scope->unusable = note_unusable;
    scope->hint = NULL;
    scope->context = inquiry;
    Value value = expr_evaluate(expr, scope);
    scope->unusable = before.unusable;
    scope->hint = before.hint;
    scope->context = before.context;
    return value;
}

static bool is_field(const Expr *expr) {
    return expr->levels_read > 0 && (expr->kind == EXPR_PATH || expr_is_operator(expr, "[]") ||
                                     expr_is_operator(expr, "follow") || expr_is_operator(expr, "lookup"));
}

// The fields of a condition are no terms: they only choose among them.
static const Expr *chosen_branch(const Expr *expr, Inquiry *inquiry) {
    while (expr_is_operator(expr, "?:"))
        expr = expr->operands[value_is_true(evaluate_quietly(expr->operands[0], inquiry)) ? 1 : 2];
    return expr;
}

// Whether one of its fields is blank, or else whether one is not.
static bool has_field(const Expr *expr, bool blank, Inquiry *inquiry) {
    expr = chosen_branch(expr, inquiry);
    if (is_field(expr)) {
        Value value = evaluate_quietly(expr, inquiry);
        inquiry->has_timestamp = measure_of(value).kind == MEASURE_TIMESTAMP;
        return value_is_blank(value) == blank;
    }
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (has_field(expr->operands[i], blank, inquiry))
            return true;
    }
    return false;
}

// Follows the nulls down from an expression that gave one. NULL if no field is the cause.
static const Expr *find_null_field(const Expr *expr, Inquiry *inquiry) {
    expr = chosen_branch(expr, inquiry);
    if (!value_is_blank(evaluate_quietly(expr, inquiry)))
        return NULL;
    if (is_field(expr))
        return inquiry->was_unusable ? NULL : expr;
    for (size_t i = 0; i < expr->operand_count; i++) {
        const Expr *field = find_null_field(expr->operands[i], inquiry);
        if (field) {
            inquiry->is_divisor |= i == 1 && (expr_is_operator(expr, "/") || expr_is_operator(expr, "%"));
            return field;
        }
    }
    return NULL;
}

bool has_term_with_value(const Expr *expr, Scope *scope) {
    return has_field(expr, false, &(Inquiry){.scope = scope});
}

bool lacks_some_terms(const Expr *expr, Scope *scope) {
    return has_term_with_value(expr, scope) && has_field(expr, true, &(Inquiry){.scope = scope});
}

void report_null_term(const Expr *expr, Scope *scope, bool in_row) {
    const char *summand = in_row ? "row" : "record", *filter = in_row ? "--having" : "--where";
    Inquiry inquiry = {.scope = scope};
    const Expr *field = has_field(expr, false, &inquiry) ? find_null_field(expr, &inquiry) : NULL;
    if (!field)
        return;
    Value value = evaluate_quietly(field, &inquiry);
    Excerpt name = bare_spelling(field), whole = excerpt(expr->spelling);
    Arena *arena = scope->arena;
    const char *term = value_is_null(value) ? name.text : kept_format(arena, "to_number(%s)", name.text);
    const char *remedy =
        inquiry.is_divisor || inquiry.has_timestamp
            ? kept_format(arena, "leave such %ss out with %s '%s != null'", summand, filter, term)
            : kept_format(arena, "write (%s ?? 0) if it counts as 0, or else %s '%s != null'", term, filter, term);
    report_phrase(scope, field, value,
                  text_format("makes %s null, so the sum lacks this %s; %s", whole.text, summand, remedy));
}
