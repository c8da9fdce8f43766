// Records and framing: any cut of the bytes gives the same records and faults, and the scanner agrees with the syntax
// check on every line.
#include "tests/fuzz/fuzz.h"

#include "base/hash.h"
#include "base/utf8.h"
#include "input/framer.h"
#include "json/scan.h"
#include "json/syntax.h"
#include "json/write.h"

static void prepare(void) {
    static const char *const seeds[] = {
        "{\"a\":1,\"b\":{\"a\":\"x\"}}\n{\"a\":-2.5e3,\"b\":{\"a\":\"\\u00e9\\ud83d\\ude00\"}}\r\n\n{\"a\":NaN}",
        "\xEF\xBB\xBF{\"a\":[true,false,null]}{\"a\":-Infinity} 1 \"s\"\n\x1E[1,\"a\"]\n",
        "[\n  {\n    \"a\": 1\n  },\n  {\n    \"a\": oops\n  },\n  {\"a\":2}\n]\n[]\n",
        "[{\"a\":1},{\"a\":\"a text that is too long for the small limit\"},2 {\"a\":3},]\n",
        "{\"a\":[\n{\"a\":[\n{\"a\":1}\n404 not found\n{\"b\":1},\"c\":2}\n{\"a\":\r{\"a\":\"\xE9\"}\n{\"a\":\"x",
        "// note\n```\n{'a':None}\n{\"a\":1,5}\n\x1F\x8B\n",
    };
    SOW_ALL(seeds);
}

static bool is_one_value(Text text) {
    Syntax syntax;
    syntax_begin(&syntax, 0, 1, JSON_MAX_DEPTH);
    return syntax_check(&syntax, text, true) == SYNTAX_COMPLETE &&
           strspn(text.data + syntax.position, " \t\r") >= text.size - syntax.position;
}

static void on_record(void *transcript, Value record, uint64_t line) {
    Bytes json = {0};
    json_write(&json, record);
    CHECK(is_one_value(bytes_text(&json)) && utf8_valid(json.data, json.size), "wrote %s", json.data);
    bytes_format(transcript, "%ju: record %s\n", (uintmax_t)line, json.data);
    bytes_free(&json);
}

static void on_bad(void *transcript, const BadText *bad) {
    CHECK(utf8_valid(bad->why, strlen(bad->why)) && !strpbrk(bad->why, "\n\r\033"), "said %s", bad->why);
    bytes_format(transcript, "%ju: %s (%d): ", (uintmax_t)bad->line, bad->why, bad->unfinished);
    json_write_string(transcript, bad->text);
    bytes_push(transcript, '\n');
}

static void on_frame(void *transcript, const Frame *frame) {
    if (frame->kind == FRAME_RECORD)
        on_record(transcript, frame->record, frame->line);
    else if (frame->kind == FRAME_BAD)
        on_bad(transcript, &frame->bad);
    else
        bytes_format(transcript, "%s\n", frame->foreign.format);
}

static Bytes transcribe(Text input, size_t longest_chunk, const void *max_record) {
    Bytes transcript = {0};
    Random random = {hash_stable(input)};
    Framer *framer = framer_new(*(const size_t *)max_record, NULL, on_frame, &transcript);
    while (input.size > 0)
        framer_push(framer, take_chunk(&input, longest_chunk, &random));
    framer_finish(framer, false);
    framer_free(framer);
    return transcript;
}

static void compare_scanner(Text input) {
    enum { SLOTS = 2 };
    size_t slot_count = 0;
    Wanted *wanted = wanted_new();
    wanted_add(wanted, (Text[]){text_of("a")}, 1, &slot_count);
    wanted_add(wanted, (Text[]){text_of("b"), text_of("a")}, 2, &slot_count);
    LineScanner *scanner = line_scanner_new(wanted, true);
    while (memchr(input.data, '\n', input.size)) {
        Text line = take_line(&input);
        Value record, scanned[SLOTS], walked[SLOTS];
        const char *next = scan_line(scanner, line.data, &record, scanned);
        CHECK(next == (is_one_value(line) ? input.data : NULL), "on %.*s", (int)line.size, line.data);
        if (!next)
            continue;
        wanted_fill(wanted, record, walked);
        for (size_t i = 0; i < SLOTS; i++) {
            CHECK(scanned[i].kind == walked[i].kind && (walked[i].kind == VALUE_MISSING ||
                                                        text_equal(value_source(scanned[i]), value_source(walked[i]))),
                  "slot %zu of %.*s", i, (int)line.size, line.data);
        }
    }
    line_scanner_free(scanner);
    wanted_free(wanted);
}

static void try_input(Text input) {
    check_cuts_change_nothing(transcribe, input, 1, &(size_t){1 << 20});
    check_cuts_change_nothing(transcribe, input, 1, &(size_t){24});
    compare_scanner(input);
}
