// Where JavaScript would give NaN, the value is unusable.
#include "expr/borrowed.h"

#include "base/ascii.h"
#include "expr/families.h"

Text own_function_name(Text typed) {
    static const char *const NAMES[][2] = {
        {"Math.abs", "abs"},          {"Math.floor", "floor"},      {"Math.ceil", "ceil"},
        {"Math.round", "round"},      {"Math.sqrt", "sqrt"},        {"Math.log", "log"},
        {"Math.pow", "pow"},          {"Math.min", "least"},        {"Math.max", "greatest"},
        {"toUpperCase", "uppercase"}, {"toLowerCase", "lowercase"}, {"startsWith", "starts_with"},
        {"endsWith", "ends_with"},    {"includes", "contains"},     {"String", "to_string"},
        {"toString", "to_string"},
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (text_equal(typed, text_of(NAMES[i][0])))
            return text_of(NAMES[i][1]);
    }
    return typed;
}

static Value call_number(const Call *call) {
    Value value = call->arguments[0];
    if (value.kind == VALUE_TRUE || value.kind == VALUE_FALSE)
        return value_of_small(value.kind == VALUE_TRUE, 0);
    return as_number(value, call->expr->operands[0], call->scope);
}

// Drops a unit, as in "12px". Text with more digits after it stays whole, to be reported: "1,200" is hardly meant as 1.
static Value without_unit(Value value) {
    if (value.kind != VALUE_STRING)
        return value;
    size_t size = (size_t)value.size;
    while (size > 0 && !is_digit(value.text[size - 1]))
        size--;
    return size > 0 ? value_of_text(VALUE_STRING, (Text){value.text, size}) : value;
}

static Value call_parse_float(const Call *call) {
    Value number = try_number(without_unit(call->arguments[0]), call->scope->arena);
    return value_is_null(number) ? as_number(call->arguments[0], call->expr->operands[0], call->scope) : number;
}

static Value parse_in_radix(const Call *call, int64_t radix) {
    enum { LARGEST_RADIX = 36 };
    if (radix < 2 || radix > LARGEST_RADIX)
        return unusable_argument(call, 1, "is not a radix from 2 to 36");
    Text text = value_text(as_string(call->arguments[0], call->scope->arena));
    const char *p = text.data, *end = p + text.size;
    bool is_negative = p < end && *p == '-';
    p += is_negative;
    if (radix == 16 && end - p > 2 && p[0] == '0' && (p[1] | 0x20) == 'x')
        p += 2;
    Coefficient whole = 0;
    do {
        int digit = p == end              ? LARGEST_RADIX
                    : is_digit(*p)        ? *p - '0'
                    : is_ascii_letter(*p) ? (*p | 0x20) - 'a' + 10
                                          : LARGEST_RADIX;
        if (digit >= radix || whole >= powers_of_ten[DECIMAL_DIGITS] / radix)
            return unusable_argument(call, 0, "is not a whole number in that radix, or has over 38 decimal digits");
        whole = whole * radix + digit;
    } while (++p < end);
    return value_of_decimal((Decimal){.coefficient = is_negative ? -whole : whole}, call->scope->arena);
}

static Value call_parse_int(const Call *call) {
    Value radix = call->arguments[1];
    if (radix.kind != VALUE_MISSING && radix.coefficient != 10)
        return parse_in_radix(call, radix.coefficient);
    Value number = call_parse_float(call);
    if (value_is_null(number))
        return number;
    return value_of_decimal(decimal_round(value_decimal(number), 0, ROUND_TOWARD_ZERO), call->scope->arena);
}

const Function borrowed_functions[] = {
    {"Number", "Number(x)", call_number, .takes = {TAKES_ANY}},
    {"parseFloat", "parseFloat(x)", call_parse_float, .takes = {TAKES_ANY}},
    {"parseInt", "parseInt(x, radix?)", call_parse_int, .takes = {TAKES_ANY, TAKES_WHOLE}, .last_is_optional = true},
    {0},
};
