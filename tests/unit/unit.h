// What the C unit tests share: checks that say where they failed, and seeded random numbers.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Takes a printf message after the condition.
#define CHECK(condition, ...)                                                                                          \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                                    \
            fprintf(stderr, __VA_ARGS__);                                                                              \
            fputc('\n', stderr);                                                                                       \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

typedef struct {
    uint64_t state;
} Random;

// Seeded by $SEED, so that a test can be run with other inputs, and a failure again.
static inline Random random_seeded(void) {
    const char *seed = getenv("SEED");
    return (Random){seed ? strtoull(seed, NULL, 10) : 1};
}

// SplitMix64
static inline uint64_t random_next(Random *random) {
    uint64_t mixed = random->state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
}

static inline uint64_t random_below(Random *random, uint64_t limit) {
    return random_next(random) % limit;
}

#define RANDOM_PICK(random, array) ((array)[random_below(random, sizeof(array) / sizeof((array)[0]))])
