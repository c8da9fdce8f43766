// total(), previous() and running(): the calls in --map that look at other rows. Each becomes an input of its item, and
// its argument an expression of its own.
#include "base/message.h"
#include "compile/compiler.h"

static const char *const names[] = {
    [ROW_CALL_TOTAL] = "total", [ROW_CALL_PREVIOUS] = "previous", [ROW_CALL_RUNNING] = "running"};

#define ROW_CALL_KINDS COUNT_OF(names)

// ROW_CALL_KINDS if the expression is none of them.
static RowCallKind kind_of(const Expr *expr) {
    RowCallKind kind = 0;
    while (kind < ROW_CALL_KINDS && (expr->kind != EXPR_CALL || !text_equal(expr->name, text_of(names[kind]))))
        kind++;
    return kind;
}

bool is_row_call(const Expr *expr) {
    return kind_of(expr) != ROW_CALL_KINDS;
}

static bool uses_total(const Expr *expr) {
    bool found = kind_of(expr) == ROW_CALL_TOTAL;
    for (size_t i = 0; !found && i < expr->operand_count; i++)
        found = uses_total(expr->operands[i]);
    return found;
}

// As for --sort, the rows of all groups must come at one time, which timers of their own would not give.
bool prepare_for_totals(Compiler *compiler) {
    Job *job = compiler->job;
    const ClauseList *map = &compiler->clauses[OPTION_MAP];
    for (size_t i = 0; i < map->count; i++)
        job->has_totals |= uses_total(map->items[i].expr);
    if (!job->has_totals || job->windows != WINDOWS_TIMER)
        return true;
    job->windows = WINDOWS_ALIGNED;
    const char *why = calendar_check(&job->calendar);
    return !why || refuse(given(compiler->settings, OPTION_WINDOW), "%s", why);
}

// NULL if the job's rows are such that the call can give what is meant.
static const char *why_useless(const Job *job, RowCallKind kind) {
    if (kind == ROW_CALL_TOTAL)
        return job->step || !(job->count || job->batch.value)
                   ? NULL
                   : "with -c or --batch each row is flushed alone, and would be its own total; pipe the rows to a "
                     "second aggr";
    if (job->step || job->batch.has_ports)
        return "this follows the rows of a group, but --step and --ports make rows of their own; pipe them to a second "
               "aggr with -c 1";
    if (job_has_trigger(job))
        return NULL;
    if (!job->state)
        return "this follows the rows of one group, and here each group has only one; for a row a day, say, give "
               "-t FIELD -w 1d";
    return kind == ROW_CALL_RUNNING ? "without a trigger, each run's row already holds the totals so far" : NULL;
}

bool add_row_call(Job *job, Expr *call, Binder *binder, size_t *index, char **error) {
    RowCallKind kind = kind_of(call);
    if (call->operand_count != 1) {
        *error = expr_error(call, "wrong number of arguments; write %s(x)", excerpt(call->name).text);
        return false;
    }
    const char *why = why_useless(job, kind);
    if (why) {
        *error = expr_error(call, "%s", why);
        return false;
    }
    Text meaning = meaning_of(call, &job->arena).plain;
    for (*index = 0; *index < job->row_calls.count; (*index)++)
        if (text_equal(job->row_calls.items[*index].meaning, meaning))
            return true;
    if (!expr_bind(call->operands[0], binder, error))
        return false;
    *index = job->row_calls.count;
    LIST_ADD(job->row_calls, (RowCall){kind, call->operands[0], meaning, job->map.count});
    job->remembers_rows |= kind != ROW_CALL_TOTAL;
    return true;
}
