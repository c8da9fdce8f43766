// Whether --tz has anything to act on. Where it has not, as in `-w 1d --tz ZONE`, the user expects a calendar that the
// job does not follow.
#include "compile/compiler.h"

static bool may_read_timestamps(const Expr *expr) {
    static const char *const readers[] = {"time",   "strftime", "least", "greatest", "min", "max", "min_by",
                                          "max_by", "-",        "<",     "<=",       ">",   ">="};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (text_equal(expr->name, text_of(readers[i])))
            return true;
    for (size_t i = 0; i < expr->operand_count; i++)
        if (may_read_timestamps(expr->operands[i]))
            return true;
    return false;
}

bool clauses_may_read_timestamps(const Compiler *compiler) {
    for (OptionId id = 0; id < NO_OPTION; id++)
        for (size_t i = 0; i < compiler->clauses[id].count; i++)
            if (may_read_timestamps(compiler->clauses[id].items[i].expr))
                return true;
    return false;
}

bool check_zone_is_used(const Compiler *compiler, bool reads_timestamps) {
    const Job *job = compiler->job;
    const Setting *zone = given(compiler->settings, OPTION_TZ);
    bool writes_bounds = job->step || job->inputs_used & (1U << INPUT_WINDOW_START | 1U << INPUT_WINDOW_END);
    bool follows_time = job->time || job->windows == WINDOWS_ALIGNED || job->windows == WINDOWS_GAP;
    return !zone || reads_timestamps || job->describe || writes_bounds || follows_time || job->sort.count ||
           refuse(zone, "the job reads and writes no time, so a zone would change nothing; for windows on its calendar "
                        "give -w with -t FIELD or --align, or leave --tz out");
}
