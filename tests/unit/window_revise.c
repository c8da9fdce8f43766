// With --on-late revise, the last row of each window and key is the row that --lateness end gives, in whatever order
// the records come and however often the run is saved, resumed, drained or signalled. A record may only be left out if
// it is beyond the horizon.
//
// usage: window_revise [JOBS]
#include "tests/unit/window_rig.h"

enum { USUAL_JOBS = 600, MOST_RECORDS = 120, GROUPS = 3 };

typedef struct {
    const char *options, *from;
    Instant step; // about how far apart records are
} Shape;

static const Shape SHAPES[] = {
    {"-w 1s", "2024-05-01T10:00Z", SECOND},
    {"-w 1m --fill", "2024-05-01T10:00Z", MINUTE},
    {"-w 20m", "2024-05-01T10:00Z", 4 * MINUTE},
    {"-w 1d --tz Europe/Berlin", "2024-10-20T10:00Z", 4 * HOUR},
    {"-w 1mo --offset 14d", "2024-01-01T00:00Z", 4 * DAY},
    {"-w 12s --slide 2s", "2024-05-01T10:00Z", 20 * SECOND},
    {"-w 40s --slide 1s", "2024-05-01T10:00Z", SECOND},
    {"-w 70m --slide 30m --tz Europe/Berlin", "2024-10-26T20:00Z", 10 * MINUTE},
    {"-w 30m --slide 5m --fill", "2024-05-01T10:00Z", 5 * MINUTE},
    {"--gap 2s", "2024-05-01T10:00Z", 2 * SECOND},
    {"--gap 20m", "2024-05-01T10:00Z", 10 * MINUTE},
};

static const char *const VALUES[] = {"null", "null", "0", "1", "2.5", "7", "40"};

typedef struct {
    Random *random;
    char *options;
    Rig *live, *whole; // the first closes windows as it goes, and the second at the end
    Rows last;         // the rows of `live` that no later one has replaced
    bool went_beyond_horizon;
} Trial;

static bool one_in(Trial *trial, uint64_t count) {
    return random_below(trial->random, count) == 0;
}

static bool replaces(const Job *job, const Row *row, const Row *earlier) {
    bool overlaps = row->span.start <= earlier->span.end && earlier->span.start <= row->span.end;
    return row->group == earlier->group && (job->gap ? overlaps : row->span.start == earlier->span.start);
}

// Reads the new rows as their consumer would.
static void take_rows(Trial *trial) {
    Rows *rows = &trial->live->rows, *last = &trial->last;
    for (size_t i = 0; i < rows->count; i++) {
        const Row *row = &rows->items[i];
        size_t kept = 0;
        for (size_t j = 0; j < last->count; j++) {
            if (!replaces(&trial->live->job, row, &last->items[j]))
                last->items[kept++] = last->items[j];
            else
                CHECK(row->mark != MARK_NONE || last->items[j].mark == MARK_PARTIAL, "%s: a row comes again unmarked",
                      trial->options);
        }
        last->count = kept;
        LIST_ADD(*last, *row);
    }
    rows->count = 0;
}

static void interrupt(Trial *trial) {
    Rig *rig = trial->live;
    if (one_in(trial, 4))
        windows_flush(rig->windows, REASON_SIGNAL);
    else if (one_in(trial, 3))
        windows_pause(rig->windows, REASON_END);
    else if (one_in(trial, 4))
        windows_finish(rig->windows, REASON_END);
    rig_resume(rig);
    rig_pass(rig, 0, false);
}

static void read_records(Trial *trial, const Shape *shape) {
    Rig *live = trial->live;
    Instant latest = instant_of(shape->from), newest = LONG_AGO, quarter = shape->step / 4;
    Instant disorder = live->job.horizon * (one_in(trial, 3) ? 3 : 1) / (one_in(trial, 3) ? 10 : 1);
    bool interrupts = one_in(trial, 2);
    for (uint64_t id = random_below(trial->random, MOST_RECORDS); id > 0; id--) {
        latest += quarter * random_below(trial->random, one_in(trial, 20) ? 80 : 6);
        Instant delay =
            one_in(trial, 3) ? quarter * random_below(trial->random, (uint64_t)(disorder / quarter) + 1) : 0;
        Instant time = latest - delay;
        newest = GREATER(newest, time);
        trial->went_beyond_horizon |= newest - time > live->job.horizon;
        char *members = text_format("\"id\":%ju,\"v\":%s,\"k\":%ju", (uintmax_t)id, RANDOM_PICK(trial->random, VALUES),
                                    (uintmax_t)random_below(trial->random, GROUPS));
        uint64_t left_out = live->notices[NOTICE_TOO_LATE];
        rig_read(live, time, members);
        if (live->notices[NOTICE_TOO_LATE] == left_out)
            rig_read(trial->whole, time, members);
        else
            CHECK(newest - time > live->job.horizon, "%s: a record within the horizon is left out", trial->options);
        free(members);
        if (interrupts && one_in(trial, 10))
            interrupt(trial);
        take_rows(trial);
    }
}

static void compare_with_whole(const Trial *trial) {
    const Rows *whole = &trial->whole->rows, *last = &trial->last;
    size_t with_records = 0;
    for (size_t i = 0; i < last->count; i++)
        with_records += last->items[i].records > 0;
    for (size_t i = 0; i < whole->count; i++) {
        const Row *wanted = &whole->items[i], *got = NULL;
        for (size_t j = 0; j < last->count; j++)
            got = replaces(&trial->whole->job, wanted, &last->items[j]) ? &last->items[j] : got;
        // A record from beyond the horizon gives its group no empty rows in other closed windows.
        if (!got && wanted->records == 0 && trial->went_beyond_horizon)
            continue;
        CHECK(got && got->span.start == wanted->span.start && got->span.end == wanted->span.end &&
                  got->results == wanted->results && got->mark != MARK_PARTIAL,
              "%s: row %zu differs", trial->options, i);
        with_records -= wanted->records > 0;
    }
    CHECK(with_records == 0, "%s: there are rows too many", trial->options);
}

static void run_trial(Random *random) {
    const Shape *shape = &RANDOM_PICK(random, SHAPES);
    Trial trial = {.random = random};
    char *job = text_format("-t t -g k %s -o %s", shape->options,
                            RANDOM_PICK(random, ((const char *[]){"avg(id),first(id),last(id)", "collect_field(id)",
                                                                  "count_distinct(v),distinct(v),top(v,2),sum(id)",
                                                                  "increase(v),time_avg(v),top(v,2)"})));
    char *whole = text_format("%s --lateness end", job);
    trial.options = text_format("%s --on-late revise --state unused --lateness %jdms", job,
                                (intmax_t)(random_below(random, 3) * shape->step / MILLISECOND));
    Instant wall = instant_of("2040-01-01");
    trial.live = rig_new(trial.options, wall, true);
    trial.whole = rig_new(whole, wall, false);
    read_records(&trial, shape);
    windows_finish(trial.live->windows, REASON_END);
    windows_finish(trial.whole->windows, REASON_END);
    take_rows(&trial);
    compare_with_whole(&trial);
    rig_free(trial.live);
    rig_free(trial.whole);
    free(trial.last.items);
    free(trial.options);
    free(whole);
    free(job);
}

int main(int count, char **arguments) {
    Random random = random_seeded();
    for (long jobs = count > 1 ? strtol(arguments[1], NULL, 10) : USUAL_JOBS; jobs > 0; jobs--)
        run_trial(&random);
    return 0;
}
