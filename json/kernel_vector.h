// The masks that json/kernel_body.h needs, in the compiler's own vector notation. The file that includes this first
// defines KERNEL, VECTOR_SIZE, MASK_STEP, a Vector of signed bytes, and mask_of() for the top bit of each.
#include "json/kernel.h"

static inline KERNEL Vector vector_at(const void *p) {
    Vector bytes;
    __builtin_memcpy(&bytes, p, sizeof bytes);
    return bytes;
}

enum { STRING_STEP = VECTOR_SIZE, LINE_SEARCH_SIZE = 64 / MASK_STEP };

#define SPLAT(name) vector_at(kernel_splats.name)
#define ALL_BYTES ((UINT64_MAX >> (64 - VECTOR_SIZE * MASK_STEP)) / ((1 << MASK_STEP) - 1))

static inline KERNEL uint64_t string_stops(const char *p) {
    Vector bytes = vector_at(p);
    // Flipping two bits makes the quote and the control characters the 33 lowest signed bytes.
    return mask_of((SPLAT(past_stops) > (bytes ^ SPLAT(stop_flips))) | (bytes == SPLAT(backslash)));
}

static inline KERNEL uint64_t unusual_bytes(const char *p) {
    Vector bytes = vector_at(p);
    return mask_of(bytes | (bytes == SPLAT(delete)));
}

static inline KERNEL uint64_t line_ends(const char *p) {
    uint64_t ends = 0;
#pragma GCC unroll 4
    for (int i = 0; i < LINE_SEARCH_SIZE; i += VECTOR_SIZE)
        ends |= mask_of(vector_at(p + i) == '\n') << i;
    return ends;
}

static inline KERNEL uint64_t non_digits(const char *p) {
    return mask_of((vector_at(p) ^ SPLAT(digit_flips)) > SPLAT(nine));
}

static inline KERNEL uint64_t points(const char *p) {
    return mask_of(vector_at(p) == SPLAT(point));
}

static inline KERNEL uint64_t differences(const char *p, const char *q) {
    return mask_of(vector_at(p) == vector_at(q)) ^ ALL_BYTES;
}
