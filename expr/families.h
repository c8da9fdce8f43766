// The bodies of the functions, for the table in expr/functions.c.
#pragma once

#include "expr/convert.h"
#include "expr/functions.h"

static inline Text text_argument(const Call *call, size_t index) {
    return value_text(call->arguments[index]);
}

// Reports an argument, and returns null.
static inline Value unusable_argument(const Call *call, size_t index, const char *why) {
    return report_unusable(call->scope, call->expr->operands[index], call->arguments[index], why);
}

// expr/numbers.c
FunctionBody call_abs, call_floor, call_ceil, call_round, call_sqrt, call_log, call_pow, call_to_number,
    call_to_integer, call_decimal, call_time, call_now;
char *prepare_time(Expr *call, Binder *binder);
char *prepare_now(Expr *call, Binder *binder);

// expr/strings.c
FunctionBody call_to_string, call_length, call_lowercase, call_uppercase, call_trim, call_substring, call_split,
    call_join, call_replace, call_replace_all, call_contains, call_starts_with, call_ends_with, call_env;

// expr/patterns.c
FunctionBody call_matches, call_capture;
char *prepare_pattern(Expr *call, Binder *binder);
