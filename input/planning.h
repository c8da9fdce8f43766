// Acts on what an inspection has concluded: brings the positions up to date, reports, and lists the sources of a sweep.
#pragma once

#include "input/family.h"

// Set the first two and zero the rest.
typedef struct {
    Positions *positions;
    Faults *faults;
    bool has_planned;
    PathList told; // the files that have been reported as unreadable
} Planner;

// Without --follow, the first sweep also has the pipes.
Sources plan_sweep(Planner *planner, const Families *families, Instant now);

// For the end of --follow --drain: the news, for each file, that its last line is all there is.
Sources plan_last_lines(const Positions *positions);

// The short way, for a file that is only thought to have grown. False if it takes an inspection to tell what has
// happened.
bool plan_growth(Position *position, Sources *sweep);
