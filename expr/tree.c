// Nodes and their lists live in the arena, so a tree that turns out to hold a mistake needs no freeing.
#include "expr/tree.h"

Expr *node_new(Lexer *lexer, ExprKind kind, const char *start) {
    Expr *node = arena_allocate(lexer->arena, sizeof *node);
    *node = (Expr){.kind = kind, .source = lexer->source, .spelling = {start, 0}};
    return node;
}

Expr *node_finish(Lexer *lexer, Expr *node) {
    node->spelling.size = (size_t)(GREATER(lexer->passed, node->spelling.data) - node->spelling.data);
    return node;
}

Expr *node_literal(Lexer *lexer, const char *start, Value value) {
    Expr *node = node_new(lexer, EXPR_LITERAL, start);
    node->literal = value;
    return node_finish(lexer, node);
}

Expr *node_operator(Lexer *lexer, const char *name, const char *start, Expr *first) {
    Expr *node = node_new(lexer, EXPR_OPERATOR, start);
    node->name = text_of(name);
    return first ? node_add_operand(lexer, node, first) : node;
}

// A list is full when its count is a power of two.
static void *room_for_one_more(Arena *arena, void *items, size_t count, size_t item_size) {
    if (count & (count - 1))
        return items;
    void *larger = arena_allocate(arena, (count ? 2 * count : 1) * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

Expr *node_add_operand(Lexer *lexer, Expr *node, Expr *operand) {
    node->operands = room_for_one_more(lexer->arena, node->operands, node->operand_count, sizeof(Expr *));
    node->operands[node->operand_count++] = operand;
    node->height = GREATER(node->height, operand->height + 1);
    check_depth(lexer, node->height);
    return node_finish(lexer, node);
}

Expr *node_add_step(Lexer *lexer, Expr *node, PathStep step) {
    Path *path = &node->path;
    path->steps = room_for_one_more(lexer->arena, path->steps, path->step_count, sizeof step);
    path->steps[path->step_count++] = step;
    check_depth(lexer, path->step_count);
    return node_finish(lexer, node);
}

void check_depth(Lexer *lexer, size_t depth) {
    if (depth > DEEPEST_EXPRESSION)
        lexer_fail(lexer, lexer->token.text.data,
                   "the expression is nested too deeply: the limit is %d levels, and each operator of a chain is one",
                   DEEPEST_EXPRESSION);
}

void expr_detach_steps(Expr *path, size_t kept, Arena *arena) {
    Expr *shorter = arena_allocate(arena, sizeof *shorter), **operands = arena_allocate(arena, sizeof(Expr *));
    *shorter = *path;
    shorter->path.step_count = kept;
    operands[0] = shorter;
    path->kind = EXPR_OPERATOR;
    path->name = text_of("follow");
    path->operands = operands;
    path->operand_count = 1;
    path->path = (Path){.steps = path->path.steps + kept, .step_count = path->path.step_count - kept};
}

bool expr_starts_with_word(const Expr *expr, Text word) {
    const Path *path = &expr->path;
    return expr->kind == EXPR_PATH && path->step_count > 0 && !path->after_source && !path->steps[0].quoted &&
           path->steps[0].name.data && text_equal(path->steps[0].name, word) &&
           expr->spelling.data[strspn(expr->spelling.data, "( ")] != '.';
}
