// How many CPUs there are for us: a container or taskset may allow far fewer than the machine has.
#include "compile/values.h"

#include "base/cgroup.h"

#include <sched.h>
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

size_t usable_cpus(void) {
    uint64_t allowed = allowed_cpus(), quota = cgroup_cpu_limit("");
    return LESSER(allowed, quota);
}
