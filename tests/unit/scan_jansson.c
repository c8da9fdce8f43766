// Compares the scanner with jansson on generated and damaged records: which are valid, and what their fields hold.
#include "tests/unit/records.h"
#include "json/scan.h"
#include "json/write.h"

#include <jansson.h>

enum { FAMILIES = 100, LINES = 600, SLOTS = COUNT_OF(wanted_paths), FLAGS = JSON_DECODE_ANY | JSON_ALLOW_NUL };

// The intended differences. In each, aggr reads a record that jansson refuses.
typedef enum {
    HUGE_NUMBER,    // an integer past 64 bits, or a real past a double
    NOT_A_NUMBER,   // NaN, Infinity and -Infinity
    INVALID_UTF8,   // a stray byte in a string
    HALF_SURROGATE, // such as \ud800 alone
    NUL_IN_NAME,    // \u0000 in a member's name
    UNINTENDED,
} Difference;

static Difference difference_for(const json_error_t *error) {
    switch (json_error_code(error)) {
    case json_error_numeric_overflow:
        return HUGE_NUMBER;
    case json_error_invalid_utf8:
        return INVALID_UTF8;
    case json_error_null_byte_in_key:
        return NUL_IN_NAME;
    default:
        if (strstr(error->text, "invalid Unicode"))
            return HALF_SURROGATE;
        bool at_word = strstr(error->text, "near 'NaN'") || strstr(error->text, "near 'Infinity'") ||
                       strstr(error->text, "near '-'");
        return at_word ? NOT_A_NUMBER : UNINTENDED;
    }
}

static void check_field(Value value, const json_t *expected, Text line) {
    CHECK(!expected == (value.kind == VALUE_MISSING), "only one finds the field: %s", line.data);
    if (!expected)
        return;
    Arena arena = {0};
    Bytes written = {0};
    CHECK(value_tidy(&value, &arena), "valid text was mended: %s", line.data);
    json_write(&written, value);
    json_t *reread = json_loadb(written.data, written.size, FLAGS, NULL);
    CHECK(json_equal(reread, expected), "%s is not the field of %s", bytes_text(&written).data, line.data);
    json_decref(reread);
    bytes_free(&written);
    arena_free(&arena);
}

static void check_fields(Value record, const Value *slots, const int32_t *slot_of, json_t *expected, Text line) {
    check_field(record, expected, line);
    for (size_t i = 0; i < SLOTS; i++) {
        const json_t *field = expected;
        for (const char *const *name = wanted_paths[i]; *name; name++)
            field = json_object_get(field, *name);
        check_field(slots[slot_of[i]], field, line);
    }
}

int main(void) {
    int32_t slot_of[SLOTS];
    size_t slot_count = 0, agreed = 0, refused = 0;
    Wanted *wanted = want_paths(slot_of, &slot_count);
    Writer writer = {.detail = random_seeded()};
    for (int i = 0; i < FAMILIES; i++) {
        uint64_t family = random_next(&writer.detail) >> 8;
        LineScanner *scanner = line_scanner_new(wanted, true);
        for (int j = 0; j < LINES; j++) {
            Text line = next_line(&writer, family);
            Value record, slots[SLOTS];
            bool valid = scan_line(scanner, line.data, &record, slots) != NULL;
            json_error_t error;
            json_t *expected = json_loadb(line.data, line.size, FLAGS, &error);
            CHECK(valid || !expected, "only jansson reads %s", line.data);
            CHECK(expected || !valid || difference_for(&error) != UNINTENDED, "%s: %s", error.text, line.data);
            if (expected)
                check_fields(record, slots, slot_of, expected, line);
            agreed += expected != NULL;
            refused += !valid;
            json_decref(expected);
        }
        line_scanner_free(scanner);
    }
    CHECK(agreed > FAMILIES * LINES / 2 && refused > FAMILIES * LINES / 10, "%zu and %zu are no fair mix", agreed,
          refused);
    bytes_free(&writer.line);
    wanted_free(wanted);
}
