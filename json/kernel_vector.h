// The masks that json/kernel_body.h needs, in the compiler's own vector notation. The file that includes this first
// defines KERNEL, VECTOR_SIZE, MASK_STEP, a Vector of unsigned bytes, and mask_of() for the result of a comparison.

static inline KERNEL Vector vector_at(const char *p) {
    Vector bytes;
    __builtin_memcpy(&bytes, p, sizeof bytes);
    return bytes;
}

static inline KERNEL uint64_t string_stops(const char *p) {
    Vector bytes = vector_at(p);
    // Flipping one bit puts the quote next to the control characters, and saves a comparison.
    return mask_of((Vector)(((bytes ^ 2) <= ' ') | (bytes == '\\')));
}

static inline KERNEL uint64_t unusual_bytes(const char *p) {
    return mask_of((Vector)(vector_at(p) >= 0x7F));
}

static inline KERNEL uint64_t non_digits(const char *p) {
    return mask_of((Vector)(vector_at(p) - '0' >= 10));
}

static inline KERNEL uint64_t points(const char *p) {
    return mask_of((Vector)(vector_at(p) == '.'));
}

static inline KERNEL uint64_t differences(const char *p, const char *q) {
    return mask_of((Vector)(vector_at(p) != vector_at(q)));
}
