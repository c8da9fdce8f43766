#include "record/argument.h"

#include "expr/convert.h"
#include "expr/null_term.h"
#include "json/walk.h"
#include "json/write.h"

// False if the element is unusable, which is reported. It is tidied, but left for the fold to prepare.
static bool check_element(const Argument *argument, Value *element, Scope *scope) {
    Value raw = *element;
    if (!value_tidy(element, scope->arena))
        report_unusable(scope, argument->expr, raw, NOT_UTF8);
    Value prepared = *element;
    if (argument->form == ARGUMENT_KEY || argument_prepare(&prepared, argument->form, scope->arena))
        return true;
    report_no_number(*element, argument->expr, scope);
    return false;
}

// The array, with null for each element that is unusable.
static Value usable_elements(const Argument *argument, Scope *scope) {
    Value array = expr_evaluate_raw(argument->expr, scope), element;
    if (array.kind != VALUE_ARRAY)
        return NULL_VALUE;
    Bytes *draft = &scope->arena->draft;
    size_t start = draft->size;
    bytes_push(draft, '[');
    for (Walk walk = walk_begin(array); walk_element(&walk, &element);) {
        bool is_usable = check_element(argument, &element, scope);
        if (draft->size > start + 1)
            bytes_push(draft, ',');
        json_write(draft, is_usable ? element : NULL_VALUE);
    }
    bytes_push(draft, ']');
    return keep_draft(VALUE_ARRAY, scope->arena, start);
}

Value argument_evaluate(const Argument *argument, Scope *scope) {
    if (UNLIKELY(argument->gives_elements || argument->form == ARGUMENT_PARAMETER))
        return argument->gives_elements ? usable_elements(argument, scope) : argument->parameter;
    const Expr *expr = argument->expr;
    Value value = expr_evaluate(expr, scope);
    if (argument->form == ARGUMENT_ANY || (value.kind == VALUE_SMALL && argument->form != ARGUMENT_KEY))
        return value;
    if (UNLIKELY(value_is_null(value)) && argument->is_summed && expr->kind != EXPR_PATH)
        report_null_term(expr, scope, false);
    return LIKELY(argument_prepare(&value, argument->form, scope->arena)) ? value
                                                                          : report_no_number(value, expr, scope);
}
