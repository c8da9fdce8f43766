// The scanner for x86-64 CPUs with AVX2. Only its own functions use those instructions, so the binary runs without.
#ifdef __x86_64__
#include <immintrin.h>
#include <stdint.h>

#define KERNEL __attribute__((target("avx2,bmi,bmi2")))
enum { VECTOR_SIZE = 32, MASK_STEP = 1 };
typedef int8_t Vector __attribute__((vector_size(VECTOR_SIZE)));

static inline KERNEL uint64_t mask_of(Vector matches) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)matches);
}

#include "json/kernel_vector.h"

#include "json/kernel_body.h"

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

const Kernel kernel_avx2 = {"avx2", has_avx2, scan_general, follow_shapes};
#endif
