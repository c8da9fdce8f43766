#include "expr/indexing.h"

#include "expr/contents.h"
#include "expr/convert.h"
#include "expr/lookup.h"
#include "expr/steps.h"

// VALUE_MISSING if the steps lead nowhere.
static Value follow(const Expr *expr, Value value, Steps steps, Scope *scope) {
    Trail trail = {.arena = scope->arena};
    Value found = steps_find(value, steps, &trail);
    if (trail.broken.kind != VALUE_MISSING && !value_is_computed(found))
        report_unusable(scope, expr->operands[0], trail.broken, BROKEN_JSON);
    value_tidy(&found, scope->arena);
    return found;
}

static Value evaluate_follow(const Expr *expr, Scope *scope) {
    Value found = follow(expr, evaluate_operand(expr, 0, scope), *(const Steps *)expr->prepared, scope);
    return value_is_null(found) ? NULL_VALUE : found;
}

char *bind_follow(Expr *expr, Binder *binder) {
    Steps *steps = arena_allocate(binder->arena, sizeof *steps);
    *steps = steps_lay_out(NULL, steps_of(&expr->path), binder->arena);
    expr->prepared = steps;
    expr->evaluate = evaluate_follow;
    return NULL;
}

static Value find_in_contents(const Contents *contents, Value whole, PathStep step, Arena *arena) {
    if (whole.kind == VALUE_OBJECT) {
        const Content *member = contents_find(contents, value_of_text(VALUE_STRING, step.name), arena);
        Value value = member ? member->value : (Value){0};
        value_tidy(&value, arena);
        return value;
    }
    uint64_t index = (uint64_t)step.index + (step.index < 0 ? contents->count : 0);
    return !step.name.data && index < contents->count ? contents->items[index].key : (Value){0};
}

// prefix() has no other members than these, so any other would be null in every record.
static char *check_part_of_prefix(const Expr *whole, const Expr *key) {
    static const char *const parts[] = {"source", "time", "stream", "text"};
    if (whole->kind != EXPR_CALL || !text_equal(whole->name, text_of("prefix")) || key->literal.kind != VALUE_STRING)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (text_equal(value_text(key->literal), text_of(parts[i])))
            return NULL;
    }
    return expr_error(key, "a prefix has no such part; choose from: source, time, stream, text");
}

char *bind_index(Expr *expr, Binder *binder) {
    contents_prepare(expr, expr->operands[0], expr->operands[1], binder);
    return check_part_of_prefix(expr->operands[0], expr->operands[1]);
}

Value evaluate_index(const Expr *expr, Scope *scope) {
    Value whole = evaluate_operand(expr, 0, scope), key = evaluate_operand(expr, 1, scope);
    if (whole.kind < VALUE_STRING || value_is_null(key))
        return NULL_VALUE;
    // Only a "length" that was typed asks for one, not a key from the data that happens to be that word.
    PathStep step = {.quoted = expr->operands[1]->kind != EXPR_LITERAL};
    Value number = whole.kind == VALUE_OBJECT ? NULL_VALUE : try_number(key, scope->arena);
    if (value_is_null(number) || !decimal_to_integer(value_decimal(number), &step.index)) {
        Value name = as_text(key, expr->operands[1], scope);
        if (value_is_null(name))
            return NULL_VALUE;
        step.name = name.size ? value_text(name) : text_of("");
    }
    const Contents *contents = contents_of(expr, whole, scope);
    Value found = contents ? find_in_contents(contents, whole, step, scope->arena)
                           : follow(expr, whole, (Steps){&step, 1}, scope);
    if (found.kind != VALUE_MISSING)
        return found;
    // In prices[region][sku], the second is as much a key of the table as the first.
    return step.quoted && comes_from_lookup(expr) ? report_lacking_key(expr, key, scope) : NULL_VALUE;
}
