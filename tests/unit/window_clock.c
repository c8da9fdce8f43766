// Stories in made-up time, each of one promise that would take minutes or years to watch.
#include "tests/unit/window_rig.h"

// A whole minute, and a whole hour.
#define NOON ((Instant)1714564800 * SECOND)

static void read_one(Rig *rig, Instant time) {
    rig_pass(rig, 0, false);
    rig_read(rig, time, "\"k\":1");
}

static void read_filtered(Rig *rig, Instant time) {
    rig_pass(rig, 0, false);
    rig_read(rig, time, "\"k\":null");
}

// Checks the rows since the last call, each as the seconds from noon to its start, its records and its reason.
#define EXPECT(rig, expected) expect(rig, expected, __LINE__)
static void expect(Rig *rig, const char *expected, int line) {
    Bytes rows = {0};
    for (size_t i = 0; i < rig->rows.count; i++) {
        const Row *row = &rig->rows.items[i];
        bytes_format(&rows, "%s%jd %ju %s", i ? ", " : "", (intmax_t)((row->span.start - NOON) / SECOND),
                     (uintmax_t)row->records, reason_name(row->reason));
    }
    CHECK(text_equal(bytes_text(&rows), text_of(expected)), "line %d: the rows are \"%s\"", line, rows.data);
    rig->rows.count = 0;
    bytes_free(&rows);
}

// The rows come after exactly this much more silence, and windows_wait knows it.
#define EXPECT_AFTER(rig, silence, expected) expect_after(rig, silence, expected, __LINE__)
static void expect_after(Rig *rig, Instant silence, const char *expected, int line) {
    CHECK(rig_wait(rig) == silence, "line %d: it waits %jd ns", line, (intmax_t)rig_wait(rig));
    rig_pass(rig, silence - 1, true);
    expect(rig, "", line);
    rig_pass(rig, 1, true);
    expect(rig, expected, line);
}

#define EXPECT_AT_END(rig, expected) (windows_finish((rig)->windows, REASON_END), EXPECT(rig, expected), rig_free(rig))

static void no_pause_closes_an_old_window(void) {
    Rig *rig = rig_new("-t t -w 1m", NOON + DAY, true);
    read_one(rig, NOON + HOUR);
    read_one(rig, NOON);
    CHECK(rig_wait(rig) == NEVER, "no timer is needed");
    rig_pass(rig, 2 * DAY, true);
    read_one(rig, NOON);
    CHECK(windows_held(rig->windows) == 2, "two windows wait");
    EXPECT_AT_END(rig, "0 2 end, 3600 1 end");
}

static void a_window_of_filtered_records_releases_the_old_ones(void) {
    Rig *rig = rig_new("-t t --gap 1m --where k", NOON, true);
    read_one(rig, NOON - HOUR);
    read_filtered(rig, NOON);
    CHECK(windows_held(rig->windows) == 1, "a session waits");
    EXPECT_AFTER(rig, 65 * SECOND + 1, "-3600 1 window");
    CHECK(windows_held(rig->windows) == 0, "none waits");
    EXPECT_AT_END(rig, "");
}

static void nothing_closes_in_a_backlog(const char *options) {
    Rig *rig = rig_new(options, NOON + DAY, true);
    windows_begin_backlog(rig->windows);
    read_one(rig, NOON);
    read_one(rig, NOON + HOUR);
    rig_pass(rig, HOUR, true);
    CHECK(rig_wait(rig) == NEVER, "no timer is needed");
    read_one(rig, NOON);
    EXPECT(rig, "");
    windows_end_backlog(rig->windows, true);
    EXPECT(rig, "0 2 window");
    EXPECT_AFTER(rig, 65 * SECOND, "3600 1 window");
    EXPECT_AT_END(rig, "");
}

static void a_live_run_with_a_state_closes_windows_as_it_goes(void) {
    Rig *rig = rig_new("-t t -w 1m --state unused", NOON, true);
    read_one(rig, NOON);
    EXPECT_AFTER(rig, 65 * SECOND, "0 1 window");
    EXPECT_AT_END(rig, "");
}

static void filling_by_arrival_starts_with_the_run(void) {
    Rig *rig = rig_new("-w 1m --fill", NOON + SECOND, true);
    EXPECT_AFTER(rig, 59 * SECOND, "0 0 window");
    EXPECT_AFTER(rig, MINUTE, "60 0 window");
    EXPECT_AT_END(rig, "");
}

static void old_windows_wait_for_a_current_one(void) {
    Rig *rig = rig_new("-t t -w 1m", NOON + 30 * SECOND, true);
    read_one(rig, NOON - HOUR);
    read_one(rig, NOON + 30 * SECOND);
    rig_pass(rig, MINUTE, false);
    read_one(rig, NOON + 65 * SECOND - 1);
    EXPECT(rig, "");
    read_one(rig, NOON + 65 * SECOND);
    EXPECT(rig, "-3600 1 window, 0 1 window");
    EXPECT_AT_END(rig, "60 2 end");
}

static void a_filled_window_is_a_later_window(void) {
    Rig *rig = rig_new("-t t -w 1m --fill --where k", NOON, true);
    read_one(rig, NOON - MINUTE);
    rig_pass(rig, 2 * MINUTE, false);
    read_filtered(rig, NOON + 65 * SECOND);
    EXPECT(rig, "-60 1 window, 0 0 window");
    EXPECT_AT_END(rig, "");
}

static void files_wait_for_their_end(void) {
    Rig *rig = rig_new("-t t -w 1m", NOON, false);
    read_one(rig, NOON);
    rig_pass(rig, DAY, false);
    read_one(rig, NOON + DAY);
    CHECK(rig_wait(rig) == NEVER, "a file needs no timer");
    EXPECT_AT_END(rig, "0 1 end, 86400 1 end");
}

static void lateness_follows_the_lag(void) {
    Rig *rig = rig_new("-t t -w 1m", NOON, true);
    read_one(rig, NOON);
    EXPECT_AFTER(rig, 65 * SECOND, "0 1 window");
    read_one(rig, NOON + 65 * SECOND);
    read_one(rig, NOON + 45 * SECOND);
    EXPECT_AFTER(rig, 55 * SECOND + 20 * SECOND, "0 1 late, 60 1 window");
    read_one(rig, NOON + 140 * SECOND);
    read_one(rig, NOON - DAY);
    EXPECT_AFTER(rig, 40 * SECOND + 10 * MINUTE, "-86400 1 late, 120 1 window");
    EXPECT_AT_END(rig, "");
}

static void short_pauses_are_no_silence(void) {
    Rig *rig = rig_new("-t t -w 1s --lateness 0", NOON + DAY, true);
    for (int i = 0; i < 100; i++) {
        read_one(rig, NOON + 950 * MILLISECOND);
        rig_pass(rig, 100 * MILLISECOND - 1, true);
    }
    read_one(rig, NOON);
    EXPECT_AFTER(rig, 100 * MILLISECOND, "0 101 window");
    CHECK(rig_wait(rig) == NEVER, "nothing is open");
    EXPECT_AT_END(rig, "");
}

static void the_clock_never_passes_the_wall_clock(void) {
    Rig *rig = rig_new("-t t -w 1m --lateness 0", NOON, true);
    read_one(rig, NOON);
    read_one(rig, NOON + 5 * MINUTE);
    read_one(rig, NOON + SECOND);
    rig_pass(rig, MINUTE - 1, false);
    EXPECT(rig, "");
    rig_pass(rig, 1, false);
    EXPECT(rig, "0 2 window");
    EXPECT_AFTER(rig, 5 * MINUTE, "300 1 window");
    EXPECT_AT_END(rig, "");
}

static void a_time_far_ahead_does_not_move_the_clock(void) {
    Rig *rig = rig_new("-t t -w 1m --lateness 0", NOON, true);
    read_one(rig, NOON + 5 * MINUTE + 1);
    CHECK(rig_wait(rig) == NEVER, "the clock has not started");
    read_one(rig, NOON - HOUR);
    rig_pass(rig, HOUR, false);
    read_one(rig, NOON - HOUR);
    EXPECT_AT_END(rig, "-3600 2 end, 300 1 end");
}

static void late_rows_do_not_wait_for_ever(void) {
    Rig *rig = rig_new("-t t -w 1m --lateness 0", NOON, true);
    read_one(rig, NOON);
    EXPECT_AFTER(rig, MINUTE, "0 1 window");
    read_one(rig, NOON);
    EXPECT_AFTER(rig, 5 * SECOND, "0 1 late");
    EXPECT_AT_END(rig, "");
}

static void a_session_closes_past_its_gap_and_lateness(void) {
    Rig *rig = rig_new("-t t --gap 1m --lateness 10s", NOON, true);
    read_one(rig, NOON);
    EXPECT_AFTER(rig, 70 * SECOND + 1, "0 1 window");
    EXPECT_AT_END(rig, "");
}

static void filling_goes_on_after_a_flush_of_the_far_future(void) {
    Rig *rig = rig_new("-t t -w 1m --fill --lateness 0", NOON, true);
    read_one(rig, NOON);
    read_one(rig, NOON + 1000 * DAY);
    windows_flush(rig->windows, REASON_SIGNAL);
    EXPECT(rig, "0 1 signal, 86400000 1 signal");
    CHECK(rig->notices[NOTICE_HOLE] == 1, "the hole is reported");
    EXPECT_AFTER(rig, 2 * MINUTE, "60 0 window");
    EXPECT_AT_END(rig, "");
}

static void timers_ignore_the_setting_of_the_clock(void) {
    Rig *rig = rig_new("-w 1m", NOON, true);
    read_one(rig, NOON);
    rig->now.wall += HOUR;
    rig_pass(rig, 0, true);
    EXPECT_AFTER(rig, MINUTE, "3600 1 window");
    EXPECT_AT_END(rig, "");
}

static uint64_t notes_after(const char *options, Instant before_input, Instant after_input) {
    Rig *rig = rig_new(options, NOON, true);
    rig_pass(rig, before_input, true);
    read_one(rig, NOON);
    rig_pass(rig, after_input, true);
    windows_finish(rig->windows, REASON_END);
    uint64_t notes = rig->notices[NOTICE_NEVER_ELAPSED];
    rig_free(rig);
    return notes;
}

static void a_window_that_never_elapsed_is_noted(void) {
    CHECK(notes_after("-w 1m", HOUR, SECOND) == 1, "for a timer");
    CHECK(notes_after("-w 1m --limit 3", 0, SECOND) == 1, "for aligned windows");
    CHECK(notes_after("-w 1m", 0, MINUTE) == 0, "it elapsed");
    CHECK(notes_after("-w 1m -c 1", 0, MINUTE) == 0, "it would have, but for the count");
    CHECK(notes_after("-w 1m -t t", 0, SECOND) == 0, "the time is the records'");
    CHECK(notes_after("--gap 1m", 0, SECOND) == 0, "there is no -w");
}

int main(void) {
    no_pause_closes_an_old_window();
    a_window_of_filtered_records_releases_the_old_ones();
    nothing_closes_in_a_backlog("-t t -w 1m");
    nothing_closes_in_a_backlog("-t t -w 1m --lateness 5s");
    a_live_run_with_a_state_closes_windows_as_it_goes();
    filling_by_arrival_starts_with_the_run();
    old_windows_wait_for_a_current_one();
    a_filled_window_is_a_later_window();
    files_wait_for_their_end();
    lateness_follows_the_lag();
    short_pauses_are_no_silence();
    the_clock_never_passes_the_wall_clock();
    a_time_far_ahead_does_not_move_the_clock();
    late_rows_do_not_wait_for_ever();
    a_session_closes_past_its_gap_and_lateness();
    filling_goes_on_after_a_flush_of_the_far_future();
    timers_ignore_the_setting_of_the_clock();
    a_window_that_never_elapsed_is_noted();
    return 0;
}
