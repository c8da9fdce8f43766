// The names that items get when they are given none, and the names that stand for something other than a field.
#include "cli/compiler.h"

#include <inttypes.h>

static bool is_bare_step(const PathStep *step, const char *name) {
    return step->name.data && !step->quoted && text_equal(step->name, text_of(name));
}

static size_t steps_of(const Variable *variable) {
    return variable->second ? 2 : 1;
}

static const Variable *leading_variable(const Expr *expr, const Variable *variables) {
    const Path *path = &expr->path;
    if (expr->kind != EXPR_PATH || path->after_source || expr->spelling.data[strspn(expr->spelling.data, "( ")] == '.')
        return NULL;
    for (const Variable *variable = variables; variable->first; variable++)
        if (path->step_count >= steps_of(variable) && is_bare_step(&path->steps[0], variable->first) &&
            (!variable->second || is_bare_step(&path->steps[1], variable->second)))
            return variable;
    return NULL;
}

const Variable *variable_named(const Expr *expr, const Variable *variables) {
    const Variable *variable = leading_variable(expr, variables);
    return variable && expr->path.step_count == steps_of(variable) ? variable : NULL;
}

// Turns a path into an indexing of the path without its last step, and returns that shorter path.
static Expr *detach_last_step(Expr *expr, Arena *arena) {
    Expr *shorter = arena_allocate(arena, sizeof *shorter), *index = arena_allocate(arena, sizeof *index);
    *shorter = *expr;
    PathStep step = shorter->path.steps[--shorter->path.step_count];
    *index = (Expr){EXPR_LITERAL, expr->source, expr->spelling,
                    .literal = step.name.data ? value_of_text(VALUE_STRING, step.name) : value_of_small(step.index, 0)};
    Expr **operands = arena_allocate(arena, 2 * sizeof(Expr *));
    operands[0] = shorter;
    operands[1] = index;
    *expr = (Expr){EXPR_OPERATOR, expr->source, expr->spelling, text_of("[]"), operands, .operand_count = 2};
    return shorter;
}

void index_variables(Expr *expr, const Variable *variables, Arena *arena) {
    const Variable *variable = leading_variable(expr, variables);
    while (variable && expr->path.step_count > steps_of(variable))
        expr = detach_last_step(expr, arena);
    for (size_t i = 0; i < expr->operand_count && !is_aggregate_call(expr); i++)
        index_variables(expr->operands[i], variables, arena);
}

// Appends the parts of a path or a number to the name that begins at `start`. False for anything else.
static bool append_parts(Bytes *name, size_t start, const Expr *expr) {
    static const Variable group_key[] = {{"group", "key", INPUT_GROUP_KEY}, {0}};
    if (expr->kind == EXPR_LITERAL && value_is_number(expr->literal)) {
        bytes_push(name, '_');
        bytes_append(name, expr->spelling.data, expr->spelling.size);
        return true;
    }
    if (expr->kind != EXPR_PATH)
        return false;
    for (size_t i = variable_named(expr, group_key) ? 1 : 0; i < expr->path.step_count; i++) {
        const PathStep *step = &expr->path.steps[i];
        if (name->size > start)
            bytes_push(name, '_');
        if (step->name.data)
            bytes_append(name, step->name.data, step->name.size);
        else
            bytes_format(name, "%" PRId64, step->index);
    }
    return true;
}

static bool append_call(Bytes *name, size_t start, const Expr *call) {
    bool simple = call->operand_count == 0 || call->operands[0]->kind == EXPR_PATH;
    bytes_append(name, call->name.data, call->name.size);
    for (size_t i = 0; simple && i < call->operand_count; i++)
        simple = append_parts(name, start, call->operands[i]);
    return simple;
}

Text automatic_name(const Expr *expr, Arena *arena) {
    size_t start = arena->draft.size;
    bool from_parts = expr->kind == EXPR_CALL ? append_call(&arena->draft, start, expr)
                                              : expr->kind == EXPR_PATH && expr->path.step_count &&
                                                    append_parts(&arena->draft, start, expr);
    Text parts = arena_keep_draft(arena, start);
    return from_parts ? parts : arena_copy(arena, expr->spelling);
}
