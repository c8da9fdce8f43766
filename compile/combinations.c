// Which options go together. The first rule that is broken is reported, so contradictions come before omissions:
// advice to add an option is no help while the job has one too many.
#include "base/message.h"
#include "compile/values.h"

typedef unsigned __int128 OptionSet;

#define HAS(NAME) ((OptionSet)1 << OPTION_##NAME)
#define SPLIT (HAS(PARTIAL) | HAS(MERGE))
#define DELIVERY (HAS(POST) | HAS(EXEC))
#define DESTINATIONS (HAS(APPEND) | HAS(REPLACE) | DELIVERY)
#define FORMATS (HAS(FORMAT) | HAS(TABLE))
#define SIZE_TRIGGERS (HAS(COUNT) | HAS(MAX_BUFFER) | HAS(MAX_BYTES) | HAS(MAX_GROUPS))

_Static_assert(NO_OPTION <= 128, "an OptionSet has a bit for each option");

// Any of `subjects`, against any of `others`.
typedef struct {
    OptionSet subjects, others;
    const char *advice;
} Rule;

static const Rule exclusions[] = {
    {HAS(DESCRIBE),
     HAS(OUTPUT) | HAS(GROUP_BY) | HAS(STEP) | HAS(WINDOW) | HAS(GAP) | SIZE_TRIGGERS | HAS(BATCH) | HAS(STATE) | SPLIT,
     "it looks at the whole input in place of a job; leave one of them out"},
    {SPLIT, SIZE_TRIGGERS | HAS(BATCH), "the rows would depend on where the input was cut; leave one of them out"},
    {SPLIT, HAS(LATENESS), "a split job keeps its windows open to the end; leave --lateness out"},
    {SPLIT, HAS(ON_LATE), "no record of a split job is late; leave --on-late out"},
    {SPLIT, HAS(DEDUPE),
     "a duplicate could lie in another piece; first route the records by those values, and remove "
     "the duplicates in a run of its own for each route, as docs/scaling.md shows"},
    {SPLIT, HAS(STATE), "a split job keeps nothing between runs; leave one of them out"},
    {HAS(PARTIAL), FORMATS | HAS(REFRESH) | DESTINATIONS,
     "partial lines are not rows; give it only to the run with --merge"},
    {HAS(PORTS), HAS(OUTPUT) | HAS(STEP) | HAS(WINDOW) | HAS(GAP) | HAS(TIME) | SIZE_TRIGGERS | HAS(SORT) | HAS(LIMIT),
     "events are written one by one, in place of rows; pipe them to a second aggr to aggregate them"},
    {HAS(STEP), HAS(OUTPUT), "the script makes the rows; leave one out, or reshape its rows with --map"},
    {HAS(STEP), HAS(BATCH_FIELD), "the script names the fields of its rows; leave --batch-field out"},
    {HAS(GAP), HAS(ALIGN) | HAS(OFFSET) | HAS(SLIDE) | HAS(FILL),
     "gap windows follow the records, not the calendar; leave one of them out"},
    {HAS(ALIGN), HAS(TIME), "it aligns windows by arrival time; -t alone aligns them by the records' time"},
    {HAS(FILL), HAS(BATCH), "a window without records belongs to no batch; leave one of them out"},
    {HAS(REFRESH) | HAS(PEEK), HAS(STEP) | HAS(PORTS),
     "only the rows of -o can be shown before they are flushed; leave one of them out"},
    {FORMATS, DELIVERY, "each row is delivered as JSON; leave one of them out"},
    {HAS(APPEND), HAS(REPLACE) | DELIVERY, "the rows go to one place; leave one of them out"},
    {HAS(REPLACE), DELIVERY, "the rows go to one place; leave one of them out"},
    {HAS(POST), HAS(EXEC), "the rows go to one place; leave one of them out"},
    {HAS(PEEK), HAS(DRAIN), "one keeps the open buffers, and the other ends them; leave one of them out"},
    {HAS(STRICT), HAS(MAX_BAD), "it stops at the first fault; leave one of them out"},
};

static const Rule needs[] = {
    {HAS(ALIGN) | HAS(OFFSET) | HAS(SLIDE) | HAS(FILL), HAS(WINDOW), "give the length of the windows, as in -w 1h"},
    {HAS(TIME_FORMAT) | HAS(SINCE) | HAS(UNTIL) | HAS(LATENESS) | HAS(ON_LATE), HAS(TIME),
     "name the field that holds each record's time, as in -t timestamp"},
    {HAS(LATENESS) | HAS(ON_LATE), HAS(WINDOW) | HAS(GAP), "a record can only be late for a window"},
    {HAS(BATCH_EXPR) | HAS(BATCH_FIELD) | HAS(DISCARD) | HAS(SIGNAL) | HAS(PORTS), HAS(BATCH),
     "name the value to watch, as in --batch status"},
    {HAS(RETRY) | HAS(BACKOFF) | HAS(TIMEOUT), DELIVERY, "give the URL or the command that takes each row"},
    {HAS(HEADER), HAS(POST), "give the URL that takes each row"},
    {HAS(BACKOFF), HAS(RETRY), "say how often to try again, as in --retry 3"},
    {HAS(PER), HAS(LIMIT), "say how many rows to keep for each value, as in --limit 3"},
    {HAS(DEDUPE_FOR), HAS(DEDUPE), "name what tells records apart, as in --dedupe id"},
    {HAS(DRAIN), HAS(STATE) | HAS(FOLLOW), "any other run writes all that is open, and reads its last line, anyway"},
    {HAS(PEEK), HAS(STATE), "name the file that holds the saved buffers"},
};

// The options that are given, but for values that only say what holds anyway.
static OptionSet options_in_force(const Settings *settings, const Job *job) {
    OptionSet set = 0;
    for (OptionId id = 0; id < NO_OPTION; id++)
        if (given(settings, id))
            set |= (OptionSet)1 << id;
    if (job->format == FORMAT_JSON)
        set &= ~FORMATS;
    if (!job->refresh)
        set &= ~HAS(REFRESH);
    if (set & HAS(POST))
        set |= HAS(RETRY); // by default
    if (!job->max_buffer)
        set &= ~HAS(MAX_BUFFER);
    if (set & SPLIT && set & HAS(TIME) && job->lateness_kind == LATENESS_END)
        set &= ~HAS(LATENESS);
    return set;
}

static OptionId first_of(OptionSet set) {
    OptionId id = 0;
    while (!(set >> id & 1))
        id++;
    return id;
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

// The rules that depend on a value.
static bool check_time_values(const Settings *settings, const Job *job, OptionSet set) {
    OptionSet limits = set & (SIZE_TRIGGERS | HAS(BATCH));
    OptionSet ago = (is_time_ago(given(settings, OPTION_SINCE)) ? HAS(SINCE) : 0) |
                    (is_time_ago(given(settings, OPTION_UNTIL)) ? HAS(UNTIL) : 0);
    if (job->on_late == ON_LATE_REVISE && limits)
        return refuse_together(settings, HAS(ON_LATE), limits,
                               "a window that is written in pieces has no one row to revise; use --on-late add");
    if (ago && set & SPLIT)
        return refuse_together(settings, ago, set & SPLIT,
                               "a duration would mean another time in each piece; give a timestamp");
    if (ago & HAS(UNTIL) && set & HAS(STATE))
        return refuse_together(
            settings, HAS(UNTIL), HAS(STATE),
            "each run would pass over the newest records for good; give a timestamp, or use --lateness");
    return true;
}

static bool check_port_files(const Settings *settings, const Job *job, OptionSet set) {
    OptionSet for_events = set & (HAS(HAVING) | HAS(MAP) | FORMATS | DESTINATIONS);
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
    if (!check_clocks(settings, set) || !check_time_values(settings, job, set))
        return false;
    for (const Rule *rule = needs; rule < needs + COUNT_OF(needs); rule++)
        if (set & rule->subjects && !(set & rule->others))
            return refuse_without(settings, set & rule->subjects, rule);
    return check_port_files(settings, job, set);
}
