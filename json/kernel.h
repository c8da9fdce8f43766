// The scanner's inner loops, compiled once for each set of vector instructions from json/kernel_body.h.
#pragma once

#include "json/scan.h"
#include "json/shapes.h"

// What following shapes over lanes took. It pays if each loop passes several values.
typedef struct {
    size_t loops, values;
} Effort;

typedef struct {
    const char *name;
    bool (*usable)(void); // on this CPU
    // Both do what scan_line or scan_value does, but `follow_shapes` also gives NULL for a valid record of a shape that
    // it lacks, and adds to *detours the gaps that it tried in vain.
    const char *(*scan_general)(const Wanted *wanted, const char *start, LineLayout layout, Value *record,
                                Value *slots);
    const char *(*follow_shapes)(const Gap *gap, const char *line, Value *record, Value *slots, size_t *detours);
    void (*find_lines)(Text text, Lanes *lanes);
    // Returns a bit for each lane whose line has a learned shape. The slots must have been cleared. May be NULL.
    uint64_t (*follow_lanes)(const Gap *first, Lanes *lanes, Effort *effort);
    // Does what scan_copy_quotes does. May be NULL.
    const char *(*copy_quotes)(const char *p, const char *end, char **out);
    NumberReader *read_modest_numbers; // may be NULL
} Kernel;

// By name, or with NULL the best. NULL if this CPU cannot run it.
const Kernel *kernel_find(const char *name);

extern const Kernel kernel_portable, kernel_sse2, kernel_avx2, kernel_avx512, kernel_neon;

// Bytes repeated over a vector. They never change, but are not const: if gcc 12 knew them, it
// would build each one anew, in three instructions, at every use.
typedef uint8_t Splat[32] __attribute__((aligned(32)));

extern struct Splats {
    Splat stop_flips, past_stops, backslash, quote, delete, digit_flips, nine, point;
} kernel_splats;
