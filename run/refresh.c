// Reading stops while the buffers are looked at. So a view is followed by a rest of many times its own length, and with
// very many groups views come less often than was asked.
#include "run/refresh.h"

#include "base/clock.h"
#include "report/progress.h"

#define UNASKED_PERIOD SECOND
#define FIRST_DRAWN_AFTER (500 * MILLISECOND)
#define SCREEN_CHECKED_EVERY (200 * MILLISECOND) // for a new size, or a message that has erased the table
#define RATE_MEASURED_OVER (3 * SECOND)          // at least, and at most twice that
#define QUIET_AFTER (3 * SECOND)

enum { REST_FACTOR = 9 };

Refresher refresher_new(const Job *job, Sink *sink, Instant now) {
    Reading start = {now, 0};
    Refresher refresher = {.job = job,
                           .sink = sink,
                           .on_screen = sink_has_live_table(sink),
                           .period = job->refresh ?: UNASKED_PERIOD,
                           .view_due = job->refresh ? now + job->refresh : NEVER,
                           .draw_due = NEVER,
                           .rested = now,
                           .viewed_records = UINT64_MAX,
                           .older = start,
                           .newer = start,
                           .last_growth = start};
    if (refresher.on_screen) {
        progress_end();
        refresher.view_due = now + LESSER(refresher.period, FIRST_DRAWN_AFTER);
    }
    return refresher;
}

// Returns how long it took.
static Instant take_view(Refresher *refresher, Windows *windows) {
    Instant start = clock_monotonic();
    windows_catch_up(windows);
    sink_begin_view(refresher->sink);
    windows_peek(windows);
    sink_end_view(refresher->sink);
    return clock_monotonic() - start;
}

static void describe_input(const Refresher *refresher, Instant now, Bytes *out) {
    Reading latest = refresher->last_growth;
    Instant quiet = now - latest.time, measured = refresher->newer.time - refresher->older.time;
    write_count(out, refresher->viewed_records, "record");
    if (quiet >= QUIET_AFTER) {
        bytes_append_string(out, STATUS_SEPARATOR "none for ");
        duration_write(out, quiet - quiet % (quiet < 2 * MINUTE ? SECOND : MINUTE));
    } else if (measured > 0) {
        Instant rate = ((refresher->newer.records - refresher->older.records) * SECOND + measured / 2) / measured;
        bytes_append_string(out, rate ? STATUS_SEPARATOR : STATUS_SEPARATOR "under ");
        write_count(out, (uint64_t)GREATER(rate, 1), NULL);
        bytes_append_string(out, " a second");
    }
}

static void draw(Refresher *refresher, Reading now) {
    if (now.time - refresher->newer.time >= RATE_MEASURED_OVER) {
        refresher->older = refresher->newer;
        refresher->newer = now;
    }
    Bytes status = {0};
    describe_input(refresher, now.time, &status);
    sink_draw_live_table(refresher->sink, bytes_text(&status).data);
    bytes_free(&status);
    refresher->draw_due = now.time + SCREEN_CHECKED_EVERY;
}

void refresher_update(Refresher *refresher, Windows *windows, Instant now, uint64_t records) {
    if (refresher->view_due == NEVER)
        return;
    if (records > refresher->last_growth.records)
        refresher->last_growth = (Reading){now, records};
    // Buffers that have been flushed must leave the screen at once.
    bool flushed = sink_buffers_taken(refresher->sink) != refresher->viewed_buffers;
    if (flushed && refresher->draw_due != NEVER)
        refresher->view_due = LESSER(refresher->view_due, refresher->rested);
    if (now >= refresher->view_due) {
        bool unchanged = refresher->on_screen && !flushed && records == refresher->viewed_records;
        refresher->rested = now + (unchanged ? 0 : (1 + REST_FACTOR) * take_view(refresher, windows));
        refresher->view_due = GREATER(now + refresher->period, refresher->rested);
        refresher->viewed_records = records;
        refresher->viewed_buffers = sink_buffers_taken(refresher->sink);
        if (refresher->on_screen)
            refresher->draw_due = now;
    }
    if (now >= refresher->draw_due)
        draw(refresher, (Reading){now, records});
}

// The buffers that --state keeps open are not written, so the table that stays must show them as they are now.
void refresher_end(Refresher *refresher, Windows *windows) {
    const Job *job = refresher->job;
    if (refresher->draw_due != NEVER && job->state && !job->drain && !job->peek && job_has_trigger(job))
        take_view(refresher, windows);
    refresher->view_due = refresher->draw_due = NEVER;
}

Instant refresher_due(const Refresher *refresher) {
    return LESSER(refresher->view_due, refresher->draw_due);
}
