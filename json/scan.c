// Chooses a kernel, and for each line between learned shapes and the general scanner.
#include "json/scan.h"

#include "json/kernel.h"

#include <stdlib.h>

// A line that follows a shape earns a credit, and one that does not, which is scanned twice and learned, costs many.
// When the credit is spent shapes get a rest, four times as long each time, so input without a shape pays almost
// nothing.
enum { MISS_COST = 8, FULL_CREDIT = 256 * MISS_COST, SHORTEST_REST = 1 << 10, LONGEST_REST = 1 << 20 };

// Members in random order can all be learned, but finding the right gap then costs more than the general scanner does.
// A line that needs more detours than this allows counts as a miss.
enum { BYTES_FOR_A_DETOUR = 12 };

struct LineScanner {
    const Kernel *kernel;
    const Wanted *wanted;
    Shapes shapes;
    int64_t credit;
    uint64_t resting, next_rest; // in lines
};

#define SPLAT_OF(byte)                                                                                                 \
    { [0 ... sizeof(Splat) - 1] = (byte) }

const struct Splats kernel_splats = {
    .stop_flips = SPLAT_OF(0x82),
    .past_stops = SPLAT_OF(0x80 + 33),
    .backslash = SPLAT_OF('\\'),
    .delete = SPLAT_OF(0x7F),
    .digit_flips = SPLAT_OF(0x80 + '0'),
    .nine = SPLAT_OF(0x80 + 9),
    .point = SPLAT_OF('.'),
};

// The best first.
static const Kernel *const kernels[] = {
#ifdef __x86_64__
    &kernel_avx2,
    &kernel_sse2,
#endif
#ifdef __AARCH64EL__
    &kernel_neon,
#endif
    &kernel_portable,
};

static const Kernel *selected;

static const Kernel *find_kernel(const char *name) {
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if ((!name || strcmp(name, kernels[i]->name) == 0) && (!kernels[i]->usable || kernels[i]->usable()))
            return kernels[i];
    }
    return NULL;
}

bool scan_select(const char *name) {
    selected = find_kernel(name);
    return selected != NULL;
}

LineScanner *line_scanner_new(const Wanted *wanted, bool learn_shapes) {
    LineScanner *scanner = allocate(sizeof *scanner);
    *scanner = (LineScanner){.kernel = selected ? selected : find_kernel(NULL),
                             .wanted = wanted,
                             .credit = FULL_CREDIT,
                             .resting = learn_shapes ? 0 : UINT64_MAX,
                             .next_rest = SHORTEST_REST};
    return scanner;
}

void line_scanner_free(LineScanner *scanner) {
    shapes_forget(&scanner->shapes);
    free(scanner);
}

// False if that has spent the credit, and the shapes are forgotten.
static bool pay_for_miss(LineScanner *scanner) {
    if (scanner->credit > (int64_t)LONGEST_REST)
        scanner->next_rest = SHORTEST_REST;
    scanner->credit = LESSER(scanner->credit, FULL_CREDIT) - MISS_COST;
    if (scanner->credit > 0)
        return true;
    shapes_forget(&scanner->shapes);
    scanner->credit = FULL_CREDIT;
    scanner->resting = scanner->next_rest;
    scanner->next_rest = LESSER(scanner->next_rest * 4, LONGEST_REST);
    return false;
}

const char *scan_line(LineScanner *scanner, const char *line, Value *record, Value *slots) {
    const Wanted *wanted = scanner->wanted;
    if (UNLIKELY(scanner->resting > 0 || *line != '{')) {
        scanner->resting -= scanner->resting > 0;
        return scanner->kernel->scan_general(wanted, line, record, slots);
    }
    wanted_clear_below(wanted, slots);
    size_t detours = 0;
    const char *next = scanner->kernel->follow_shapes(scanner->shapes.first, line, record, slots, &detours);
    if (LIKELY(next)) {
        if (LIKELY(detours * BYTES_FOR_A_DETOUR <= (size_t)(next - line)))
            scanner->credit++;
        else
            pay_for_miss(scanner);
        if (wanted->slot != NO_SLOT)
            slots[wanted->slot] = *record;
        return next;
    }
    next = scanner->kernel->scan_general(wanted, line, record, slots);
    if (next && pay_for_miss(scanner))
        shapes_learn(&scanner->shapes, wanted, *record);
    return next;
}
