#include "json/write.h"

#include "base/utf8.h"
#include "json/escape.h"
#include "json/plain.h"
#include "json/walk.h"

// DEL and the C1 controls are legal in JSON, but a terminal may act on them.
static bool needs_escape(uint32_t character) {
    return character < ' ' || character == '"' || character == '\\' || (character >= 0x7F && character < 0xA0);
}

// Skips valid characters that need no escape.
static const char *skip_verbatim(const char *p, const char *end) {
    while ((p = skip_plain(p, end)) < end) {
        do {
            const char *next = p;
            uint32_t character = utf8_next(&next, end);
            if (character == UTF8_INVALID || needs_escape(character))
                return p;
            p = next;
        } while (p < end && !is_plain(*p));
    }
    return end;
}

bool json_needs_no_escape(Text text) {
    return skip_verbatim(text.data, text.data + text.size) == text.data + text.size;
}

static void write_character(Bytes *out, uint32_t character, bool escaped) {
    if (!escaped || !needs_escape(character)) {
        char *room = bytes_reserve(out, 4);
        out->size += utf8_put(character, room);
        return;
    }
    const char *known = character ? strchr(escaped_bytes, (int)character) : NULL;
    if (known)
        bytes_append(out, (char[]){'\\', escape_letters[known - escaped_bytes]}, 2);
    else
        bytes_format(out, "\\u%04x", character);
}

enum { READ_ESCAPES = 1, WRITE_ESCAPES = 2 };

// Copies the characters of a string. False if something became U+FFFD.
static bool transcribe(Bytes *out, Text text, int escapes) {
    bool intact = true;
    for (const char *p = text.data, *end = text.size ? p + text.size : p; p < end;) {
        const char *run = p;
        p = skip_verbatim(p, end);
        bytes_append(out, run, (size_t)(p - run));
        if (p == end)
            break;
        uint32_t character = escapes & READ_ESCAPES ? json_next_character(&p, end) : utf8_next(&p, end);
        intact &= character != UTF8_INVALID;
        write_character(out, character == UTF8_INVALID ? UTF8_REPLACEMENT : character, escapes & WRITE_ESCAPES);
    }
    return intact;
}

static bool write_quoted(Bytes *out, Text text, int escapes) {
    bytes_push(out, '"');
    bool intact = transcribe(out, text, escapes | WRITE_ESCAPES);
    bytes_push(out, '"');
    return intact;
}

void json_write_string(Bytes *out, Text text) {
    write_quoted(out, text, 0);
}

bool json_unescape(Bytes *out, Text raw) {
    return transcribe(out, raw, READ_ESCAPES);
}

bool json_write_compact(Bytes *out, Text json) {
    bool intact = true;
    const char *p = json.data, *end = p + json.size, *unwritten = p;
    while (p < end) {
        if (*p == '"') {
            const char *stop = skip_plain(p + 1, end);
            if (*stop == '"') {
                p = stop + 1;
                continue;
            }
        } else if (LIKELY(*p > ' ' && *p != 'N' && *p != 'I')) {
            p++;
            continue;
        }
        p -= *p == 'I' && p > unwritten && p[-1] == '-';
        bytes_append(out, unwritten, (size_t)(p - unwritten));
        const char *next = is_json_space(*p) ? p + 1 : walk_skip_value(p, end);
        if (*p == '"')
            intact &= write_quoted(out, (Text){p + 1, (size_t)(next - p) - 2}, READ_ESCAPES);
        else if (!is_json_space(*p))
            bytes_append_string(out, "null");
        p = unwritten = next;
    }
    bytes_append(out, unwritten, (size_t)(end - unwritten));
    return intact;
}

void json_write(Bytes *out, Value value) {
    switch ((ValueKind)value.kind) {
    case VALUE_MISSING:
    case VALUE_NULL:
    case VALUE_NAN:
        bytes_append_string(out, "null");
        break;
    case VALUE_FALSE:
        bytes_append_string(out, "false");
        break;
    case VALUE_TRUE:
        bytes_append_string(out, "true");
        break;
    case VALUE_SMALL:
    case VALUE_BIG:
        decimal_write(out, value_decimal(value));
        break;
    case VALUE_STRING:
        if (value.flags & VALUE_QUOTED)
            bytes_append(out, value.text - 1, (size_t)value.size + 2);
        else
            write_quoted(out, value_text(value), value.flags & VALUE_RAW ? READ_ESCAPES : 0);
        break;
    case VALUE_NUMERAL:
    case VALUE_ARRAY:
    case VALUE_OBJECT:
    case VALUE_DEFERRED:
        if (value.flags & VALUE_RAW)
            json_write_compact(out, value_text(value));
        else
            bytes_append(out, value.text, (size_t)value.size);
        break;
    }
}

void write_unmended(Bytes *out, Value value) {
    if (value.flags & VALUE_RAW || (value.kind == VALUE_NAN && value.size > 0))
        bytes_append(out, value_source(value).data, value_source(value).size);
    else
        json_write(out, value);
}
