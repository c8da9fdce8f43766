#include "base/hash.h"

#include "base/message.h"

#include <errno.h>
#include <sys/random.h> // getentropy is here on macOS
#include <unistd.h>     // and here with musl

uint64_t hash_seed;

uint64_t random_number(void) {
    uint64_t number;
    if (getentropy(&number, sizeof number) != 0)
        fatal("cannot get a random number: %s", strerror(errno));
    return number;
}

__attribute__((constructor)) static void choose_seed(void) {
    hash_seed = random_number();
}
