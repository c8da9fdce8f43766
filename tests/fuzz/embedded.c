// JSON in a string. The input is tried both as the string's characters and as its escaped text. The quick unescaper
// agrees with the careful one, and the scanner, with the shapes that it learns, with the plain parser.
#include "tests/fuzz/fuzz.h"

#include "json/embedded.h"
#include "json/syntax.h"
#include "json/write.h"

enum { MOST_SLOTS = 16 };

static Wanted *root;
static const Wanted *place;
static size_t slot_count;

static void prepare(void) {
    static const char *const seeds[] = {
        "{\"a\":1,\"b\":{\"c\":\"x\\u00e9\\n\",\"d\":[1,{}]},\"e\":null}\n",
        " {\\\"a\\\":\\\"\\ud83d\\ude00 \\\\\\\" \\ud800\\\",\\\"b\\\":\\\"{}\\\",\\\"a\\\":NaN}\\r\\n",
        "{\"a\":\"a text that is longer than one vector of the unescaper\",\"b\":{\"c\":-1.5e3}} junk",
        "[1,{\"a\":2}]",
    };
    SOW_ALL(seeds);
    const Text nested[] = {text_of("log"), text_of("b"), text_of("c")}, flat[] = {text_of("log"), text_of("a")};
    root = wanted_new();
    place = wanted_add_parent(root, nested, 1, &slot_count);
    wanted_add_parent(root, nested, 2, &slot_count);
    wanted_add(root, nested, 3, &slot_count);
    wanted_add(root, flat, 2, &slot_count);
}

// value_tidy() has an unescaper of its own, and changes nothing else in a string that is valid UTF-8.
static void check_unescaping(Value string, Arena *arena) {
    Value tidy = string, from_raw = {0}, from_tidy = {0};
    if (!value_tidy(&tidy, arena))
        return;
    CHECK(embedded_parse(string, VALUE_OBJECT, arena, &from_raw) ==
                  embedded_parse(tidy, VALUE_OBJECT, arena, &from_tidy) &&
              text_equal(value_text(from_raw), value_text(from_tidy)),
          "the unescapers differ");
}

// The second scan follows the shape that the first has learned.
static void check_scanning(Value string, Arena *arena) {
    Value object = {0}, walked[MOST_SLOTS] = {0};
    embedded_parse(string, VALUE_ARRAY, arena, &object);
    object = (Value){0};
    Embedded expected = embedded_parse(string, VALUE_OBJECT, arena, &object);
    wanted_fill(place, object, walked);
    EmbeddedScanner *scanner = NULL;
    for (int round = 0; round < 2; round++) {
        Value scanned[MOST_SLOTS] = {0};
        CHECK(embedded_scan(&scanner, place, string, scanned, arena) == expected, "the verdicts differ");
        for (size_t i = 0; i < slot_count; i++) {
            if ((int32_t)i == place->slot || (walked[i].kind == VALUE_OBJECT && scanned[i].kind == VALUE_MISSING))
                continue;
            CHECK(scanned[i].kind == walked[i].kind, "slot %zu has another kind", i);
            CHECK(text_equal(value_text(scanned[i]), value_text(walked[i])), "slot %zu has another text", i);
        }
    }
    embedded_scanner_free(scanner);
}

static void check_string(Text json, Arena *arena) {
    Syntax syntax;
    syntax_begin(&syntax, 0, 0, SYNTAX_CAPACITY);
    if (syntax_check(&syntax, json, true) != SYNTAX_COMPLETE || syntax.position != json.size)
        return;
    Value string = value_of_json(json);
    check_unescaping(string, arena);
    check_scanning(string, arena);
    value_tidy(&string, arena);
    check_scanning(string, arena);
}

static void try_input(Text input) {
    Arena arena = {0};
    json_write_string(&arena.draft, input);
    check_string(arena_keep_draft(&arena, 0), &arena);
    bytes_push(&arena.draft, '"');
    bytes_append(&arena.draft, input.data, input.size);
    bytes_push(&arena.draft, '"');
    check_string(arena_keep_draft(&arena, 0), &arena);
    arena_free(&arena);
}
