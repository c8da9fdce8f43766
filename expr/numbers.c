// The functions that give numbers. Where there is no answer, as for the root of -1, they give null like division by
// zero.
#include "expr/families.h"

enum { FURTHEST_PLACE = DECIMAL_MAX_EXPONENT + 2 * DECIMAL_DIGITS };

static Decimal number_argument(const Call *call, size_t index) {
    return value_decimal(call->arguments[index]);
}

static Value result(const Call *call, Decimal number) {
    return as_result(number, call->expr, call->scope);
}

Value call_abs(const Call *call) {
    Decimal number = number_argument(call, 0);
    return result(call, number.coefficient < 0 ? decimal_negate(number) : number);
}

Value call_floor(const Call *call) {
    return result(call, decimal_round(number_argument(call, 0), 0, ROUND_FLOOR));
}

Value call_ceil(const Call *call) {
    return result(call, decimal_round(number_argument(call, 0), 0, ROUND_CEILING));
}

Value call_to_integer(const Call *call) {
    return result(call, decimal_round(number_argument(call, 0), 0, ROUND_TOWARD_ZERO));
}

Value call_round(const Call *call) {
    int64_t places = GREATER(-FURTHEST_PLACE, LESSER(call->arguments[1].coefficient, FURTHEST_PLACE));
    return result(call, decimal_round(number_argument(call, 0), (int)places, ROUND_HALF_AWAY));
}

Value call_sqrt(const Call *call) {
    Decimal root;
    return decimal_sqrt(number_argument(call, 0), &root) ? result(call, root) : NULL_VALUE;
}

Value call_log(const Call *call) {
    Decimal logarithm;
    return decimal_log(number_argument(call, 0), &logarithm) ? result(call, logarithm) : NULL_VALUE;
}

Value call_pow(const Call *call) {
    Decimal base = number_argument(call, 0), exponent = number_argument(call, 1), power;
    if (decimal_power(base, exponent, &power))
        return result(call, power);
    bool is_root = decimal_compare(exponent, decimal_round(exponent, 0, ROUND_FLOOR)) != 0;
    if (base.coefficient == 0 || (base.coefficient < 0 && is_root))
        return NULL_VALUE;
    return unusable_argument(call, 1, "takes the power out of range, past an exponent of 9,999; work with log()");
}

Value call_to_number(const Call *call) {
    return value_without_rounding(call->arguments[0], try_number(call->arguments[0], call->scope->arena),
                                  call->scope->arena);
}

Value call_decimal(const Call *call) {
    int64_t places = call->arguments[1].coefficient;
    if (places < 0 || places > DECIMAL_DIGITS)
        return unusable_argument(call, 1, "is not a number of places; give 0 to 38");
    Arena *arena = call->scope->arena;
    size_t start = arena->draft.size;
    decimal_write_fixed(&arena->draft, number_argument(call, 0), (int)places);
    return keep_draft(VALUE_NUMERAL, arena, start);
}
