#include "json/value.h"

#include "json/canonical.h"
#include "json/plain.h"
#include "json/syntax.h"
#include "json/write.h"

Value value_of_decimal(Decimal number, Arena *arena) {
    if (number.coefficient == (int64_t)number.coefficient)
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

bool value_tidy(Value *value, Arena *arena) {
    if (!(value->flags & VALUE_RAW))
        return true;
    Text raw = value_text(*value);
    if (value->kind == VALUE_STRING && json_needs_no_escape(raw)) {
        value->flags = VALUE_QUOTED;
        return true;
    }
    Bytes *draft = &arena->draft;
    size_t start = draft->size;
    bool intact = value->kind == VALUE_STRING ? json_unescape(draft, raw) : json_write_compact(draft, raw);
    if (text_equal(raw, (Text){draft->data + start, draft->size - start})) {
        draft->size = start;
        value->flags = 0;
    } else {
        *value = value_of_text(value->kind, arena_keep_draft(arena, start));
    }
    return intact;
}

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

static const char *why_no_number(Value value) {
    if (value.kind == VALUE_ARRAY)
        return "is an array, not a number; --each takes its elements one by one";
    if (value.kind == VALUE_NAN)
        return "is not a finite number; to_number() reads it as null";
    for (int64_t i = 0; value.kind == VALUE_STRING && i < value.size; i++) {
        if (is_digit(value.text[i]))
            return "is not a plain decimal number such as 1200.5; replace_all() can remove a separator or a unit";
    }
    return "is not a number; to_number() reads it as null";
}

const char *value_to_number(Value *value, Arena *arena) {
    if (UNLIKELY(value->kind != VALUE_NUMERAL && value->kind != VALUE_STRING))
        return value_is_null(*value) || value_is_computed(*value) ? NULL : why_no_number(*value);
    if (UNLIKELY(value->size == 0)) {
        *value = NULL_VALUE;
        return NULL;
    }
    if (LIKELY(read_short_number(value)))
        return NULL;
    Decimal number;
    switch (decimal_parse(value_text(*value), &number)) {
    case DECIMAL_OK:
        *value = value_of_decimal(number, arena);
        return NULL;
    case DECIMAL_OUT_OF_RANGE:
        return "has an exponent past 9,999; to_number() reads it as null";
    default:
        return why_no_number(*value);
    }
}

bool value_parse(Text json, Arena *arena, Value *out) {
    while (json.size > 0 && is_json_space(json.data[0]))
        json = (Text){json.data + 1, json.size - 1};
    while (json.size > 0 && is_json_space(json.data[json.size - 1]))
        json.size--;
    Syntax syntax;
    syntax_begin(&syntax, 0, 0, SYNTAX_CAPACITY);
    if (syntax_check(&syntax, json, true) != SYNTAX_COMPLETE || syntax.position != json.size)
        return false;
    *out = value_of_json(json);
    return value_tidy(out, arena);
}

Value take_json(Decoder *in, Arena *arena) {
    Text json = arena_copy(arena, take_text(in));
    Value value = NULL_VALUE;
    in->failed = in->failed || !value_parse(json, arena, &value);
    return in->failed ? NULL_VALUE : value;
}

bool value_equal(Value a, Value b, Arena *arena) {
    if (a.kind == VALUE_STRING || b.kind == VALUE_STRING)
        return a.kind == b.kind && text_equal(value_text(a), value_text(b));
    return text_equal(canonical_text(a, arena), canonical_text(b, arena));
}
