// A calculator over number/decimal.h for tests/decimal_oracle.py: one line of output for each `OPERATION A [B]` read.
#include "number/decimal.h"
#include "tests/unit/unit.h"

typedef struct {
    const char *name;
    Decimal (*total)(Decimal, Decimal);
    bool (*partial)(Decimal, Decimal, Decimal *);
    bool (*unary)(Decimal, Decimal *);
} Operation;

static Decimal compare(Decimal a, Decimal b) {
    CHECK(decimal_compare(a, b) == decimal_compare_inline(a, b), "the two comparisons differ");
    return decimal_of(decimal_compare(a, b));
}

static Decimal round_half_away(Decimal number, Decimal places) {
    return decimal_round(number, (int)places.coefficient, ROUND_HALF_AWAY);
}

static Decimal round_floor(Decimal number, Decimal places) {
    return decimal_round(number, (int)places.coefficient, ROUND_FLOOR);
}

static Decimal round_ceiling(Decimal number, Decimal places) {
    return decimal_round(number, (int)places.coefficient, ROUND_CEILING);
}

static Decimal round_toward_zero(Decimal number, Decimal places) {
    return decimal_round(number, (int)places.coefficient, ROUND_TOWARD_ZERO);
}

static bool scaled(Decimal number, Decimal scale, Decimal *out) {
    *out = decimal_of(0);
    return decimal_scaled(number, (int)scale.coefficient, &out->coefficient);
}

static bool integer(Decimal number, Decimal *out) {
    int64_t whole = 0;
    bool fits = decimal_to_integer(number, &whole);
    *out = decimal_of(whole);
    return fits;
}

static bool save_and_load(Decimal number, Decimal *out) {
    Bytes saved = {0};
    decimal_save(&saved, number);
    Decoder in = {.next = saved.data, .end = saved.data + saved.size};
    *out = decimal_load(&in);
    CHECK(out->coefficient % 10 != 0 || (out->coefficient == 0 && out->exponent == 0), "not saved in its one form");
    bool whole = !in.failed && in.next == in.end;
    bytes_free(&saved);
    return whole;
}

static const Operation operations[] = {
    {"add", .total = decimal_add},           {"subtract", .total = decimal_subtract},
    {"multiply", .total = decimal_multiply}, {"compare", .total = compare},
    {"round", .total = round_half_away},     {"floor", .total = round_floor},
    {"ceiling", .total = round_ceiling},     {"truncate", .total = round_toward_zero},
    {"divide", .partial = decimal_divide},   {"remainder", .partial = decimal_remainder},
    {"power", .partial = decimal_power},     {"scaled", .partial = scaled},
    {"sqrt", .unary = decimal_sqrt},         {"log", .unary = decimal_log},
    {"integer", .unary = integer},           {"reload", .unary = save_and_load},
};

// Reading drops the trailing zeros of a long numeral. They are put back, since no result may depend on them.
static Decimal operand(const char *text) {
    Decimal number;
    CHECK(text && decimal_parse(text_of(text), &number) == DECIMAL_OK, "bad operand");
    const char *exponent = strchr(text, 'e');
    while (exponent && number.exponent > strtol(exponent + 1, NULL, 10) &&
           count_digits(decimal_magnitude(number)) < DECIMAL_DIGITS)
        number = decimal_from(number.coefficient * 10, number.exponent - 1);
    return number;
}

static void calculate(Bytes *out, const char *name, const char *a, const char *b) {
    const Operation *operation = operations;
    while (strcmp(operation->name, name) != 0)
        CHECK(++operation < operations + COUNT_OF(operations), "no operation %s", name);
    Decimal result;
    if (operation->total) {
        result = operation->total(operand(a), operand(b));
    } else if (operation->unary ? !operation->unary(operand(a), &result)
                                : !operation->partial(operand(a), operand(b), &result)) {
        bytes_append_string(out, "none");
        return;
    }
    CHECK(decimal_magnitude(result) < (Magnitude)powers_of_ten[DECIMAL_DIGITS], "too many digits from %s", name);
    decimal_write(out, result);
}

static void parse(Bytes *out, const char *text) {
    Decimal number;
    DecimalStatus status = decimal_parse(text_of(text), &number);
    if (status == DECIMAL_OK)
        decimal_write(out, number);
    else
        bytes_append_string(out, status == DECIMAL_OUT_OF_RANGE ? "out of range" : "not a number");
}

static void answer(Bytes *out, char *line) {
    const char *name = strsep(&line, " ");
    CHECK(line, "no operand");
    if (strcmp(name, "parse") == 0) {
        parse(out, line);
        return;
    }
    const char *a = strsep(&line, " ");
    if (strcmp(name, "canonical") == 0)
        decimal_write_canonical(out, text_of(a));
    else if (strcmp(name, "fixed") == 0)
        decimal_write_fixed(out, operand(a), (int)operand(line).coefficient);
    else
        calculate(out, name, a, line);
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    Bytes out = {0};
    while (getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        answer(&out, line);
        puts(bytes_text(&out).data);
        bytes_clear(&out);
    }
    free(line);
    bytes_free(&out);
    return 0;
}
