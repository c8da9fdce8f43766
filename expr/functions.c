// The table says what each function takes, so that null and values of the wrong kind are dealt with once, here.
#include "expr/functions.h"

#include "expr/borrowed.h"
#include "expr/families.h"
#include "expr/operators.h"

static Value call_default(const Call *call) {
    return evaluate_default(call->expr, call->scope);
}

const Function functions[] = {
    {"abs", "abs(x)", call_abs, .takes = {TAKES_NUMBER}},
    {"floor", "floor(x)", call_floor, .takes = {TAKES_NUMBER}},
    {"ceil", "ceil(x)", call_ceil, .takes = {TAKES_NUMBER}},
    {"round", "round(x, places?)", call_round, .takes = {TAKES_NUMBER, TAKES_WHOLE}, .last_is_optional = true},
    {"sqrt", "sqrt(x)", call_sqrt, .takes = {TAKES_NUMBER}},
    {"log", "log(x)", call_log, .takes = {TAKES_NUMBER}},
    {"pow", "pow(x, y)", call_pow, .takes = {TAKES_NUMBER, TAKES_NUMBER}},
    {"least", "least(a, b, ...)", call_least, .takes = {TAKES_UNEVALUATED}, .takes_any_number = true,
     .prepare = prepare_least},
    {"greatest", "greatest(a, b, ...)", call_greatest, .takes = {TAKES_UNEVALUATED}, .takes_any_number = true,
     .prepare = prepare_least},
    {"to_number", "to_number(x)", call_to_number, .takes = {TAKES_ANY}},
    {"to_integer", "to_integer(x)", call_to_integer, .takes = {TAKES_NUMBER}},
    {"to_string", "to_string(x)", call_to_string, .takes = {TAKES_ANY}},
    {"decimal", "decimal(x, places)", call_decimal, .takes = {TAKES_NUMBER, TAKES_WHOLE}},
    {"default", "default(x, y)", call_default, .takes = {TAKES_UNEVALUATED, TAKES_UNEVALUATED}},
    {"length", "length(x)", call_length, .takes = {TAKES_ANY}},
    {"lowercase", "lowercase(s)", call_lowercase, .takes = {TAKES_TEXT}},
    {"uppercase", "uppercase(s)", call_uppercase, .takes = {TAKES_TEXT}},
    {"trim", "trim(s)", call_trim, .takes = {TAKES_TEXT}},
    {"substring", "substring(s, from, to?)", call_substring, .takes = {TAKES_TEXT, TAKES_WHOLE, TAKES_WHOLE},
     .last_is_optional = true},
    {"split", "split(s, sep)", call_split, .takes = {TAKES_TEXT, TAKES_TEXT}},
    {"join", "join(a, sep)", call_join, .takes = {TAKES_ARRAY, TAKES_TEXT}},
    {"replace", "replace(s, old, new)", call_replace, .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT}},
    {"replace_all", "replace_all(s, old, new)", call_replace_all, .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT}},
    {"contains", "contains(x, part)", call_contains, .takes = {TAKES_ANY, TAKES_ANY}, .prepare = prepare_contains},
    {"starts_with", "starts_with(s, prefix)", call_starts_with, .takes = {TAKES_TEXT, TAKES_TEXT}},
    {"ends_with", "ends_with(s, suffix)", call_ends_with, .takes = {TAKES_TEXT, TAKES_TEXT}},
    {"matches", "matches(s, re)", call_matches, .takes = {TAKES_ANY, TAKES_TEXT}, .prepare = prepare_pattern},
    {"capture", "capture(s, re)", call_capture, .takes = {TAKES_TEXT, TAKES_TEXT}, .prepare = prepare_pattern},
    {"sub", "sub(s, re, new)", call_sub, .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT}, .prepare = prepare_pattern},
    {"gsub", "gsub(s, re, new)", call_gsub, .takes = {TAKES_TEXT, TAKES_TEXT, TAKES_TEXT}, .prepare = prepare_pattern},
    {"cidr", "cidr(ip, bits, bits6?)", call_cidr, .takes = {TAKES_TEXT, TAKES_WHOLE, TAKES_WHOLE},
     .last_is_optional = true, .prepare = prepare_cidr},
    {"keys", "keys(o)", call_keys, .takes = {TAKES_ANY}},
    {"entries", "entries(o)", call_entries, .takes = {TAKES_ANY}},
    {"from_entries", "from_entries(a)", call_from_entries, .takes = {TAKES_ARRAY}},
    {"from_json", "from_json(s)", call_from_json, .takes = {TAKES_ANY}},
    {"from_bytes", "from_bytes(a)", call_from_bytes, .takes = {TAKES_ANY}},
    {"time", "time(x)", call_time, .takes = {TAKES_ANY}},
    {"now", "now()", call_now, .prepare = prepare_now},
    {"seconds", "seconds(d)", call_seconds, .takes = {TAKES_ANY}},
    {"strftime", "strftime(t, pattern)", call_strftime, .takes = {TAKES_ANY, TAKES_TEXT}, .prepare = prepare_strftime},
    {"env", "env(name)", call_env, .takes = {TAKES_TEXT}},
    {"file", "file()", call_provenance, .prepare = prepare_file},
    {"prefix", "prefix()", call_provenance, .prepare = prepare_prefix},
    {0},
};

static const Function *find_in(const Function *table, Text name) {
    for (const Function *function = table; function->name; function++) {
        if (text_equal(text_of(function->name), name))
            return function;
    }
    return NULL;
}

const Function *function_find(Text name) {
    return find_in(functions, name) ?: find_in(borrowed_functions, name);
}

bool function_takes(const Function *function, size_t argument_count) {
    if (function->takes_any_number)
        return argument_count > 0;
    size_t most = 0;
    while (most < MOST_ARGUMENTS && function->takes[most] != TAKES_NO_MORE)
        most++;
    return argument_count == most || argument_count + function->last_is_optional == most;
}

static Value as_whole(Value value, const Expr *expr, Scope *scope) {
    Value number = as_number(value, expr, scope);
    if (value_is_null(number))
        return number;
    Decimal exact = value_decimal(number);
    int64_t whole;
    if (decimal_to_integer(exact, &whole))
        return value_of_small(GREATER(-INT32_MAX, LESSER(whole, INT32_MAX)), 0);
    if (decimal_compare(exact, decimal_round(exact, 0, ROUND_FLOOR)) == 0)
        return value_of_small(exact.coefficient < 0 ? -INT32_MAX : INT32_MAX, 0);
    return report_unusable(scope, expr, value, "is not a whole number; to_integer() makes it one");
}

static Value as_taken(Takes takes, Value value, const Expr *expr, Scope *scope) {
    if (takes == TAKES_TEXT)
        return as_text(value, expr, scope);
    if (takes == TAKES_NUMBER)
        return as_number(value, expr, scope);
    if (takes == TAKES_WHOLE)
        return as_whole(value, expr, scope);
    if (takes == TAKES_ARRAY && value.kind != VALUE_ARRAY && !value_is_null(value))
        return report_unusable(scope, expr, value, "is not an array; [x] makes one of it");
    return value;
}

static Value evaluate_call(const Expr *expr, Scope *scope) {
    const Function *function = expr->function;
    Call call = {.expr = expr, .scope = scope};
    bool has_null = false;
    for (size_t i = 0; i < expr->operand_count && function->takes[i] != TAKES_UNEVALUATED; i++) {
        call.arguments[i] = as_taken(function->takes[i], evaluate_operand(expr, i, scope), expr->operands[i], scope);
        has_null |= value_is_null(call.arguments[i]);
    }
    return has_null ? NULL_VALUE : function->body(&call);
}

char *function_bind(const Function *function, Expr *call, Binder *binder) {
    call->function = function;
    call->evaluate = evaluate_call;
    for (size_t i = 0; i < LESSER(call->operand_count, MOST_ARGUMENTS); i++) {
        if (function->takes[i] == TAKES_NUMBER || function->takes[i] == TAKES_WHOLE)
            convert_literal(call->operands[i], binder->arena);
    }
    return function->prepare ? function->prepare(call, binder) : NULL;
}

bool expr_reads_record(const Expr *expr) {
    const Function *function = expr->kind == EXPR_CALL ? function_find(expr->name) : NULL;
    return expr->kind == EXPR_PATH || (function && function->body == call_provenance);
}
