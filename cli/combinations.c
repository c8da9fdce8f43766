// Which options go together. The first rule that is broken is reported, so contradictions come before omissions:
// advice to add an option is no help while the job has one too many.
#include "base/report.h"
#include "cli/values.h"

typedef uint64_t OptionSet;

#define HAS(NAME) ((OptionSet)1 << OPTION_##NAME)
#define SPLIT (HAS(PARTIAL) | HAS(MERGE))
#define SIZE_TRIGGERS (HAS(COUNT) | HAS(MAX_BUFFER) | HAS(MAX_BYTES) | HAS(MAX_GROUPS))

_Static_assert(NO_OPTION <= 64, "an OptionSet has a bit for each option");

// Any of `subjects`, against any of `others`.
typedef struct {
    OptionSet subjects, others;
    const char *advice;
} Rule;

static const Rule exclusions[] = {
    {SPLIT, SIZE_TRIGGERS | HAS(BATCH), "the rows would depend on where the input was cut; leave one of them out"},
    {SPLIT, HAS(LATENESS), "a split job keeps its windows open to the end; leave --lateness out"},
    {SPLIT, HAS(STATE), "a split job keeps nothing between runs; leave one of them out"},
    {HAS(PARTIAL), HAS(TABLE) | HAS(EXEC), "partial lines are not rows; give it only to the run with --merge"},
    {HAS(PORTS), HAS(OUTPUT) | HAS(STEP) | HAS(WINDOW) | HAS(GAP) | HAS(TIME) | SIZE_TRIGGERS | HAS(SORT) | HAS(LIMIT),
     "events are written one by one, in place of rows; pipe them to a second aggr to aggregate them"},
    {HAS(STEP), HAS(OUTPUT), "the script makes the rows; leave one out, or reshape its rows with --map"},
    {HAS(STEP), HAS(BATCH_FIELD), "the script names the fields of its rows; leave --batch-field out"},
    {HAS(GAP), HAS(ALIGN) | HAS(SLIDE) | HAS(FILL),
     "gap windows follow the records, not the calendar; leave one of them out"},
    {HAS(ALIGN), HAS(TIME), "it aligns windows by arrival time; -t alone aligns them by the records' time"},
    {HAS(FILL), HAS(BATCH), "a window without records belongs to no batch; leave one of them out"},
    {HAS(TABLE), HAS(EXEC), "the command gets each row as JSON; leave one of them out"},
    {HAS(STRICT), HAS(MAX_BAD), "it stops at the first fault; leave one of them out"},
};

static const Rule needs[] = {
    {HAS(TIME), HAS(WINDOW) | HAS(GAP), "say how to divide the time, as in -w 1h or --gap 30m"},
    {HAS(ALIGN) | HAS(SLIDE) | HAS(FILL), HAS(WINDOW), "give the length of the windows, as in -w 1h"},
    {HAS(TIME_FORMAT) | HAS(LATENESS), HAS(TIME), "name the field that holds each record's time, as in -t timestamp"},
    {HAS(BATCH_EXPR) | HAS(BATCH_FIELD) | HAS(DISCARD) | HAS(SIGNAL) | HAS(PORTS), HAS(BATCH),
     "name the value to watch, as in --batch status"},
    {HAS(RETRY) | HAS(BACKOFF), HAS(EXEC), "give the command that delivers each row"},
    {HAS(BACKOFF), HAS(RETRY), "say how often to try again, as in --retry 3"},
    {HAS(DRAIN), HAS(STATE), "name the file that holds the saved buffers"},
};

// The options that are given, but for values that only say what holds anyway.
static OptionSet options_in_force(const Settings *settings, const Job *job) {
    OptionSet set = 0;
    for (OptionId id = 0; id < NO_OPTION; id++)
        if (given(settings, id))
            set |= (OptionSet)1 << id;
    if (!job->max_buffer)
        set &= ~HAS(MAX_BUFFER);
    if (set & SPLIT && set & HAS(TIME) && job->lateness_kind == LATENESS_END)
        set &= ~HAS(LATENESS);
    return set;
}

static OptionId first_of(OptionSet set) {
    return (OptionId)__builtin_ctzll(set);
}

static bool refuse_together(const Settings *settings, OptionSet subjects, OptionSet others, const char *advice) {
    const Setting *subject = given(settings, first_of(subjects)), *other = given(settings, first_of(others));
    if (other->file)
        return refuse(subject, "cannot go with %s in %s: %s", other->key, other->file, advice);
    return refuse(subject, "cannot go with %s: %s", other->key, advice);
}

static bool refuse_without(const Settings *settings, OptionSet subjects, const Rule *rule) {
    Bytes names = {0};
    for (OptionSet rest = rule->others; rest; rest &= rest - 1)
        bytes_format(&names, "%s--%s", names.size ? " or " : "", options[first_of(rest)].name);
    refuse(given(settings, first_of(subjects)), "needs %s; %s", bytes_text(&names).data, rule->advice);
    bytes_free(&names);
    return false;
}

// The rules that involve three options.
static bool check_clocks(const Settings *settings, OptionSet set) {
    OptionSet windows = set & (HAS(WINDOW) | HAS(GAP));
    if (set & SPLIT && windows && !(set & HAS(TIME)))
        return refuse_together(settings, set & SPLIT, windows,
                               "without -t the rows would depend on when the input arrived; add -t FIELD");
    if (set & HAS(TIME) && windows == (HAS(WINDOW) | HAS(GAP)))
        return refuse_together(settings, HAS(GAP), HAS(WINDOW),
                               "with -t, windows follow either pauses or the calendar; leave one of them out");
    return true;
}

static bool check_port_files(const Settings *settings, const Job *job, OptionSet set) {
    OptionSet for_events = set & (HAS(HAVING) | HAS(MAP) | HAS(TABLE) | HAS(EXEC));
    for (Port port = 0; port < PORT_COUNT; port++)
        if (job->batch.ports[port].written && !job->batch.ports[port].file)
            return true;
    return !job->batch.has_ports || !for_events ||
           refuse(given(settings, first_of(for_events)),
                  "acts on the ports that have no file of their own, and here each has one; take a port's =FILE away");
}

bool check_combinations(const Settings *settings, const Job *job) {
    OptionSet set = options_in_force(settings, job);
    for (const Rule *rule = exclusions; rule < exclusions + COUNT_OF(exclusions); rule++)
        if (set & rule->subjects && set & rule->others)
            return refuse_together(settings, set & rule->subjects, set & rule->others, rule->advice);
    if (!check_clocks(settings, set))
        return false;
    for (const Rule *rule = needs; rule < needs + COUNT_OF(needs); rule++)
        if (set & rule->subjects && !(set & rule->others))
            return refuse_without(settings, set & rule->subjects, rule);
    return check_port_files(settings, job, set);
}
