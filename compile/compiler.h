// What the parts that compile the job's expressions share. Everything is parsed and described first, because binding
// rewrites the trees. Each function that takes a Compiler and no `error` reports its own mistakes.
#pragma once

#include "cli/settings.h"

// What an expression means, in one spelling.
typedef struct {
    Text plain; // from expr_describe, to which `source.ip` and `ip` are the same
    Text exact; // tells them apart, as a record with its own "source" field does
} Meaning;

// One expression of an option: `-g a,b` has two clauses, and `--where` has one.
typedef struct {
    const Setting *setting;
    Expr *expr;
    Meaning meaning;
    Text name;    // in a list; for --each, data is NULL unless one was given
    bool renamed; // the name is not the automatic one
} Clause;

typedef LIST(Clause) ClauseList;

// What there is to bind: the clause's expression, less any `...` before it.
static inline Expr *computed_part(const Clause *clause) {
    return expr_is_spread(clause->expr) ? clause->expr->operands[0] : clause->expr;
}

typedef struct {
    const Settings *settings;
    Job *job;
    ClauseList clauses[NO_OPTION];
    LIST(Meaning) argument_meanings; // one for each of the job's arguments
} Compiler;

static inline Binder binder_for(Job *job, Paths *paths, Claim (*claim)(Binder *, Expr *, size_t *, char **),
                                void *context) {
    return (Binder){.arena = &job->arena,
                    .paths = paths,
                    .started = job->started,
                    .time_format = job->time_format,
                    .claim = claim,
                    .context = context};
}

// compile.c: fills the rest of a job whose values are read and whose options go together.
bool compile_job(const Settings *settings, Job *job);

// parse.c
bool parse_clauses(Compiler *compiler);
Meaning meaning_of(const Expr *expr, Arena *arena);
Expr *whole_record(Arena *arena); // the path `.`

// names.c
Text automatic_name(const Expr *expr, Arena *arena);
bool is_aggregate_call(const Expr *expr); // by its name, whatever its arguments

// A name that stands for an input, such as group.key or newValue. A table of them ends with a NULL `first`.
typedef struct {
    const char *first, *second; // `second` may be NULL
    size_t input;
} Variable;

// The variable that an expression is, or NULL. A path with a leading dot, `source.` or quotes is always a field.
const Variable *variable_named(const Expr *expr, const Variable *variables);

// Turns each path that goes on after a variable, such as group.key[0], into an indexing of it. Aggregates are skipped.
void index_variables(Expr *expr, const Variable *variables, Arena *arena);

// bind_aggregates.c: these give an index into the job's arguments or results, adding an entry only if no equal one is
// there.
bool add_argument(Compiler *compiler, Expr *expr, ArgumentForm form, size_t *argument, char **error);
bool add_result(Compiler *compiler, Expr *call, size_t *result, char **error);

// For a state that takes whole records, and that no aggregate finishes.
bool add_store_of_records(Compiler *compiler, const Accumulator *accumulator, char **error);

// lookups.c: the first comes before the clauses are parsed, and the second after they are all bound.
bool declare_lookups(Compiler *compiler);
bool fill_lookups(Compiler *compiler);

// parameter.c: the constant last argument of an aggregate.
typedef struct {
    Value value;   // as agg/agg.h describes it for each kind
    Expr *literal; // the same as an expression of its own, not yet bound
} Parameter;

bool read_parameter(Job *job, Expr *call, ParameterKind kind, Parameter *out, char **error);

// outputs.c: the job's fields, with the results and stores that they need. The keys must be bound.
bool compile_outputs(Compiler *compiler);

// Appends a field to a row, unless its name is taken. A clash is reported against `setting`.
bool add_field(const Job *job, ExprList *row, NamedExpr field, const Setting *setting);

// row_calls.c
bool is_row_call(const Expr *expr);          // by its name, whatever its arguments
bool prepare_for_totals(Compiler *compiler); // before the outputs, since it may change the kind of window

// For the item of --map that is being bound. Gives an index into the job's row calls, adding one unless it is there.
bool add_row_call(Job *job, Expr *call, Binder *binder, size_t *index, char **error);

// shaping.c: --having, --map, --sort and --per. The fields must be there.
bool compile_shaping(Compiler *compiler);
bool check_mark_names(const Compiler *compiler); // after compile_time, which decides what marks there are

// format.c: whether the job, complete but for its fingerprint, can be written in its format.
bool compile_format(const Compiler *compiler);

// zone_use.c: refuses a --tz that would have no effect. Binding rewrites the clauses, so they are asked before it, and
// the answer is passed to the check once the job is complete.
bool clauses_may_read_timestamps(const Compiler *compiler);
bool check_zone_is_used(const Compiler *compiler, bool reads_timestamps);

// time.c: the outputs and the shaping of rows must be compiled.
bool compile_time(const Settings *settings, Job *job);

// fingerprint.c: the rest of the job must be complete.
const char *make_fingerprint(const Compiler *compiler);
