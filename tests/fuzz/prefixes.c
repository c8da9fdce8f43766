// Prefixes, pieces and plain text: any cut of the bytes gives the same records and faults, also if what is carried
// between lines is saved and loaded on the way. The first byte of an input chooses the options.
#include "tests/fuzz/fuzz.h"

#include "base/hash.h"
#include "base/utf8.h"
#include "input/framing.h"
#include "record/docker_line.h"
#include "json/write.h"

static void prepare(void) {
    static const char *const seeds[] = {
        "02024-05-01T10:00:00.1Z stdout P {\"a\":\n2024-05-01T10:00:00+02:00 stderr F:x 1\n2024-05-01T10:00:00Z stdout "
        "F 2}",
        "1\033[36mweb-1  | \033[0m{\nweb-1  |   \"a\": 1\r\nweb-1  | }\n[pod/a/b] [{}]\n==> a <==\n{\"a\":\nhost: {} "
        "{\"b\":1}\n",
        "2plain \xE9\n\tindented\n[x]\n[\n{\"a\":1}]\n\xEF\xBB\xBF{\"a\n42",
        "7web_1 | a text that is too long for the small limit\nx {\"a\":{\"b\":1}\n",
        "8{\"log\":\"{\\\"#\\ufffd\",\"stream\":\"stdout\",\"time\":\"t\"}\n{\"log\":\"e\\n\",\"stream\":\"stderr\","
        "\"time\":\"t\"}\n{\"log\":\"}\\n\",\"stream\":\"stdout\",\"time\":\"t\"}\n",
    };
    SOW_ALL(seeds);
}

typedef struct {
    Framing *framing;
    Bytes transcript;
} Listener;

static void on_frame(void *context, const Frame *frame) {
    Listener *listener = context;
    Bytes *out = &listener->transcript;
    Arena arena = {0};
    bytes_format(out, "\n%d %ju ", frame->kind, (uintmax_t)frame->line);
    if (frame->kind == FRAME_RECORD) {
        size_t start = out->size;
        bytes_push(out, '[');
        json_write(out, frame->record);
        bytes_push(out, ',');
        json_write(
            out, provenance_prefix(&(Provenance){.banner = framing_banner(listener->framing), .prefix = frame->prefix},
                                   &arena));
        bytes_push(out, ']');
        CHECK(value_parse((Text){out->data + start, out->size - start}, &arena, &(Value){0}), "%s",
              bytes_text(out).data);
    } else if (frame->kind == FRAME_BAD) {
        CHECK(utf8_valid(frame->bad.why, strlen(frame->bad.why)) && !strpbrk(frame->bad.why, "\n\r\033"), "said %s",
              frame->bad.why);
        bytes_append_string(out, frame->bad.why);
        json_write_string(out, frame->bad.text);
    }
    arena_free(&arena);
}

// As between two runs with --state.
static void save_and_load(Listener *listener, FramingRules rules) {
    FramerPosition position = framer_position(framing_framer(listener->framing));
    Bytes saved = {0};
    framing_save(listener->framing, &saved);
    framing_free(listener->framing);
    listener->framing = framing_new(rules, on_frame, listener);
    Decoder in = {.next = saved.data, .end = saved.data + saved.size};
    framing_load(listener->framing, &in);
    CHECK(!in.failed && in.next == in.end, "what was saved is refused");
    framer_begin(framing_framer(listener->framing), position);
    bytes_free(&saved);
}

static Bytes transcribe(Text input, size_t longest_chunk, const void *context) {
    FramingRules rules = *(const FramingRules *)context;
    Listener listener = {0};
    listener.framing = framing_new(rules, on_frame, &listener);
    Random random = {hash_stable(input)};
    while (input.size > 0) {
        Text chunk = take_chunk(&input, longest_chunk, &random);
        framer_push(framing_framer(listener.framing), chunk);
        if (longest_chunk == 1 && chunk.data[0] == '\n' &&
            framer_expects_record(framing_framer(listener.framing), false))
            save_and_load(&listener, rules);
    }
    framing_finish(listener.framing, false);
    framing_free(listener.framing);
    return listener.transcript;
}

// Saved bytes are never trusted.
static void load_as_saved(Text input, FramingRules rules) {
    Listener listener = {0};
    listener.framing = framing_new(rules, on_frame, &listener);
    Decoder in = {.next = input.data, .end = input.data + input.size};
    framing_load(listener.framing, &in);
    if (!in.failed)
        framing_finish(listener.framing, false);
    framing_free(listener.framing);
    bytes_free(&listener.transcript);
}

// Docker's pieces are longer than a fuzzer's inputs, so the first # stands for all but three bytes of one.
static void check_with_long_piece(Text input, FramingRules rules) {
    const char *mark = memchr(input.data, '#', input.size);
    if (!mark)
        return;
    Bytes longer = {0};
    bytes_append(&longer, input.data, (size_t)(mark - input.data));
    bytes_format(&longer, "%*s", DOCKER_PIECE_SIZE - 3, "");
    bytes_append(&longer, mark + 1, (size_t)(input.data + input.size - mark - 1));
    check_cuts_change_nothing(transcribe, bytes_text(&longer), 500, &rules);
    bytes_free(&longer);
}

static void try_input(Text input) {
    if (input.size == 0)
        return;
    FramingRules rules = {input.data[0] & 4 ? 24 : 1 << 20, input.data[0] & 1, input.data[0] & 2 ? "text" : NULL};
    bool has_long_piece = input.data[0] == '8';
    input = (Text){input.data + 1, input.size - 1};
    if (has_long_piece)
        check_with_long_piece(input, rules);
    check_cuts_change_nothing(transcribe, input, 1, &rules);
    load_as_saved(input, rules);
}
