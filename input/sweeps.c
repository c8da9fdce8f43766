#include "input/sweeps.h"

#include "input/lineup.h"
#include "input/watch.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    // The time from one inspection to the next, as a multiple of what one takes
    SPACING_WHEN_CHANGED = 10,
    SPACING_WHEN_POLLING = 200,
    SPACING_WHEN_WATCHING = 500, // a file system may not report changes, as NFS does not those of other machines
    MOST_SWEEPS = 200,           // without --follow
    DESCRIPTORS_LEFT_FREE = 64,
};

// Lines that come within this time are read together.
#define SHORTEST_PAUSE (5 * MILLISECOND)
#define PAUSE_FOR_ROTATION (20 * MILLISECOND)

// How much spacing may be owed.
#define LONGEST_BURST (5 * SECOND)

typedef struct {
    int number;
    Position *position;
    bool was_written;
} Watched;

struct Sweeps {
    const Job *job;
    Clock *clock;
    Inspection inspection;
    uint64_t inspection_count;
    Instant inspected, inspection_cost; // when the last inspection ended, and how long it took
    Instant inspection_due, rested;     // no sweep begins before the second
    Instant began;                      // the last sweep
    Instant paid_off; // when the inspections so far would have ended, had each been followed by its full spacing
    bool is_behind, was_inspection; // of the last sweep
    // For --follow
    int watch, highest_watch;
    bool is_polling;
    LIST(Watched) watched; // by number
    bool has_writes;
    size_t most_held;
};

Sweeps *sweeps_new(Positions *positions, Faults *faults, Clock *clock) {
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    Sweeps *sweeps = allocate(sizeof *sweeps);
    *sweeps = (Sweeps){.job = faults->job,
                       .clock = clock,
                       .inspection.planner = {.positions = positions, .faults = faults},
                       .is_behind = true,
                       .watch = faults->job->follow ? watch_open() : -1,
                       .most_held = (descriptors.rlim_cur - LESSER(descriptors.rlim_cur, DESCRIPTORS_LEFT_FREE)) / 2};
    return sweeps;
}

void sweeps_free(Sweeps *sweeps) {
    watch_close(sweeps->watch);
    inspection_free(&sweeps->inspection);
    free(sweeps->watched.items);
    free(sweeps);
}

static Instant within(Instant time, Instant least, Instant most) {
    return LESSER(GREATER(time, least), most);
}

// Changes that come in a burst are seen at once. Only if they go on are inspections spaced out.
static void inspect_after(Sweeps *sweeps, Instant least_pause) {
    Instant due =
        within(sweeps->paid_off - LONGEST_BURST, sweeps->inspected + least_pause, sweeps->inspected + SECOND / 2);
    sweeps->inspection_due = LESSER(sweeps->inspection_due, due);
}

void sweeps_hurry(Sweeps *sweeps) {
    sweeps->inspection_due = sweeps->rested = 0;
    sweeps->is_behind = true;
}

// Watching

// What happened before the watch was there would go unnoticed, so a new one calls for another inspection.
static void note_watch(Sweeps *sweeps, int number) {
    sweeps->is_polling |= number < 0 && errno != ENOENT && errno != ENOTDIR;
    if (number > sweeps->highest_watch)
        inspect_after(sweeps, SHORTEST_PAUSE);
    sweeps->highest_watch = GREATER(sweeps->highest_watch, number);
}

static int compare_watched(const void *a, const void *b) {
    return ORDER_OF(((const Watched *)a)->number, ((const Watched *)b)->number);
}

static bool is_followed(const Position *position) {
    return position->taken && position->role == ROLE_READ && !position->packed && position->stamp.inode &&
           !position->retired;
}

static void watch_files(Sweeps *sweeps) {
    const Inspection *inspection = &sweeps->inspection;
    sweeps->is_polling = false;
    for (size_t i = 0; i < inspection->folders.count; i++)
        note_watch(sweeps, watch_folder(sweeps->watch, inspection->folders.items[i]));
    sweeps->watched.count = 0;
    for (size_t i = 0; i < inspection->planner.positions->all.count; i++) {
        Position *position = inspection->planner.positions->all.items[i];
        if (is_followed(position) && position->watch <= 0)
            note_watch(sweeps, position->watch = watch_file(sweeps->watch, position->name));
        if (position->watch > 0 && (is_followed(position) || position->held >= 0))
            LIST_ADD(sweeps->watched, (Watched){position->watch, position, false});
        else
            position->watch = 0;
    }
    if (sweeps->watched.count > 1)
        qsort(sweeps->watched.items, sweeps->watched.count, sizeof(Watched), compare_watched);
    sweeps->has_writes = false;
}

// Logs are kept open as far as descriptors allow, so that one can be read to its end even if it is deleted.
static void hold_logs(const Sweeps *sweeps) {
    const Positions *positions = sweeps->inspection.planner.positions;
    size_t held = 0;
    for (size_t i = 0; i < positions->all.count; i++)
        held += positions->all.items[i]->held >= 0;
    for (size_t i = 0; i < positions->all.count && held < sweeps->most_held; i++) {
        Position *position = positions->all.items[i];
        if (position->held < 0 && position->is_log && is_followed(position)) {
            position->held = stamp_open(position->name, &position->stamp);
            held += position->held >= 0;
        }
    }
}

static void on_write(void *context, int number) {
    Sweeps *sweeps = context;
    Watched *watched = sweeps->watched.count == 0 ? NULL
                                                  : bsearch(&(Watched){.number = number}, sweeps->watched.items,
                                                            sweeps->watched.count, sizeof(Watched), compare_watched);
    if (watched)
        watched->was_written = sweeps->has_writes = true;
    else
        watch_remove(sweeps->watch, number);
}

// Planning

static void plan_by_inspection(Sweeps *sweeps, Sources *sweep) {
    Moment began = clock_read(sweeps->clock);
    Instant cpu_time = clock_thread_time();
    *sweep = inspection_plan(&sweeps->inspection, began.wall);
    sweeps->inspection_count++;
    sweeps->inspected = clock_read(sweeps->clock).steady;
    sweeps->inspection_cost = clock_thread_time() - cpu_time;
    sweeps->inspection_due = NEVER;
    sweeps->paid_off = within(sweeps->paid_off, began.steady, began.steady + LONGEST_BURST) +
                       sweeps->inspection_cost * SPACING_WHEN_CHANGED;
    if (sweeps->job->follow) {
        hold_logs(sweeps);
        watch_files(sweeps);
        Instant pause = sweeps->is_polling
                            ? within(sweeps->inspection_cost * SPACING_WHEN_POLLING, 50 * MILLISECOND, SECOND)
                            : within(sweeps->inspection_cost * SPACING_WHEN_WATCHING, SECOND, MINUTE);
        sweeps->inspection_due = LESSER(sweeps->inspection_due, sweeps->inspected + pause);
    }
    if (sweeps->inspection.has_put_off)
        inspect_after(sweeps, PAUSE_FOR_ROTATION);
}

static void plan_for_writes(Sweeps *sweeps, Sources *sweep) {
    for (Watched *watched = sweeps->watched.items; watched < LIST_END(sweeps->watched); watched++) {
        if (watched->was_written && !plan_growth(watched->position, sweep)) {
            inspect_after(sweeps, SHORTEST_PAUSE);
            sweeps->is_behind = true;
        }
        watched->was_written = false;
    }
    sweeps->has_writes = false;
}

bool sweeps_begin(Sweeps *sweeps, Sources *sweep) {
    Instant now = clock_read(sweeps->clock).steady;
    if (now < sweeps->rested)
        return false;
    sweeps->rested = 0;
    if (watch_take_changes(sweeps->watch, on_write, sweeps)) {
        inspect_after(sweeps, SHORTEST_PAUSE);
        sweeps->is_behind = true;
    }
    sweeps->was_inspection = now >= sweeps->inspection_due;
    if (sweeps->was_inspection)
        plan_by_inspection(sweeps, sweep);
    else if (sweeps->has_writes)
        plan_for_writes(sweeps, sweep);
    else
        return false;
    sweeps->began = now;
    return true;
}

void sweeps_end(Sweeps *sweeps, Sources *sweep) {
    Moment now = clock_read(sweeps->clock);
    if (sweep->count > 0 && now.steady - sweeps->began > TIME_TO_REACT)
        sweeps->inspection.busy_until = now.wall;
    const Source *disturbed = NULL;
    for (size_t i = 0; i < sweep->count; i++)
        disturbed = sweep->items[i].is_disturbed ? &sweep->items[i] : disturbed;
    if (disturbed)
        inspect_after(sweeps, SHORTEST_PAUSE);
    if (sweeps->was_inspection && sweeps->inspection_due != 0)
        sweeps->is_behind =
            sweeps->job->follow ? sweeps->inspection.waiting_since != 0 : sweeps->inspection.has_put_off;
    sweeps->is_behind |= disturbed != NULL;
    if (!sweeps->job->follow && sweeps->is_behind && sweeps->inspection_count >= MOST_SWEEPS) {
        faults_left_out(sweeps->inspection.planner.faults,
                        "the files kept changing, so some of their lines are left for the next run");
        sweeps->is_behind = false;
    }
    if (sweeps->job->follow && sweeps->inspection_due != 0)
        sweeps->rested = now.steady + SHORTEST_PAUSE;
    sources_free(sweep);
    *sweep = (Sources){0};
}

Sources sweeps_last_lines(const Sweeps *sweeps) {
    return plan_last_lines(sweeps->inspection.planner.positions);
}

Instant sweeps_due(const Sweeps *sweeps) {
    return sweeps->rested ? sweeps->rested : sweeps->inspection_due;
}

int sweeps_fd(const Sweeps *sweeps) {
    return sweeps->rested ? -1 : sweeps->watch;
}

bool sweeps_are_behind(const Sweeps *sweeps) {
    return sweeps->is_behind;
}
