// The scanner's inner loops, compiled once for each set of vector instructions from json/kernel_body.h.
#pragma once

#include "json/shapes.h"

typedef struct {
    const char *name;
    bool (*usable)(void); // on this CPU
    // Both do what scan_line does, but `follow_shapes` also gives NULL for a valid line of a shape that it lacks.
    const char *(*scan_general)(const Wanted *wanted, const char *line, Value *record, Value *slots);
    const char *(*follow_shapes)(const Gap *gap, const char *line, Value *record, Value *slots);
} Kernel;

extern const Kernel kernel_portable, kernel_sse2, kernel_avx2, kernel_neon;
