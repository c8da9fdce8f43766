// What "equal" and "less" mean in expressions.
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

// For < and its kin: as numbers if both are, else as instants if both are, else as text.
int compare_strings(Value a, Value b, Arena *arena);

// Whether an array has the element, a string the text, or an object the key: true or false, and null if either is
// null or unusable.
Value compare_contains(const Expr *whole_expr, Value whole, const Expr *part_expr, Value part, Scope *scope);

// The order of --sort. A number may be in a string.
typedef enum {
    RANK_FALSE,
    RANK_TRUE,
    RANK_NUMBER,
    RANK_INSTANT,
    RANK_TEXT,
    RANK_ARRAY,
    RANK_OBJECT,
    RANK_NULL
} SortRank;

// A value whose number or timestamp has been read, so that comparing it many times is cheap.
typedef struct {
    SortRank rank;
    Value value;
    Instant instant;
} Ranked;

// Takes a raw value too. The result may borrow from it and from the arena.
Ranked ranked(Value value, Arena *arena);
int compare_ranked(const Ranked *x, const Ranked *y, Arena *arena);
