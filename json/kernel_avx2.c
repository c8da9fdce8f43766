// The scanner for x86-64 CPUs with AVX2. Only its own functions use those instructions, so the binary runs without.
#ifdef __x86_64__
#include <immintrin.h>
#include <stdint.h>

#define KERNEL __attribute__((target("avx2,bmi,bmi2,popcnt")))
enum { VECTOR_SIZE = 32, MASK_STEP = 1 };
typedef int8_t Vector __attribute__((vector_size(VECTOR_SIZE)));

static inline KERNEL uint64_t mask_of(Vector matches) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)matches);
}

#include "json/kernel_vector.h"

#include "json/kernel_body.h"
#include "json/kernel_lanes.h"

// For each set of eight bytes to drop, the shuffle that moves the others to the front.
static uint64_t dropping_shuffles[256];

__attribute__((constructor)) static void make_dropping_shuffles(void) {
    for (unsigned dropped = 0; dropped < COUNT_OF(dropping_shuffles); dropped++) {
        for (int i = 7; i >= 0; i--) {
            if (!(dropped >> i & 1))
                dropping_shuffles[dropped] = dropping_shuffles[dropped] << 8 | (unsigned)i;
        }
    }
}

static KERNEL const char *copy_quotes(const char *p, const char *end, char **out) {
    char *next = *out;
    for (;; p += VECTOR_SIZE) {
        uint64_t backslashes = mask_of(vector_at(p) == SPLAT(backslash));
        uint64_t stops =
            (backslashes & ~mask_of(vector_at(p + 1) == SPLAT(quote))) | 1ULL << LESSER(end - p, VECTOR_SIZE);
        char *start = next;
#pragma GCC unroll 4
        for (int i = 0; i < VECTOR_SIZE; i += 8) {
            uint8_t dropped = (uint8_t)(backslashes >> i);
            __m128i shuffle = _mm_loadl_epi64((const __m128i *)&dropping_shuffles[dropped]);
            _mm_storel_epi64((__m128i *)next, _mm_shuffle_epi8(_mm_loadl_epi64((const __m128i *)(p + i)), shuffle));
            next += 8 - __builtin_popcount(dropped);
        }
        size_t size = first_of(stops);
        if (size < VECTOR_SIZE) {
            *out = start + size - __builtin_popcountll(first_bytes(backslashes, size));
            return p + size;
        }
    }
}

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

const Kernel kernel_avx2 = {"avx2", has_avx2, scan_general, follow_shapes, find_lines, follow_lanes, copy_quotes};
#endif
