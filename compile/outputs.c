// The fields of a row. The outputs are bound first, since what they use decides which fields must lead them.
#include "base/message.h"
#include "base/suggestion.h"
#include "compile/compiler.h"
#include "row/survey.h"

static const Variable variables[] = {
    {"batch", "value", INPUT_BATCH_VALUE}, // first, so that a job without batches can skip it
    {"group", "key", INPUT_GROUP_KEY},         {"window", "start", INPUT_WINDOW_START},
    {"window", "end", INPUT_WINDOW_END},       {"window", "seconds", INPUT_WINDOW_SECONDS},
    {"window", "reason", INPUT_WINDOW_REASON}, {0},
};

static const Variable *variables_of(const Job *job) {
    return job->batch.value ? variables : variables + 1;
}

// How an expression may stand for a key, from worst to best: both `ip` and `source.ip` may be keys, for instance.
typedef enum { UNLIKE, BY_NAME, BY_MEANING, EXACTLY } Likeness;

static Likeness likeness_to(const Clause *key, const Expr *expr, Meaning meaning) {
    if (text_equal(key->meaning.exact, meaning.exact))
        return EXACTLY;
    if (text_equal(key->meaning.plain, meaning.plain))
        return BY_MEANING;
    bool is_name = expr->kind == EXPR_PATH && expr->path.step_count == 1 && expr->path.steps[0].name.data;
    return is_name && text_equal(key->name, expr->path.steps[0].name) ? BY_NAME : UNLIKE;
}

static bool find_key(const Compiler *compiler, const Expr *expr, size_t *key) {
    const ClauseList *keys = &compiler->clauses[OPTION_GROUP_BY];
    if (!keys->count || expr->kind == EXPR_LITERAL)
        return false;
    Arena scratch = {0};
    Meaning meaning = meaning_of(expr, &scratch);
    Likeness best = UNLIKE;
    for (size_t i = 0; i < keys->count; i++) {
        Likeness likeness = likeness_to(&keys->items[i], expr, meaning);
        if (likeness > best) {
            best = likeness;
            *key = i;
        }
    }
    arena_free(&scratch);
    return best != UNLIKE;
}

static bool names_an_aggregate(const Compiler *compiler, const Expr *path) {
    const ClauseList *outputs = &compiler->clauses[OPTION_OUTPUT];
    for (size_t i = 0; i < outputs->count; i++)
        if (outputs->items[i].renamed && outputs->items[i].expr->kind == EXPR_INPUT &&
            text_equal(outputs->items[i].name, path->spelling))
            return true;
    return false;
}

static char *loose_path(const Compiler *compiler, const Expr *path) {
    Arena *arena = &compiler->job->arena;
    if (names_an_aggregate(compiler, path))
        return expr_error(path,
                          "one output cannot use another; repeat its aggregate, which costs nothing, or use --map");
    if (variable_named(path, variables))
        return expr_error(path, "batch.value needs --batch; for a field of that name, write first(batch.value)");
    Excerpt spelling = excerpt(path->spelling);
    Suggestion nearest = {.typed = path->spelling};
    for (const Variable *variable = variables; variable->first; variable++)
        if (path->path.step_count && text_equal(path->path.steps[0].name, text_of(variable->first)))
            suggestion_offer(&nearest, text_of(kept_format(arena, "%s.%s", variable->first, variable->second)));
    if (path->path.step_count == 1 && aggregate_find(path->spelling, 0))
        nearest.best = text_of(kept_format(arena, "%s()", spelling.text));
    return expr_error(path,
                      "%s may differ from record to record; write first(%s) or another aggregate, or add it to -g%s",
                      spelling.text, spelling.text,
                      nearest.best.data ? kept_format(arena, " (or did you mean %s?)", nearest.best.data) : "");
}

// NULL unless the expression, which may be this variable, cannot stand in an output of the job.
static char *misplaced(const Job *job, const Expr *expr, const Variable *variable) {
    if (variable && variable->input == INPUT_WINDOW_SECONDS && !job_has_trigger(job))
        return expr_error(expr, "this job has no window; give it one, as in -t FIELD -w 1m");
    if (!is_row_call(expr))
        return NULL;
    return expr_error(expr, "this looks at other rows, so it belongs in --map%s",
                      text_equal(expr->name, text_of("total")) ? "; to add up records, did you mean sum()?" : "");
}

static Claim claim_for_output(Binder *binder, Expr *expr, size_t *input, char **error) {
    Compiler *compiler = binder->context;
    Job *job = compiler->job;
    const Variable *variable = variable_named(expr, variables_of(job));
    size_t index = 0;
    *error = misplaced(job, expr, variable);
    if (*error)
        return CLAIM_FAILED;
    if (variable) {
        *input = variable->input;
        job->inputs_used |= 1U << variable->input;
    } else if (is_aggregate_call(expr)) {
        if (!add_result(compiler, expr, &index, error))
            return CLAIM_FAILED;
        *input = INPUT_FIRST_KEY + job->keys.count + index;
    } else if (find_key(compiler, expr, &index)) {
        *input = INPUT_FIRST_KEY + index;
    } else if (expr_reads_record(expr)) {
        *error = loose_path(compiler, expr);
        return CLAIM_FAILED;
    } else {
        return CLAIM_NONE;
    }
    return CLAIM_INPUT;
}

static bool bind_output(Compiler *compiler, const Clause *output) {
    Job *job = compiler->job;
    index_variables(output->expr, variables_of(job), &job->arena);
    Binder binder = binder_for(job, &job->paths, claim_for_output, compiler);
    char *error = NULL;
    return expr_bind(computed_part(output), &binder, &error) || refuse_with(output->setting, error);
}

static bool rows_can_be_late(const Job *job) {
    return job_follows_event_time(job) && !job->step && !job->partial && !job->merge &&
           (job->lateness_kind != LATENESS_END || job->state);
}

bool add_field(const Job *job, ExprList *row, NamedExpr field, const Setting *setting) {
    if (!expr_is_spread(field.expr) && expr_named(row, field.name))
        return refuse(setting, "two fields of the row would be named \"%s\"; rename one, as in NAME=EXPR%s",
                      excerpt(field.name).text,
                      job->batch.value && text_equal(field.name, job->batch.field) ? " or --batch-field NAME" : "");
    if (rows_can_be_late(job) && text_equal(field.name, text_of("late")))
        return refuse(setting, "with -t, aggr itself marks late rows by a field named \"late\"; rename this one, as in "
                               "NAME=EXPR");
    LIST_ADD(*row, field);
    return true;
}

static Claim claim_as_given(Binder *binder, Expr *expr, size_t *input, char **error) {
    (void)expr;
    (void)error;
    *input = *(const size_t *)binder->context;
    return CLAIM_INPUT;
}

static bool lead_with(Job *job, Text name, size_t input, const Setting *setting) {
    Expr *expr = whole_record(&job->arena);
    char *never_set = NULL;
    expr_bind(expr, &(Binder){.arena = &job->arena, .claim = claim_as_given, .context = &input}, &never_set);
    if (input < INPUT_FIRST_KEY)
        job->inputs_used |= 1U << input;
    return add_field(job, &job->fields, (NamedExpr){name, expr}, setting);
}

static bool uses(const Job *job, size_t input) {
    return job->inputs_used >> input & 1;
}

static bool is_input(const Expr *expr, size_t input) {
    return expr->kind == EXPR_INPUT && expr->input == input;
}

static bool is_an_output(const Compiler *compiler, size_t input) {
    const ClauseList *outputs = &compiler->clauses[OPTION_OUTPUT];
    for (size_t i = 0; i < outputs->count; i++)
        if (is_input(outputs->items[i].expr, input))
            return true;
    return false;
}

static bool add_leading_fields(Compiler *compiler) {
    Job *job = compiler->job;
    const ClauseList *keys = &compiler->clauses[OPTION_GROUP_BY];
    bool has_bounds = job->windows == WINDOWS_ALIGNED || job->windows == WINDOWS_GAP;
    if (has_bounds && !uses(job, INPUT_WINDOW_START) && !uses(job, INPUT_WINDOW_END)) {
        const Setting *window = given(compiler->settings, job->windows == WINDOWS_GAP ? OPTION_GAP : OPTION_WINDOW);
        lead_with(job, text_of("window_start"), INPUT_WINDOW_START, window);
        lead_with(job, text_of("window_end"), INPUT_WINDOW_END, window);
    }
    for (size_t i = 0; i < keys->count && !uses(job, INPUT_GROUP_KEY); i++)
        if (!is_an_output(compiler, INPUT_FIRST_KEY + i) &&
            !lead_with(job, keys->items[i].name, INPUT_FIRST_KEY + i, keys->items[i].setting))
            return false;
    return !job->batch.value || uses(job, INPUT_BATCH_VALUE) ||
           lead_with(job, job->batch.field, INPUT_BATCH_VALUE, given(compiler->settings, OPTION_BATCH));
}

// A step script is handed what collect() gathers.
static bool collect_for_step(Compiler *compiler) {
    size_t result;
    char *error = NULL;
    Expr *call = expr_parse("collect()", &compiler->job->arena, &error);
    return add_result(compiler, call, &result, &error) || refuse_with(given(compiler->settings, OPTION_STEP), error);
}

// The survey fills in the fields. A constant stands for each, and tells a format whether it is a number.
static bool compile_survey(Compiler *compiler) {
    Job *job = compiler->job;
    const Setting *setting = given(compiler->settings, OPTION_DESCRIBE);
    for (SurveyField field = 0; field < SURVEY_FIELD_COUNT; field++) {
        Text name = text_of(survey_field_names[field]);
        bool is_number = field == SURVEY_RECORDS || field == SURVEY_DISTINCT;
        Expr *constant = arena_allocate(&job->arena, sizeof *constant);
        *constant =
            (Expr){.kind = EXPR_LITERAL, .spelling = name, .literal = is_number ? value_of_small(0, 0) : NULL_VALUE};
        LIST_ADD(job->fields, (NamedExpr){name, constant});
    }
    char *error = NULL;
    return add_store_of_records(compiler, &survey_accumulator, &error) || refuse_with(setting, error);
}

bool compile_outputs(Compiler *compiler) {
    Job *job = compiler->job;
    const ClauseList *outputs = &compiler->clauses[OPTION_OUTPUT];
    if (job->batch.has_ports)
        return true;
    if (job->describe)
        return compile_survey(compiler);
    if (job->step)
        return collect_for_step(compiler);
    for (size_t i = 0; i < outputs->count; i++)
        if (!bind_output(compiler, &outputs->items[i]))
            return false;
    if (!add_leading_fields(compiler))
        return false;
    for (const Clause *output = outputs->items; output < LIST_END(*outputs); output++) {
        bool takes_batch_field = given(compiler->settings, OPTION_BATCH_FIELD) && !output->renamed &&
                                 is_input(output->expr, INPUT_BATCH_VALUE);
        NamedExpr field = {takes_batch_field ? job->batch.field : output->name, output->expr};
        if (!add_field(job, &job->fields, field, output->setting))
            return false;
    }
    return true;
}
