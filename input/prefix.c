// A prefix is taken without a flag only where its form leaves no doubt. A line of prose that quotes an object must stay
// a bad line, or it would be counted as the record that it quotes.
#include "input/prefix.h"

#include "json/plain.h"
#include "json/scan.h"
#include "json/syntax.h"
#include "json/write.h"

#include <strings.h>

enum { LONGEST_COLOUR = 48 }; // in bytes: enough for a code that sets two colours of 24 bits

static Text after(Text text, size_t size) {
    return (Text){text.data + size, text.size - size};
}

static char byte_at(Text text, size_t at) {
    return (char)(at < text.size ? text.data[at] : 0);
}

static size_t skip_colours(Text text, size_t at) {
    for (size_t size; (size = control_sequence_size(after(text, at)));)
        at += size;
    return at;
}

// In the form, 0 stands for any digit.
static bool has_form(Text text, size_t at, Text form) {
    if (text.size - at < form.size)
        return false;
    bool matches = true;
    for (size_t i = 0; i < form.size; i++)
        matches &= form.data[i] == '0' ? is_digit(text.data[at + i]) : form.data[i] == text.data[at + i];
    return matches;
}

// Each of these readers returns the size of its prefix without the space after it, or 0 if the text has none.

// 2024-05-01T10:00:00.1Z
static size_t read_time(Text text, PrefixedLine *line) {
    const Text seconds = LITERAL_TEXT("0000-00-00T00:00:00"), offset = LITERAL_TEXT("00:00");
    if (!has_form(text, 0, seconds))
        return 0;
    size_t at = seconds.size;
    if (byte_at(text, at) == '.')
        for (at++; is_digit(byte_at(text, at)); at++) {
        }
    char zone = byte_at(text, at++);
    if ((zone == '+' || zone == '-') && has_form(text, at, offset))
        at += offset.size;
    else if (zone != 'Z')
        return 0;
    if (byte_at(text, skip_colours(text, at)) != ' ')
        return 0;
    line->prefix.time = (Text){text.data, at};
    return at;
}

// stdout F, or stderr P, after a time. Further tags may follow the letter, each after a colon.
static size_t read_stream(Text text, PrefixedLine *line) {
    const Text out = LITERAL_TEXT("stdout "), err = LITERAL_TEXT("stderr ");
    char tag = byte_at(text, out.size);
    if (!line->prefix.time.data || (tag != 'F' && tag != 'P') ||
        !(text_starts_with(text, out) || text_starts_with(text, err)))
        return 0;
    size_t at = out.size + 1;
    while (byte_at(text, at) == ':' && is_ascii_letter(byte_at(text, at + 1)))
        at += 2;
    if (at < text.size && text.data[at] != ' ')
        return 0;
    line->prefix.stream = (Text){text.data, out.size - 1};
    line->is_piece = tag == 'P';
    return at;
}

static size_t skip_name(Text text, size_t at) {
    for (char byte; (byte = byte_at(text, at)) && (is_ascii_letter(byte) || is_digit(byte) || strchr("-_.@", byte));)
        at++;
    return at;
}

// [pod/api-7d/app]
static size_t read_pod(Text text, PrefixedLine *line) {
    const Text opening = LITERAL_TEXT("[pod/");
    if (!text_starts_with(text, opening))
        return 0;
    size_t at = skip_name(text, opening.size);
    if (byte_at(text, at) != '/' || byte_at(text, at = skip_name(text, at + 1)) != ']')
        return 0;
    line->prefix.source = (Text){text.data + 1, at - 1};
    return at + 1;
}

// Loggers write `INFO | ` and `warning  | ` too.
static bool is_level(Text name) {
    static const char *const levels[] = {"trace",   "debug", "info",  "notice",   "warn",
                                         "warning", "error", "fatal", "critical", "success"};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (name.size == strlen(levels[i]) && strncasecmp(name.data, levels[i], name.size) == 0)
            return true;
    }
    return false;
}

static bool is_numbered(Text name) {
    size_t at = name.size;
    while (at > 0 && is_digit(name.data[at - 1]))
        at--;
    return at > 1 && at < name.size && (name.data[at - 1] == '-' || name.data[at - 1] == '_');
}

// web-1  |
// Compose pads every name with at least two spaces. One will do where the name ends in a replica's number.
static size_t read_service(Text text, PrefixedLine *line) {
    Text name = {text.data, skip_name(text, 0)};
    size_t at = skip_colours(text, name.size), padding = at;
    while (byte_at(text, at) == ' ')
        at++;
    padding = at - padding;
    at = skip_colours(text, at);
    bool has_letter = false;
    for (size_t i = 0; i < name.size; i++)
        has_letter |= is_ascii_letter(name.data[i]);
    if (byte_at(text, at) != '|' || !has_letter || padding < (is_numbered(name) ? 1 : 2) || is_level(name))
        return 0;
    size_t next = skip_colours(text, at + 1);
    if (next < text.size && text.data[next] != ' ')
        return 0;
    line->prefix.source = name;
    return at + 1;
}

// Each is taken once at most, in any order. What follows the stream is always the program's own text.
static size_t (*const readers[])(Text text, PrefixedLine *line) = {read_time, read_stream, read_pod, read_service};

bool prefix_may_begin(Text start) {
    char first = byte_at(start, 0);
    if (first == '[' || first == '=')
        return start.size < 2 || start.data[1] == (first == '[' ? 'p' : '=');
    return is_ascii_letter(first) || is_digit(first) || first == '\033';
}

PrefixedLine prefix_split(Text line) {
    PrefixedLine split = {.rest = line};
    Text head = {line.data, LESSER(line.size, LONGEST_PREFIX)};
    unsigned used = 0;
    size_t end = 0, at = skip_colours(head, 0);
    for (size_t i = 0; i < COUNT_OF(readers) && byte_at(head, at) != '{' && !split.prefix.stream.data;) {
        size_t size = used >> i & 1 ? 0 : readers[i](after(head, at), &split);
        if (size == 0) {
            i++;
            continue;
        }
        used |= 1U << i;
        i = 0;
        at = skip_colours(head, at + size);
        at += byte_at(head, at) == ' ';
        // The pieces of a line must be joined as they are, and the second may start with a colour of its own.
        end = at = split.prefix.stream.data ? at : skip_colours(head, at);
    }
    prefix_extend(&split, end);
    return split;
}

void prefix_extend(PrefixedLine *line, size_t size) {
    if (size == 0)
        return;
    line->prefix.text = (Text){line->rest.data - line->prefix.text.size, line->prefix.text.size + size};
    line->rest = after(line->rest, size);
}

Text without_closing_colours(Text text) {
    for (size_t at = text.size; at-- > 0 && text.size - at <= LONGEST_COLOUR;) {
        if (text.data[at] == '\033' && control_sequence_size(after(text, at)) == text.size - at)
            text.size = at;
    }
    return text;
}

Text prefix_banner(Text line) {
    const Text opening = LITERAL_TEXT("==> "), closing = LITERAL_TEXT(" <==");
    size_t start = skip_colours(line, 0);
    if (line.size >= LONGEST_PREFIX || !text_starts_with(after(line, start), opening))
        return (Text){0};
    line = without_closing_colours(after(line, start));
    bool is_banner =
        line.size > opening.size + closing.size && text_equal(after(line, line.size - closing.size), closing);
    return is_banner ? (Text){line.data + opening.size, line.size - opening.size - closing.size} : (Text){0};
}

bool starts_like_record(Text text) {
    size_t at = skip_json_spaces(text, 0);
    if (byte_at(text, at) != '[')
        return byte_at(text, at) == '{';
    at = skip_json_spaces(text, at + 1);
    return at == text.size || text.data[at] == '{' ||
           (text.data[at] == ']' && skip_json_spaces(text, at + 1) == text.size);
}

size_t find_first_object(Text text) {
    for (const char *brace = text.data; (brace = memchr(brace, '{', (size_t)(text.data + text.size - brace)));
         brace++) {
        char next = byte_at(text, skip_json_spaces(text, (size_t)(brace + 1 - text.data)));
        if (next == '"' || next == '}')
            return (size_t)(brace - text.data);
    }
    return text.size;
}

// The search goes on only after a whole object. Inside a torn one it could find a member, and take that for the record.
size_t find_last_object(Text text, bool *is_sound) {
    size_t start = find_first_object(text);
    for (Syntax syntax; start < text.size; start = syntax.position + find_first_object(after(text, syntax.position))) {
        syntax_begin(&syntax, start, 1, JSON_MAX_DEPTH);
        *is_sound = syntax_check(&syntax, after(text, start), true) == SYNTAX_COMPLETE;
        if (!*is_sound || skip_json_spaces(text, syntax.position) == text.size)
            return start;
    }
    *is_sound = false;
    return text.size;
}

void write_text_record(Bytes *out, const char *name, Text text) {
    bytes_push(out, '{');
    json_write_string(out, text_of(name));
    bytes_append_string(out, ":\"");
    for (const char *p = text.data, *end = p + text.size; p < end; p++) {
        const char *plain_end = skip_plain(p, end);
        bytes_append(out, p, (size_t)(plain_end - p));
        if ((p = plain_end) == end)
            break;
        if (*p == '"' || *p == '\\')
            bytes_push(out, '\\');
        if ((unsigned char)*p < ' ')
            bytes_format(out, "\\u%04x", *p);
        else
            bytes_push(out, *p);
    }
    bytes_append_string(out, "\"}\n");
}
