#include "expr/lookup.h"

#include "expr/convert.h"
#include "expr/remedy.h"
#include "expr/steps.h"
#include "json/walk.h"

#include <stdlib.h>

// A smaller table stays in the cache by itself.
enum { LEAST_WORTH_PREFETCHING = 1 << 14 };

// What an operator "lookup" does. Its literal is the description of what was typed.
typedef struct {
    const Lookup *lookup;
    enum { GIVES_COLUMN, GIVES_CONSTANT, TESTS_KEY } purpose;
    size_t column;
    Value constant; // raw; VALUE_MISSING if the value has no such part
} Use;

// Evaluating

static const Expr *root_of(const Expr *expr) {
    while (expr_is_operator(expr, "[]") || expr_is_operator(expr, "follow"))
        expr = expr->operands[0];
    return expr;
}

bool comes_from_lookup(const Expr *expr) {
    return expr_is_operator(root_of(expr), "lookup");
}

bool tests_lookup_key(const Expr *expr) {
    return expr_is_operator(expr, "lookup") && ((const Use *)expr->prepared)->purpose == TESTS_KEY;
}

Value report_lacking_key(const Expr *expr, Value key, Scope *scope) {
    if (expr->has_default || value_is_blank(key))
        return NULL_VALUE;
    const Lookup *lookup = ((const Use *)root_of(expr)->prepared)->lookup;
    return report_phrase(scope, expr->operands[expr->operand_count - 1], key,
                         text_format("is not in %s; add it to %s, or give a default, as in (%s ?? 0)",
                                     excerpt(lookup->name).text, excerpt(text_of(lookup->file)).text,
                                     excerpt(expr->spelling).text));
}

static Value evaluate_constant(const Expr *expr, Scope *scope) {
    (void)scope;
    return ((const Use *)expr->prepared)->constant;
}

static Value evaluate_key_test(const Expr *expr, Scope *scope) {
    const Use *use = expr->prepared;
    Value key = evaluate_operand(expr, 0, scope);
    const char *values;
    return value_of_bool(!value_is_null(key) &&
                         lookup_table_find(&use->lookup->table, key, scope->arena, &values) != KEY_LACKING);
}

static Value evaluate_column(const Expr *expr, Scope *scope) {
    const Use *use = expr->prepared;
    Value key = evaluate_operand(expr, 0, scope);
    const char *values = NULL;
    KeyOutcome outcome =
        value_is_null(key) ? KEY_LACKING : lookup_table_find(&use->lookup->table, key, scope->arena, &values);
    if (LIKELY(outcome == KEY_FOUND))
        return lookup_table_value(values, use->column, scope->arena);
    if (outcome == KEY_LACKING)
        return report_lacking_key(expr, key, scope);
    return report_unusable(scope, expr->operands[0], key,
                           "equals two keys of the table, such as \"7\" and \"007\"; seek it as text, by to_string()");
}

char *bind_lookup(Expr *expr, Binder *binder) {
    Use *use = (Use *)expr->prepared;
    expr->evaluate = use->purpose == GIVES_COLUMN ? evaluate_column
                     : use->purpose == TESTS_KEY  ? evaluate_key_test
                                                  : evaluate_constant;
    if (use->purpose == GIVES_COLUMN && !expr->has_default)
        use->lookup->columns.items[use->column].use = expr;
    if (use->purpose != GIVES_CONSTANT)
        return NULL;
    Excerpt file = excerpt(text_of(use->lookup->file));
    if (use->constant.kind == VALUE_MISSING && !expr->has_default)
        return expr_error(expr, "%s has nothing there; add it, or give a default with ??", file.text);
    if (use->constant.kind == VALUE_MISSING)
        use->constant = NULL_VALUE;
    return value_tidy(&use->constant, binder->arena)
               ? NULL
               : expr_error(expr, "in %s this is not valid UTF-8; convert the file with iconv", file.text);
}

void lookups_prefetch(const Lookups *lookups, const Value *slots, size_t slot_count, size_t count, Arena *arena) {
    for (size_t i = 0; i < lookups->count; i++) {
        const Lookup *lookup = lookups->items[i];
        int32_t previous = NO_SLOT;
        for (size_t j = 0; lookup->table.slot_count >= LEAST_WORTH_PREFETCHING && j < lookup->record_keys.count; j++) {
            int32_t slot = path_plain_slot(lookup->record_keys.items[j]);
            if (slot == NO_SLOT || slot == previous)
                continue;
            lookup_table_prefetch(&lookup->table, slots + slot, slot_count, count, arena);
            previous = slot;
        }
    }
}

// Resolving

typedef struct {
    const Lookups *lookups;
    bool per_record;
    Arena *arena;
} Resolver;

static Lookup *lookup_starting(const Resolver *resolver, const Expr *path) {
    for (size_t i = 0; i < resolver->lookups->count; i++) {
        if (expr_starts_with_word(path, resolver->lookups->items[i]->name))
            return resolver->lookups->items[i];
    }
    return NULL;
}

static Lookup *lookup_named(const Resolver *resolver, const Expr *expr) {
    return expr->path.step_count == 1 ? lookup_starting(resolver, expr) : NULL;
}

static bool has_keys(const Lookup *lookup) {
    return lookup->key || lookup->whole.kind == VALUE_OBJECT;
}

static Text description_of(const Expr *expr, Arena *arena) {
    size_t start = arena->draft.size;
    expr_describe(&arena->draft, expr);
    return arena_keep_draft(arena, start);
}

static size_t add_column(Lookup *lookup, Steps steps, const Expr *use, Arena *arena) {
    Expr *path = arena_allocate(arena, sizeof *path);
    *path = (Expr){.kind = EXPR_PATH, .source = use->source, .spelling = use->spelling};
    path->path = (Path){.steps = (PathStep *)steps.items, .step_count = steps.count};
    Text meaning = description_of(path, arena);
    for (size_t i = 0; i < lookup->columns.count; i++) {
        if (text_equal(lookup->columns.items[i].meaning, meaning))
            return i;
    }
    LIST_ADD(lookup->columns, (LookupColumn){.path = path, .meaning = meaning, .use = use});
    return lookup->columns.count - 1;
}

static char *resolve(const Resolver *resolver, Expr *expr);

// Puts the operator in the expression's place. `key` is NULL for a constant.
static char *replace_by_use(const Resolver *resolver, Expr *expr, Lookup *lookup, Use use, Expr *key) {
    Arena *arena = resolver->arena;
    char *error = key ? resolve(resolver, key) : NULL;
    use.lookup = lookup;
    *expr = (Expr){.kind = EXPR_OPERATOR,
                   .source = expr->source,
                   .spelling = expr->spelling,
                   .name = text_of("lookup"),
                   .operands = memcpy(arena_allocate(arena, sizeof(Expr *)), &key, sizeof(Expr *)),
                   .operand_count = key != NULL,
                   .literal = value_of_text(VALUE_STRING, description_of(expr, arena)),
                   .prepared = memcpy(arena_allocate(arena, sizeof use), &use, sizeof use)};
    lookup->needs_table |= key != NULL;
    if (key && resolver->per_record)
        LIST_ADD(lookup->record_keys, key);
    return error;
}

// name.a.b and name["a"][0]
static char *resolve_path(const Resolver *resolver, Expr *path, Lookup *lookup) {
    Arena *arena = resolver->arena;
    Steps steps = steps_after(steps_of(&path->path), 1);
    if (!lookup->key) {
        Value constant = steps_find(lookup->whole, steps_lay_out(NULL, steps, arena), &(Trail){.arena = arena});
        return replace_by_use(resolver, path, lookup, (Use){.purpose = GIVES_CONSTANT, .constant = constant}, NULL);
    }
    if (steps.count == 0 || steps.items[0].every_element)
        return expr_error(path, "%s is a table, so give a key, as in %s[KEY]; for a field of that name, write .%s",
                          excerpt(lookup->name).text, excerpt(lookup->name).text, excerpt(lookup->name).text);
    PathStep first = steps.items[0];
    Expr *key = arena_allocate(arena, sizeof *key);
    *key = (Expr){.kind = EXPR_LITERAL, .source = path->source, .spelling = path->spelling};
    key->literal =
        first.name.data ? value_of_text(VALUE_STRING, arena_copy(arena, first.name)) : value_of_small(first.index, 0);
    Use use = {.purpose = GIVES_COLUMN, .column = add_column(lookup, steps_after(steps, 1), path, arena)};
    return replace_by_use(resolver, path, lookup, use, key);
}

// False unless the expression is a constant that can be a step.
static bool read_step(const Expr *index, Arena *arena, PathStep *step) {
    *step = (PathStep){0};
    if (index->kind != EXPR_LITERAL)
        return false;
    if (index->literal.kind == VALUE_STRING) {
        *step = (PathStep){.name = value_text(index->literal), .quoted = strchr("\"'\\", index->spelling.data[0])};
        return true;
    }
    Value number = try_number(index->literal, arena);
    return !value_is_null(number) && decimal_to_integer(value_decimal(number), &step->index);
}

// name[key].a.b, which the parser has made a chain of indexings. False if the expression is something else.
static bool resolve_keyed(const Resolver *resolver, Expr *expr, char **error) {
    size_t count = 0;
    const Expr *keyed = expr;
    for (PathStep step; expr_is_operator(keyed, "[]") && read_step(keyed->operands[1], resolver->arena, &step) &&
                        !lookup_named(resolver, keyed->operands[0]);
         count++)
        keyed = keyed->operands[0];
    Lookup *lookup = expr_is_operator(keyed, "[]") ? lookup_named(resolver, keyed->operands[0]) : NULL;
    if (!lookup || !has_keys(lookup))
        return false;
    PathStep *steps = arena_allocate(resolver->arena, count * sizeof *steps);
    const Expr *link = expr;
    for (size_t i = count; i > 0; i--, link = link->operands[0])
        read_step(link->operands[1], resolver->arena, &steps[i - 1]);
    Use use = {.purpose = GIVES_COLUMN, .column = add_column(lookup, (Steps){steps, count}, expr, resolver->arena)};
    *error = replace_by_use(resolver, expr, lookup, use, keyed->operands[1]);
    return true;
}

// `in` treats an element that is null or a block of addresses in a way of its own, which a table cannot.
static bool can_be_tested_by_key(const Lookup *lookup) {
    if (lookup->whole.kind != VALUE_ARRAY)
        return has_keys(lookup);
    Value element;
    for (Walk walk = walk_begin(lookup->whole); walk_element(&walk, &element);) {
        if (value_is_null(element) || may_be_block(element))
            return false;
    }
    return true;
}

// key in name, and contains(name, key)
static bool resolve_key_test(const Resolver *resolver, Expr *expr, char **error) {
    bool is_in = expr_is_operator(expr, "in");
    bool is_contains =
        expr->kind == EXPR_CALL && text_equal(expr->name, text_of("contains")) && expr->operand_count == 2;
    Lookup *lookup = is_in || is_contains ? lookup_named(resolver, expr->operands[is_in]) : NULL;
    if (!lookup || !can_be_tested_by_key(lookup))
        return false;
    *error = replace_by_use(resolver, expr, lookup, (Use){.purpose = TESTS_KEY}, expr->operands[!is_in]);
    return true;
}

// Whoever compares with null expects that a key may be lacking.
static void allow_lacking_key(Expr *expr) {
    for (size_t i = 0; i < 2 && (expr_is_operator(expr, "==") || expr_is_operator(expr, "!=")); i++) {
        const Expr *other = expr->operands[1 - i];
        if (other->kind != EXPR_LITERAL || !value_is_null(other->literal) || !comes_from_lookup(expr->operands[i]))
            continue;
        for (Expr *part = expr->operands[i]; part; part = part == root_of(part) ? NULL : part->operands[0])
            part->has_default = true;
    }
}

static char *resolve(const Resolver *resolver, Expr *expr) {
    Lookup *lookup = lookup_starting(resolver, expr);
    // The steps from a [] on stay in the tree, where an aggregate sees that it is to be fed the elements.
    size_t plain = steps_before_every_element(steps_of(&expr->path));
    if (lookup && plain == expr->path.step_count)
        return resolve_path(resolver, expr, lookup);
    if (lookup)
        expr_detach_steps(expr, plain, resolver->arena);
    char *error = NULL;
    if (resolve_keyed(resolver, expr, &error) || resolve_key_test(resolver, expr, &error))
        return error;
    for (size_t i = 0; i < expr->operand_count && !error; i++)
        error = resolve(resolver, expr->operands[i]);
    allow_lacking_key(expr);
    return error;
}

char *lookups_resolve(const Lookups *lookups, Expr *expr, bool per_record, Arena *arena) {
    return lookups->count > 0 ? resolve(&(Resolver){lookups, per_record, arena}, expr) : NULL;
}

void lookups_free(Lookups *lookups) {
    for (size_t i = 0; i < lookups->count; i++) {
        Lookup *lookup = lookups->items[i];
        bytes_free(&lookup->text);
        paths_free(&lookup->paths);
        free(lookup->columns.items);
        free(lookup->record_keys.items);
        lookup_table_free(&lookup->table);
    }
    free(lookups->items);
}
