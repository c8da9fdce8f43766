// Binds the job's expressions in the order in which a record meets them.
#include "cli/compiler.h"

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

static bool bind_item(Job *job, const Item *item) {
    Binder binder = binder_for(job, &job->paths, refuse_aggregate, NULL);
    char *error = NULL;
    return expr_bind(item->expr, &binder, &error) || refuse_with(item->setting, error);
}

static bool compile_each(Compiler *compiler) {
    const ItemList *arrays = &compiler->items[OPTION_EACH];
    for (size_t i = 0; i < arrays->count; i++) {
        const Item *array = &arrays->items[i];
        if (array->expr->kind != EXPR_PATH)
            return refuse_with(array->setting,
                               expr_error(array->expr, "this must be the path of an array, as in item=line_items"));
        if (!bind_item(compiler->job, array))
            return false;
        paths_add_each(&compiler->job->paths, array->name, array->expr);
    }
    return true;
}

static bool compile_for_record(Compiler *compiler, OptionId id, const Expr **out) {
    const ItemList *items = &compiler->items[id];
    if (!items->count)
        return true;
    *out = items->items->expr;
    return bind_item(compiler->job, items->items);
}

static bool compile_keys(Compiler *compiler) {
    const ItemList *keys = &compiler->items[OPTION_GROUP_BY];
    for (size_t i = 0; i < keys->count; i++) {
        if (!bind_item(compiler->job, &keys->items[i]))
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
    if (expr->kind != EXPR_PATH)
        return refuse_aggregate(binder, expr, input, error);
    if (!add_argument(compiler, expr, ARGUMENT_ANY, input, error))
        return CLAIM_FAILED;
    *input += INPUT_FIRST_ARGUMENT;
    return CLAIM_INPUT;
}

static bool compile_for_batch(Compiler *compiler, OptionId id, const Expr **out) {
    if (!compiler->items[id].count)
        return true;
    Job *job = compiler->job;
    const Item *item = compiler->items[id].items;
    index_variables(item->expr, batch_variables, &job->arena);
    Binder binder = binder_for(job, &job->paths, claim_for_batch, compiler);
    char *error = NULL;
    if (!expr_bind(item->expr, &binder, &error))
        return refuse_with(item->setting, error);
    *out = item->expr;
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

// Only where records pile up until the wall clock says so, which under a flood would be without bound.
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
    bool parsed = parse_items(&compiler), reads_timestamps = parsed && items_may_read_timestamps(&compiler);
    bool compiled = parsed && compile_each(&compiler) && compile_for_record(&compiler, OPTION_WHERE, &job->where) &&
                    compile_for_record(&compiler, OPTION_TIME, &job->time) && compile_keys(&compiler) &&
                    compile_batch(&compiler) && compile_outputs(&compiler) && compile_shaping(&compiler) &&
                    check_zone_is_used(&compiler, reads_timestamps);
    if (compiled) {
        job->max_buffer_is_default = needs_default_max_buffer(settings, job);
        if (job->max_buffer_is_default)
            job->max_buffer = DEFAULT_MAX_BUFFER;
        job->fingerprint = make_fingerprint(&compiler);
    }
    for (OptionId id = 0; id < NO_OPTION; id++)
        free(compiler.items[id].items);
    free(compiler.argument_meanings.items);
    return compiled;
}
