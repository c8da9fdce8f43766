// Logs write one status as 503 and as "503", so a string that is a number equals that number. Two strings are equal
// only as text, since "007" and "7" may well be two codes.
//
// An ordering first finds what each side is (json/measure.h). Text is ordered by code point only where nothing else can
// be meant, and any other mismatch is an unusable value.
#include "expr/compare.h"

#include "time/duration.h"
#include "time/timestamp.h"
#include "json/amount.h"
#include "json/measure.h"
#include "json/value_time.h"

static bool is_scalar(Value value) {
    return value.kind >= VALUE_NUMERAL && value.kind <= VALUE_STRING;
}

static bool is_boolean(Value value) {
    return value.kind == VALUE_FALSE || value.kind == VALUE_TRUE;
}

// One of them is an object, which may be one of MongoDB's numbers or dates.
static bool object_equals(Value a, Value b, Arena *arena) {
    Measure x = measure_of(a), y = measure_of(b);
    if (x.kind == y.kind && x.kind >= MEASURE_TIMESTAMP)
        return measure_compare(&x, a, &y, b) == 0;
    return a.kind == b.kind && value_equal(a, b, arena);
}

bool compare_equal_slowly(Value a, Value b, Arena *arena) {
    if (LIKELY(is_scalar(a) && is_scalar(b))) {
        Value x = try_number(a, arena), y = try_number(b, arena);
        if (value_is_null(x) || value_is_null(y)) // A numeral may be out of the range of arithmetic.
            return value_is_number(a) && value_is_number(b) && value_equal(a, b, arena);
        if (LIKELY(x.kind == VALUE_SMALL && y.kind == VALUE_SMALL))
            return compare_computed(x, y) == 0;
        Measure first = measure_of(x), second = measure_of(y);
        return measure_compare(&first, a, &second, b) == 0;
    }
    if (value_is_null(a) || value_is_null(b))
        return a.kind == b.kind;
    if (a.kind == VALUE_OBJECT || b.kind == VALUE_OBJECT)
        return object_equals(a, b, arena);
    if (is_boolean(a) != is_boolean(b))
        return value_spells_boolean(is_boolean(a) ? b : a, a.kind == VALUE_TRUE || b.kind == VALUE_TRUE);
    return a.kind == b.kind && (a.kind != VALUE_ARRAY || value_equal(a, b, arena));
}

void compare_prepare(Expr *operand, Arena *arena) {
    if (operand->kind != EXPR_LITERAL || operand->literal.kind != VALUE_STRING)
        return;
    Measure *measure = arena_allocate(arena, sizeof *measure);
    *measure = measure_of(operand->literal);
    if (measure->kind == MEASURE_TEXT && read_start_of_period(value_text(operand->literal), &measure->instant))
        measure->kind = MEASURE_TIMESTAMP;
    operand->prepared = measure;
}

static Measure measure_operand(Operand operand) {
    const Measure *prepared = operand.expr->kind == EXPR_LITERAL ? operand.expr->prepared : NULL;
    return prepared ? *prepared : measure_of(operand.value);
}

bool operand_as_instant(Operand operand, Scope *scope, Instant *out) {
    Value value = operand.value;
    if (value_is_blank(value))
        return false;
    if (read_instant(value, operand.expr->time_format, scope->arena, out) ||
        (value.kind == VALUE_STRING && read_start_of_period(value_text(value), out)))
        return true;
    // A number in a record, such as 20240701, would be no closer to the other side's seconds.
    bool is_given_number = operand.expr->levels_read == 0 && measure_of(value).kind == MEASURE_NUMBER;
    report_unusable(scope, operand.expr, value,
                    is_given_number
                        ? "is no time since 1970, but the other side is a timestamp; time() makes a number of that"
                        : "is not a timestamp, but the other side is one; write it as in 2024-07-01T12:00:00Z");
    return false;
}

static bool make_timestamp(Operand operand, Measure *measure, Scope *scope) {
    bool is_one = measure->kind == MEASURE_TIMESTAMP;
    measure->kind = MEASURE_TIMESTAMP;
    return is_one || operand_as_instant(operand, scope, &measure->instant);
}

bool is_duration_literal(const Expr *expr) {
    Decimal seconds;
    return expr->kind == EXPR_LITERAL && duration_read(expr->spelling, &seconds);
}

// Zero is zero in any unit.
static bool counts_as_duration(Operand operand, const Measure *measure) {
    return measure->kind == MEASURE_NUMBER && (measure->number.coefficient == 0 || is_duration_literal(operand.expr));
}

// `other` is a duration.
static bool make_duration(Operand operand, Measure *measure, Operand other, Scope *scope) {
    if (measure->kind == MEASURE_DURATION || counts_as_duration(operand, measure)) {
        measure->kind = MEASURE_DURATION;
        return true;
    }
    if (measure->kind == MEASURE_NUMBER)
        as_number(other.value, other.expr, scope);
    else if (!value_is_blank(operand.value))
        report_unusable(scope, operand.expr, operand.value,
                        "is not a duration, but the other side is one; write it as in 1.5s or 1m30s");
    return false;
}

static bool is_amount(Value value, const Measure *measure) {
    Amount amount;
    return measure->kind == MEASURE_TEXT && amount_read(value_text(value), &amount);
}

// Text that --time-format reads is a timestamp too.
static void measure_by_format(Operand operand, Measure *measure) {
    const char *format = operand.expr->time_format;
    if (format && measure->kind == MEASURE_TEXT &&
        !timestamp_read(value_text(operand.value), format, &measure->instant))
        measure->kind = MEASURE_TIMESTAMP;
}

// Whether the value is text that nothing but its code points can order.
static bool is_plain_text(Value value, const Measure *measure) {
    return value.kind == VALUE_STRING && !is_amount(value, measure) && !timestamp_needs_format(value_text(value));
}

// Gives both measures one kind. False if a value is unusable, or stands for null.
static bool make_alike(Operand left, Measure *a, Operand right, Measure *b, Scope *scope) {
    if (a->kind == MEASURE_TIMESTAMP || b->kind == MEASURE_TIMESTAMP)
        return make_timestamp(left, a, scope) && make_timestamp(right, b, scope);
    if (a->kind == MEASURE_DURATION)
        return make_duration(right, b, left, scope);
    if (b->kind == MEASURE_DURATION)
        return make_duration(left, a, right, scope);
    if (a->kind == MEASURE_NUMBER && b->kind == MEASURE_NUMBER)
        return true;
    bool left_is_text = is_plain_text(left.value, a), right_is_text = is_plain_text(right.value, b);
    if (left_is_text && right_is_text) {
        // Beside a number, the empty string is null.
        bool has_number = a->kind == MEASURE_NUMBER || b->kind == MEASURE_NUMBER;
        a->kind = b->kind = MEASURE_TEXT;
        return !has_number || (left.value.size > 0 && right.value.size > 0);
    }
    if (!left_is_text || right.value.kind != VALUE_STRING)
        as_number(left.value, left.expr, scope);
    if (!right_is_text || left.value.kind != VALUE_STRING)
        as_number(right.value, right.expr, scope);
    return false;
}

bool compare_operands(Operand left, Operand right, Scope *scope, int *order) {
    Measure a = measure_operand(left), b = measure_operand(right);
    measure_by_format(left, &a);
    measure_by_format(right, &b);
    if (!make_alike(left, &a, right, &b, scope))
        return false;
    *order = measure_compare(&a, left.value, &b, right.value);
    return true;
}

Ranked ranked(Value value, Arena *arena) {
    static const SortRank ranks[] = {
        [VALUE_MISSING] = RANK_NULL, [VALUE_NULL] = RANK_NULL,   [VALUE_NAN] = RANK_NULL,
        [VALUE_FALSE] = RANK_FALSE,  [VALUE_TRUE] = RANK_TRUE,   [VALUE_NUMERAL] = RANK_TEXT,
        [VALUE_STRING] = RANK_TEXT,  [VALUE_ARRAY] = RANK_ARRAY, [VALUE_OBJECT] = RANK_OBJECT,
    };
    if (LIKELY(value.kind == VALUE_SMALL))
        return (Ranked){.rank = RANK_NUMBER, .value = value};
    value_tidy(&value, arena);
    Measure measure = measure_of(value);
    if (measure.kind == MEASURE_NUMBER && measure.number.accuracy == DECIMAL_ROUNDED && !value_is_computed(value)) {
        size_t start = arena->draft.size;
        Decimal head = decimal_split_numeral(value_text(value_unwrap_number(value, arena)), &arena->draft);
        Text rest = arena_keep_draft(arena, start);
        return (Ranked){.rank = RANK_NUMBER, .value = value_of_decimal(head, arena), .more_digits = rest};
    }
    if (measure.kind == MEASURE_NUMBER || measure.kind == MEASURE_DURATION)
        return (Ranked){.rank = measure.kind == MEASURE_NUMBER ? RANK_NUMBER : RANK_DURATION,
                        .value = value_of_decimal(decimal_as_written(measure.number), arena)};
    if (measure.kind == MEASURE_TIMESTAMP)
        return (Ranked){.rank = RANK_INSTANT, .value = value, .instant = measure.instant};
    bool amount = is_amount(value, &measure);
    return (Ranked){.rank = amount ? RANK_NULL : ranks[value.kind], .value = value, .is_amount = amount};
}
