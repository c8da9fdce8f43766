// The event clock of -t, and the line behind it up to which windows are closed.
#pragma once

#include "base/codec.h"
#include "job.h"

// A timestamp that is further in the future than this moves no clock.
#define FURTHEST_AHEAD (5 * MINUTE)

// When windows are closed.
typedef enum {
    JUDGE_AT_END,   // only the end of input closes windows
    JUDGE_AT_PAUSE, // once, at the end of a --state run over files
    JUDGE_FIXED,    // at each record, by --lateness
    JUDGE_ADAPTIVE, // at each record, by the lag seen so far, and holding old windows back
} Judging;

typedef struct {
    Judging judging;
    Instant lateness;
    Instant closed; // windows that end at or before this are closed; it never goes back
    Instant now;    // LONG_AGO until the first timestamp
    Instant newest; // which may be a little ahead of the wall clock, as `now` may not
    Instant wall;
    Instant started;
    // Windows that ended before the run began are held back until a current one closes. This is the end of the first.
    Instant first_live_end;
    Instant silence;  // of the present silence, how much has been added to `now`
    Instant heard_at; // the wall time up to which `now` accounts for records and silence
    bool heard;       // a timestamp, in this run
    bool in_backlog;  // input that was waiting is being read, in any order, so nothing closes
} EventClock;

EventClock event_clock_new(const Job *job, Instant wall, bool live);

// These three may move `closed`.
void event_clock_observe(EventClock *clock, Instant time);
void event_clock_advance(EventClock *clock, Instant wall, Instant silence);
void event_clock_pause(EventClock *clock);

// Whether windows that ended before the run began are still held back.
bool event_clock_holds_old_windows(const EventClock *clock);

// Tells of a window that has a record.
static inline void event_clock_expect(EventClock *clock, Instant end) {
    if (end > clock->started)
        clock->first_live_end = LESSER(clock->first_live_end, end);
}

// The further silence after which `closed` reaches `due`.
Instant event_clock_wait(const EventClock *clock, Instant due, Instant silence);

void event_clock_save(const EventClock *clock, Bytes *out);
void event_clock_load(EventClock *clock, Decoder *in);

// Takes an instant, or LONG_AGO, and fails on one that no calendar holds.
Instant take_instant(Decoder *in);

// A span is saved as its start and its length.
void put_span(Bytes *out, Span span);
Span take_span(Decoder *in);
