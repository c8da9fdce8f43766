// The names that clauses get when they are given none, and the names that stand for something other than a field.
#include "compile/compiler.h"

#include <inttypes.h>

bool is_aggregate_call(const Expr *expr) {
    for (const Aggregate *aggregate = aggregates; expr->kind == EXPR_CALL && aggregate->name; aggregate++)
        if (aggregate_has_name(aggregate, expr->name))
            return true;
    return false;
}

static bool is_bare_step(const PathStep *step, const char *name) {
    return step->name.data && !step->quoted && text_equal(step->name, text_of(name));
}

static size_t steps_of(const Variable *variable) {
    return variable->second ? 2 : 1;
}

static const Variable *leading_variable(const Expr *expr, const Variable *variables) {
    const Path *path = &expr->path;
    for (const Variable *variable = variables; variable->first; variable++)
        if (path->step_count >= steps_of(variable) && expr_starts_with_word(expr, text_of(variable->first)) &&
            (!variable->second || is_bare_step(&path->steps[1], variable->second)))
            return variable;
    return NULL;
}

const Variable *variable_named(const Expr *expr, const Variable *variables) {
    const Variable *variable = leading_variable(expr, variables);
    return variable && expr->path.step_count == steps_of(variable) ? variable : NULL;
}

void index_variables(Expr *expr, const Variable *variables, Arena *arena) {
    const Variable *variable = leading_variable(expr, variables);
    if (variable && expr->path.step_count > steps_of(variable)) {
        expr_detach_steps(expr, steps_of(variable), arena);
        return;
    }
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
        if (step->every_element)
            continue;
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
    bool has_bounds = text_equal(call->name, text_of("histogram")) && call->operand_count == 2;
    for (size_t i = 0; simple && i < call->operand_count - has_bounds; i++)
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
