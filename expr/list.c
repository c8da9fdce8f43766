// Questions about a list of named expressions.
#include "expr.h"

bool expr_is_spread(const Expr *expr) {
    return expr->kind == EXPR_OPERATOR && text_equal(expr->name, text_of("..."));
}

bool expr_list_spreads(const ExprList *list) {
    for (size_t i = 0; i < list->count; i++) {
        if (expr_is_spread(list->items[i].expr))
            return true;
    }
    return false;
}

const Expr *expr_named(const ExprList *list, Text name) {
    for (size_t i = 0; i < list->count; i++) {
        if (text_equal(list->items[i].name, name))
            return list->items[i].expr;
    }
    return NULL;
}
