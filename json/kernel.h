// The scanner's inner loops, compiled once for each set of vector instructions from json/kernel_body.h.
#pragma once

#include "json/shapes.h"

typedef struct {
    const char *name;
    bool (*usable)(void); // on this CPU
    // Both do what scan_line does, but `follow_shapes` also gives NULL for a valid line of a shape that it lacks, and
    // adds to *detours the gaps that it tried in vain.
    const char *(*scan_general)(const Wanted *wanted, const char *line, Value *record, Value *slots);
    const char *(*follow_shapes)(const Gap *gap, const char *line, Value *record, Value *slots, size_t *detours);
} Kernel;

extern const Kernel kernel_portable, kernel_sse2, kernel_avx2, kernel_neon;

// Bytes repeated over the widest vector. They are defined where the kernels cannot see them, since gcc 12 would build
// each one anew, in three instructions, at every use.
typedef uint8_t Splat[32] __attribute__((aligned(32)));

extern const struct Splats { Splat stop_flips, past_stops, backslash, delete, digit_flips, nine, point; } kernel_splats;
