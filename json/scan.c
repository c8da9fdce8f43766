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

// Lockstep pays while a loop passes, on average, one lane in so many. Lines that share less of their way, such as those
// with long arrays, are read one by one for a number of calls.
enum { LANES_FOR_A_VALUE = 8, CALLS_WITHOUT_LOCKSTEP = 128 };

struct LineScanner {
    const Kernel *kernel;
    const Wanted *wanted;
    Shapes shapes;
    int64_t credit;
    uint64_t resting, next_rest; // in lines
    size_t calls_without_lockstep;
};

#define SPLAT_OF(byte)                                                                                                 \
    { [0 ... sizeof(Splat) - 1] = (byte) }

__attribute__((used)) struct Splats kernel_splats = {
    .stop_flips = SPLAT_OF(0x82),
    .past_stops = SPLAT_OF(0x80 + 33),
    .backslash = SPLAT_OF('\\'),
    .quote = SPLAT_OF('"'),
    .delete = SPLAT_OF(0x7F),
    .digit_flips = SPLAT_OF(0x80 + '0'),
    .nine = SPLAT_OF(0x80 + 9),
    .point = SPLAT_OF('.'),
};

// The best first.
static const Kernel *const kernels[] = {
#ifdef __x86_64__
    &kernel_avx512,   &kernel_avx2, &kernel_sse2,
#endif
#ifdef __AARCH64EL__
    &kernel_neon,
#endif
    &kernel_portable,
};

static const Kernel *selected;

const Kernel *kernel_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if ((!name || strcmp(name, kernels[i]->name) == 0) && (!kernels[i]->usable || kernels[i]->usable()))
            return kernels[i];
    }
    return NULL;
}

bool scan_select(const char *name) {
    selected = kernel_find(name);
    return selected != NULL;
}

static const Kernel *selected_kernel(void) {
    return selected ? selected : kernel_find(NULL);
}

NumberReader *scan_number_reader(void) {
    return selected_kernel()->read_modest_numbers ?: read_numbers_by_words;
}

LineScanner *line_scanner_new(const Wanted *wanted, bool learn_shapes) {
    LineScanner *scanner = allocate(sizeof *scanner);
    *scanner = (LineScanner){.kernel = selected_kernel(),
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

static ALWAYS_INLINE const char *scan(LineScanner *scanner, const char *line, LineLayout layout, Value *record,
                                      Value *slots) {
    const Wanted *wanted = scanner->wanted;
    if (UNLIKELY(scanner->resting > 0 || *line != '{')) {
        scanner->resting -= scanner->resting > 0;
        return scanner->kernel->scan_general(wanted, line, layout, record, slots);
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
    next = scanner->kernel->scan_general(wanted, line, layout, record, slots);
    if (next && pay_for_miss(scanner))
        shapes_learn(&scanner->shapes, wanted, *record, layout);
    return next;
}

const char *scan_line(LineScanner *scanner, const char *line, Value *record, Value *slots) {
    return scan(scanner, line, ONE_LINE, record, slots);
}

const char *scan_value(LineScanner *scanner, const char *start, Value *record, Value *slots) {
    return *start == '{' ? scan(scanner, start, ANY_LINES, record, slots) : NULL;
}

void scan_find_lines(const LineScanner *scanner, Text text, Lanes *lanes) {
    scanner->kernel->find_lines(text, lanes);
    lanes->count = LESSER(lanes->count, lanes->most);
}

// Call it once for each set of lanes.
static bool wants_lockstep(LineScanner *scanner) {
    if (scanner->calls_without_lockstep == 0)
        return scanner->kernel->follow_lanes && scanner->resting == 0;
    scanner->calls_without_lockstep--;
    return false;
}

// Returns a bit for each lane that is done.
static uint64_t scan_in_lockstep(LineScanner *scanner, Lanes *lanes) {
    memset(lanes->slots, 0, lanes->count * lanes->slot_count * sizeof(Value));
    if (lanes->count < LANES_FOR_A_VALUE)
        return 0;
    shapes_rank(&scanner->shapes);
    Effort effort = {0};
    uint64_t followed = scanner->kernel->follow_lanes(scanner->shapes.first, lanes, &effort);
    scanner->credit += __builtin_popcountll(followed);
    if (effort.values * LANES_FOR_A_VALUE < effort.loops * lanes->count)
        scanner->calls_without_lockstep = CALLS_WITHOUT_LOCKSTEP;
    for (size_t lane = 0; scanner->wanted->slot != NO_SLOT && lane < lanes->count; lane++)
        lane_slots(lanes, lane)[scanner->wanted->slot] = lanes->records[lane];
    return followed;
}

static const char *scan_lane(LineScanner *scanner, Lanes *lanes, size_t lane) {
    const char *next = scan_line(scanner, lanes->starts[lane], &lanes->records[lane], lane_slots(lanes, lane));
    if (!next)
        lanes->records[lane] = (Value){0};
    return next;
}

static void scan_other_lanes(LineScanner *scanner, Lanes *lanes, uint64_t done) {
    EACH_LANE (lane, first_lanes(lanes->count) & ~done)
        scan_lane(scanner, lanes, lane);
}

void scan_lines(LineScanner *scanner, Lanes *lanes) {
    scan_other_lanes(scanner, lanes, wants_lockstep(scanner) ? scan_in_lockstep(scanner, lanes) : 0);
}

// A line that is scanned on its own shows where it ends, so that need not be searched for.
void scan_next_lines(LineScanner *scanner, Text lines, Lanes *lanes) {
    if (wants_lockstep(scanner)) {
        scan_find_lines(scanner, lines, lanes);
        scan_other_lanes(scanner, lanes, scan_in_lockstep(scanner, lanes));
        return;
    }
    const char *line = lanes->starts[0] = lines.data, *end = line + lines.size;
    for (lanes->count = 0; lanes->count < lanes->most && line < end; lanes->starts[++lanes->count] = line) {
        const char *next = scan_lane(scanner, lanes, lanes->count);
        line = next ? next : (const char *)memchr(line, '\n', (size_t)(end - line)) + 1;
    }
}

const char *scan_copy_quotes(const LineScanner *scanner, const char *p, const char *end, char **out) {
    if (scanner && scanner->kernel->copy_quotes)
        return scanner->kernel->copy_quotes(p, end, out);
    char *next = *out;
    for (; p < end && (*p != '\\' || p[1] == '"'); p++) {
        *next = *p;
        next += *p != '\\';
    }
    *out = next;
    return p;
}
