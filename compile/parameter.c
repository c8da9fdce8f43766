// The p of a percentile, the n of top and the bounds of a histogram: any expression that needs no record, evaluated
// once.
#include "compile/compiler.h"
#include "json/walk.h"

#include <stdlib.h>

// Each row shows every bucket.
enum { MOST_BOUNDS = 10000 };

static Claim refuse_varying(Binder *binder, Expr *expr, size_t *input, char **error) {
    (void)binder;
    (void)input;
    if (!expr_reads_record(expr) && !is_aggregate_call(expr))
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
    *out = decimal_as_written(value_decimal(value));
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

typedef LIST(Decimal) Bounds;

static char *read_bounds(const Expr *expr, Value array, Arena *arena, Bounds *bounds) {
    Value element;
    for (Walk walk = walk_begin(array); array.kind == VALUE_ARRAY && walk_element(&walk, &element);) {
        Decimal bound;
        if (!value_tidy(&element, arena) || !as_decimal(element, arena, &bound))
            return expr_error(expr, "each bound must be a number; a duration needs no quotes, as in [100ms, 1s]");
        if (bounds->count > 0 && decimal_compare(bounds->items[bounds->count - 1], bound) >= 0)
            return expr_error(expr, "the bounds must rise, but %s follows %s; sort them, and give each once",
                              written(bound, arena), written(bounds->items[bounds->count - 1], arena));
        LIST_ADD(*bounds, bound);
    }
    if (bounds->count == 0 || bounds->count > MOST_BOUNDS)
        return expr_error(expr,
                          "give the upper bounds of the buckets as an array of 1 to %d numbers, such as [10, 100]",
                          MOST_BOUNDS);
    return NULL;
}

static char *make_bounds(const Expr *expr, Value value, Arena *arena, Parameter *out) {
    Bounds bounds = {0};
    char *error = read_bounds(expr, value, arena, &bounds);
    if (!error) {
        size_t start = arena->draft.size;
        for (size_t i = 0; i < bounds.count; i++) {
            bytes_push(&arena->draft, i == 0 ? '[' : ',');
            decimal_write(&arena->draft, bounds.items[i]);
        }
        bytes_push(&arena->draft, ']');
        out->literal = expr_parse(arena_keep_draft(arena, start).data, arena, &error);
        out->value = bounds_pack(bounds.items, bounds.count, arena);
    }
    free(bounds.items);
    return error;
}

static char *make_number(const Expr *expr, Value value, ParameterKind kind, Arena *arena, Parameter *out) {
    Decimal number = {0};
    char *error = (kind == PARAMETER_PERCENT ? read_percent : read_count)(expr, value, arena, &number);
    if (!error)
        *out = (Parameter){value_of_decimal(number, arena), expr_parse(written(number, arena), arena, &error)};
    return error;
}

bool read_parameter(Job *job, Expr *call, ParameterKind kind, Parameter *out, char **error) {
    *out = (Parameter){0};
    Decimal percent;
    if (kind == PARAMETER_PERCENT_IN_NAME && percent_in_name(call->name, &percent))
        out->value = value_of_decimal(percent, &job->arena);
    if (kind == PARAMETER_NONE || kind == PARAMETER_PERCENT_IN_NAME)
        return true;
    Expr *expr = call->operands[call->operand_count - 1];
    Binder binder = binder_for(job, &job->paths, refuse_varying, NULL);
    if (!expr_bind(expr, &binder, error))
        return false;
    Scope scope = {.arena = &job->arena, .unusable = leave_unreported};
    Value value = expr_evaluate(expr, &scope);
    scope_free(&scope);
    *error = kind == PARAMETER_BOUNDS ? make_bounds(expr, value, &job->arena, out)
                                      : make_number(expr, value, kind, &job->arena, out);
    return !*error;
}
