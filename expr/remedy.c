#include "expr/remedy.h"

#include "base/ascii.h"
#include "time/timestamp.h"
#include "json/amount.h"
#include "json/byte_array.h"
#include "json/measure.h"

#include <inttypes.h>
#include <stdlib.h>

Excerpt bare_spelling(const Expr *expr) {
    Text text = expr->spelling;
    // Only a path is sure to have no brackets of its own at its ends, as (a) + (b) has.
    while (expr->kind == EXPR_PATH && (text.data[0] == '(' || is_ascii_space(text.data[0])))
        text = (Text){text.data + 1, text.size - 1};
    while (expr->kind == EXPR_PATH && (text.data[text.size - 1] == ')' || is_ascii_space(text.data[text.size - 1])))
        text.size--;
    return excerpt(text);
}

// Tries out calls of replace_all() on a value, and spells them.
typedef struct {
    Bytes result;
    char *calls;
} Cleaning;

static void replace_all(Cleaning *cleaning, Text old, const char *replacement) {
    Text text = bytes_text(&cleaning->result);
    if (old.size == 0 || !memmem(text.data, text.size, old.data, old.size))
        return;
    Bytes result = {0};
    const char *p = text.data, *end = p + text.size;
    for (const char *found; (found = memmem(p, (size_t)(end - p), old.data, old.size)); p = found + old.size) {
        bytes_append(&result, p, (size_t)(found - p));
        bytes_append_string(&result, replacement);
    }
    bytes_append(&result, p, (size_t)(end - p));
    char *calls =
        text_format("replace_all(%s, \"%.*s\", \"%s\")", cleaning->calls, (int)old.size, old.data, replacement);
    bytes_free(&cleaning->result);
    free(cleaning->calls);
    *cleaning = (Cleaning){result, calls};
}

// As in 1,5 and 1.200,500. That in 1,200 is taken to separate thousands.
static bool has_decimal_comma(Text digits) {
    size_t last_group = digits.size;
    while (last_group > 0 && digits.data[last_group - 1] != ',' && digits.data[last_group - 1] != '.')
        last_group--;
    if (last_group == 0 || digits.data[last_group - 1] != ',')
        return false;
    return digits.size - last_group != strlen("000") || text_count(digits, '.') > 0 || digits.data[0] == '0';
}

// NULL if no removal of separators and symbols makes a number of it.
static char *advise_on_amount(const char *subject, Text text, Amount amount) {
    if (amount.is_size)
        return text_format("is a number with a unit, which may differ between records; convert it to one unit first");
    Cleaning cleaning = {.calls = text_format("%s", subject)};
    bytes_append(&cleaning.result, text.data, text.size);
    bool decimal_comma = has_decimal_comma(amount.digits);
    replace_all(&cleaning, amount.symbol, "");
    replace_all(&cleaning, text_of(decimal_comma ? "." : ","), "");
    replace_all(&cleaning, text_of(","), ".");
    Decimal number;
    char *advice = NULL;
    if (decimal_parse(bytes_text(&cleaning.result), &number) == DECIMAL_OK)
        advice = text_format("is not a plain decimal number; %s reads it as %s", cleaning.calls,
                             excerpt(bytes_text(&cleaning.result)).text);
    bytes_free(&cleaning.result);
    free(cleaning.calls);
    return advice;
}

static bool has_digit(Text text) {
    for (size_t i = 0; i < text.size; i++) {
        if (is_digit(text.data[i]))
            return true;
    }
    return false;
}

char *why_no_number(const Expr *expr, Value value, const char *fault) {
    Excerpt subject = bare_spelling(expr);
    if (value.kind == VALUE_ARRAY && expr->kind == EXPR_PATH && !path_takes_elements(&expr->path))
        return text_format(
            "is an array, not a number; --each takes its elements one by one, as %s[] does in an aggregate",
            subject.text);
    if (value.kind == VALUE_ARRAY)
        return text_format("is an array, not a number; --each takes its elements one by one");
    if (value.kind == VALUE_TRUE || value.kind == VALUE_FALSE)
        return text_format("is a boolean, not a number; (%s ? 1 : 0) is one, and count_if() counts", subject.text);
    if (value.kind == VALUE_NAN)
        return text_format("is not a finite number; to_number(%s) reads it as null", subject.text);
    MeasureKind kind = measure_of(value).kind;
    if (kind == MEASURE_DURATION)
        return text_format("is a duration, not a number; seconds(%s) is one", subject.text);
    if (kind == MEASURE_TIMESTAMP)
        return text_format("is a timestamp, not a number; time(%s) is its seconds since 1970", subject.text);
    if (value.kind == VALUE_OBJECT)
        return text_format("is an object, not a number; give the path of a number in it");
    if (value.kind == VALUE_STRING && timestamp_needs_format(value_text(value)))
        return text_format("is a date that aggr cannot read by itself; time(%s) reads it, given -t and a "
                           "--time-format",
                           subject.text);
    Amount amount;
    if (value.kind == VALUE_STRING && amount_read(value_text(value), &amount))
        return advise_on_amount(subject.text, value_text(value), amount)
                   ?: text_format("is not a plain decimal number; write it as in -1200.5");
    return text_format("%s%s; to_number(%s) reads it as null", fault,
                       value.kind == VALUE_STRING && has_digit(value_text(value)) &&
                               strcmp(fault, "is not a number") == 0
                           ? " such as 1200.5"
                           : "",
                       subject.text);
}

char *why_no_text(const Expr *expr, Value value, Arena *arena) {
    Excerpt subject = bare_spelling(expr);
    Text bytes;
    if (value.kind == VALUE_NAN)
        return text_format("is not text, nor a finite number; to_number(%s) reads it as null", subject.text);
    if (byte_array_read(value, arena, &bytes) && bytes.size > 0)
        return text_format("is not text; if these are its bytes, from_bytes(%s) decodes them", subject.text);
    if (value.kind == VALUE_ARRAY)
        return text_format("is not text; join(%s, \" \") makes it one text, and to_string() gives its JSON",
                           subject.text);
    return text_format("is not text; to_string(%s) gives its JSON", subject.text);
}

char *why_incomparable(const Expr *expr, Value value, uint64_t displaced) {
    Excerpt subject = bare_spelling(expr);
    if (value.kind == VALUE_ARRAY)
        return text_format("brings values of different kinds together, and %" PRIu64 " of the worse kind %s left out; "
                           "use --each, and keep one kind with --where",
                           displaced, displaced == 1 ? "is" : "are");
    if (displaced)
        return text_format("cannot be compared with %" PRIu64 " earlier value%s of another kind, now left out; %s",
                           displaced, displaced == 1 ? "" : "s",
                           measure_of(value).kind == MEASURE_NUMBER
                               ? "to_number() reads text as null, and time() and seconds() convert times and durations"
                               : "keep one kind with --where");
    if (measure_of(value).kind == MEASURE_TIMESTAMP)
        return text_format("cannot be compared with the earlier values, which are numbers; if those are times since "
                           "1970, time(%s) makes them one kind",
                           subject.text);
    if (measure_of(value).kind == MEASURE_DURATION)
        return text_format("cannot be compared with the earlier values, which are no durations; seconds(%s) makes a "
                           "number of it",
                           subject.text);
    return text_format("cannot be compared with the earlier values, which are not text; leave it out with --where");
}
