// least() and greatest(), which order their arguments as < does and give one of them as it is.
#include "expr/families.h"

#include "expr/compare.h"
#include "expr/null_term.h"
#include "json/measure.h"

char *prepare_least(Expr *call, Binder *binder) {
    for (size_t i = 0; i < call->operand_count; i++)
        compare_prepare(call->operands[i], binder->arena);
    return NULL;
}

// `wanted` is the order of a better value against the best so far.
static Value choose(const Call *call, int wanted) {
    const Expr *expr = call->expr;
    Operand best = {.value = NULL_VALUE};
    size_t candidates = 0;
    for (size_t i = 0; i < expr->operand_count; i++) {
        Operand next = {expr->operands[i], evaluate_operand(expr, i, call->scope)};
        // To pass over `used - included` for want of `included` would hide from the sum that it lacks `used`.
        if (value_is_null(next.value) && expr->is_summed && lacks_some_terms(next.expr, call->scope))
            return NULL_VALUE;
        if (value_is_blank(next.value))
            continue;
        int order = wanted;
        if (candidates++ > 0 && !compare_operands(next, best, call->scope, &order))
            return NULL_VALUE;
        if (order == wanted)
            best = next;
    }
    if (candidates == 1 && measure_of(best.value).kind == MEASURE_NONE)
        return report_unusable(call->scope, best.expr, best.value,
                               "has no order; give numbers, timestamps, durations or text, each as an argument");
    return best.value;
}

Value call_least(const Call *call) {
    return choose(call, -1);
}

Value call_greatest(const Call *call) {
    return choose(call, 1);
}
