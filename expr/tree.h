// Making the nodes of a tree, for the parser.
#pragma once

#include "expr.h"
#include "expr/lexer.h"

// For the height of a tree, the nesting of its text and the length of a path: all that is walked by recursion.
enum { DEEPEST_EXPRESSION = 512 };

// A node is spelled from `start` to wherever the lexer has got when it is finished.
Expr *node_new(Lexer *lexer, ExprKind kind, const char *start);
Expr *node_finish(Lexer *lexer, Expr *node);

Expr *node_literal(Lexer *lexer, const char *start, Value value);

// `first` is its first operand, or NULL.
Expr *node_operator(Lexer *lexer, const char *name, const char *start, Expr *first);

// These return the node, finished as far as it goes.
Expr *node_add_operand(Lexer *lexer, Expr *node, Expr *operand);
Expr *node_add_step(Lexer *lexer, Expr *node, PathStep step);

// A mistake if `depth` is past the limit.
void check_depth(Lexer *lexer, size_t depth);
