// Aggregate calls become results over stores, and stores read arguments. Whatever two calls have in common is shared:
// median(ms) and percentile(ms, 99) keep one store, and sum(ms) reads the same argument as they do.
#include "base/report.h"
#include "cli/compiler.h"

enum { MOST_ARGUMENTS = 2, STATE_ALIGNMENT = 8 };

// A run of arguments that must be consecutive.
typedef struct {
    Expr *exprs[MOST_ARGUMENTS];
    const ArgumentForm *forms;
    size_t count;
} ArgumentRun;

bool is_aggregate_call(const Expr *expr) {
    for (const Aggregate *aggregate = aggregates; expr->kind == EXPR_CALL && aggregate->name; aggregate++)
        if (text_equal(expr->name, text_of(aggregate->name)))
            return true;
    return false;
}

static Claim refuse_nested(Binder *binder, Expr *expr, size_t *input, char **error) {
    (void)binder;
    (void)input;
    if (!is_aggregate_call(expr))
        return CLAIM_NONE;
    *error =
        expr_error(expr, "one aggregate cannot stand inside another; pipe the rows of the inner one to a second aggr");
    return CLAIM_FAILED;
}

static bool run_is_at(const Compiler *compiler, const ArgumentRun *run, const Meaning *meanings, size_t first) {
    for (size_t i = 0; i < run->count; i++)
        if (compiler->job->arguments.items[first + i].form != run->forms[i] ||
            !text_equal(compiler->argument_meanings.items[first + i].exact, meanings[i].exact))
            return false;
    return true;
}

static bool add_arguments(Compiler *compiler, const ArgumentRun *run, size_t *first, char **error) {
    Job *job = compiler->job;
    Meaning meanings[MOST_ARGUMENTS];
    for (size_t i = 0; i < run->count; i++)
        meanings[i] = meaning_of(run->exprs[i], &job->arena);
    for (*first = 0; *first + run->count <= job->arguments.count; ++*first)
        if (run_is_at(compiler, run, meanings, *first))
            return true;
    *first = job->arguments.count;
    Binder binder = binder_for(job, &job->paths, refuse_nested, NULL);
    for (size_t i = 0; i < run->count; i++) {
        if (!expr_bind(run->exprs[i], &binder, error))
            return false;
        LIST_ADD(job->arguments, (Argument){run->exprs[i], run->forms[i]});
        LIST_ADD(compiler->argument_meanings, meanings[i]);
    }
    return true;
}

bool add_argument(Compiler *compiler, Expr *expr, ArgumentForm form, size_t *argument, char **error) {
    return add_arguments(compiler, &(ArgumentRun){{expr}, &form, 1}, argument, error);
}

static size_t add_store(Job *job, const Accumulator *accumulator, size_t argument) {
    for (size_t i = 0; i < job->stores.count; i++)
        if (job->stores.items[i].accumulator == accumulator && job->stores.items[i].argument == argument)
            return i;
    LIST_ADD(job->stores, (Store){accumulator, job->states_size, argument});
    job->states_size += (accumulator->size + STATE_ALIGNMENT - 1) / STATE_ALIGNMENT * STATE_ALIGNMENT;
    return job->stores.count - 1;
}

static char *wrong_arity(const Expr *call) {
    Bytes usages = {0};
    for (const Aggregate *aggregate = aggregates; aggregate->name; aggregate++)
        if (text_equal(call->name, text_of(aggregate->name)))
            bytes_format(&usages, "%s%s", usages.size ? " or " : "", aggregate->usage);
    char *error = expr_error(call, "wrong number of arguments; write %s", bytes_text(&usages).data);
    bytes_free(&usages);
    return error;
}

// NULL after a mistake.
static const Aggregate *aggregate_of_call(const Expr *call, char **error) {
    const Aggregate *aggregate = aggregate_find(call->name, call->operand_count);
    if (!aggregate)
        *error = wrong_arity(call);
    else if (strcmp(aggregate->name, "count") == 0 && call->operand_count && expr_is_condition(call->operands[0]))
        *error = expr_error(call, "count(x) counts whatever is not null, false too; write count_if(%s)",
                            excerpt(call->operands[0]->spelling).text);
    else
        return aggregate;
    return NULL;
}

static ArgumentRun arguments_of_call(const Expr *call, const Aggregate *aggregate, Arena *arena) {
    ArgumentRun run = {.forms = aggregate->accumulator->arguments};
    for (; run.count < MOST_ARGUMENTS && run.forms[run.count] != ARGUMENT_NONE; run.count++)
        run.exprs[run.count] = aggregate->takes_record ? whole_record(arena) : call->operands[run.count];
    return run;
}

bool add_result(Compiler *compiler, Expr *call, size_t *result, char **error) {
    Job *job = compiler->job;
    Result wanted = {.aggregate = aggregate_of_call(call, error), .call = call};
    if (!wanted.aggregate)
        return false;
    ParameterKind kind = wanted.aggregate->parameter;
    if (kind && !read_parameter(job, call->operands[call->operand_count - 1], kind, &wanted.parameter, error))
        return false;
    ArgumentRun run = arguments_of_call(call, wanted.aggregate, &job->arena);
    size_t argument;
    if (!add_arguments(compiler, &run, &argument, error))
        return false;
    wanted.store = add_store(job, wanted.aggregate->accumulator, argument);
    for (*result = 0; *result < job->results.count; ++*result) {
        const Result *known = &job->results.items[*result];
        if (known->aggregate == wanted.aggregate && known->store == wanted.store &&
            decimal_compare(known->parameter, wanted.parameter) == 0)
            return true;
    }
    LIST_ADD(job->results, wanted);
    return true;
}
