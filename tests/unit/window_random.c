// Random jobs on random streams, against the model.
//
// usage: window_random [JOBS]
#include "tests/unit/window_model.h"

enum { USUAL_JOBS = 1000, MOST_STEPS = 150 };

typedef struct {
    const char *options;
    const char *zone, *from; // shortly before the zone's clock changes
    Instant step;            // about how far apart records are
} Shape;

static const Shape CALENDARS[] = {
    {"-w 1s", "UTC", "2024-05-01T10:00Z", SECOND / 2},
    {"-w 10s", "UTC", "1969-12-31T23:59:30Z", 2 * SECOND},
    {"-w 3s --slide 1s", "UTC", "2024-05-01T10:00Z", SECOND},
    {"-w 24s --slide 2s", "UTC", "2024-05-01T10:00Z", 2 * SECOND},
    {"-w 7s --slide 3s", "UTC", "2024-05-01T10:00Z", SECOND},
    {"-w 11m --slide 2m", "Asia/Kathmandu", "2024-05-01T10:00Z", MINUTE},
    {"-w 1h", "Europe/Berlin", "2024-10-26T22:00Z", 20 * MINUTE},
    {"-w 2h", "Australia/Lord_Howe", "2024-10-05T12:00Z", 20 * MINUTE},
    {"-w 3h --slide 30m", "Europe/Berlin", "2024-10-26T22:00Z", 20 * MINUTE},
    {"-w 100m --slide 45m", "America/New_York", "2024-03-10T04:00Z", 20 * MINUTE},
    {"-w 1d", "America/Havana", "2020-10-30T00:00Z", 6 * HOUR},
    {"-w 1d --slide 5h", "America/Sao_Paulo", "2018-11-02T00:00Z", 4 * HOUR},
    {"-w 1w --slide 1d", "Pacific/Apia", "2011-12-24T00:00Z", 12 * HOUR},
    {"-w 1d --offset 150m", "Europe/Berlin", "2024-03-28T00:00Z", 6 * HOUR},
    {"-w 1mo --slide 1w", "Europe/Berlin", "2024-01-20T00:00Z", 4 * DAY},
};

static const Shape GAPS[] = {
    {"--gap 2s", "UTC", "2024-05-01T10:00Z", SECOND},
    {"--gap 1s", "UTC", "2024-05-01T10:00Z", 2 * SECOND},
    {"--gap 6m", "Europe/Berlin", "2024-10-27T00:30Z", 2 * MINUTE},
};

static const Shape ARRIVALS[] = {
    {"-b 0", "UTC", "2024-05-01T10:00Z", SECOND},
    {"-w 3s", "UTC", "2024-05-01T10:00Z", SECOND},
    {"--gap 2s -w 5s", "UTC", "2024-05-01T10:00Z", SECOND},
};

typedef struct {
    Random *random;
    Bytes options;
    Instant step, latest; // the records' time, but for disorder
    Instant disorder;
    int groups, records;
    Rig *rig;
    Model model;
    uint64_t counted, resumptions;
} Trial;

static bool one_in(Trial *trial, uint64_t count) {
    return random_below(trial->random, count) == 0;
}

static int from_to(Trial *trial, int least, int most) {
    return least + (int)random_below(trial->random, (uint64_t)(most - least) + 1);
}

// Mostly whole quarters of a step, and otherwise a nanosecond more, so that bounds are often met and just missed.
static Instant up_to(Trial *trial, Instant most) {
    return from_to(trial, 0, (int)(most * 4 / trial->step)) * (trial->step / 4) + one_in(trial, 20);
}

static void choose_triggers(Trial *trial, bool may_limit_buffer, bool may_batch) {
    if (one_in(trial, 2))
        return;
    // Sliding windows share their panes until a limit could fire.
    if (one_in(trial, 2)) {
        if (one_in(trial, 2))
            bytes_format(&trial->options, " --max-groups %d", from_to(trial, 5, 150));
        if (one_in(trial, 2))
            bytes_format(&trial->options, " -c %d", from_to(trial, 4, 25));
        if (one_in(trial, 2))
            bytes_format(&trial->options, " --max-bytes %d", from_to(trial, 200, 3000));
        return;
    }
    if (one_in(trial, 3))
        bytes_format(&trial->options, " -c %d", from_to(trial, 1, 6));
    if (may_limit_buffer && one_in(trial, 4))
        bytes_format(&trial->options, " -b %d", from_to(trial, 1, 6));
    if (one_in(trial, 3))
        bytes_format(&trial->options, " --max-bytes %d", from_to(trial, 50, 400));
    if (one_in(trial, 3))
        bytes_format(&trial->options, " --max-groups %d", from_to(trial, 1, 12));
    if (may_batch && one_in(trial, 3))
        bytes_format(&trial->options, " --batch v%s%s", one_in(trial, 3) ? " --discard newValue==3" : "",
                     one_in(trial, 3) ? " --signal s" : "");
}

static Shape choose_job(Trial *trial) {
    int kind = from_to(trial, 0, 9);
    bool aligned = kind < 6, gap = !aligned && kind < 9;
    Shape shape = aligned ? RANDOM_PICK(trial->random, CALENDARS)
                  : gap   ? RANDOM_PICK(trial->random, GAPS)
                          : RANDOM_PICK(trial->random, ARRIVALS);
    Bytes *options = &trial->options;
    bytes_format(options, "%s -g k --where !f -o %s", shape.options,
                 one_in(trial, 3) ? "collect_field(id)" : "count(),sum(id),first(id),last(id)");
    if (strcmp(shape.zone, "UTC") != 0)
        bytes_format(options, " --tz %s", shape.zone);
    bool timed = (aligned || gap) && !one_in(trial, 6), fill = aligned && one_in(trial, 3);
    bytes_format(options, "%s%s", timed ? " -t t" : aligned ? " --align" : "", fill ? " --fill" : "");
    if (timed && one_in(trial, 2))
        bytes_format(options, " --lateness %jdms", (intmax_t)(from_to(trial, 0, 8) * shape.step / 2 / MILLISECOND));
    else if (timed && one_in(trial, 6))
        bytes_append_string(options, " --lateness end");
    choose_triggers(trial, aligned || gap, !fill);
    return shape;
}

static int compare_empty_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;
    return a->span.start != b->span.start ? ORDER_OF(a->span.start, b->span.start) : ORDER_OF(a->group, b->group);
}

// Where an empty row stands among the rows of its window is left open, so they are moved to the end.
static void normalize(Rows *rows) {
    Rows empty = {0};
    size_t kept = 0;
    uint64_t last_round = 0;
    for (size_t i = 0; i < rows->count; i++) {
        Row row = rows->items[i];
        row.round = row.records > 0 && kept > 0 && row.round != last_round;
        if (row.records == 0) {
            LIST_ADD(empty, row);
            continue;
        }
        last_round = rows->items[i].round;
        rows->items[kept++] = row;
    }
    if (empty.count > 0) {
        qsort(empty.items, empty.count, sizeof(Row), compare_empty_rows);
        memcpy(rows->items + kept, empty.items, empty.count * sizeof(Row));
    }
    free(empty.items);
}

static void describe(Bytes *out, const Rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        const Row *row = &rows->items[i];
        timestamp_write(out, row->span.start);
        bytes_push(out, ' ');
        timestamp_write(out, row->span.end);
        bytes_format(out, " group %d batch %d %s %s, %ju records %016jx%s\n", row->group, row->batch,
                     reason_name(row->reason), mark_name(row->mark), (uintmax_t)row->records, (uintmax_t)row->results,
                     row->round ? ", a new round" : "");
    }
}

// Compares the rows since the last call, and returns how many there were.
static size_t compare_rows(Trial *trial) {
    Rows *actual = &trial->rig->rows, *expected = &trial->model.rows;
    for (size_t i = 0; i < actual->count; i++) {
        const Row *row = &actual->items[i];
        trial->counted += row->records;
        CHECK(i == 0 || row[-1].round != row->round || row[-1].span.start <= row->span.start, "%s: out of order",
              trial->options.data);
    }
    Bytes got = {0}, wanted = {0};
    normalize(actual);
    normalize(expected);
    describe(&got, actual);
    describe(&wanted, expected);
    CHECK(text_equal(bytes_text(&got), bytes_text(&wanted)), "%s, after %d records, gave\n%sand not\n%s",
          trial->options.data, trial->records, got.data, wanted.data);
    bytes_free(&got);
    bytes_free(&wanted);
    size_t count = actual->count;
    actual->count = expected->count = 0;
    return count;
}

static size_t pass(Trial *trial, Instant elapsed, bool silent) {
    rig_pass(trial->rig, elapsed, silent);
    model_advance(&trial->model, trial->rig->now, trial->rig->silence);
    return compare_rows(trial);
}

// Sleeps for as long as windows_wait says each time. A deadline may be early once for each record that put it off, or
// once for each window of a record that was flushed early.
static void keep_silent(Trial *trial, Instant left) {
    trial->latest += left;
    uint64_t idle_wakes = 0;
    if (rig_wait(trial->rig) <= 0)
        pass(trial, 0, true);
    while (left > 0) {
        Instant wait = rig_wait(trial->rig), slept = LESSER(wait, left);
        CHECK(wait > 0, "%s: it spins", trial->options.data);
        CHECK(pass(trial, slept - 1, true) == 0, "%s: it wakes late", trial->options.data);
        idle_wakes += pass(trial, 1, true) == 0;
        left -= slept;
        CHECK(idle_wakes <= trial->model.placings + 2, "%s: it wakes for nothing", trial->options.data);
    }
}

static Instant choose_time(Trial *trial) {
    if (!trial->rig->job.fill && one_in(trial, 100))
        return trial->rig->now.wall + RANDOM_PICK(trial->random, ((Instant[]){5 * MINUTE, 5 * MINUTE + 1, 9000 * DAY}));
    if (one_in(trial, 50))
        return trial->latest + up_to(trial, 8 * trial->step);
    return trial->latest - (one_in(trial, 3) ? up_to(trial, trial->disorder) : 0);
}

static void read_record(Trial *trial) {
    Event event = {.id = ++trial->records, .group = from_to(trial, 0, trial->groups - 1), .time = choose_time(trial)};
    event.value = one_in(trial, 5) ? from_to(trial, 0, DISCARDED_VALUE) : 1;
    event.signal = one_in(trial, 6);
    event.filtered = one_in(trial, 10);
    char *members = text_format("\"id\":%d,\"k\":%d,\"v\":%s,\"s\":%s,\"f\":%s", event.id, event.group,
                                (const char *[]){"null", "1", "2", "3"}[event.value], event.signal ? "true" : "false",
                                event.filtered ? "true" : "false");
    event.size = rig_read(trial->rig, event.time, members);
    free(members);
    model_read(&trial->model, &event);
    compare_rows(trial);
}

// A peek shows what a flush would write at that moment, but for late rows.
static void peek_and_flush(Trial *trial) {
    Rig *rig = trial->rig;
    windows_peek(rig->windows);
    Rows peeked = rig->rows;
    rig->rows = (Rows){0};
    windows_flush(rig->windows, REASON_SIGNAL);
    size_t count = 0;
    for (size_t i = 0; i < rig->rows.count; i++) {
        const Row *row = &rig->rows.items[i];
        if (row->mark == MARK_LATE || row->records == 0)
            continue;
        while (count < peeked.count && peeked.items[count].records == 0)
            count++;
        const Row *seen = count < peeked.count ? &peeked.items[count++] : NULL;
        CHECK(seen && seen->mark == MARK_PARTIAL && seen->group == row->group && seen->batch == row->batch &&
                  seen->span.start == row->span.start && seen->results == row->results,
              "%s: a peek differs from the flush", trial->options.data);
    }
    for (; count < peeked.count; count++)
        CHECK(peeked.items[count].records == 0, "%s: a peek shows too much", trial->options.data);
    free(peeked.items);
}

// A new run has a steady clock of its own, and holds old windows back anew.
static bool can_resume(const Job *job) {
    return job->time ? job->lateness_kind != LATENESS_DEFAULT : job->windows == WINDOWS_ALIGNED;
}

static void take_step(Trial *trial) {
    Rig *rig = trial->rig;
    if (one_in(trial, 8)) {
        Instant usual = up_to(trial, 6 * trial->step);
        keep_silent(trial, RANDOM_PICK(trial->random, ((Instant[]){99 * MILLISECOND, 5 * SECOND, usual, 3 * usual})));
    } else if (one_in(trial, 60)) {
        peek_and_flush(trial);
        model_close(&trial->model, NEVER, REASON_SIGNAL);
        compare_rows(trial);
    } else if (one_in(trial, 30)) {
        windows_peek(rig->windows);
        rig->rows.count = 0;
    } else if (can_resume(&rig->job) && one_in(trial, 30)) {
        rig_resume(rig);
        trial->resumptions++;
        pass(trial, 0, false);
    } else if (one_in(trial, 100)) {
        rig->now.wall += up_to(trial, 6 * trial->step) - 3 * trial->step;
        pass(trial, 0, false);
    } else {
        Instant elapsed = up_to(trial, trial->step);
        trial->latest += elapsed;
        pass(trial, one_in(trial, 5) ? 0 : elapsed, false);
        do
            read_record(trial);
        while (one_in(trial, 3));
    }
}

static void run_trial(Random *random) {
    Trial trial = {.random = random};
    Shape shape = choose_job(&trial);
    trial.step = shape.step;
    trial.latest = instant_of(shape.from);
    trial.groups = from_to(&trial, 1, GROUPS);
    trial.disorder = RANDOM_PICK(random, ((int[]){0, 2, 8, 30})) * shape.step;
    bool live = !one_in(&trial, 5);
    Instant started = trial.latest + RANDOM_PICK(random, ((int[]){0, 0, 10, 1000})) * shape.step;
    Rig *rig = trial.rig = rig_new(bytes_text(&trial.options).data, started, live);
    trial.model = model_new(&rig->job, started, live);
    for (int steps = from_to(&trial, 0, MOST_STEPS); steps > 0; steps--)
        take_step(&trial);
    // A run that fails frees its buffers unflushed.
    if (!one_in(&trial, 10)) {
        windows_finish(rig->windows, REASON_END);
        model_close(&trial.model, NEVER, REASON_END);
        compare_rows(&trial);
        CHECK(trial.counted == trial.model.placings, "%s: records vanished", trial.options.data);
    }
    uint64_t notes = rig->notices[NOTICE_LATE];
    CHECK(rig->late_before + windows_counts(rig->windows).late == trial.model.late &&
              rig->rejected == trial.model.rejected && (notes > 0) == (trial.model.late > 0) &&
              notes <= trial.resumptions + 1,
          "%s: the counts differ", trial.options.data);
    model_free(&trial.model);
    rig_free(rig);
    bytes_free(&trial.options);
}

int main(int count, char **arguments) {
    Random random = random_seeded();
    for (long jobs = count > 1 ? strtol(arguments[1], NULL, 10) : USUAL_JOBS; jobs > 0; jobs--)
        run_trial(&random);
    return 0;
}
