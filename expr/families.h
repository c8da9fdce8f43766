// The bodies of the functions, for the table in expr/functions.c.
#pragma once

#include "expr/convert.h"
#include "expr/functions.h"

static inline Text text_argument(const Call *call, size_t index) {
    return value_text(call->arguments[index]);
}

// Some functions can multiply the sizes of their arguments.
enum { LONGEST_RESULT = 256 << 20 };

// Drops the arena's draft from `start` on, reports the first argument, and returns null.
Value report_too_long(const Call *call, size_t start);

// Reports an argument, and returns null.
static inline Value unusable_argument(const Call *call, size_t index, const char *why) {
    return report_unusable(call->scope, call->expr->operands[index], call->arguments[index], why);
}

// expr/numbers.c
FunctionBody call_abs, call_floor, call_ceil, call_round, call_sqrt, call_log, call_pow, call_to_number,
    call_to_integer, call_decimal;

// expr/least.c
FunctionBody call_least, call_greatest;
char *prepare_least(Expr *call, Binder *binder);

// expr/times.c
FunctionBody call_time, call_now, call_seconds, call_strftime;
char *prepare_now(Expr *call, Binder *binder);
char *prepare_strftime(Expr *call, Binder *binder);

// expr/strings.c
FunctionBody call_to_string, call_length, call_lowercase, call_uppercase, call_trim, call_substring, call_split,
    call_join, call_replace, call_replace_all, call_starts_with, call_ends_with, call_env;

// expr/patterns.c
FunctionBody call_matches, call_capture, call_sub, call_gsub;
char *prepare_pattern(Expr *call, Binder *binder);

// expr/membership.c
FunctionBody call_contains;
char *prepare_contains(Expr *call, Binder *binder);

// expr/decoding.c
FunctionBody call_from_json, call_from_bytes;

// expr/objects.c
FunctionBody call_keys, call_entries, call_from_entries;

// expr/cidr.c
FunctionBody call_cidr;
char *prepare_cidr(Expr *call, Binder *binder);

// expr/provenance.c
FunctionBody call_provenance;
char *prepare_file(Expr *call, Binder *binder);
char *prepare_prefix(Expr *call, Binder *binder);
