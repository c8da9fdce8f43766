// The limits that Linux's control groups set for a process: those of a container, or of a systemd unit and its slices.
#pragma once

#include <stdint.h>

// The smallest share of CPU time that any group of this process, or a parent of one, allows, rounded up to whole CPUs.
// UINT64_MAX if none sets a limit. `root` is put before /proc and /sys, and is "" except in tests.
uint64_t cgroup_cpu_limit(const char *root);

// The same for memory, in bytes.
uint64_t cgroup_memory_limit(const char *root);
