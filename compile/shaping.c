// --having, --map, --sort and --per, which see the row as their record. Where the row's names are known beforehand, any
// other name is a mistake: it would quietly be null in every row.
#include "base/message.h"
#include "base/suggestion.h"
#include "compile/compiler.h"
#include "compile/values.h"

// Both marks of late records are known to a job with -t, so that one condition can serve either way of --on-late.
static bool names_a_mark(const Job *job, Text name) {
    if (text_equal(name, text_of(mark_name(MARK_LATE))) || text_equal(name, text_of(mark_name(MARK_REVISED))))
        return job->time;
    return text_equal(name, text_of(mark_name(MARK_PARTIAL))) && job_can_mark(job, MARK_PARTIAL);
}

static bool row_may_have(const Job *job, const ExprList *row, Text name) {
    return !names_are_known(row) || expr_named(row, name) || names_a_mark(job, name);
}

// An item of --map also sees the items before it, which are all that the job has so far.
static bool is_in_sight(const Job *job, Text name) {
    return row_may_have(job, &job->fields, name) || (job->map.count && row_may_have(job, &job->map, name));
}

// Whether the path's first step, or its first few with dots between, can name a field.
static bool path_is_in_sight(const Job *job, const Path *path) {
    bool found = !path->step_count || !names_are_known(&job->fields) ||
                 (path->after_source && is_in_sight(job, text_of("source")));
    Bytes name = {0};
    for (size_t i = 0; !found && i < path->step_count && path->steps[i].name.data; i++) {
        if (i > 0)
            bytes_push(&name, '.');
        bytes_append(&name, path->steps[i].name.data, path->steps[i].name.size);
        found = is_in_sight(job, bytes_text(&name));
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

typedef struct {
    Compiler *compiler;
    bool is_map; // or else --having
} RowBinding;

static char *path_out_of_sight(const RowBinding *binding, const Expr *path) {
    Job *job = binding->compiler->job;
    const ClauseList *map = &binding->compiler->clauses[OPTION_MAP];
    for (size_t i = job->map.count; i < map->count; i++) {
        if (!map->items[i].renamed || !text_equal(map->items[i].name, path->spelling))
            continue;
        return expr_error(path, binding->is_map
                                    ? "an item of --map can use only those before it"
                                    : "--having comes before --map, which makes this field; compute it in -o");
    }
    return expr_error(path, "%s", missing_field(&job->fields, path->spelling, &job->arena));
}

static Claim check_against_row(Binder *binder, Expr *expr, size_t *input, char **error) {
    const RowBinding *binding = binder->context;
    Job *job = binding->compiler->job;
    if (is_row_call(expr) && binding->is_map)
        return add_row_call(job, expr, binder, input, error) ? CLAIM_INPUT : CLAIM_FAILED;
    if (is_row_call(expr))
        *error = expr_error(expr, "this works only in --map, which comes after --having; to filter by it, pipe the "
                                  "rows to a second aggr or to jq");
    else if (is_aggregate_call(expr))
        *error =
            expr_error(expr, "the row is already aggregated here; name this in -o, as in -o 'n=%s', and use the name",
                       excerpt(expr->spelling).text);
    else if (expr->kind == EXPR_CALL && expr_reads_record(expr))
        *error =
            expr_error(expr, "this belongs to a record, and here there are only rows; name it in -g, and use the name");
    else if (expr->kind == EXPR_PATH && !path_is_in_sight(job, &expr->path))
        *error = path_out_of_sight(binding, expr);
    else
        return CLAIM_NONE;
    return CLAIM_FAILED;
}

static bool bind_to_row(Compiler *compiler, const Clause *clause, bool is_map) {
    RowBinding binding = {compiler, is_map};
    Binder binder = binder_for(compiler->job, &compiler->job->row_paths, check_against_row, &binding);
    char *error = NULL;
    return expr_bind(computed_part(clause), &binder, &error) || refuse_with(clause->setting, error);
}

static bool is_quoted(Text name) {
    return name.size >= 2 && (name.data[0] == '"' || name.data[0] == '\'') && name.data[name.size - 1] == name.data[0];
}

// Checks the name of a field of the written row, which may be in quotes, and replaces it by a copy without them.
static bool read_field_name(Job *job, const Setting *setting, Text *name, const char *example) {
    const ExprList *row = job_written_fields(job);
    if (!name->size)
        return refuse(setting, "a name is missing; list fields of the row, as in %s", example);
    *name = arena_copy(&job->arena, *name);
    if (is_quoted(*name) && !expr_named(row, *name)) {
        char *error = NULL;
        const Expr *string = expr_parse(name->data, &job->arena, &error);
        if (!string)
            return refuse_with(setting, error);
        if (string->kind == EXPR_LITERAL)
            *name = value_text(string->literal);
    }
    return row_may_have(job, row, *name) ||
           refuse(setting, "%s%s", job->map.count ? "after --map, " : "", missing_field(row, *name, &job->arena));
}

// key = ["-" | "+"] NAME
static bool add_sort_key(Job *job, const Setting *setting, Text name) {
    bool descending = name.size && name.data[0] == '-';
    if (descending || (name.size && name.data[0] == '+'))
        name = (Text){name.data + 1, name.size - 1};
    if (!read_field_name(job, setting, &name, "-count,status"))
        return false;
    LIST_ADD(job->sort, (SortKey){name, descending});
    return true;
}

static bool add_per_field(Job *job, const Setting *setting, Text name) {
    if (!read_field_name(job, setting, &name, "region,customer"))
        return false;
    LIST_ADD(job->per, name);
    return true;
}

static bool add_names(Job *job, const SettingList *settings, bool (*add)(Job *, const Setting *, Text)) {
    for (size_t i = 0; i < settings->count; i++)
        for (const char *cursor = settings->items[i].text; cursor;)
            if (!add(job, &settings->items[i], take_entry(&cursor)))
                return false;
    return true;
}

// A mark would take the place of such a field. Only the written row counts, so that a job can rename the field by
// --map and still fit its state.
bool check_mark_names(const Compiler *compiler) {
    const Job *job = compiler->job;
    const Setting *setting = given(compiler->settings, job->map.count ? OPTION_MAP : OPTION_OUTPUT)
                                 ?: given(compiler->settings, OPTION_GROUP_BY);
    for (RowMark mark = MARK_REVISED; setting && !job->partial && !job->step && mark <= MARK_PARTIAL; mark++)
        if (job_can_mark(job, mark) && expr_named(job_written_fields(job), text_of(mark_name(mark))))
            return refuse(setting,
                          "aggr itself marks some rows of this job by a field named \"%s\"; rename this one, "
                          "as in NAME=EXPR",
                          mark_name(mark));
    return true;
}

bool compile_shaping(Compiler *compiler) {
    Job *job = compiler->job;
    const ClauseList *having = &compiler->clauses[OPTION_HAVING], *map = &compiler->clauses[OPTION_MAP];
    if (having->count && !bind_to_row(compiler, having->items, false))
        return false;
    job->having = having->count ? having->items->expr : NULL;
    for (size_t i = 0; i < map->count; i++) {
        const Clause *clause = &map->items[i];
        if (!bind_to_row(compiler, clause, true) ||
            !add_field(job, &job->map, (NamedExpr){clause->name, clause->expr}, clause->setting))
            return false;
    }
    return add_names(job, &compiler->settings->of[OPTION_SORT], add_sort_key) &&
           add_names(job, &compiler->settings->of[OPTION_PER], add_per_field);
}
