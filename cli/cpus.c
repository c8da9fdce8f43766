// How many CPUs there are for us: a container or taskset may allow far fewer than the machine has.
#include "cli/values.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static size_t allowed_cpus(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

// A container's share of CPU time, rounded up to whole CPUs. The file holds "QUOTA PERIOD", or "max PERIOD".
static size_t cpu_quota(void) {
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "r");
    if (!file)
        return SIZE_MAX;
    char line[64], *rest = NULL;
    size_t quota = fgets(line, sizeof line, file) ? strtoul(line, &rest, 10) : 0;
    size_t period = quota ? strtoul(rest, NULL, 10) : 0;
    fclose(file);
    return period ? (quota + period - 1) / period : SIZE_MAX;
}

size_t usable_cpus(void) {
    size_t allowed = allowed_cpus(), quota = cpu_quota();
    return LESSER(allowed, quota);
}
