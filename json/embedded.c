#include "json/embedded.h"

#include "base/utf8.h"
#include "json/escape.h"
#include "json/plain.h"
#include "json/scan.h"
#include "json/syntax.h"

#include <stdlib.h>

typedef struct {
    const Wanted *wanted;
    LineScanner *scanner;
} PlaceScanner;

struct EmbeddedScanner {
    LIST(PlaceScanner) places;
    Bytes unescaped;
};

// Rules out most plain text before it is unescaped.
static bool may_start_with(Value string, char opener) {
    return string.size > 0 && (string.text[0] == opener || string.text[0] == '\\' || is_json_space(string.text[0]));
}

// Nothing is mended: a stray byte stays, and half a surrogate pair becomes one, to be noticed if it is in a value that
// is used. The scanner may be NULL.
static void append_unescaped(Bytes *out, Value string, const LineScanner *scanner) {
    enum { STRAY_BYTE = 0xFF };
    if (!(string.flags & VALUE_RAW)) {
        bytes_append(out, string.text, (size_t)string.size);
        return;
    }
    char *start = bytes_reserve(out, (size_t)string.size), *next = start;
    const char *p = string.text, *end = p + string.size;
    while (p < end && (p = scan_copy_quotes(scanner, p, end, &next)) < end) {
        uint32_t character = json_next_character(&p, end);
        if (character == UTF8_INVALID)
            *next++ = (char)STRAY_BYTE;
        else
            next += utf8_put(character, next);
    }
    out->size += (size_t)(next - start);
}

// The text must end in a NUL byte.
static const char *skip_spaces(const char *p) {
    while (is_json_space(*p))
        p++;
    return p;
}

// For text that starts with a bracket and is not JSON. Logging formats leave "{} not found" and "[] failed" behind.
static Embedded judge_invalid(const char *bracket, const char *end) {
    const char *next = skip_spaces(bracket + 1);
    bool starts_element = *bracket == '[' && (is_digit(*next) || *next == '{' || *next == '[');
    return next == end || *next == '"' || starts_element ? EMBEDDED_BROKEN : EMBEDDED_PLAIN_TEXT;
}

Embedded embedded_parse(Value string, ValueKind kind, Arena *arena, Value *out) {
    char opener = kind == VALUE_OBJECT ? '{' : '[';
    if (!may_start_with(string, opener))
        return EMBEDDED_PLAIN_TEXT;
    size_t draft_start = arena->draft.size;
    append_unescaped(&arena->draft, string, NULL);
    Text text = arena_keep_draft(arena, draft_start);
    const char *start = skip_spaces(text.data), *end = text.data + text.size;
    if (*start != opener)
        return EMBEDDED_PLAIN_TEXT;
    Syntax syntax;
    syntax_begin(&syntax, 0, 0, JSON_MAX_DEPTH);
    if (syntax_check(&syntax, (Text){start, (size_t)(end - start)}, true) != SYNTAX_COMPLETE ||
        skip_spaces(start + syntax.position) != end)
        return judge_invalid(start, end);
    *out = value_of_json((Text){start, syntax.position});
    return EMBEDDED_JSON;
}

static LineScanner *scanner_for(EmbeddedScanner *scanner, const Wanted *wanted) {
    for (size_t i = 0; i < scanner->places.count; i++) {
        if (scanner->places.items[i].wanted == wanted)
            return scanner->places.items[i].scanner;
    }
    PlaceScanner place = {wanted, line_scanner_new(wanted, true)};
    LIST_ADD(scanner->places, place);
    return place.scanner;
}

static void move_to_arena(Value *value, Arena *arena) {
    Text source = value_source(*value);
    char *copy = memcpy(arena_allocate(arena, source.size), source.data, source.size);
    value->text = copy + (value->text - source.data);
}

Embedded embedded_scan(EmbeddedScanner **scanner, const Wanted *wanted, Value string, Value *slots, Arena *arena) {
    if (!may_start_with(string, '{'))
        return EMBEDDED_PLAIN_TEXT;
    if (UNLIKELY(!*scanner))
        *scanner = allocate_zeroed(1, sizeof **scanner);
    LineScanner *line_scanner = scanner_for(*scanner, wanted);
    Bytes *unescaped = &(*scanner)->unescaped;
    bytes_clear(unescaped);
    append_unescaped(unescaped, string, line_scanner);
    Text text = bytes_text(unescaped);
    const char *start = skip_spaces(text.data), *end = text.data + text.size;
    if (*start != '{')
        return EMBEDDED_PLAIN_TEXT;

    Value object;
    const char *stop = scan_value(line_scanner, start, &object, slots);
    bool is_valid = stop && skip_spaces(stop) == end;
    for (size_t i = 0; i < wanted->slots_below.count; i++) {
        Value *slot = &slots[wanted->slots_below.items[i]];
        if (!is_valid || wanted->slots_below.items[i] == wanted->slot)
            *slot = (Value){0};
        else if (slot->kind != VALUE_MISSING)
            move_to_arena(slot, arena);
    }
    if (wanted->slot != NO_SLOT)
        slots[wanted->slot] = string;
    return is_valid ? EMBEDDED_JSON : judge_invalid(start, end);
}

void embedded_scanner_free(EmbeddedScanner *scanner) {
    if (!scanner)
        return;
    for (size_t i = 0; i < scanner->places.count; i++)
        line_scanner_free(scanner->places.items[i].scanner);
    free(scanner->places.items);
    bytes_free(&scanner->unescaped);
    free(scanner);
}
