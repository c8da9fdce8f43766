// Every node is written as a call, name(operand,operand), so precedence needs no thought.
#include "expr.h"
#include "expr/steps.h"
#include "json/write.h"

// Quotes matter only where they keep two names from being one key with a dot. So names that may be one key share a pair
// of brackets: a.b."c"[0] is .["a"."b"]["c"][0].
static void describe_path(Bytes *out, Steps steps) {
    bytes_push(out, '.');
    for (; steps.count > 0; steps = steps_after(steps, GREATER(steps_joinable(steps), 1))) {
        bytes_push(out, '[');
        if (!steps.items[0].name.data && !steps.items[0].every_element)
            bytes_format(out, "%lld", (long long)steps.items[0].index);
        for (size_t i = 0, names = steps_joinable(steps); i < names; i++) {
            if (i > 0)
                bytes_push(out, '.');
            json_write_string(out, steps.items[i].name);
        }
        bytes_push(out, ']');
    }
}

void expr_describe(Bytes *out, const Expr *expr) {
    if (expr->kind == EXPR_LITERAL) {
        json_write(out, expr->literal);
    } else if (expr->kind == EXPR_PATH) {
        describe_path(out, steps_of(&expr->path));
    } else if (expr_is_operator(expr, "lookup")) {
        bytes_append_string(out, "lookup(");
        bytes_append(out, expr->literal.text, (size_t)expr->literal.size);
        bytes_push(out, ')');
    } else {
        bytes_append(out, expr->name.data, expr->name.size);
        bytes_push(out, '(');
        for (size_t i = 0; i < expr->operand_count; i++) {
            if (i > 0)
                bytes_push(out, ',');
            expr_describe(out, expr->operands[i]);
        }
        if (expr->path.step_count > 0)
            describe_path(out, steps_of(&expr->path));
        bytes_push(out, ')');
    }
}
