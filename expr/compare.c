// Logs write one status as 503 and as "503", so a string that is a number equals that number. Two strings are equal
// only as text, since "007" and "7" may well be two codes.
#include "expr/compare.h"

#include "base/timestamp.h"
#include "json/canonical.h"
#include "json/walk.h"

static bool is_scalar(Value value) {
    return value.kind >= VALUE_NUMERAL && value.kind <= VALUE_STRING;
}

bool compare_equal_slowly(Value a, Value b, Arena *arena) {
    if (!is_scalar(a) || !is_scalar(b))
        return a.kind == b.kind && (a.kind < VALUE_ARRAY || value_equal(a, b, arena));
    Value x = try_number(a, arena), y = try_number(b, arena);
    // A numeral may have more digits than arithmetic keeps, or be out of its range.
    if ((x.kind != VALUE_SMALL || y.kind != VALUE_SMALL) && value_is_number(a) && value_is_number(b))
        return value_equal(a, b, arena);
    return !value_is_null(x) && !value_is_null(y) && compare_computed(x, y) == 0;
}

static bool is_timestamp(Value string, Instant *instant) {
    return !timestamp_read_date(value_text(string), instant);
}

int compare_strings(Value a, Value b, Arena *arena) {
    Value x = try_number(a, arena), y = value_is_null(x) ? x : try_number(b, arena);
    if (!value_is_null(y))
        return compare_computed(x, y);
    Instant first, second;
    if (is_timestamp(a, &first) && is_timestamp(b, &second))
        return ORDER_OF(first, second);
    return text_compare(value_text(a), value_text(b));
}

static bool has_element(Value array, Value wanted, Arena *arena) {
    Value element;
    for (Walk walk = walk_begin(array); walk_element(&walk, &element);) {
        value_tidy(&element, arena);
        if (compare_equal(element, wanted, arena))
            return true;
    }
    return false;
}

Value compare_contains(const Expr *whole_expr, Value whole, const Expr *part_expr, Value part, Scope *scope) {
    if (whole.kind == VALUE_ARRAY)
        return value_of_bool(has_element(whole, part, scope->arena));
    if (whole.kind != VALUE_OBJECT)
        whole = as_text(whole, whole_expr, scope);
    if (value_is_null(whole) || value_is_null(part = as_text(part, part_expr, scope)))
        return NULL_VALUE;
    if (whole.kind == VALUE_OBJECT) {
        Value member = walk_find_member(whole, value_text(part));
        return value_of_bool(member.kind != VALUE_MISSING);
    }
    return value_of_bool(part.size == 0 || memmem(whole.text, (size_t)whole.size, part.text, (size_t)part.size));
}

Ranked ranked(Value value, Arena *arena) {
    static const SortRank ranks[] = {
        [VALUE_MISSING] = RANK_NULL,  [VALUE_NULL] = RANK_NULL, [VALUE_NAN] = RANK_NULL,
        [VALUE_FALSE] = RANK_FALSE,   [VALUE_TRUE] = RANK_TRUE, [VALUE_ARRAY] = RANK_ARRAY,
        [VALUE_OBJECT] = RANK_OBJECT,
    };
    value_tidy(&value, arena);
    if (!is_scalar(value))
        return (Ranked){.rank = ranks[value.kind], .value = value};
    Value number = try_number(value, arena);
    if (!value_is_null(number))
        return (Ranked){.rank = RANK_NUMBER, .value = number};
    Ranked string = {.value = value};
    string.rank = is_timestamp(value, &string.instant) ? RANK_INSTANT : RANK_TEXT;
    return string;
}

static int array_order(Value a, Value b, Arena *arena) {
    for (Walk first = walk_begin(a), second = walk_begin(b);;) {
        bool more_first = walk_element(&first, &a), more_second = walk_element(&second, &b);
        if (!more_first || !more_second)
            return more_first - more_second;
        // What lies in a tidy array is compact already, and need not be copied at each depth.
        a.flags = a.kind == VALUE_STRING ? a.flags : 0;
        b.flags = b.kind == VALUE_STRING ? b.flags : 0;
        Ranked x = ranked(a, arena), y = ranked(b, arena);
        int order = compare_ranked(&x, &y, arena);
        if (order != 0)
            return order;
    }
}

int compare_ranked(const Ranked *x, const Ranked *y, Arena *arena) {
    if (x->rank != y->rank)
        return ORDER_OF(x->rank, y->rank);
    switch (x->rank) {
    case RANK_NUMBER:
        return compare_computed(x->value, y->value);
    case RANK_INSTANT:
        return ORDER_OF(x->instant, y->instant);
    case RANK_TEXT:
        return text_compare(value_text(x->value), value_text(y->value));
    case RANK_ARRAY:
        return array_order(x->value, y->value, arena);
    case RANK_OBJECT:
        return text_compare(canonical_text(x->value, arena), canonical_text(y->value, arena));
    default:
        return 0;
    }
}
