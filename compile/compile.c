// Binds the job's expressions in the order in which a record meets them.
#include "base/message.h"
#include "compile/compiler.h"

#include <stdlib.h>

enum { DEFAULT_MAX_BUFFER = 10000 };

static const Variable batch_variables[] = {
    {"currentValue", NULL, INPUT_CURRENT_VALUE},
    {"newValue", NULL, INPUT_NEW_VALUE},
    {0},
};

static Claim refuse_aggregate(Binder *binder, Expr *expr, size_t *input, char **error) {
    (void)binder;
    (void)input;
    if (!is_aggregate_call(expr))
        return CLAIM_NONE;
    *error = expr_error(expr, "this is an aggregate, but the option sees one record at a time; aggregates go in -o, "
                              "and --having then picks among the rows");
    return CLAIM_FAILED;
}

static bool bind_clause(Job *job, const Clause *clause) {
    Binder binder = binder_for(job, &job->paths, refuse_aggregate, NULL);
    char *error = NULL;
    return expr_bind(clause->expr, &binder, &error) || refuse_with(clause->setting, error);
}

// Where an element without a name stands: in the place of its array, or for a call such as entries(usage), in that of
// the first argument. False if there is no such place.
static bool find_place(const Expr *array, Path *place) {
    while ((array->kind == EXPR_CALL || expr_is_operator(array, "??") || expr_is_operator(array, "follow")) &&
           array->operand_count > 0)
        array = array->operands[0];
    *place = array->path;
    if (place->step_count > 0 && place->steps[place->step_count - 1].every_element)
        place->step_count--;
    return array->kind == EXPR_PATH && !path_takes_elements(place);
}

static bool same_step(const PathStep *a, const PathStep *b) {
    return a->name.data && b->name.data ? text_equal(a->name, b->name)
                                        : a->name.data == b->name.data && a->index == b->index;
}

// Whether a path leads into an element of --each: e.id with --each e=list, or list.id with --each list.
static bool leads_into_element(const Path *path, const Clause *array) {
    if (array->name.data)
        return path->step_count > 0 && same_step(&path->steps[0], &(PathStep){.name = array->name});
    Path place;
    if (!find_place(array->expr, &place) || path->step_count <= place.step_count)
        return false;
    for (size_t i = 0; i < place.step_count; i++)
        if (!same_step(&path->steps[i], &place.steps[i]))
            return false;
    return path->steps[place.step_count].name.data;
}

// An element's field would be null in every record, and so no record would be a duplicate.
static Claim claim_for_dedupe(Binder *binder, Expr *expr, size_t *input, char **error) {
    const ClauseList *arrays = binder->context;
    for (size_t i = 0; expr->kind == EXPR_PATH && i < arrays->count; i++) {
        if (leads_into_element(&expr->path, &arrays->items[i])) {
            *error = expr_error(expr, "this is in an element of --each, but duplicates are removed before that, as "
                                      "whole records; use a field of the record, or unnest in an earlier aggr");
            return CLAIM_FAILED;
        }
    }
    return refuse_aggregate(binder, expr, input, error);
}

static bool compile_dedupe(Compiler *compiler) {
    Job *job = compiler->job;
    const ClauseList *clauses = &compiler->clauses[OPTION_DEDUPE];
    Binder binder = binder_for(job, &job->paths, claim_for_dedupe, &compiler->clauses[OPTION_EACH]);
    for (size_t i = 0; i < clauses->count; i++) {
        char *error = NULL;
        if (!expr_bind(clauses->items[i].expr, &binder, &error))
            return refuse_with(clauses->items[i].setting, error);
        LIST_ADD(job->dedupe, (NamedExpr){clauses->items[i].name, clauses->items[i].expr});
    }
    return true;
}

static bool compile_each(Compiler *compiler) {
    const ClauseList *arrays = &compiler->clauses[OPTION_EACH];
    for (size_t i = 0; i < arrays->count; i++) {
        const Clause *array = &arrays->items[i];
        PathLevel level = {.array = array->expr, .name = array->name};
        if (!level.name.data && !find_place(array->expr, &level.place))
            return refuse_with(array->setting, expr_error(array->expr, "the elements of this need a name; write x=%s",
                                                          excerpt(array->expr->spelling).text));
        if (!bind_clause(compiler->job, array))
            return false;
        paths_add_level(&compiler->job->paths, level);
    }
    return true;
}

static bool compile_for_record(Compiler *compiler, OptionId id, const Expr **out) {
    const ClauseList *clauses = &compiler->clauses[id];
    if (!clauses->count)
        return true;
    *out = clauses->items->expr;
    return bind_clause(compiler->job, clauses->items);
}

static bool compile_keys(Compiler *compiler) {
    const ClauseList *keys = &compiler->clauses[OPTION_GROUP_BY];
    for (size_t i = 0; i < keys->count; i++) {
        if (!bind_clause(compiler->job, &keys->items[i]))
            return false;
        LIST_ADD(compiler->job->keys, (NamedExpr){keys->items[i].name, keys->items[i].expr});
    }
    return true;
}

// Batch expressions depend on the open batch, so they run in the fold, and workers fetch their paths as arguments.
static Claim claim_for_batch(Binder *binder, Expr *expr, size_t *input, char **error) {
    Compiler *compiler = binder->context;
    const Variable *variable = variable_named(expr, batch_variables);
    if (variable && !compiler->job->batch.value) {
        *error = expr_error(expr, "%s is not known yet here; use it in --batch-expr, or write .%s for a field",
                            variable->first, variable->first);
        return CLAIM_FAILED;
    }
    if (variable) {
        *input = variable->input;
        return CLAIM_INPUT;
    }
    if (!expr_reads_record(expr))
        return refuse_aggregate(binder, expr, input, error);
    if (!add_argument(compiler, expr, ARGUMENT_ANY, input, error))
        return CLAIM_FAILED;
    compiler->job->arguments.items[*input].is_for_batch = true;
    *input += INPUT_FIRST_ARGUMENT;
    return CLAIM_INPUT;
}

static bool compile_for_batch(Compiler *compiler, OptionId id, const Expr **out) {
    if (!compiler->clauses[id].count)
        return true;
    Job *job = compiler->job;
    const Clause *clause = compiler->clauses[id].items;
    index_variables(clause->expr, batch_variables, &job->arena);
    Binder binder = binder_for(job, &job->paths, claim_for_batch, compiler);
    char *error = NULL;
    if (!expr_bind(clause->expr, &binder, &error))
        return refuse_with(clause->setting, error);
    *out = clause->expr;
    return true;
}

static bool compile_batch(Compiler *compiler) {
    Job *job = compiler->job;
    if (!compile_for_batch(compiler, OPTION_BATCH, &job->batch.value) ||
        !compile_for_batch(compiler, OPTION_BATCH_EXPR, &job->batch.expr) ||
        !compile_for_batch(compiler, OPTION_DISCARD, &job->batch.discard) ||
        !compile_for_batch(compiler, OPTION_SIGNAL, &job->batch.signal))
        return false;
    char *error = NULL;
    return !job->batch.has_ports ||
           add_argument(compiler, whole_record(&job->arena), ARGUMENT_ANY, &job->batch.record_argument, &error) ||
           refuse_with(given(compiler->settings, OPTION_PORTS), error);
}

// A buffer that keeps its records and is flushed only by the wall clock could grow without bound under a flood of
// input. Such a job gets a limit even if it asks for none.
static bool needs_default_max_buffer(const Settings *settings, const Job *job) {
    if (given(settings, OPTION_MAX_BUFFER) || job->count || job->time || job->step || job->windows == WINDOWS_NONE ||
        job->windows == WINDOWS_ALIGNED)
        return false;
    for (size_t i = 0; i < job->results.count; i++)
        if (job->results.items[i].aggregate->piles_up)
            return true;
    return false;
}

bool compile_job(const Settings *settings, Job *job) {
    Compiler compiler = {.settings = settings, .job = job};
    job->paths.source_is_record = job->row_paths.source_is_record = settings->has_source_block;
    bool parsed = declare_lookups(&compiler) && parse_clauses(&compiler),
         reads_timestamps = parsed && clauses_may_read_timestamps(&compiler);
    bool compiled = parsed && compile_dedupe(&compiler) && compile_each(&compiler) &&
                    compile_for_record(&compiler, OPTION_WHERE, &job->where) &&
                    compile_for_record(&compiler, OPTION_TIME, &job->time) && compile_keys(&compiler) &&
                    compile_batch(&compiler) && prepare_for_totals(&compiler) && compile_outputs(&compiler) &&
                    compile_shaping(&compiler) && compile_time(settings, job) && check_mark_names(&compiler) &&
                    compile_format(&compiler) && check_zone_is_used(&compiler, reads_timestamps) &&
                    fill_lookups(&compiler);
    if (compiled) {
        job->max_buffer_is_default = needs_default_max_buffer(settings, job);
        if (job->max_buffer_is_default)
            job->max_buffer = DEFAULT_MAX_BUFFER;
        job->fingerprint = make_fingerprint(&compiler);
    }
    for (OptionId id = 0; id < NO_OPTION; id++)
        free(compiler.clauses[id].items);
    free(compiler.argument_meanings.items);
    return compiled;
}
