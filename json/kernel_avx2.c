// The scanner for x86-64 CPUs with AVX2. Only its own functions use those instructions, so the binary runs without.
#ifdef __x86_64__
#include <immintrin.h>
#include <stdint.h>

#define KERNEL __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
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

// Sixteen digits, the first in the lowest byte. Neighbours join: into numbers of two digits, then four, then eight.
static inline KERNEL int64_t join_digits(__m128i digits) {
    __m128i fours =
        _mm_madd_epi16(_mm_maddubs_epi16(digits, _mm_set1_epi16(1 << 8 | 10)), _mm_set1_epi32(1 << 16 | 100));
    uint64_t eights =
        (uint64_t)_mm_cvtsi128_si64(_mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000)));
    return (int64_t)((eights & UINT32_MAX) * 100000000 + (eights >> 32));
}

static KERNEL uint64_t read_modest_numbers(const NumberColumn *given, uint64_t lanes) {
    enum { LONGEST = 16 };
    // Sixteen bytes from the right place in each add up to the shuffle that moves the last digit to the top byte, and
    // the digits before the point one byte further. A negative index gives a zero.
    static const int8_t to_the_top[2 * LONGEST] = {-16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6,
                                                   -5,  -4,  -3,  -2,  -1,  0,   1,   2,  3,  4,  5,
                                                   6,   7,   8,   9,   10,  11,  12,  13, 14, 15};
    static const int8_t over_the_point[3 * LONGEST] = {[0 ... LONGEST - 1] = -1};
    const uint32_t places_for_a_point = UINT32_MAX >> 1 & UINT32_MAX << (31 - MOST_MODEST_PLACES);
    NumberColumn column = *given;
    uint64_t others = 0;
    EACH_LANE (lane, lanes) {
        const Value *value = (const Value *)(column.from + lane * column.from_stride);
        uint64_t size = value->packed >> 16;
        if (LIKELY((value->kind == VALUE_NUMERAL || value->kind == VALUE_STRING) && size - 1 < LONGEST)) {
            __m128i digits = _mm_loadu_si128((const __m128i *)value->text) ^ _mm_set1_epi8('0');
            // In these masks the last byte has the top bit.
            uint32_t non_digits = (uint32_t)_mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(0x80 - 10)))
                                  << (32 - size);
            uint32_t points = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(digits, _mm_set1_epi8('.' ^ '0')))
                              << (32 - size);
            if (LIKELY(non_digits == (points & -points & places_for_a_point))) {
                uint32_t places = _lzcnt_u32(non_digits); // 32 without a point
                __m128i shuffle = _mm_add_epi8(_mm_loadu_si128((const __m128i *)&to_the_top[size]),
                                               _mm_loadu_si128((const __m128i *)&over_the_point[places]));
                *(Value *)(column.to + lane * column.to_stride) =
                    value_of_small(join_digits(_mm_shuffle_epi8(digits, shuffle)), -(int32_t)(places % 32));
                continue;
            }
        }
        others |= 1ULL << lane;
    }
    return others;
}

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

const Kernel kernel_avx2 = {"avx2",     has_avx2,     scan_general, follow_shapes,
                            find_lines, follow_lanes, copy_quotes,  read_modest_numbers};
#endif
