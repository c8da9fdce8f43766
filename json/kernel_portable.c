// The scanner for any CPU, with 64-bit words for vectors.
#include "json/plain.h"

#define KERNEL
enum { VECTOR_SIZE = 8, STRING_STEP = 8, MASK_STEP = 8 };

static inline uint64_t string_stops(const char *p) {
    return bytes_stopping_string(word_at(p));
}

static inline uint64_t unusual_bytes(const char *p) {
    return bytes_at_least(word_at(p), 0x7F);
}

static inline uint64_t non_digits(const char *p) {
    return bytes_at_least(word_at(p) ^ EVERY_BYTE('0'), 10);
}

static inline uint64_t points(const char *p) {
    return bytes_equal(word_at(p), '.');
}

static inline uint64_t differences(const char *p, const char *q) {
    return bytes_at_least(word_at(p) ^ word_at(q), 1);
}

#include "json/kernel_body.h"

static void find_lines(Text text, Lanes *lanes) {
    const char *p = lanes->starts[0] = text.data, *end = p + text.size;
    for (lanes->count = 0; lanes->count < LANE_COUNT && (p = memchr(p, '\n', (size_t)(end - p)));)
        lanes->starts[++lanes->count] = ++p;
}

// With words for vectors the CPU is kept busy by one line, so several at once would gain nothing.
const Kernel kernel_portable = {"portable", NULL, scan_general, follow_shapes, find_lines, NULL, NULL, NULL};
