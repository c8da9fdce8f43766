// Lines that are scanned together: each set of vector instructions gives what the portable scanner does for a line
// alone, and reads numbers as value_to_number does.
#include "tests/fuzz/fuzz.h"

#include "json/kernel.h"

enum { SLOTS = 2 };

static void prepare(void) {
    static const char *const seeds[] = {
        "{\"a\":19.99,\"s\":\"x\",\"b\":{\"a\":\"007\"}}\n{\"a\":1234567890123456,\"s\":\"\\u00e9\\\"\",\"b\":{\"a\":"
        "null}}\n",
        "{\"l\": [1, -2.5e3, true], \"a\": \"0.5\"}\r\n{\"l\": [], \"a\": 1E+2}\r\n\n{\"l\": [{\"a\": 01}], \"a\": "
        "1.}\n",
    };
    SOW_ALL(seeds);
}

static bool same_value(Value a, Value b) {
    return a.kind == b.kind && (a.kind == VALUE_MISSING || (a.text == b.text && a.packed == b.packed));
}

static void check_lane(const Wanted *wanted, const Lanes *lanes, size_t lane) {
    const char *line = lanes->starts[lane];
    Value record, slots[SLOTS];
    bool is_valid = kernel_portable.scan_general(wanted, line, ONE_LINE, &record, slots);
    CHECK(same_value(lanes->records[lane], is_valid ? record : (Value){0}), "the record of %s", line);
    for (size_t i = 0; is_valid && i < SLOTS; i++)
        CHECK(same_value(lane_slots(lanes, lane)[i], slots[i]), "slot %zu of %s", i, line);
}

static void check_number(Value value) {
    Value fast;
    Arena arena = {0};
    if (!scan_number_reader()(&(NumberColumn){.from = (const char *)&value, .to = (char *)&fast}, 1))
        CHECK(!value_to_number(&value, &arena) && value_is_modest(fast) &&
                  decimal_compare(value_decimal(fast), value_decimal(value)) == 0,
              "a number is misread");
    arena_free(&arena);
}

static void check_lines(const Wanted *wanted, Text lines) {
    LineScanner *scanner = line_scanner_new(wanted, true);
    Value slots[LANE_COUNT * SLOTS];
    Lanes lanes = {.slots = slots, .slot_count = SLOTS, .most = LANE_COUNT};
    for (const char *next = lines.data, *end = next + lines.size; next < end; next = lanes.starts[lanes.count]) {
        scan_next_lines(scanner, (Text){next, (size_t)(end - next)}, &lanes);
        for (size_t lane = 0; lane < lanes.count; lane++) {
            check_lane(wanted, &lanes, lane);
            if (lanes.records[lane].kind != VALUE_MISSING)
                check_number(lane_slots(&lanes, lane)[0]);
        }
    }
    line_scanner_free(scanner);
}

static void try_input(Text input) {
    static const char *const kernels[] = {"portable", "sse2", "avx2", "avx512", "neon"};
    size_t slot_count = 0;
    Wanted *wanted = wanted_new();
    wanted_add(wanted, (Text[]){text_of("a")}, 1, &slot_count);
    wanted_add(wanted, (Text[]){text_of("b"), text_of("a")}, 2, &slot_count);
    // The first lanes teach the shapes, and the next follow them.
    Bytes lines = {0};
    for (size_t count = 0; count < LANE_COUNT + 16; count += 1 + text_count(input, '\n')) {
        bytes_append(&lines, input.data, input.size);
        bytes_push(&lines, '\n');
    }
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if (scan_select(kernels[i]))
            check_lines(wanted, bytes_text(&lines));
    }
    bytes_free(&lines);
    wanted_free(wanted);
}
