// When a live run saves its state, so that a crash costs little and rows that wait for a save do not wait long.
#pragma once

#include "base/clock.h"
#include "store/state.h"

// Set the first four and zero the rest.
typedef struct {
    State *state;
    Windows *windows;
    Faults *faults;
    Clock *clock;
    uint64_t saved_activity;
    Instant saved, rested; // when the last save ended, and from when another is affordable
} Saver;

// `activity` is any count that grows when there is something new to save. This gives the steady time at which a save is
// next due, or NEVER.
Instant saver_due(const Saver *saver, uint64_t activity);

// The positions must be up to date.
void saver_save(Saver *saver, uint64_t activity);
