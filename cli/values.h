// The settings that need no expressions: what each means, and which go together.
#pragma once

#include "cli/settings.h"

// Fills the job's numbers, durations, names and switches, with their defaults.
bool read_values(const Settings *settings, Job *job);

// Refuses an option that the others would leave without effect, or that contradicts one. The values must be read.
bool check_combinations(const Settings *settings, const Job *job);

// The CPUs that this process may keep busy.
size_t usable_cpus(void);

// Takes the next item, without the spaces around it, from a list with commas; those in quotes or brackets are part of
// an item. *cursor is NULL after the last.
Text take_item(const char **cursor);
