#include "json/measure.h"

#include "base/ascii.h"
#include "time/duration.h"
#include "time/timestamp.h"
#include "json/value_time.h"

static Measure measure_string(Text text) {
    Measure measure = {0};
    if (text.size == 0)
        return measure;
    // Most text starts with a letter, and is told from the other kinds at once. An ISO duration starts with P.
    if (is_ascii_letter(text.data[0]) && text.data[0] != 'P' && !timestamp_starts_with_weekday(text))
        measure.kind = MEASURE_TEXT;
    else if (decimal_parse(text, &measure.number) == DECIMAL_OK)
        measure.kind = MEASURE_NUMBER;
    else if (!timestamp_read_date(text, &measure.instant))
        measure.kind = MEASURE_TIMESTAMP;
    else
        measure.kind = duration_read(text, &measure.number) ? MEASURE_DURATION : MEASURE_TEXT;
    return measure;
}

static Measure measure_object(Value object) {
    Arena arena = {0};
    Measure measure = {0};
    if (!value_to_date(object, &arena, &measure.instant))
        measure.kind = MEASURE_TIMESTAMP;
    else if (!value_to_number(&object, &arena))
        measure = measure_of(object);
    arena_free(&arena);
    return measure;
}

Measure measure_of(Value value) {
    if (value_is_computed(value))
        return (Measure){.number = value_decimal(value), .kind = MEASURE_NUMBER};
    if (value.kind == VALUE_STRING)
        return measure_string(value_text(value));
    if (value.kind == VALUE_OBJECT)
        return measure_object(value);
    Measure measure = {0};
    if (value.kind == VALUE_NUMERAL && decimal_parse(value_text(value), &measure.number) == DECIMAL_OK)
        measure.kind = MEASURE_NUMBER;
    return measure;
}

static Text all_digits(Decimal number, Value value, Arena *arena) {
    value = value_unwrap_number(value, arena);
    if (value.kind == VALUE_NUMERAL || value.kind == VALUE_STRING)
        return value_text(value);
    decimal_write(&arena->draft, number);
    return arena_keep_draft(arena, 0);
}

int measure_compare(const Measure *a, Value a_value, const Measure *b, Value b_value) {
    if (a->kind == MEASURE_TIMESTAMP)
        return ORDER_OF(a->instant, b->instant);
    if (a->kind == MEASURE_TEXT) {
        int order = text_compare(value_text(a_value), value_text(b_value));
        return ORDER_OF(order, 0);
    }
    int order = decimal_compare_inline(a->number, b->number);
    bool was_rounded = a->number.accuracy == DECIMAL_ROUNDED || b->number.accuracy == DECIMAL_ROUNDED;
    if (LIKELY(order != 0 || !was_rounded || a->kind == MEASURE_DURATION))
        return order;
    Arena arena = {0};
    Text a_digits = all_digits(a->number, a_value, &arena), b_digits = all_digits(b->number, b_value, &arena);
    order = decimal_compare_numerals(a_digits, b_digits);
    arena_free(&arena);
    return order;
}

bool read_start_of_period(Text text, Instant *out) {
    char whole[] = "0000-01-01T00:00";
    size_t size = text.size;
    // Far from the present, such text is more likely a part number than a year.
    if (size < strlen("2024") || size >= strlen(whole) || memcmp(text.data, "18", 2) < 0 ||
        memcmp(text.data, "22", 2) > 0 || (is_digit(whole[size]) && is_digit(text.data[size - 1])))
        return false;
    if (size > 4)
        whole[7] = text.data[4];
    memcpy(whole, text.data, size);
    if (whole[4] == '/' && size <= strlen("2024/05/01"))
        whole[10] = ' ';
    return !timestamp_read_date(text_of(whole), out);
}
