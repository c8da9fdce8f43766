// Aggregate calls become results over stores, and stores read arguments. Whatever two calls have in common is shared:
// median(ms) and percentile(ms, 99) keep one store, and sum(ms) reads the same argument as they do.
#include "base/message.h"
#include "compile/compiler.h"
#include "expr/compare.h"

enum { STATE_ALIGNMENT = 8 };

// Arguments that must be consecutive. Their expressions are not yet bound.
typedef struct {
    Argument arguments[MOST_ACCUMULATOR_ARGUMENTS];
    size_t count;
} ArgumentRun;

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
    for (size_t i = 0; i < run->count; i++) {
        const Argument *known = &compiler->job->arguments.items[first + i], *wanted = &run->arguments[i];
        if (known->form != wanted->form || known->gives_elements != wanted->gives_elements ||
            !text_equal(compiler->argument_meanings.items[first + i].exact, meanings[i].exact))
            return false;
    }
    return true;
}

static bool add_arguments(Compiler *compiler, const ArgumentRun *run, size_t *first, char **error) {
    Job *job = compiler->job;
    Meaning meanings[MOST_ACCUMULATOR_ARGUMENTS];
    for (size_t i = 0; i < run->count; i++)
        meanings[i] = meaning_of(run->arguments[i].expr, &job->arena);
    for (*first = 0; *first + run->count <= job->arguments.count; ++*first)
        if (run_is_at(compiler, run, meanings, *first))
            return true;
    *first = job->arguments.count;
    Binder binder = binder_for(job, &job->paths, refuse_nested, NULL);
    for (size_t i = 0; i < run->count; i++) {
        if (!expr_bind((Expr *)run->arguments[i].expr, &binder, error))
            return false;
        LIST_ADD(job->arguments, run->arguments[i]);
        LIST_ADD(compiler->argument_meanings, meanings[i]);
    }
    return true;
}

bool add_argument(Compiler *compiler, Expr *expr, ArgumentForm form, size_t *argument, char **error) {
    return add_arguments(compiler, &(ArgumentRun){{{.expr = expr, .form = form}}, 1}, argument, error);
}

static size_t add_store(Job *job, const Accumulator *accumulator, size_t argument) {
    for (size_t i = 0; i < job->stores.count; i++)
        if (job->stores.items[i].accumulator == accumulator && job->stores.items[i].argument == argument)
            return i;
    Store store = {.accumulator = accumulator, .offset = job->states_size, .argument = argument};
    for (size_t i = 0; i < MOST_ACCUMULATOR_ARGUMENTS && accumulator->arguments[i] != ARGUMENT_NONE; i++)
        store.element_arguments |= (unsigned)job->arguments.items[argument + i].gives_elements << i;
    LIST_ADD(job->stores, store);
    job->states_size += (accumulator->size + STATE_ALIGNMENT - 1) / STATE_ALIGNMENT * STATE_ALIGNMENT;
    return job->stores.count - 1;
}

bool add_store_of_records(Compiler *compiler, const Accumulator *accumulator, char **error) {
    size_t argument;
    if (!add_argument(compiler, whole_record(&compiler->job->arena), ARGUMENT_ANY, &argument, error))
        return false;
    add_store(compiler->job, accumulator, argument);
    return true;
}

static char *wrong_arity(const Expr *call) {
    Bytes usages = {0};
    for (const Aggregate *aggregate = aggregates; aggregate->name; aggregate++)
        if (aggregate_has_name(aggregate, call->name))
            bytes_format(&usages, "%s%s", usages.size ? " or " : "", aggregate->usage);
    bool is_min = text_equal(call->name, text_of("min"));
    if (call->operand_count > 1 && (is_min || text_equal(call->name, text_of("max"))))
        bytes_format(&usages, " over the records, or %s(a, b) among several values", is_min ? "least" : "greatest");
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

static ArgumentRun arguments_of_call(const Expr *call, const Aggregate *aggregate, Parameter parameter, Arena *arena) {
    const ArgumentForm *forms = aggregate->accumulator->arguments;
    ArgumentRun run = {0};
    for (size_t i = 0; i < MOST_ACCUMULATOR_ARGUMENTS && forms[i] != ARGUMENT_NONE; i = ++run.count) {
        Argument *argument = &run.arguments[i];
        if (forms[i] == ARGUMENT_PARAMETER)
            *argument = (Argument){.expr = parameter.literal, .parameter = parameter.value};
        else
            argument->expr = aggregate->takes_record ? whole_record(arena) : call->operands[i];
        argument->form = forms[i];
        argument->gives_elements = path_takes_elements(&argument->expr->path);
    }
    return run;
}

// The description of an argument with [], up to its last one.
static Text array_behind(const Expr *expr, Arena *arena) {
    Text meaning = meaning_of(expr, arena).plain;
    while (strncmp(meaning.data + meaning.size - strlen("[]"), "[]", strlen("[]")) != 0)
        meaning.size--;
    return meaning;
}

// Elements are paired off, as in max_by(items[].sku, items[].price), which makes sense only within one array.
static char *check_arrays(const ArgumentRun *run, Arena *arena) {
    const Argument *x = &run->arguments[0], *y = &run->arguments[1];
    if (!x->gives_elements || !y->gives_elements ||
        text_equal(array_behind(x->expr, arena), array_behind(y->expr, arena)))
        return NULL;
    return expr_error(y->expr,
                      "the two arguments take their elements from different arrays; use --each for one of them");
}

bool add_result(Compiler *compiler, Expr *call, size_t *result, char **error) {
    Job *job = compiler->job;
    Result wanted = {.aggregate = aggregate_of_call(call, error), .call = call};
    Parameter parameter;
    if (!wanted.aggregate || !read_parameter(job, call, wanted.aggregate->parameter, &parameter, error))
        return false;
    wanted.parameter = parameter.value;
    ArgumentRun run = arguments_of_call(call, wanted.aggregate, parameter, &job->arena);
    size_t argument;
    if ((*error = check_arrays(&run, &job->arena)) || !add_arguments(compiler, &run, &argument, error))
        return false;
    if (strcmp(wanted.aggregate->name, "sum") == 0) {
        job->arguments.items[argument].is_summed = true;
        expr_note_summed((Expr *)job->arguments.items[argument].expr);
    }
    wanted.store = add_store(job, wanted.aggregate->accumulator, argument);
    for (*result = 0; *result < job->results.count; ++*result) {
        const Result *known = &job->results.items[*result];
        if (known->aggregate == wanted.aggregate && known->store == wanted.store &&
            (!value_is_computed(wanted.parameter) || compare_computed(known->parameter, wanted.parameter) == 0))
            return true;
    }
    LIST_ADD(job->results, wanted);
    return true;
}
