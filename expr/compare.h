// What "equal" and "less" mean in expressions, and in --sort.
#pragma once

#include "expr/convert.h"

static inline int compare_computed(Value a, Value b) {
    if (LIKELY(a.kind == VALUE_SMALL && b.kind == VALUE_SMALL && a.size == b.size))
        return ORDER_OF(a.coefficient, b.coefficient);
    return decimal_compare(value_decimal(a), value_decimal(b));
}

bool compare_equal_slowly(Value a, Value b, Arena *arena);

// ==, which reports nothing.
static inline bool compare_equal(Value a, Value b, Arena *arena) {
    if (a.kind == VALUE_STRING && b.kind == VALUE_STRING)
        return text_equal(value_text(a), value_text(b));
    return compare_equal_slowly(a, b, arena);
}

// A value with the expression that gave it.
typedef struct {
    const Expr *expr;
    Value value;
} Operand;

// Orders two values that are not null, as < does, and sets *order to -1, 0 or 1. False if one of them is unusable,
// which is reported, or stands for null.
bool compare_operands(Operand left, Operand right, Scope *scope, int *order);

// At binding: measures a literal string now, so that compare_operands() need not for each record.
void compare_prepare(Expr *operand, Arena *arena);

// A literal such as 90s is a number, but one of seconds.
bool is_duration_literal(const Expr *expr);

// Reads the other side of a timestamp as one. False if it stands for null, or is reported as unusable.
bool operand_as_instant(Operand operand, Scope *scope, Instant *out);

// The order of --sort. A number may be in a string.
typedef enum {
    RANK_FALSE,
    RANK_TRUE,
    RANK_NUMBER,
    RANK_INSTANT,
    RANK_DURATION,
    RANK_TEXT,
    RANK_ARRAY,
    RANK_OBJECT,
    RANK_NULL
} SortRank;

// A value whose number or timestamp has been read.
typedef struct {
    SortRank rank;
    Value value;      // computed for a number, and for a duration, as its seconds
    Text more_digits; // of a number that has over 38, after those
    Instant instant;
    bool is_amount; // such as "$95.00", which has no order: it ranks as null, and the caller reports it
} Ranked;

// Takes a raw value too. The result may borrow from it and from the arena.
Ranked ranked(Value value, Arena *arena);
