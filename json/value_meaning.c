// What a value means as a number, and as a condition.
#include "json/value.h"

#include "base/ascii.h"
#include "json/value_time.h"

#include <strings.h>

// Most numbers are a sign, a few digits and a point, and are read without 128-bit arithmetic.
static bool read_short_number(Value *value) {
    const char *p = value->text, *end = p + value->size, *point = NULL;
    if (value->size > 18 || !is_digit(end[-1]))
        return false;
    bool negative = *p == '-';
    int64_t digits = 0;
    for (p += negative; p < end; p++) {
        if (LIKELY(is_digit(*p)))
            digits = digits * 10 + (*p - '0');
        else if (*p == '.' && !point)
            point = p;
        else
            return false;
    }
    *value = value_of_small(negative ? -digits : digits, point ? (int32_t)(point + 1 - end) : 0);
    return true;
}

const char *value_to_number(Value *value, Arena *arena) {
    Value spelled = *value;
    if (UNLIKELY(spelled.kind != VALUE_NUMERAL && spelled.kind != VALUE_STRING)) {
        if (value_is_null(spelled) || value_is_computed(spelled))
            return NULL;
        spelled = value_unwrap_number(spelled, arena);
        if (spelled.kind != VALUE_NUMERAL && spelled.kind != VALUE_STRING)
            return "is not a number";
    }
    if (UNLIKELY(spelled.size == 0)) {
        *value = NULL_VALUE;
        return NULL;
    }
    if (LIKELY(read_short_number(&spelled))) {
        *value = spelled;
        return NULL;
    }
    Decimal number;
    DecimalStatus status = decimal_parse(value_text(spelled), &number);
    if (status != DECIMAL_OK)
        return status == DECIMAL_OUT_OF_RANGE ? "has an exponent past 9,999" : "is not a number";
    *value = value_of_decimal(number, arena);
    return NULL;
}

Value value_without_rounding(Value value, Value number, Arena *arena) {
    if (LIKELY(number.kind != VALUE_BIG) || number.big->accuracy != DECIMAL_ROUNDED || value_is_computed(value))
        return number;
    size_t start = arena->draft.size;
    decimal_write_canonical(&arena->draft, value_text(value_unwrap_number(value, arena)));
    return value_of_text(VALUE_NUMERAL, arena_keep_draft(arena, start));
}

bool value_spells_boolean(Value value, bool truth) {
    Text word = text_of(truth ? "true" : "false");
    return value.kind == VALUE_STRING && (size_t)value.size == word.size &&
           strncasecmp(value.text, word.data, word.size) == 0;
}

bool value_is_zero_or_false(Value value) {
    if (value_is_computed(value))
        return value_decimal(value).coefficient == 0;
    if (value.kind == VALUE_OBJECT) {
        Arena arena = {0};
        Value inside = value_unwrap_number(value, &arena);
        bool is_zero = inside.kind != VALUE_OBJECT && value_is_zero_or_false(inside);
        arena_free(&arena);
        return is_zero;
    }
    if (value.kind != VALUE_NUMERAL && value.kind != VALUE_STRING)
        return false;
    if (value.size == 0 || value_spells_boolean(value, false))
        return true;
    Decimal number;
    return value.text[0] <= '0' && decimal_parse(value_text(value), &number) == DECIMAL_OK && number.coefficient == 0;
}
