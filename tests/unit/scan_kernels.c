// Holds every fast path to the portable general scanner, and that to the syntax check and the walker, which share no
// code with it. It needs no library, so that it can be cross-compiled. Prints the kernels that it tested.
#include "tests/unit/records.h"
#include "json/kernel.h"
#include "json/plain.h"
#include "json/scan.h"
#include "json/syntax.h"

enum { FAMILIES = 100, LINES = 600, SLOTS = COUNT_OF(wanted_paths) };

typedef struct {
    const char *next;
    Value record, slots[SLOTS];
} Scanned;

static bool same_value(Value a, Value b) {
    return a.kind == b.kind &&
           (a.kind == VALUE_MISSING || (a.text == b.text && a.size == b.size && a.flags == b.flags));
}

static void check_same(const Scanned *got, const Scanned *expected, const char *who, Text line) {
    CHECK(got->next == expected->next, "%s judges otherwise: %s", who, line.data);
    if (!expected->next)
        return;
    CHECK(same_value(got->record, expected->record), "%s finds another record: %s", who, line.data);
    for (size_t i = 0; i < SLOTS; i++)
        CHECK(same_value(got->slots[i], expected->slots[i]), "%s differs in slot %zu: %s", who, i, line.data);
}

static Scanned check_and_walk(const Wanted *wanted, Text line) {
    Text json = line;
    while (json.size > 0 && is_json_space(json.data[0]))
        json = (Text){json.data + 1, json.size - 1};
    while (json.size > 0 && is_json_space(json.data[json.size - 1]))
        json.size--;
    Syntax syntax;
    syntax_begin(&syntax, 0, 0, JSON_MAX_DEPTH);
    if (syntax_check(&syntax, json, true) != SYNTAX_COMPLETE || syntax.position != json.size)
        return (Scanned){0};
    Scanned walked = {.next = line.data + line.size, .record = value_of_json(json)};
    wanted_fill(wanted, walked.record, walked.slots);
    return walked;
}

static Scanned check_line(const Wanted *wanted, LineScanner *scanner, const char *who, Text line) {
    Scanned expected = {0}, got = {0}, walked = check_and_walk(wanted, line);
    expected.next = kernel_portable.scan_general(wanted, line.data, ONE_LINE, &expected.record, expected.slots);
    check_same(&walked, &expected, "the syntax check", line);
    // What the last line left in the slots must not show through.
    for (size_t i = 0; i < SLOTS; i++)
        got.slots[i] = value_of_bool(true);
    got.next = scan_line(scanner, line.data, &got.record, got.slots);
    check_same(&got, &expected, who, line);
    return got;
}

static void test_random_lines(const Wanted *wanted, const char *kernel, bool learn) {
    Writer writer = {.detail = random_seeded()};
    size_t valid = 0;
    for (int i = 0; i < FAMILIES; i++) {
        uint64_t family = random_next(&writer.detail) >> 8;
        LineScanner *scanner = line_scanner_new(wanted, learn);
        for (int j = 0; j < LINES; j++)
            valid += check_line(wanted, scanner, kernel, next_line(&writer, family)).next != NULL;
        line_scanner_free(scanner);
    }
    CHECK(valid > FAMILIES * LINES / 2 && valid < FAMILIES * LINES * 9 / 10, "%zu valid lines are no fair mix", valid);
    bytes_free(&writer.line);
}

// An object is followed by a part of itself, or is cut short by the end of the text.
static void test_random_values(const Wanted *wanted, const char *kernel, bool learn) {
    Writer writer = {.detail = random_seeded(), .indents = true};
    Bytes text = {0};
    size_t valid = 0;
    for (int i = 0; i < FAMILIES / 2; i++) {
        uint64_t family = random_next(&writer.detail) >> 8;
        LineScanner *scanner = line_scanner_new(wanted, learn);
        for (int j = 0; j < LINES; j++) {
            Text line = next_line(&writer, family);
            text.size = 0;
            bytes_append(&text, line.data, line.size - random_below(&writer.detail, 3) % line.size);
            bytes_append(&text, line.data, random_below(&writer.detail, 2) * random_below(&writer.detail, line.size));
            bytes_push(&text, 0);
            Syntax syntax;
            syntax_begin(&syntax, 0, 0, JSON_MAX_DEPTH);
            Scanned expected = {0}, got = {0};
            if (*text.data == '{' && syntax_check(&syntax, bytes_text(&text), true) == SYNTAX_COMPLETE)
                expected = check_and_walk(wanted, (Text){text.data, syntax.position});
            got.next = scan_value(scanner, text.data, &got.record, got.slots);
            check_same(&got, &expected, kernel, bytes_text(&text));
            valid += got.next != NULL;
        }
        line_scanner_free(scanner);
    }
    CHECK(valid > FAMILIES * LINES / 8, "only %zu objects are valid", valid);
    bytes_free(&text);
    bytes_free(&writer.line);
}

// Mostly every lane is used, and sometimes the text ends first, within a line or after one.
static void test_random_lanes(const Wanted *wanted, const char *kernel) {
    Writer writer = {.detail = random_seeded()};
    Bytes text = {0};
    Value slots[LANE_COUNT * SLOTS];
    Lanes lanes = {.slots = slots, .slot_count = SLOTS, .most = LANE_COUNT};
    for (int i = 0; i < FAMILIES; i++) {
        uint64_t family = random_next(&writer.detail) >> 8;
        LineScanner *scanner = line_scanner_new(wanted, true);
        text.size = 0;
        for (int j = 0; j < LINES; j++) {
            Text line = next_line(&writer, family);
            bytes_append(&text, line.data, line.size);
        }
        for (const char *at = text.data, *end = at + text.size; at < end; at = lanes.starts[lanes.count]) {
            Text rest = {at, random_below(&writer.detail, 8) ? (size_t)(end - at)
                                                             : random_below(&writer.detail, (uint64_t)(end - at))};
            if (at + rest.size == end && random_below(&writer.detail, 2)) {
                scan_next_lines(scanner, rest, &lanes);
            } else {
                scan_find_lines(scanner, rest, &lanes);
                scan_lines(scanner, &lanes);
            }
            CHECK(lanes.count == LESSER(text_count(rest, '\n'), LANE_COUNT), "%s finds %zu lines", kernel, lanes.count);
            for (size_t lane = 0; lane < lanes.count; lane++) {
                Text line = {lanes.starts[lane], (size_t)(lanes.starts[lane + 1] - lanes.starts[lane])};
                CHECK(memchr(line.data, '\n', line.size) == line.data + line.size - 1, "%s cuts lane %zu wrongly",
                      kernel, lane);
                Scanned expected = {0}, got = {.record = lanes.records[lane]};
                expected.next =
                    kernel_portable.scan_general(wanted, line.data, ONE_LINE, &expected.record, expected.slots);
                got.next = got.record.kind == VALUE_MISSING ? NULL : line.data + line.size;
                memcpy(got.slots, lane_slots(&lanes, lane), sizeof got.slots);
                check_same(&got, &expected, kernel, line);
            }
        }
        line_scanner_free(scanner);
    }
    bytes_free(&text);
    bytes_free(&writer.line);
}

// The scanner gives up lockstep on lines as varied as these, so it is called directly. It must follow the very lines
// that can be followed one by one.
static void test_lockstep(const Wanted *wanted, const Kernel *kernel) {
    Writer writer = {.detail = random_seeded()};
    Bytes text = {0};
    Shapes shapes = {0};
    Value slots[LANE_COUNT * SLOTS];
    Lanes lanes = {.slots = slots, .slot_count = SLOTS, .most = LANE_COUNT};
    size_t followed = 0;
    uint64_t family = 0;
    for (int i = 0; i < FAMILIES * 10; i++) {
        if (i % 10 == 0) {
            family = random_next(&writer.detail) >> 8;
            shapes_forget(&shapes);
        }
        text.size = 0;
        for (uint64_t left = 1 + random_below(&writer.detail, 2 * LANE_COUNT); left > 0; left--) {
            Text line = next_line(&writer, family);
            bytes_append(&text, line.data, line.size);
        }
        memset(slots, 0, sizeof slots);
        kernel->find_lines(bytes_text(&text), &lanes);
        shapes_rank(&shapes);
        uint64_t finished = kernel->follow_lanes(shapes.first, &lanes, &(Effort){0});
        for (size_t lane = 0; lane < lanes.count; lane++) {
            Text line = {lanes.starts[lane], (size_t)(lanes.starts[lane + 1] - lanes.starts[lane])};
            Scanned expected = {0},
                    got = {.next = finished >> lane & 1 ? line.data + line.size : NULL, .record = lanes.records[lane]};
            memcpy(got.slots, lane_slots(&lanes, lane), sizeof got.slots);
            expected.next =
                kernel_portable.follow_shapes(shapes.first, line.data, &expected.record, expected.slots, &(size_t){0});
            check_same(&got, &expected, kernel->name, line);
            followed += got.next != NULL;
        }
        EACH_LANE (lane, first_lanes(lanes.count) & ~finished) {
            Value record;
            if (*lanes.starts[lane] == '{' &&
                kernel->scan_general(wanted, lanes.starts[lane], ONE_LINE, &record, slots))
                shapes_learn(&shapes, wanted, record, ONE_LINE);
        }
    }
    CHECK(followed > (size_t)FAMILIES * LANE_COUNT, "only %zu lines were followed", followed);
    shapes_forget(&shapes);
    bytes_free(&text);
    bytes_free(&writer.line);
}

static void test_depth_limit(const Wanted *wanted, const char *kernel) {
    LineScanner *scanner = line_scanner_new(wanted, true);
    Bytes line = {0};
    for (int depth = JSON_MAX_DEPTH - 1; depth <= JSON_MAX_DEPTH + 1; depth++) {
        for (const char *name = "abd"; *name; name++) {
            line.size = 0;
            bytes_format(&line, "{\"%c\":", *name);
            for (int i = 0; i < 2 * (depth - 1); i++)
                bytes_push(&line, i < depth - 1 ? '[' : ']');
            bytes_append_string(&line, "}\n");
            bool taken = check_line(wanted, scanner, kernel, bytes_text(&line)).next != NULL;
            CHECK(taken == (depth <= JSON_MAX_DEPTH), "depth %d", depth);
        }
    }
    bytes_free(&line);
    line_scanner_free(scanner);
}

// Without this, the other tests would also pass if no shape were ever followed.
static void test_shapes_are_learned(const Wanted *wanted) {
    static const char *const lessons[] = {"{\"a\":1,\"d\":[{\"x\":\"y\"},{\"x\":\"z\"}],\"b\":{\"a\":\"q\"}}\n",
                                          "{\"a\":\"text\",\"b\":{\"a\":null}}\n"};
    Shapes shapes = {0};
    Bytes line = {0};
    Scanned got;
    for (size_t i = 0; i < COUNT_OF(lessons); i++)
        CHECK(shapes_learn(&shapes, wanted, value_of_json((Text){lessons[i], strlen(lessons[i]) - 1}), ONE_LINE), "%s",
              lessons[i]);
    bytes_append_string(&line,
                        "{\"a\":\"new\",\"d\":[{\"x\":\"\"},{\"x\":\"\\n\"},{\"x\":\"é\"}],\"b\":{\"a\":-2.5e3}}\n");
    CHECK(kernel_portable.follow_shapes(shapes.first, line.data, &got.record, got.slots, &(size_t){0}) ==
              line.data + line.size,
          "a mix of two learned lines, with a longer array, is not followed");
    // A map from ever new names is left to the general scanner, and the rest of its line is still followed.
    for (int i = 0; i < 100; i++) {
        line.size = 0;
        bytes_format(&line, "{\"d\":{\"id%d\":1},\"a\":2}\n", i);
        bool followed =
            kernel_portable.follow_shapes(shapes.first, line.data, &got.record, got.slots, &(size_t){0}) != NULL;
        CHECK(followed || i < 50, "line %d is not followed", i);
        if (!followed)
            shapes_learn(&shapes, wanted, value_of_json((Text){line.data, line.size - 1}), ONE_LINE);
    }
    shapes_forget(&shapes);
    bytes_free(&line);
}

static void test_modest_numbers(const char *kernel) {
    Random random = random_seeded();
    Arena arena = {0};
    NumberReader *read = scan_number_reader();
    size_t taken = 0;
    for (int i = 0; i < 200000; i++) {
        char text[20];
        for (size_t j = 0; j < sizeof text; j++)
            text[j] =
                "012345678901234567890123456789012345678901234567890123456789....-e /:\xB0"[random_below(&random, 70)];
        Value slow = value_of_text(VALUE_STRING, (Text){text, random_below(&random, sizeof text)}), fast;
        if (read(&(NumberColumn){.from = (const char *)&slow, .to = (char *)&fast}, 1))
            continue;
        taken++;
        CHECK(!value_to_number(&slow, &arena) && value_is_modest(fast) &&
                  decimal_compare(value_decimal(fast), value_decimal(slow)) == 0,
              "%s: %.20s", kernel, text);
    }
    CHECK(taken > 40000, "%s read only %zu", kernel, taken);
    arena_free(&arena);
}

int main(void) {
    static const char *const kernels[] = {"portable", "sse2", "avx2", "avx512", "neon"};
    int32_t slots[SLOTS];
    size_t slot_count = 0;
    Wanted *wanted = want_paths(slots, &slot_count);
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if (!scan_select(kernels[i]))
            continue;
        test_random_lines(wanted, kernels[i], false);
        test_random_lines(wanted, kernels[i], true);
        test_random_values(wanted, kernels[i], false);
        test_random_values(wanted, kernels[i], true);
        test_random_lanes(wanted, kernels[i]);
        if (kernel_find(kernels[i])->follow_lanes)
            test_lockstep(wanted, kernel_find(kernels[i]));
        test_depth_limit(wanted, kernels[i]);
        test_modest_numbers(kernels[i]);
        puts(kernels[i]);
    }
    test_shapes_are_learned(wanted);
    wanted_free(wanted);
}
