// Three things move the clock: a newer timestamp, silence, and for a timestamp that is a little ahead, the wall clock.
// `closed` follows it at the distance of the lateness, except while a pipe may still be delivering history in any
// order.
#include "window/event_clock.h"

#define SHORTEST_SILENCE (100 * MILLISECOND)
#define FURTHEST_AHEAD (5 * MINUTE)
#define LEAST_LATENESS (5 * SECOND)
#define MOST_LATENESS (10 * MINUTE)
#define STATE_LATENESS (5 * MINUTE)
#define FURTHEST_INSTANT (DAY * 366 * 20000)

EventClock event_clock_new(const Job *job, Instant wall, bool live) {
    EventClock clock = {.closed = LONG_AGO,
                        .now = LONG_AGO,
                        .newest = LONG_AGO,
                        .wall = wall,
                        .started = wall,
                        .first_live_end = NEVER,
                        .heard_at = wall};
    if (job->lateness_kind == LATENESS_GIVEN) {
        clock.judging = JUDGE_FIXED;
        clock.lateness = job->lateness;
    } else if (job->lateness_kind == LATENESS_DEFAULT && job->state) {
        clock.judging = JUDGE_AT_PAUSE;
        clock.lateness = STATE_LATENESS;
    } else if (job->lateness_kind == LATENESS_DEFAULT && live && !job->partial && !job->merge) {
        clock.judging = JUDGE_ADAPTIVE;
        clock.lateness = LEAST_LATENESS;
    }
    return clock;
}

static void close_behind(EventClock *clock) {
    if (clock->now != LONG_AGO)
        clock->closed = GREATER(clock->closed, clock->now - clock->lateness);
}

static void judge(EventClock *clock) {
    bool history_waits = clock->judging == JUDGE_ADAPTIVE && clock->silence < CAUGHT_UP_SILENCE &&
                         clock->now - clock->lateness < clock->first_live_end;
    if (clock->judging >= JUDGE_FIXED && !history_waits)
        close_behind(clock);
}

void event_clock_observe(EventClock *clock, Instant time) {
    clock->heard = true;
    clock->heard_at = clock->wall;
    if (time > clock->newest && time <= clock->wall + FURTHEST_AHEAD) {
        clock->newest = time;
        clock->now = GREATER(clock->now, LESSER(time, clock->wall));
    }
    if (clock->judging == JUDGE_ADAPTIVE && clock->now - time > clock->lateness)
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
    if (silence < SHORTEST_SILENCE)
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
    if (clock->judging != JUDGE_AT_END)
        close_behind(clock);
}

static Instant wait_to_reach(const EventClock *clock, Instant due, Instant silence) {
    Instant target = due + clock->lateness;
    if (target <= clock->now)
        return 0;
    Instant silence_needed = GREATER(clock->silence + target - clock->now, SHORTEST_SILENCE);
    return GREATER(target <= clock->newest ? 0 : silence_needed - silence, target - clock->wall);
}

Instant event_clock_wait(const EventClock *clock, Instant due, Instant silence) {
    if (clock->judging < JUDGE_FIXED || clock->now == LONG_AGO || due == NEVER)
        return NEVER;
    Instant wait = wait_to_reach(clock, due, silence);
    if (clock->judging == JUDGE_ADAPTIVE && due < clock->first_live_end) {
        Instant until_caught_up = GREATER(wait, CAUGHT_UP_SILENCE - silence);
        return LESSER(until_caught_up, wait_to_reach(clock, clock->first_live_end, silence));
    }
    return wait;
}

Instant take_instant(Decoder *in) {
    Instant instant = take_signed(in);
    in->failed |= instant != LONG_AGO && (instant < -FURTHEST_INSTANT || instant > FURTHEST_INSTANT);
    return in->failed ? 0 : instant;
}

void event_clock_save(const EventClock *clock, Bytes *out) {
    put_signed(out, clock->closed);
    put_signed(out, clock->now);
    put_signed(out, clock->newest);
    put_signed(out, clock->heard_at);
}

void event_clock_load(EventClock *clock, Decoder *in) {
    clock->closed = take_instant(in);
    clock->now = take_instant(in);
    clock->newest = take_instant(in);
    clock->heard_at = take_instant(in);
}
