// When the files are inspected and read: once for a run with --state, and whenever they change for --follow. In both,
// a sweep that a rotation has disturbed is followed by another.
#pragma once

#include "base/clock.h"
#include "input/inspection.h"

typedef struct Sweeps Sweeps;

Sweeps *sweeps_new(Positions *positions, Faults *faults, Clock *clock);
void sweeps_free(Sweeps *sweeps);

// Call these two only when no block is in use. The first fills an empty sweep if one is due, and returns whether one
// was. The second takes back a sweep that has been read.
bool sweeps_begin(Sweeps *sweeps, Sources *sweep);
void sweeps_end(Sweeps *sweeps, Sources *sweep);

// The steady time at which sweeps_begin should next be called, and a descriptor that calls for it sooner, or -1.
Instant sweeps_due(const Sweeps *sweeps);
int sweeps_fd(const Sweeps *sweeps);

// What is left to give when --follow --drain ends. Blocks may be in use.
Sources sweeps_last_lines(const Sweeps *sweeps);

// Makes an inspection due at once.
void sweeps_hurry(Sweeps *sweeps);

// Whether files are known, or likely, to have lines that have not been read.
bool sweeps_are_behind(const Sweeps *sweeps);
