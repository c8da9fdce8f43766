// The table of operators, by the names that the parser gives, and those that need no file of their own.
#include "expr/operators.h"

#include "expr/arithmetic.h"
#include "expr/compare.h"
#include "expr/indexing.h"
#include "expr/lookup.h"
#include "expr/membership.h"
#include "expr/null_term.h"
#include "expr/remedy.h"
#include "json/measure.h"
#include "json/walk.h"
#include "json/write.h"

// Logic

static inline bool operand_is_true(const Expr *expr, size_t index, Scope *scope) {
    return value_is_true(expr_evaluate(expr->operands[index], scope));
}

static Value evaluate_choice(const Expr *expr, Scope *scope) {
    return evaluate_operand(expr, operand_is_true(expr, 0, scope) ? 1 : 2, scope);
}

Value evaluate_default(const Expr *expr, Scope *scope) {
    Value value = evaluate_operand(expr, 0, scope);
    if (!value_is_null(value))
        return value;
    if (UNLIKELY(expr->hint) && has_term_with_value(expr->operands[0], scope))
        give_hint(scope, expr);
    return evaluate_operand(expr, 1, scope);
}

// Groovy's `a ?: b`, which unlike ?? replaces all that is false.
static Value evaluate_or_else(const Expr *expr, Scope *scope) {
    Value value = evaluate_operand(expr, 0, scope);
    return value_is_true(value) ? value : evaluate_operand(expr, 1, scope);
}

// `a - b ?? 0` is (a - b) ?? 0, though the default may well be meant for b.
static char *bind_default(Expr *expr, Binder *binder) {
    const Expr *left = expr->operands[0];
    bool is_sum = expr_is_operator(left, "+") || expr_is_operator(left, "-");
    if (is_sum && left->spelling.data == left->operands[0]->spelling.data)
        expr->hint = kept_format(binder->arena,
                                 "?? takes all of %s, so the default replaces the terms that this record has too; "
                                 "put the part that it is for in brackets, as in (%s ?? %s)",
                                 excerpt(left->spelling).text, bare_spelling(left->operands[1]).text,
                                 excerpt(expr->operands[1]->spelling).text);
    return NULL;
}

static Value evaluate_or(const Expr *expr, Scope *scope) {
    return value_of_bool(operand_is_true(expr, 0, scope) || operand_is_true(expr, 1, scope));
}

// People who know JavaScript write `name || "none"` for a default, and beginners write `status == 500 || 503`.
static char *bind_or(Expr *expr, Binder *binder) {
    (void)binder;
    const Expr *left = expr->operands[0], *right = expr->operands[1];
    if (right->kind != EXPR_LITERAL || right->literal.kind <= VALUE_TRUE || left->levels_read == 0)
        return NULL;
    Excerpt constant = excerpt(right->spelling);
    if (expr_is_operator(left, "==") && left->operands[1]->kind == EXPR_LITERAL)
        return expr_error(right, "this is not compared with anything; write %s in [%s, %s]",
                          bare_spelling(left->operands[0]).text, excerpt(left->operands[1]->spelling).text,
                          constant.text);
    return expr_error(right, "|| gives only true or false; for a default, write %s ?? %s", bare_spelling(left).text,
                      constant.text);
}

static Value evaluate_and(const Expr *expr, Scope *scope) {
    return value_of_bool(operand_is_true(expr, 0, scope) && operand_is_true(expr, 1, scope));
}

static Value evaluate_not(const Expr *expr, Scope *scope) {
    return value_of_bool(!operand_is_true(expr, 0, scope));
}

// Comparison

// The value is not equal to the literal on the right, but is close to it in a way that == does not count.
static bool is_near_miss(const Expr *expr, Value value, Arena *arena) {
    const Expr *literal = expr->operands[1];
    const Measure *time = expr->prepared;
    Value element;
    if (time) {
        Measure measure = measure_of(value);
        if (measure.kind != MEASURE_TIMESTAMP)
            return false;
        Text start = {value.text, LESSER((size_t)value.size, (size_t)literal->literal.size)};
        return measure.instant == time->instant || text_equal(start, value_text(literal->literal));
    }
    for (Walk walk = walk_begin(value); walk_element(&walk, &element);) {
        value_tidy(&element, arena);
        if (compare_equal(element, literal->literal, arena))
            return true;
    }
    return false;
}

static inline bool operands_are_equal(const Expr *expr, Scope *scope) {
    Value left = evaluate_operand(expr, 0, scope);
    if (compare_equal(left, evaluate_operand(expr, 1, scope), scope->arena))
        return true;
    if (UNLIKELY(left.kind == VALUE_ARRAY || expr->prepared) && expr->hint && is_near_miss(expr, left, scope->arena))
        give_hint(scope, expr);
    return false;
}

// In jq, `items[].sku == "a"` compares each element. Here it would compare their array, and never be true.
static char *refuse_elements_beside_scalar(const Expr *expr) {
    for (size_t i = 0; i < 2; i++) {
        const Expr *elements = expr->operands[i], *other = expr->operands[1 - i];
        if (path_takes_elements(&elements->path) && other->kind == EXPR_LITERAL && !value_is_null(other->literal))
            return expr_error(elements,
                              "this is an array, which equals no single value; write %s in %s, or take its elements "
                              "one by one with --each",
                              excerpt(other->spelling).text, bare_spelling(elements).text);
    }
    return NULL;
}

// `d == 90s` goes by length, as `d < 90s` does.
static Value evaluate_same_duration(const Expr *expr, Scope *scope) {
    Value left = evaluate_operand(expr, 0, scope), seconds = evaluate_operand(expr, 1, scope);
    Measure measure = measure_of(left);
    if (measure.kind == MEASURE_DURATION)
        left = value_of_decimal(measure.number, scope->arena);
    return value_of_bool(compare_equal(left, seconds, scope->arena) == expr_is_operator(expr, "=="));
}

// In `level == error`, the quotes were most likely forgotten, or taken by the shell.
static void suspect_bare_word(Expr *operand, Arena *arena) {
    if (operand->kind == EXPR_PATH && operand->path.step_count == 1 &&
        text_equal(operand->spelling, operand->path.steps[0].name))
        operand->hint = kept_format(arena, "if that is text, write \"%s\"", excerpt(operand->spelling).text);
}

// expr->prepared is set if the literal is a time.
static char *bind_equality(Expr *expr, Binder *binder) {
    char *error = refuse_elements_beside_scalar(expr);
    if (error)
        return error;
    Expr *literal = expr->operands[1];
    if (is_duration_literal(literal))
        expr->evaluate = evaluate_same_duration;
    if (expr->operands[0]->kind != EXPR_LITERAL)
        suspect_bare_word(literal, binder->arena);
    if (literal->kind != EXPR_LITERAL || literal->literal.kind < VALUE_NUMERAL)
        return NULL;
    compare_prepare(literal, binder->arena);
    const Measure *measure = literal->prepared;
    expr->prepared = measure && measure->kind == MEASURE_TIMESTAMP ? measure : NULL;
    Excerpt subject = bare_spelling(expr->operands[0]), constant = excerpt(literal->spelling);
    expr->hint =
        expr->prepared
            ? kept_format(binder->arena, "%s is a time in or at %s, but == compares their text; >= and < compare times",
                          subject.text, constant.text)
            : kept_format(binder->arena, "%s is an array here, so it does not equal its element; write %s in %s",
                          subject.text, constant.text, subject.text);
    return NULL;
}

static Value evaluate_equal(const Expr *expr, Scope *scope) {
    return value_of_bool(operands_are_equal(expr, scope));
}

static Value evaluate_unequal(const Expr *expr, Scope *scope) {
    return value_of_bool(!operands_are_equal(expr, scope));
}

// Whether the order of the operands, -1, 0 or 1, is from `least` to `most`.
static inline Value order_is(int least, int most, const Expr *expr, Scope *scope) {
    Value left = evaluate_operand(expr, 0, scope), right = evaluate_operand(expr, 1, scope);
    if (value_is_null(left) || value_is_null(right))
        return value_of_bool(false);
    Value a = left, b = right;
    int order;
    if (LIKELY(value_is_number(a) && value_is_number(b) && make_number(&a, scope->arena) &&
               make_number(&b, scope->arena) && a.kind == VALUE_SMALL && b.kind == VALUE_SMALL))
        order = compare_computed(a, b);
    else if (!compare_operands((Operand){expr->operands[0], left}, (Operand){expr->operands[1], right}, scope, &order))
        return value_of_bool(false);
    return value_of_bool(order >= least && order <= most);
}

static Value evaluate_less(const Expr *expr, Scope *scope) {
    return order_is(-1, -1, expr, scope);
}

static Value evaluate_at_most(const Expr *expr, Scope *scope) {
    return order_is(-1, 0, expr, scope);
}

static Value evaluate_greater(const Expr *expr, Scope *scope) {
    return order_is(1, 1, expr, scope);
}

static Value evaluate_at_least(const Expr *expr, Scope *scope) {
    return order_is(0, 1, expr, scope);
}

// Whether it is known to give seconds since 1970, as now() - 1h does.
static bool gives_time(const Expr *expr) {
    if (expr->kind == EXPR_CALL)
        return text_equal(expr->name, text_of("now")) || text_equal(expr->name, text_of("time"));
    return (expr_is_operator(expr, "+") || expr_is_operator(expr, "-")) && gives_time(expr->operands[0]) &&
           expr->operands[1]->levels_read == 0 && !gives_time(expr->operands[1]);
}

// Milliseconds since 1970 and finer units become seconds. Any other value stays as it is.
static Value evaluate_in_seconds(const Expr *expr, Scope *scope) {
    enum { LEAST_MILLISECONDS_EXPONENT = 11 };
    Value value = evaluate_operand(expr, 0, scope), number = try_number(value, scope->arena);
    Instant instant;
    bool is_finer = !value_is_null(number) &&
                    decimal_leading_exponent(value_decimal(number)) >= LEAST_MILLISECONDS_EXPONENT &&
                    read_instant(value, expr->time_format, scope->arena, &instant);
    return is_finer ? value_of_seconds(instant, scope->arena) : value;
}

// In `at > now() - 1h`, a field in milliseconds would always be the greater.
static void bring_to_seconds(Expr **operand, Binder *binder) {
    Expr *outer = arena_allocate(binder->arena, sizeof *outer), **inner = arena_allocate(binder->arena, sizeof(Expr *));
    *inner = *operand;
    *outer = (Expr){.kind = EXPR_OPERATOR,
                    .source = (*inner)->source,
                    .spelling = (*inner)->spelling,
                    .name = text_of("in seconds"),
                    .operands = inner,
                    .operand_count = 1,
                    .time_format = binder->time_format,
                    .evaluate = evaluate_in_seconds,
                    .levels_read = (*inner)->levels_read};
    *operand = outer;
}

// For an operator that may meet timestamps.
static char *bind_for_times(Expr *expr, Binder *binder) {
    bool left_is_time = gives_time(expr->operands[0]);
    if (left_is_time != gives_time(expr->operands[1]) && expr->operands[left_is_time]->levels_read > 0)
        bring_to_seconds(&expr->operands[left_is_time], binder);
    return NULL;
}

static char *bind_ordering(Expr *expr, Binder *binder) {
    compare_prepare(expr->operands[0], binder->arena);
    compare_prepare(expr->operands[1], binder->arena);
    return bind_for_times(expr, binder);
}

// Putting values together

// `punctuation` is the opener, what follows an even and an odd operand, and the closer.
static Value build_container(ValueKind kind, const char punctuation[4], const Expr *expr, Scope *scope) {
    Bytes *draft = &scope->arena->draft;
    size_t start = draft->size;
    bytes_push(draft, punctuation[0]);
    for (size_t i = 0; i < expr->operand_count; i++) {
        json_write(draft, evaluate_operand(expr, i, scope));
        if (i + 1 < expr->operand_count)
            bytes_push(draft, punctuation[1 + i % 2]);
    }
    bytes_push(draft, punctuation[3]);
    return keep_draft(kind, scope->arena, start);
}

static Value evaluate_array(const Expr *expr, Scope *scope) {
    return build_container(VALUE_ARRAY, "[,,]", expr, scope);
}

static Value evaluate_object(const Expr *expr, Scope *scope) {
    return build_container(VALUE_OBJECT, "{:,}", expr, scope);
}

static Value evaluate_template(const Expr *expr, Scope *scope) {
    size_t start = scope->arena->draft.size;
    for (size_t i = 0; i < expr->operand_count; i++)
        write_as_text(&scope->arena->draft, evaluate_operand(expr, i, scope));
    return keep_draft(VALUE_STRING, scope->arena, start);
}

typedef struct {
    const char *name;
    Evaluate *evaluate;
    char *(*bind)(Expr *expr, Binder *binder); // may choose another `evaluate`; returns any mistake
    bool is_condition;
    bool takes_numbers; // how a numeral among its operands was written makes no difference
} Operator;

static const Operator operators[] = {
    {.name = "?:", .evaluate = evaluate_choice},
    {.name = "??", .evaluate = evaluate_default, .bind = bind_default},
    {.name = "or_else", .evaluate = evaluate_or_else},
    {.name = "||", .evaluate = evaluate_or, .bind = bind_or, .is_condition = true},
    {.name = "&&", .evaluate = evaluate_and, .is_condition = true},
    {.name = "!", .evaluate = evaluate_not, .is_condition = true},
    {.name = "==", .evaluate = evaluate_equal, .bind = bind_equality, .is_condition = true, .takes_numbers = true},
    {.name = "!=", .evaluate = evaluate_unequal, .bind = bind_equality, .is_condition = true, .takes_numbers = true},
    {.name = "<", .evaluate = evaluate_less, .bind = bind_ordering, .is_condition = true, .takes_numbers = true},
    {.name = "<=", .evaluate = evaluate_at_most, .bind = bind_ordering, .is_condition = true, .takes_numbers = true},
    {.name = ">", .evaluate = evaluate_greater, .bind = bind_ordering, .is_condition = true, .takes_numbers = true},
    {.name = ">=", .evaluate = evaluate_at_least, .bind = bind_ordering, .is_condition = true, .takes_numbers = true},
    {.name = "in", .bind = bind_in, .is_condition = true},
    {.name = "+", .evaluate = evaluate_add, .takes_numbers = true},
    {.name = "-", .evaluate = evaluate_subtract, .bind = bind_for_times, .takes_numbers = true},
    {.name = "*", .evaluate = evaluate_multiply, .takes_numbers = true},
    {.name = "/", .evaluate = evaluate_divide, .takes_numbers = true},
    {.name = "%", .evaluate = evaluate_remainder, .takes_numbers = true},
    {.name = "negate", .evaluate = evaluate_negate, .takes_numbers = true},
    {.name = "[]", .evaluate = evaluate_index, .bind = bind_index},
    {.name = "follow", .bind = bind_follow},
    {.name = "lookup", .bind = bind_lookup},
    {.name = "array", .evaluate = evaluate_array},
    {.name = "object", .evaluate = evaluate_object},
    {.name = "template", .evaluate = evaluate_template},
};

// The parser gives no name that the table lacks.
static const Operator *operator_of(const Expr *expr) {
    const Operator *row = operators;
    while (!text_equal(text_of(row->name), expr->name))
        row++;
    return row;
}

char *operator_bind(Expr *expr, Binder *binder) {
    const Operator *row = operator_of(expr);
    expr->evaluate = row->evaluate;
    for (size_t i = 0; row->takes_numbers && i < expr->operand_count; i++)
        convert_literal(expr->operands[i], binder->arena);
    return row->bind ? row->bind(expr, binder) : NULL;
}

bool expr_is_condition(const Expr *expr) {
    static const char *const tests[] = {"contains", "starts_with", "ends_with", "matches"};
    for (size_t i = 0; expr->kind == EXPR_CALL && i < COUNT_OF(tests); i++) {
        if (text_equal(expr->name, text_of(tests[i])))
            return true;
    }
    return expr->kind == EXPR_OPERATOR && (operator_of(expr)->is_condition || tests_lookup_key(expr));
}
