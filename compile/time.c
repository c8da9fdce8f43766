// What the outputs mean for the job's time: whether increase() and time_avg() can be right, what a late record does
// where --on-late does not say, and how long a closed window is kept for it.
#include "agg/timeline.h"
#include "compile/compiler.h"
#include "time/zone.h"

enum { WINDOWS_KEPT = 60 };

#define LONGEST_HORIZON HOUR

// Whether two rows with this field can be put together into the row for all their records.
static bool can_be_combined(const Job *job, const Expr *field) {
    static const char *const combinable[] = {"count", "count_if", "sum", "min", "max", "first", "last"};
    size_t first_result = INPUT_FIRST_KEY + job->keys.count;
    if (field->kind != EXPR_INPUT)
        return false;
    if (field->input < first_result)
        return true;
    for (size_t i = 0; i < COUNT_OF(combinable); i++)
        if (strcmp(job->results.items[field->input - first_result].aggregate->name, combinable[i]) == 0)
            return true;
    return false;
}

static bool rows_can_be_combined(const Job *job) {
    for (size_t i = 0; i < job->fields.count; i++)
        if (!can_be_combined(job, job->fields.items[i].expr))
            return false;
    for (size_t i = 0; i < job->map.count; i++)
        if (job->map.items[i].expr->kind != EXPR_PATH)
            return false;
    return !job->having && !job->limit;
}

static bool rows_are_batches_of_records(const Job *job) {
    for (size_t i = 0; i < job->results.count; i++)
        if (job->results.items[i].aggregate->piles_up)
            return true;
    return job_has_limit(job);
}

static void choose_lateness(const Settings *settings, Job *job) {
    if (!given(settings, OPTION_ON_LATE))
        job->on_late = !job->timelines.count && (rows_can_be_combined(job) || rows_are_batches_of_records(job))
                           ? ON_LATE_ADD
                           : ON_LATE_REVISE;
    Instant window = job->windows == WINDOWS_GAP ? job->gap : job->calendar.length.length;
    // A month can have 31 days, a year 366, and a day 25 hours.
    Instant longest = window + job->calendar.length.months * DAY + (window >= DAY && !zone_is_utc() ? HOUR : 0);
    job->horizon = GREATER(LESSER(WINDOWS_KEPT * window, LONGEST_HORIZON), longest);
}

// NULL if the job can give this increase() or time_avg() the right readings in the right order, and otherwise why not.
static const char *trouble_with_timeline(const Settings *settings, const Job *job, const Result *result) {
    if (job->stores.items[result->store].element_arguments)
        return "this follows one value through time, and [] gives several at once; use --each, and -g to tell them "
               "apart";
    if (!job->time && strcmp(result->aggregate->name, "time_avg") == 0)
        return "this weighs each value by the time until the next; name the field that holds the time, as in -t at";
    if (!job->time && job->slides)
        return "over sliding windows this needs the time of each value; name its field, as in -t at";
    if (job->time && job_has_limit(job))
        return "with -t this needs whole windows, which -c, a limit or --batch would cut in the order of arrival; "
               "leave those out";
    if (given(settings, OPTION_ON_LATE) && job->on_late == ON_LATE_ADD)
        return "late values alone give this no result that could be added to the row; leave --on-late add out";
    return NULL;
}

static bool find_timelines(const Settings *settings, Job *job) {
    for (size_t i = 0; i < job->stores.count; i++)
        if (job->stores.items[i].accumulator == &timeline_accumulator)
            LIST_ADD(job->timelines, i);
    for (size_t i = 0; i < job->results.count; i++) {
        const Result *result = &job->results.items[i];
        bool has_timeline = result->aggregate->accumulator == &timeline_accumulator;
        const char *why = has_timeline ? trouble_with_timeline(settings, job, result) : NULL;
        if (why)
            return refuse_with(given(settings, OPTION_OUTPUT), expr_error(result->call, "%s", why));
    }
    return true;
}

static bool check_time_is_used(const Settings *settings, const Job *job) {
    bool is_used = job_has_spans(job) || job->timelines.count || given(settings, OPTION_SINCE) ||
                   given(settings, OPTION_UNTIL) || given(settings, OPTION_DEDUPE_FOR);
    return !job->time || is_used ||
           refuse(given(settings, OPTION_TIME), "needs --window or --gap; say how to divide the time, as in -w 1h or "
                                                "--gap 30m, or keep a part of it with --since");
}

bool compile_time(const Settings *settings, Job *job) {
    if (!find_timelines(settings, job) || !check_time_is_used(settings, job))
        return false;
    choose_lateness(settings, job);
    return true;
}
