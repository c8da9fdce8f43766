// --having, --map and --sort, which see the row as their record. Where the row's names are known beforehand, any other
// name is a mistake: it would quietly be null in every row.
#include "base/report.h"
#include "cli/compiler.h"
#include "cli/values.h"

// A script or a port decides the names of its own rows, and then the list is empty.
static bool row_may_have(const Job *job, const ExprList *row, Text name) {
    for (size_t i = 0; i < row->count; i++)
        if (text_equal(row->items[i].name, name))
            return true;
    return row->count == 0 || (job->time && text_equal(name, text_of("late")));
}

// Whether the path's first step, or its first few with dots between, can name a field.
static bool row_may_have_path(const Job *job, const Path *path) {
    bool found = !path->step_count || !job->fields.count ||
                 (path->after_source && row_may_have(job, &job->fields, text_of("source")));
    Bytes name = {0};
    for (size_t i = 0; !found && i < path->step_count && path->steps[i].name.data; i++) {
        if (i > 0)
            bytes_push(&name, '.');
        bytes_append(&name, path->steps[i].name.data, path->steps[i].name.size);
        found = row_may_have(job, &job->fields, bytes_text(&name));
    }
    bytes_free(&name);
    return found;
}

static const char *missing_field(const ExprList *row, Text typed, Arena *arena) {
    Suggestion nearest = {.typed = typed};
    for (size_t i = 0; i < row->count; i++)
        suggestion_offer(&nearest, row->items[i].name);
    if (nearest.best.data)
        return kept_format(arena, "the row has no field \"%s\"; did you mean \"%s\"?", excerpt(typed).text,
                           excerpt(nearest.best).text);
    size_t start = arena->draft.size;
    for (size_t i = 0; i < row->count; i++)
        bytes_format(&arena->draft, "%s%s", i ? ", " : "", excerpt(row->items[i].name).text);
    Text names = arena_keep_draft(arena, start);
    return kept_format(arena, "the row has no field \"%s\"; add it to the row, or choose from: %s", excerpt(typed).text,
                       excerpt(names).text);
}

static Claim check_against_row(Binder *binder, Expr *expr, size_t *input, char **error) {
    (void)input;
    const Job *job = binder->context;
    if (is_aggregate_call(expr))
        *error =
            expr_error(expr, "the row is already aggregated here; name this in -o, as in -o 'n=%s', and use the name",
                       excerpt(expr->spelling).text);
    else if (expr->kind == EXPR_PATH && !row_may_have_path(job, &expr->path))
        *error = expr_error(expr, "%s", missing_field(&job->fields, expr->spelling, binder->arena));
    else
        return CLAIM_NONE;
    return CLAIM_FAILED;
}

static bool bind_to_row(Job *job, const Item *item) {
    Binder binder = binder_for(job, &job->row_paths, check_against_row, job);
    char *error = NULL;
    return expr_bind(item->expr, &binder, &error) || refuse_with(item->setting, error);
}

static bool is_quoted(Text name) {
    return name.size >= 2 && (name.data[0] == '"' || name.data[0] == '\'') && name.data[name.size - 1] == name.data[0];
}

// key = ["-" | "+"] NAME, where NAME may be in quotes
static bool add_sort_key(Job *job, const Setting *setting, Text name) {
    const ExprList *row = job->map.count ? &job->map : &job->fields;
    bool descending = name.size && name.data[0] == '-';
    if (descending || (name.size && name.data[0] == '+'))
        name = (Text){name.data + 1, name.size - 1};
    if (!name.size)
        return refuse(setting, "a name is missing; list fields of the row, as in -count,status");
    name = arena_copy(&job->arena, name);
    if (is_quoted(name) && (!row->count || !row_may_have(job, row, name))) {
        char *error = NULL;
        const Expr *string = expr_parse(name.data, &job->arena, &error);
        if (!string)
            return refuse_with(setting, error);
        if (string->kind == EXPR_LITERAL)
            name = value_text(string->literal);
    }
    if (!row_may_have(job, row, name))
        return refuse(setting, "%s%s", job->map.count ? "after --map, " : "", missing_field(row, name, &job->arena));
    LIST_ADD(job->sort, (SortKey){name, descending});
    return true;
}

bool compile_shaping(Compiler *compiler) {
    Job *job = compiler->job;
    const ItemList *having = &compiler->items[OPTION_HAVING], *map = &compiler->items[OPTION_MAP];
    const SettingList *sort = &compiler->settings->of[OPTION_SORT];
    if (having->count && !bind_to_row(job, having->items))
        return false;
    job->having = having->count ? having->items->expr : NULL;
    for (size_t i = 0; i < map->count; i++) {
        const Item *item = &map->items[i];
        if (!bind_to_row(job, item) || !add_field(job, &job->map, (NamedExpr){item->name, item->expr}, item->setting))
            return false;
    }
    for (size_t i = 0; i < sort->count; i++)
        for (const char *cursor = sort->items[i].text; cursor;)
            if (!add_sort_key(job, &sort->items[i], take_item(&cursor)))
                return false;
    return true;
}
