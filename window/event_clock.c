// Three things move the clock: a newer timestamp, silence, and for a timestamp that is a little ahead, the wall clock.
// `closed` follows it at the distance of the lateness, except while old records may still be coming in any order.
#include "window/event_clock.h"

#define SHORTEST_SILENCE (100 * MILLISECOND)
#define LEAST_LATENESS (5 * SECOND)
#define MOST_LATENESS (10 * MINUTE)
#define STATE_LATENESS (5 * MINUTE)

EventClock event_clock_new(const Job *job, Instant wall, bool live) {
    EventClock clock = {.closed = LONG_AGO,
                        .now = LONG_AGO,
                        .newest = LONG_AGO,
                        .wall = wall,
                        .started = wall,
                        .first_live_end = NEVER,
                        .heard_at = wall};
    if (!job_follows_event_time(job))
        return clock;
    if (job->lateness_kind == LATENESS_GIVEN) {
        clock.judging = JUDGE_FIXED;
        clock.lateness = job->lateness;
    } else if (job->lateness_kind == LATENESS_DEFAULT && live && !job->partial && !job->merge) {
        clock.judging = JUDGE_ADAPTIVE;
        clock.lateness = LEAST_LATENESS;
    } else if (job->lateness_kind == LATENESS_DEFAULT && job->state) {
        clock.judging = JUDGE_AT_PAUSE;
    }
    return clock;
}

static void close_behind(EventClock *clock, Instant lateness) {
    if (clock->now != LONG_AGO)
        clock->closed = GREATER(clock->closed, clock->now - lateness);
}

bool event_clock_holds_old_windows(const EventClock *clock) {
    return clock->judging == JUDGE_ADAPTIVE && clock->now - clock->lateness < clock->first_live_end;
}

static void judge(EventClock *clock) {
    if (clock->judging >= JUDGE_FIXED && !clock->in_backlog && !event_clock_holds_old_windows(clock))
        close_behind(clock, clock->lateness);
}

void event_clock_observe(EventClock *clock, Instant time) {
    clock->heard = true;
    clock->heard_at = clock->wall;
    if (time > clock->newest && time <= clock->wall + FURTHEST_AHEAD) {
        clock->newest = time;
        clock->now = GREATER(clock->now, LESSER(time, clock->wall));
    }
    if (clock->judging == JUDGE_ADAPTIVE && clock->now - time > clock->lateness && !clock->in_backlog)
        clock->lateness = LESSER(clock->now - time, MOST_LATENESS);
    clock->silence = 0;
    judge(clock);
}

static void run_on(EventClock *clock, Instant elapsed) {
    if (clock->now != LONG_AGO)
        clock->now = GREATER(clock->now, LESSER(GREATER(clock->now + elapsed, clock->newest), clock->wall));
}

void event_clock_advance(EventClock *clock, Instant wall, Instant silence) {
    clock->wall = wall;
    if (silence < SHORTEST_SILENCE || clock->in_backlog)
        silence = 0;
    Instant elapsed = GREATER(silence - clock->silence, 0);
    run_on(clock, elapsed);
    clock->heard_at += elapsed;
    clock->silence = silence;
    judge(clock);
}

void event_clock_pause(EventClock *clock) {
    if (!clock->heard && clock->wall > clock->heard_at) {
        run_on(clock, clock->wall - clock->heard_at);
        clock->heard_at = clock->wall;
    }
    if (clock->judging != JUDGE_AT_END && !clock->in_backlog)
        close_behind(clock, clock->judging == JUDGE_FIXED ? clock->lateness : STATE_LATENESS);
}

static Instant wait_to_reach(const EventClock *clock, Instant due, Instant silence) {
    Instant target = due + clock->lateness;
    if (target <= clock->now)
        return 0;
    Instant silence_needed = GREATER(clock->silence + target - clock->now, SHORTEST_SILENCE);
    return GREATER(target <= clock->newest ? 0 : silence_needed - silence, target - clock->wall);
}

Instant event_clock_wait(const EventClock *clock, Instant due, Instant silence) {
    if (clock->judging == JUDGE_ADAPTIVE)
        due = GREATER(due, clock->first_live_end);
    if (clock->judging < JUDGE_FIXED || clock->now == LONG_AGO || due == NEVER || clock->in_backlog)
        return NEVER;
    return wait_to_reach(clock, due, silence);
}

Instant take_instant(Decoder *in) {
    Instant instant = take_signed(in);
    in->failed |= instant != LONG_AGO && (instant < -FURTHEST_INSTANT || instant > FURTHEST_INSTANT);
    return in->failed ? 0 : instant;
}

void put_span(Bytes *out, Span span) {
    put_signed(out, span.start);
    put_signed(out, span.end - span.start);
}

Span take_span(Decoder *in) {
    Span span = {.start = take_instant(in)};
    span.end = span.start + take_instant(in);
    in->failed |= span.start == LONG_AGO || span.end < span.start;
    return span;
}

void event_clock_save(const EventClock *clock, Bytes *out) {
    put_signed(out, clock->closed);
    put_signed(out, clock->now);
    put_signed(out, clock->newest);
    put_signed(out, clock->heard_at);
    put_signed(out, clock->judging == JUDGE_ADAPTIVE ? clock->lateness : 0);
}

void event_clock_load(EventClock *clock, Decoder *in) {
    clock->closed = take_instant(in);
    clock->now = take_instant(in);
    clock->newest = take_instant(in);
    clock->heard_at = take_instant(in);
    Instant learned_lateness = in->format >= 2 ? take_instant(in) : 0;
    if (clock->judging == JUDGE_ADAPTIVE)
        clock->lateness = GREATER(clock->lateness, LESSER(learned_lateness, MOST_LATENESS));
}
