// Binding walks a parsed tree once and gives each node the function that evaluates it. Whatever can be worked out
// without a record is done here, and nothing in the tree is written afterwards, which is why threads can share it.
#include "agg/agg.h"
#include "base/report.h"
#include "expr/functions.h"
#include "expr/operators.h"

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

static char *unknown_function(const Expr *call) {
    // What SQL, jq and Miller call them, which the nearest spelling would not find.
    static const char *const synonyms[][2] = {
        {"mean", "avg"},
        {"average", "avg"},
        {"total", "sum"},
        {"add", "sum"},
        {"quantile", "percentile"},
        {"unique", "distinct"},
        {"array_agg", "collect_field"},
        {"coalesce", "default"},
        {"test", "matches"},
    };
    Suggestion nearest = {.typed = call->name};
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        if (text_equal(call->name, text_of(synonyms[i][0])))
            nearest.typed = text_of(synonyms[i][1]);
    }
    for (const Aggregate *aggregate = aggregates; aggregate->name; aggregate++)
        suggestion_offer(&nearest, text_of(aggregate->name));
    for (const Function *function = functions; function->name; function++)
        suggestion_offer(&nearest, text_of(function->name));
    if (!nearest.best.data)
        return expr_error(call, "unknown function %s(); `man aggr` lists them all", excerpt(call->name).text);
    return expr_error(call, "unknown function %s(); did you mean %s()?", excerpt(call->name).text, nearest.best.data);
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
        return unknown_function(call);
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
    char *error = NULL;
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
        error = bind_operands(expr, binder);
        operator_bind(expr, binder->arena);
    }
    return error;
}

static char *bind_node(Expr *expr, Binder *binder) {
    char *error = (binder->claim ? offer(expr, binder) : NULL) ?: bind_by_kind(expr, binder);
    if (!error)
        share_among_elements(expr, binder->paths);
    return error;
}

bool expr_bind(Expr *expr, Binder *binder, char **error) {
    char *mistake = bind_node(expr, binder);
    if (mistake)
        *error = mistake;
    return !mistake;
}
