// Turns the settings that hold expressions into clauses, which are parsed, named and described, but not yet bound.
#include "compile/compiler.h"
#include "json/write.h"

#include <stdlib.h>

// Equal arguments and names are found by linear search, and this limit keeps that quick.
enum { MOST_CLAUSES = 4096 };

static void describe_source_paths(Bytes *out, const Expr *expr) {
    if (expr->kind == EXPR_PATH)
        bytes_push(out, expr->path.after_source ? 's' : '-');
    for (size_t i = 0; i < expr->operand_count; i++)
        describe_source_paths(out, expr->operands[i]);
}

Meaning meaning_of(const Expr *expr, Arena *arena) {
    size_t start = arena->draft.size;
    expr_describe(&arena->draft, expr);
    size_t plain_size = arena->draft.size - start;
    bytes_push(&arena->draft, '\n');
    describe_source_paths(&arena->draft, expr);
    Text exact = arena_keep_draft(arena, start);
    return (Meaning){{exact.data, plain_size}, exact};
}

Expr *whole_record(Arena *arena) {
    char *never_set = NULL;
    return expr_parse(".", arena, &never_set);
}

// Makes a path of any text, such as customer-id. As in a bare path, a dot may lead into an object or be part of a key.
static Expr *parse_field_name(const char *name, Arena *arena, char **error) {
    size_t start = arena->draft.size;
    for (const char *part = name;; part++) {
        size_t size = strcspn(part, ".");
        bytes_push(&arena->draft, '.');
        json_write_string(&arena->draft, (Text){part, size});
        if (!*(part += size))
            break;
    }
    Expr *expr = expr_parse(arena_keep_draft(arena, start).data, arena, error);
    for (size_t i = 0; expr && expr->path.step_count > 1 && i < expr->path.step_count; i++)
        expr->path.steps[i].quoted = false;
    return expr;
}

static Expr *parse_setting(const Setting *setting, OptionId id, Arena *arena, char **error) {
    if (setting->spelling == SPELLED_AS_TEMPLATE)
        return expr_parse_template(setting->text, arena, error);
    Expr *expr = expr_parse(setting->text, arena, error);
    if (setting->spelling == SPELLED_AS_FLAG)
        return expr;
    if (expr && (expr->kind == EXPR_PATH || (id == OPTION_TIME && expr->kind != EXPR_LITERAL)))
        return expr;
    free(*error);
    *error = NULL;
    return parse_field_name(setting->text, arena, error);
}

static bool add_clause(Compiler *compiler, OptionId id, const Setting *setting, NamedExpr parsed) {
    Arena *arena = &compiler->job->arena;
    if (compiler->clauses[id].count == MOST_CLAUSES)
        return refuse(setting, "has more than %d items; split the job", MOST_CLAUSES);
    if (expr_is_spread(parsed.expr) && id != OPTION_OUTPUT && id != OPTION_MAP)
        return refuse_with(setting, expr_error(parsed.expr, "only -o and --map can spread an object's members"));
    Clause clause = {setting, parsed.expr, .name = parsed.name, .renamed = parsed.name.data != NULL};
    if (options[id].kind == TAKES_LIST && id != OPTION_EACH) {
        Text automatic = automatic_name(clause.expr, arena);
        clause.renamed = clause.renamed && !text_equal(clause.name, automatic);
        if (!clause.renamed)
            clause.name = automatic;
    }
    char *error = lookups_resolve(&compiler->job->lookups, clause.expr, id != OPTION_HAVING && id != OPTION_MAP, arena);
    if (error)
        return refuse_with(setting, error);
    clause.meaning = meaning_of(clause.expr, arena);
    LIST_ADD(compiler->clauses[id], clause);
    return true;
}

static bool parse_single(Compiler *compiler, OptionId id, const Setting *setting) {
    char *error = NULL;
    Expr *expr = parse_setting(setting, id, &compiler->job->arena, &error);
    if (!expr)
        return refuse_with(setting, error);
    return add_clause(compiler, id, setting, (NamedExpr){setting->name ? text_of(setting->name) : (Text){0}, expr});
}

static bool parse_list(Compiler *compiler, OptionId id, const Setting *setting) {
    if (setting->name || setting->spelling != SPELLED_AS_FLAG)
        return parse_single(compiler, id, setting);
    ExprList list = {0};
    char *error = NULL;
    bool parsed = expr_parse_list(setting->text, &compiler->job->arena, &list, &error) || refuse_with(setting, error);
    for (size_t i = 0; parsed && i < list.count; i++)
        parsed = add_clause(compiler, id, setting, list.items[i]);
    free(list.items);
    return parsed;
}

// A job file may wrap a condition as a template, "{{a > b}}". That would give text, so the braces are taken off.
// Returns NULL after reporting a mistake.
static const char *condition_text(const Setting *setting, Arena *arena) {
    const char *text = setting->text;
    if (setting->spelling == SPELLED_AS_TEMPLATE) {
        const char *closing = strstr(text, "}}");
        if (!closing || closing[strlen("}}")]) {
            refuse(setting, "a template gives text, which is always true; write the condition without {{ and }}");
            return NULL;
        }
        text += strlen("{{");
        text = arena_copy(arena, (Text){text, (size_t)(closing - text)}).data;
    }
    char *error = NULL;
    return expr_parse(text, arena, &error) || refuse_with(setting, error) ? text : NULL;
}

// Several conditions must all hold, so they make one clause.
static bool parse_conditions(Compiler *compiler, OptionId id) {
    const SettingList *settings = &compiler->settings->of[id];
    Arena *arena = &compiler->job->arena;
    Bytes all = {0};
    const char *text = "";
    for (size_t i = 0; i < settings->count && (text = condition_text(&settings->items[i], arena)); i++)
        bytes_format(&all, settings->count == 1 ? "%s%s" : "%s(%s)", i ? " && " : "", text);
    const char *joined = arena_copy(arena, bytes_text(&all)).data;
    bytes_free(&all);
    if (!text)
        return false;
    char *error = NULL;
    Expr *expr = expr_parse(joined, arena, &error);
    return expr ? add_clause(compiler, id, settings->items, (NamedExpr){.expr = expr})
                : refuse_with(settings->items, error);
}

static bool parse_option(Compiler *compiler, OptionId id) {
    const SettingList *settings = &compiler->settings->of[id];
    if (options[id].kind == TAKES_EXPRESSION)
        return parse_single(compiler, id, settings->items);
    if (options[id].kind == TAKES_CONDITION)
        return parse_conditions(compiler, id);
    for (size_t i = 0; options[id].kind == TAKES_LIST && i < settings->count; i++)
        if (!parse_list(compiler, id, &settings->items[i]))
            return false;
    return true;
}

bool parse_clauses(Compiler *compiler) {
    static const Setting default_output = {.text = "count()", .key = "the default --output"};
    for (OptionId id = 0; id < NO_OPTION; id++)
        if (given(compiler->settings, id) && !parse_option(compiler, id))
            return false;
    if (given(compiler->settings, OPTION_OUTPUT) || compiler->job->step || compiler->job->describe ||
        compiler->job->batch.has_ports)
        return true;
    return parse_list(compiler, OPTION_OUTPUT, &default_output);
}
