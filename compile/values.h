// The settings that need no expressions: what each means, and which go together.
#pragma once

#include "cli/settings.h"

// Fills the job's numbers, durations, names and switches, with their defaults.
bool read_values(const Settings *settings, Job *job);

// The part of that which is about the receiver of --post or --exec.
bool read_receiver(const Settings *settings, Job *job);

// Refuses an option that the others would leave without effect, or that contradicts one. The values must be read.
bool check_combinations(const Settings *settings, const Job *job);

// The CPUs that this process may keep busy.
size_t usable_cpus(void);

// Takes the next entry, without the spaces around it, from a list with commas; those in quotes or brackets are part of
// an entry. *cursor is NULL after the last.
Text take_entry(const char **cursor);

// Whether a value of --since or --until counts back from the start of the run.
bool is_time_ago(const Setting *setting);

// format.c: --format and --table, for read_values.
bool read_format(const Settings *settings, Job *job);
