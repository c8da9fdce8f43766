#include "expr/retype.h"

#include "expr/lexer.h"
#include "time/timestamp_parts.h"
#include "json/write.h"

#include <stdio.h>

// A message shows only the start of an expression. The cut also bounds the recursion.
enum { LONGEST_DESCRIPTION = 1000 };

static bool is_text(Text text, const char *string) {
    return text_equal(text, text_of(string));
}

// At the start of a path, these mean something else unless a dot is before them.
static bool is_reserved(Text key) {
    return is_text(key, "true") || is_text(key, "false") || is_text(key, "null") || is_text(key, "not") ||
           is_text(key, "source");
}

void retype_key(Bytes *path, Text key, bool is_first) {
    bool is_bare = lexer_is_name(key);
    if (!is_first || !is_bare || is_reserved(key))
        bytes_push(path, '.');
    if (is_bare)
        bytes_append(path, key.data, key.size);
    else
        json_write_string(path, key);
}

bool is_dotted_name(Text key) {
    for (const char *dot; key.size > 0 && (dot = memchr(key.data, '.', key.size));) {
        Text name = {key.data, (size_t)(dot - key.data)};
        if (!lexer_is_name(name))
            return false;
        key = (Text){dot + 1, key.size - name.size - 1};
    }
    return lexer_is_name(key);
}

// Takes a JSON string, and gives what is between its quotes, with the escapes that it has.
static Text take_string(Cursor *cursor) {
    take_byte(cursor, '"');
    const char *start = cursor->at;
    while (!cursor_is_done(cursor) && *cursor->at != '"')
        cursor->at += *cursor->at == '\\' && cursor->end - cursor->at > 1 ? 2 : 1;
    Text inside = {start, (size_t)(cursor->at - start)};
    take_byte(cursor, '"');
    return inside;
}

static Text take_until(Cursor *cursor, const char *stops) {
    const char *start = cursor->at;
    while (!cursor_is_done(cursor) && !strchr(stops, *cursor->at))
        cursor->at++;
    return (Text){start, (size_t)(cursor->at - start)};
}

// steps = { "[" [ INDEX | STRING { "." STRING } ] "]" }
// `start` is where the path begins in the output.
static void retype_steps(Bytes *out, Cursor *cursor, size_t start) {
    while (take_byte(cursor, '[')) {
        while (cursor_peek(cursor) == '"') {
            Text key = take_string(cursor);
            if (lexer_is_name(key))
                retype_key(out, key, out->size == start);
            else
                bytes_format(out, ".\"%.*s\"", (int)key.size, key.data);
            take_byte(cursor, '.');
        }
        if (cursor->at[-1] == '[') {
            Text index = take_until(cursor, "]");
            bytes_format(out, "%s[%.*s]", out->size == start ? "." : "", (int)index.size, index.data);
        }
        take_byte(cursor, ']');
    }
    if (out->size == start)
        bytes_push(out, '.');
}

// What goes around and between the operands of an operator. They take turns in between.
typedef struct {
    const char *name, *opening, *between[2], *closing;
    bool needs_brackets; // as an operand of another operator
} Layout;

static const Layout LAYOUTS[] = {
    {"array", "[", {", ", ", "}, "]", false},      {"object", "{", {": ", ", "}, "}", false},
    {"template", "\"", {"{{", "}}"}, "\"", false}, {"[]", "", {"[", ""}, "]", false},
    {"negate", "-", {"", ""}, "", false},          {"!", "!", {"", ""}, "", false},
    {"or_else", "", {" ?: ", ""}, "", true},       {"...", "...", {"", ""}, "", false},
    {"follow", "", {"", ""}, "", false},           {"lookup", "", {"", ""}, "", false},
    {"?:", "", {" ? ", " : "}, "", true},
};

static void retype_node(Bytes *out, Cursor *cursor, bool is_operand);

static void retype_operands(Bytes *out, Cursor *cursor, const Layout *layout, bool are_operands) {
    bytes_append_string(out, layout->opening);
    for (size_t i = 0; !cursor_is_done(cursor) && *cursor->at != ')' && (i == 0 || take_byte(cursor, ',')); i++) {
        if (i > 0)
            bytes_append_string(out, layout->between[(i - 1) % 2]);
        if (layout->opening[0] == '"' && i % 2 == 0) {
            Text plain = take_string(cursor);
            bytes_append(out, plain.data, plain.size);
        } else {
            retype_node(out, cursor, are_operands);
        }
    }
    take_byte(cursor, ')');
    bytes_append_string(out, layout->closing);
}

static void retype_call(Bytes *out, Cursor *cursor, Text name, bool is_operand) {
    char spaced[16];
    snprintf(spaced, sizeof spaced, " %.*s ", (int)name.size, name.data);
    Layout layout = {NULL, "", {spaced, spaced}, "", true};
    for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++) {
        if (is_text(name, LAYOUTS[i].name))
            layout = LAYOUTS[i];
    }
    if (!layout.name && lexer_is_name(name) && !is_text(name, "in")) {
        bytes_append(out, name.data, name.size);
        layout = (Layout){NULL, "(", {", ", ", "}, ")", false};
    }
    bool is_bracketed = is_operand && layout.needs_brackets, encloses = layout.opening[0] && layout.closing[0];
    bytes_append_string(out, is_bracketed ? "(" : "");
    retype_operands(out, cursor, &layout, !encloses);
    bytes_append_string(out, is_bracketed ? ")" : "");
}

// follow = "follow(" node [ "." steps ] ")", for steps that come after a value
static void retype_follow(Bytes *out, Cursor *cursor) {
    size_t start = out->size;
    bytes_push(out, '(');
    retype_node(out, cursor, false);
    bytes_push(out, ')');
    take_byte(cursor, '.');
    retype_steps(out, cursor, start);
    take_byte(cursor, ')');
}

// node = STRING | "." steps | follow | NAME "(" [ node { "," node } ] ")" | any other literal
static void retype_node(Bytes *out, Cursor *cursor, bool is_operand) {
    if (cursor_peek(cursor) == '"') {
        Text string = take_string(cursor);
        bytes_format(out, "\"%.*s\"", (int)string.size, string.data);
    } else if (take_word(cursor, "follow(")) {
        retype_follow(out, cursor);
    } else if (take_word(cursor, "...(")) {
        retype_call(out, cursor, text_of("..."), false);
    } else if (take_byte(cursor, '.')) {
        retype_steps(out, cursor, out->size);
    } else {
        Text word = take_until(cursor, "(,)");
        if (take_byte(cursor, '('))
            retype_call(out, cursor, word, is_operand);
        else
            bytes_append(out, word.data, word.size);
    }
}

void retype_description(Bytes *out, Text description) {
    description.size = LESSER(description.size, LONGEST_DESCRIPTION);
    Cursor cursor = cursor_over(description);
    retype_node(out, &cursor, false);
}
