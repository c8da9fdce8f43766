// The scanner for every x86-64 CPU.
#ifdef __x86_64__
#include <emmintrin.h>
#include <stdint.h>

#define KERNEL
enum { VECTOR_SIZE = 16, MASK_STEP = 1 };
typedef int8_t Vector __attribute__((vector_size(VECTOR_SIZE)));

static inline uint64_t mask_of(Vector matches) {
    return (uint32_t)_mm_movemask_epi8((__m128i)matches);
}

#include "json/kernel_vector.h"

#include "json/kernel_body.h"
#include "json/kernel_lanes.h"

const Kernel kernel_sse2 = {"sse2", NULL, scan_general, follow_shapes, find_lines, follow_lanes, NULL, NULL};
#endif
