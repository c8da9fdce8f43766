#include "base/hash.h"

#include "base/report.h"

#include <errno.h>
#include <sys/random.h>

uint64_t hash_seed;

__attribute__((constructor)) static void choose_seed(void) {
    if (getentropy(&hash_seed, sizeof hash_seed) != 0)
        fatal("cannot get a random seed: %s", strerror(errno));
}
