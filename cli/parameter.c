// The p of a percentile and the n of top: any expression that needs no record, evaluated once.
#include "cli/compiler.h"

static Claim refuse_varying(Binder *binder, Expr *expr, size_t *input, char **error) {
    (void)binder;
    (void)input;
    if (expr->kind != EXPR_PATH && !is_aggregate_call(expr))
        return CLAIM_NONE;
    *error = expr_error(expr, "this argument must be the same for all records; write a constant");
    return CLAIM_FAILED;
}

// An unusable value acts as null, and that is refused as any other parameter that is no number.
static void leave_unreported(Scope *scope, const Expr *expr, Value value, const char *why) {
    (void)scope;
    (void)expr;
    (void)value;
    (void)why;
}

static bool as_decimal(Value value, Arena *arena, Decimal *out) {
    if (value_to_number(&value, arena) || value_is_null(value))
        return false;
    *out = value_decimal(value);
    return true;
}

static const char *written(Decimal number, Arena *arena) {
    size_t start = arena->draft.size;
    decimal_write(&arena->draft, number);
    return arena_keep_draft(arena, start).data;
}

// These two give NULL, or the mistake.
static char *read_percent(const Expr *expr, Value value, Arena *arena, Decimal *out) {
    bool has_sign = value.kind == VALUE_STRING && value.size && value.text[value.size - 1] == '%';
    if (has_sign)
        value = value_of_text(VALUE_STRING, (Text){value.text, (size_t)value.size - 1});
    if (!as_decimal(value, arena, out) || out->coefficient < 0 || decimal_compare(*out, decimal_of(100)) > 0)
        return expr_error(expr, "the percentile must be a number from 0 to 100");
    if (has_sign || out->coefficient == 0 || decimal_compare(*out, decimal_of(1)) >= 0)
        return NULL;
    return expr_error(expr, "percentiles run from 0 to 100; write %s, or \"%s%%\" if so low a one is meant",
                      written(decimal_multiply(*out, decimal_of(100)), arena), written(*out, arena));
}

static char *read_count(const Expr *expr, Value value, Arena *arena, Decimal *out) {
    int64_t count;
    if (!as_decimal(value, arena, out) || !decimal_to_integer(*out, &count) || count < 1)
        return expr_error(expr, "the number of values must be a whole number, 1 or more");
    *out = decimal_of(count);
    return NULL;
}

bool read_parameter(Job *job, Expr *expr, ParameterKind kind, Decimal *out, char **error) {
    Binder binder = binder_for(job, &job->paths, refuse_varying, NULL);
    if (!expr_bind(expr, &binder, error))
        return false;
    Scope scope = {.arena = &job->arena, .unusable = leave_unreported};
    Value value = expr_evaluate(expr, &scope);
    scope_free(&scope);
    *error = (kind == PARAMETER_PERCENT ? read_percent : read_count)(expr, value, &job->arena, out);
    return !*error;
}
