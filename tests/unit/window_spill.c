// Counts, limits and timers flush the same buffers in the same order, whether those are in memory or on disk, and
// however time passes and the run is resumed or signalled. Once input has been silent for a while, none is overdue.
#include "tests/unit/window_rig.h"

#include "base/scratch.h"

enum { TRIALS = 150, STEPS = 300 };

static const char *const TRIGGERS[] = {"-w 20ms", "-w 5ms -c 3", "-w 9ms --max-bytes 200", "-c 4",
                                       "-w 1s --max-buffer 9"};
static const char *const BOUNDS[] = {"1K", "4K"};

typedef struct {
    Rig *rig;
    size_t rows_after_silences; // added up
    bool has_spilled;
} Outcome;

static void take_step(Outcome *outcome, Random *random) {
    Rig *rig = outcome->rig;
    uint64_t choice = random_below(random, 200);
    if (choice == 0) {
        windows_flush(rig->windows, REASON_SIGNAL);
    } else if (choice < 3) {
        windows_catch_up(rig->windows);
        rig_resume(rig);
        rig_pass(rig, 0, false);
    } else if (choice < 6) {
        rig_pass(rig, HOUR, true);
        outcome->rows_after_silences += rig->rows.count;
    } else if (choice < 60) {
        rig_pass(rig, (Instant)random_below(random, 3) * MILLISECOND / 20 << random_below(random, 6), false);
    } else {
        char *members = text_format("\"k\":%d,\"x\":%d", (int)random_below(random, 10), (int)random_below(random, 500));
        rig_read(rig, rig->now.wall, members);
        windows_keep_to_budget(rig->windows);
        free(members);
    }
    outcome->has_spilled |= scratch_is_in_use();
}

static Outcome run_job(const char *trigger, const char *bound, Random random) {
    char *options = text_format("%s -g k -o sum(x),collect_field(x),increase(x) --memory %s", trigger, bound);
    Outcome outcome = {.rig = rig_new(options, instant_of("2024-05-01T10:00Z"), true)};
    for (int step = 0; step < STEPS; step++)
        take_step(&outcome, &random);
    windows_finish(outcome.rig->windows, REASON_END);
    free(options);
    return outcome;
}

// A timer's row ends when it is flushed, and on disk that is the very moment at which it runs out.
static bool is_same_row(const Row *a, const Row *b) {
    return a->group == b->group && a->reason == b->reason && a->records == b->records && a->results == b->results &&
           a->span.start == b->span.start &&
           (a->reason == REASON_WINDOW ? a->span.end >= b->span.end : a->span.end == b->span.end);
}

int main(void) {
    Random random = random_seeded();
    int spilled = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const char *trigger = RANDOM_PICK(&random, TRIGGERS), *bound = RANDOM_PICK(&random, BOUNDS);
        Random steps = {random_next(&random)};
        Outcome in_memory = run_job(trigger, "1G", steps), on_disk = run_job(trigger, bound, steps);
        const Rows *expected = &in_memory.rig->rows, *rows = &on_disk.rig->rows;
        CHECK(rows->count == expected->count, "trial %d, %s: %zu rows", trial, trigger, rows->count);
        for (size_t i = 0; i < rows->count; i++)
            CHECK(is_same_row(&expected->items[i], &rows->items[i]), "trial %d, %s: row %zu", trial, trigger, i);
        CHECK(on_disk.rows_after_silences == in_memory.rows_after_silences, "trial %d, %s: overdue", trial, trigger);
        spilled += on_disk.has_spilled;
        rig_free(in_memory.rig);
        rig_free(on_disk.rig);
    }
    CHECK(spilled > TRIALS / 4, "only %d went to disk", spilled);
    return 0;
}
