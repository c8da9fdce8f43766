// The scanner for every 64-bit Arm CPU.
#ifdef __AARCH64EL__
#include <arm_neon.h>
#include <stdint.h>

#define KERNEL
enum { VECTOR_SIZE = 16, MASK_STEP = 4 };
typedef int8x16_t Vector;

// NEON cannot gather one bit from each byte, but a narrowing shift keeps four.
static inline uint64_t mask_of(Vector matches) {
    uint8x8_t nibbles = vshrn_n_u16(vreinterpretq_u16_u8(vcltzq_s8(matches)), 4);
    return vget_lane_u64(vreinterpret_u64_u8(nibbles), 0) & 0x1111111111111111;
}

#include "json/kernel_vector.h"

#include "json/kernel_body.h"
#include "json/kernel_lanes.h"

const Kernel kernel_neon = {"neon", NULL, scan_general, follow_shapes, find_lines, follow_lanes, NULL, NULL};
#endif
