// The scanner for x86-64 CPUs with AVX-512. Strings and line ends are searched 64 bytes at a time. Gaps and numbers are
// short, and a load of 32 bytes crosses fewer cache lines, so those are read as with AVX2.
#ifdef __x86_64__
#include "json/kernel.h"

#include <immintrin.h>

#define KERNEL __attribute__((target("avx512f,avx512bw,avx512vl,bmi,bmi2,popcnt")))
enum { VECTOR_SIZE = 32, STRING_STEP = 64, LINE_SEARCH_SIZE = 64, MASK_STEP = 1 };

#define WIDE(bytes) _mm512_loadu_si512(bytes)
#define NARROW(bytes) _mm256_loadu_si256((const __m256i *)(bytes))

// Only the loops over lanes use these, so their constants are made once and stay in registers.
static inline KERNEL uint64_t string_stops(const char *p) {
    // Flipping one bit makes the quote and the control characters the 33 lowest bytes, and the backslash a caret.
    __m512i flipped = WIDE(p) ^ _mm512_set1_epi8(2);
    return ~_mm512_mask_cmpneq_epi8_mask(_mm512_cmpgt_epu8_mask(flipped, _mm512_set1_epi8(32)), flipped,
                                         _mm512_set1_epi8('^'));
}

static inline KERNEL uint64_t unusual_bytes(const char *p) {
    return _mm512_cmpge_epu8_mask(WIDE(p), _mm512_set1_epi8(0x7F));
}

static inline KERNEL uint64_t line_ends(const char *p) {
    return _mm512_cmpeq_epi8_mask(WIDE(p), _mm512_set1_epi8('\n'));
}

static inline KERNEL uint64_t non_digits(const char *p) {
    return _mm256_cmpgt_epu8_mask(NARROW(p) ^ _mm256_set1_epi8('0'), _mm256_set1_epi8(9));
}

static inline KERNEL uint64_t points(const char *p) {
    return _mm256_cmpeq_epi8_mask(NARROW(p) ^ _mm256_set1_epi8('0'), _mm256_set1_epi8('.' ^ '0'));
}

static inline KERNEL uint64_t differences(const char *p, const char *q) {
    return _mm256_cmpneq_epi8_mask(NARROW(p), NARROW(q));
}

#include "json/kernel_body.h"
#include "json/kernel_lanes.h"

// The CPUs that lack VBMI2 are the early ones, which lower their clock for 512-bit instructions.
static bool has_avx512(void) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("bmi2");
}

// A line on its own waits for each mask, and AVX2 delivers those sooner.
static const char *scan_general_by_avx2(const Wanted *wanted, const char *start, LineLayout layout, Value *record,
                                        Value *slots) {
    return kernel_avx2.scan_general(wanted, start, layout, record, slots);
}

static const char *follow_shapes_by_avx2(const Gap *gap, const char *line, Value *record, Value *slots,
                                         size_t *detours) {
    return kernel_avx2.follow_shapes(gap, line, record, slots, detours);
}

static const char *copy_quotes_by_avx2(const char *p, const char *end, char **out) {
    return kernel_avx2.copy_quotes(p, end, out);
}

static uint64_t read_modest_numbers_by_avx2(const NumberColumn *column, uint64_t lanes) {
    return kernel_avx2.read_modest_numbers(column, lanes);
}

const Kernel kernel_avx512 = {"avx512",   has_avx512,   scan_general_by_avx2, follow_shapes_by_avx2,
                              find_lines, follow_lanes, copy_quotes_by_avx2,  read_modest_numbers_by_avx2};
#endif
