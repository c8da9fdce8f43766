// Binding walks a parsed tree once and gives each node the function that evaluates it. Whatever can be worked out
// without a record is done here, and nothing in the tree is written afterwards, which is why threads can share it.
#include "agg/agg.h"
#include "base/message.h"
#include "expr/fixed.h"
#include "expr/functions.h"
#include "expr/operators.h"
#include "expr/regex.h"
#include "expr/unknown_function.h"
#include "json/embedded.h"

static Value evaluate_literal(const Expr *expr, Scope *scope) {
    (void)scope;
    return expr->literal;
}

static Value evaluate_input(const Expr *expr, Scope *scope) {
    return scope->inputs[expr->input];
}

static Value evaluate_once(const Expr *expr, Scope *scope) {
    Value *known = &scope->slots[expr->once.slot];
    if (known->kind == VALUE_MISSING) {
        Arena *element_arena = scope->arena;
        scope->arena = scope->parent_arena;
        *known = expr->once.evaluate(expr, scope);
        scope->arena = element_arena;
    }
    return *known;
}

// What depends only on the parent, such as length(items), is worked out for the first element that needs it.
static void share_among_elements(Expr *expr, Paths *paths) {
    if (expr->levels_read == 0 || expr->levels_read == SIZE_MAX || expr->levels_read == paths->levels.count)
        return;
    expr->once.slot = wanted_add_spare(paths->levels.items[expr->levels_read - 1].wanted, &paths->slot_count);
    expr->once.evaluate = expr->evaluate;
    expr->evaluate = evaluate_once;
}

static char *bind_node(Expr *expr, Binder *binder);

static char *bind_operands(Expr *expr, Binder *binder) {
    char *error = NULL;
    for (size_t i = 0; i < expr->operand_count && !error; i++) {
        error = bind_node(expr->operands[i], binder);
        expr->levels_read = GREATER(expr->levels_read, expr->operands[i]->levels_read);
    }
    return error;
}

static char *bind_call(Expr *call, Binder *binder) {
    const Function *function = function_find(call->name);
    if (aggregate_find(call->name, call->operand_count))
        return expr_error(call, "an aggregate cannot stand here; it belongs in -o");
    if (!function)
        return explain_unknown_function(call);
    if (!function_takes(function, call->operand_count))
        return expr_error(call, "wrong number of arguments; write %s", function->usage);
    return bind_operands(call, binder) ?: function_bind(function, call, binder);
}

static char *bind_path(Expr *path, Binder *binder) {
    if (paths_bind(binder->paths, path, binder->arena))
        return NULL;
    return expr_error(path, "the job reads too many fields; the limit is %d, each spelling of a path counted",
                      MOST_FIELDS);
}

// Returns the mistake, if there is one.
static char *offer(Expr *expr, Binder *binder) {
    Expr *copy = arena_allocate(binder->arena, sizeof *copy);
    *copy = *expr;
    size_t input = 0;
    char *error = NULL;
    if (binder->claim(binder, copy, &input, &error) == CLAIM_INPUT)
        *expr = (Expr){.kind = EXPR_INPUT, .source = expr->source, .spelling = expr->spelling, .input = input};
    return error;
}

static char *bind_by_kind(Expr *expr, Binder *binder) {
    expr->time_format = binder->time_format;
    switch (expr->kind) {
    case EXPR_LITERAL:
        expr->evaluate = evaluate_literal;
        return NULL;
    case EXPR_INPUT:
        expr->evaluate = evaluate_input;
        expr->levels_read = SIZE_MAX; // it may change at any time
        return NULL;
    case EXPR_PATH:
        return bind_path(expr, binder);
    case EXPR_CALL:
        return bind_call(expr, binder);
    case EXPR_OPERATOR:
        break;
    }
    return bind_operands(expr, binder) ?: operator_bind(expr, binder);
}

static bool gives_default(const Expr *expr) {
    return expr_is_operator(expr, "??") || expr_is_operator(expr, "or_else") ||
           (expr->kind == EXPR_CALL && text_equal(expr->name, text_of("default")) && expr->operand_count > 0);
}

// Arithmetic and most functions give null for a null operand. Conditions, aggregates, total(), least() and whatever
// puts values together do not, so a default after them never sees it.
static bool passes_null_on(const Expr *expr) {
    if (expr->kind == EXPR_CALL) {
        const Function *function = function_find(expr->name);
        return function && !function->takes_any_number;
    }
    return !expr_is_condition(expr) && !expr_is_operator(expr, "array") && !expr_is_operator(expr, "object") &&
           !expr_is_operator(expr, "template");
}

static void note_default(Expr *expr) {
    if (expr->has_default || !passes_null_on(expr))
        return;
    expr->has_default = true;
    for (size_t i = expr_is_operator(expr, "?:"); i < expr->operand_count; i++)
        note_default(expr->operands[i]);
}

void expr_note_summed(Expr *expr) {
    if (expr_is_condition(expr))
        return;
    expr->is_summed = true;
    for (size_t i = expr_is_operator(expr, "?:") || gives_default(expr); i < expr->operand_count; i++)
        expr_note_summed(expr->operands[i]);
}

static char *bind_node(Expr *expr, Binder *binder) {
    if (gives_default(expr))
        note_default(expr->operands[0]);
    char *error = (binder->claim ? offer(expr, binder) : NULL) ?: bind_by_kind(expr, binder);
    if (error)
        return error;
    Scope scope = {.arena = binder->arena};
    expr_fix(expr, &scope);
    scope_free(&scope);
    share_among_elements(expr, binder->paths);
    return NULL;
}

bool expr_bind(Expr *expr, Binder *binder, char **error) {
    char *mistake = bind_node(expr, binder);
    if (mistake)
        *error = mistake;
    return !mistake;
}

void scope_free(Scope *scope) {
    regex_cache_free(scope->regexes);
    embedded_scanner_free(scope->embedded);
    scope->regexes = NULL;
    scope->embedded = NULL;
}
