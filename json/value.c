#include "json/value.h"

#include "json/plain.h"

Value value_of_decimal(Decimal number, Arena *arena) {
    if (decimal_is_small(number) && number.accuracy == DECIMAL_EXACT)
        return value_of_small((int64_t)number.coefficient, number.exponent);
    Decimal *big = arena_allocate(arena, sizeof *big);
    *big = number;
    return (Value){.big = big, .kind = VALUE_BIG};
}

static ValueKind kind_of_json(const char *json) {
    switch (json[0]) {
    case '"':
        return VALUE_STRING;
    case '{':
        return VALUE_OBJECT;
    case '[':
        return VALUE_ARRAY;
    case 'n':
        return VALUE_NULL;
    case 't':
        return VALUE_TRUE;
    case 'f':
        return VALUE_FALSE;
    default:
        return is_digit(json[json[0] == '-']) ? VALUE_NUMERAL : VALUE_NAN;
    }
}

Value value_of_json(Text json) {
    ValueKind kind = kind_of_json(json.data);
    unsigned flags = kind > VALUE_STRING ? VALUE_RAW : 0;
    if (kind == VALUE_STRING) {
        json = (Text){json.data + 1, json.size - 2};
        const char *end = json.data + json.size;
        flags = skip_plain(json.data, end) == end ? VALUE_QUOTED : VALUE_RAW;
    }
    return value_of_scanned(kind, flags, json.data, json.data + json.size);
}

Text value_source(Value value) {
    return value.kind == VALUE_STRING ? (Text){value.text - 1, (size_t)value.size + 2} : value_text(value);
}
