// memory_limit ROOT: prints how many bytes the control groups in a copy of /proc and /sys allow, or -1 for any number.
#include "base/cgroup.h"

#include <stdio.h>

int main(int argc, char **argv) {
    printf("%jd\n", (intmax_t)cgroup_memory_limit(argv[argc - 1]));
}
