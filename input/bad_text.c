#include "input/bad_text.h"

#include "json/plain.h"

void bad_reader_begin(BadReader *reader, Breakage breakage) {
    bytes_clear(&reader->text);
    *reader = (BadReader){.breakage = breakage, .text = reader->text, .most_kept = reader->most_kept};
}

static void count_brackets(BadReader *reader, char byte) {
    if (reader->in_string) {
        reader->in_string = reader->escaped || byte != '"';
        reader->escaped = !reader->escaped && byte == '\\';
    } else if (byte == '"') {
        reader->in_string = true;
    } else if (byte == '{' || byte == '[') {
        reader->depth++;
    } else if (byte == '}' || byte == ']') {
        reader->closed_array |= reader->depth == 0 && byte == ']';
        reader->depth -= reader->depth > 0;
    }
}

// A bad line may be gigabytes long, and most of its bytes change nothing.
static const char *skip_idle_bytes(const BadReader *reader, const char *p, const char *end) {
    enum { IN_STRING = 1, IN_BRACKETS = 2, OUTSIDE = 4, NO_STRING = IN_BRACKETS | OUTSIDE, ALWAYS = 7 };
    static const uint8_t matters[256] = {
        ['\n'] = ALWAYS, ['\r'] = ALWAYS,   [RECORD_SEPARATOR] = ALWAYS, ['"'] = ALWAYS,    ['\\'] = IN_STRING,
        [','] = OUTSIDE, ['{'] = NO_STRING, ['}'] = NO_STRING,           ['['] = NO_STRING, [']'] = NO_STRING,
    };
    unsigned place = reader->in_string ? IN_STRING : reader->depth > 0 ? IN_BRACKETS : OUTSIDE;
    if (place == IN_STRING)
        p = skip_plain(p, end);
    while (p < end && !(matters[(unsigned char)*p] & place))
        p++;
    return p;
}

typedef enum { TAKE, TAKE_AND_END, END_BEFORE } Move;

static Move move_in_first_line(BadReader *reader, char byte, char following) {
    if (byte == '\n') {
        reader->part = IN_MARGIN;
        return reader->depth > 0 ? TAKE : TAKE_AND_END;
    }
    // Where these part the records, they do what a line end does.
    if ((byte == '\r' || byte == RECORD_SEPARATOR) && following == '{')
        return TAKE_AND_END;
    // An element that is only too large has sound brackets, so the rest of a one-line array can still be read.
    bool is_large_element = !reader->breakage.cause && reader->breakage.start.array != ARRAY_NONE;
    reader->whole_element =
        is_large_element && !reader->in_string && reader->depth == 0 && (byte == ',' || byte == ']');
    if (reader->whole_element)
        return END_BEFORE;
    count_brackets(reader, byte);
    return TAKE;
}

static Move move_in_margin(BadReader *reader, char byte) {
    if (is_json_space(byte)) {
        reader->margin = byte == '\n' ? 0 : reader->margin + (byte != '\r');
        return TAKE;
    }
    if (reader->margin > reader->breakage.indent) {
        reader->part = IN_DEEPER_LINE;
        return TAKE;
    }
    bool in_array = reader->breakage.start.array != ARRAY_NONE;
    if ((byte != '}' && byte != ']') || (in_array && byte == ']' && !reader->is_array))
        return END_BEFORE;
    reader->part = IN_CLOSER_LINE;
    return in_array ? TAKE_AND_END : TAKE;
}

static void keep(BadReader *reader, const char *bytes, size_t size) {
    size_t room = reader->most_kept - reader->text.size;
    reader->truncated |= size > room;
    bytes_append(&reader->text, bytes, LESSER(size, room));
}

size_t bad_reader_take(BadReader *reader, Text bytes, bool last, bool *ended) {
    const char *p = bytes.data, *end = p + bytes.size;
    if (reader->text.size == 0 && bytes.size > 0)
        reader->is_array = *p == '[';
    Move move = TAKE;
    for (; move == TAKE && p < end; p += move != END_BEFORE) {
        if (reader->part == IN_FIRST_LINE) {
            if (!reader->escaped)
                p = skip_idle_bytes(reader, p, end - 1);
            if (p + 1 == end && !last && (*p == '\r' || *p == RECORD_SEPARATOR))
                break;
            move = move_in_first_line(reader, *p, (char)(p + 1 < end ? p[1] : 0));
        } else if (reader->part == IN_MARGIN) {
            move = move_in_margin(reader, *p);
        } else if (*p == '\n') {
            move = reader->part == IN_CLOSER_LINE ? TAKE_AND_END : TAKE;
            reader->part = IN_MARGIN;
            reader->margin = 0;
        }
    }
    keep(reader, bytes.data, (size_t)(p - bytes.data));
    *ended = move != TAKE || last;
    return (size_t)(p - bytes.data);
}

BadText bad_reader_result(BadReader *reader) {
    Text text = bytes_text(&reader->text);
    // Drop the last line end, and the blank space after it that was read in looking for more lines.
    for (size_t at = text.size; at > 0 && is_json_space(text.data[at - 1]); at--) {
        if (text.data[at - 1] == '\n' || text.data[at - 1] == '\r')
            text.size = at - 1;
    }
    BadText bad = {.line = reader->breakage.start.line,
                   .text = text,
                   .truncated = reader->truncated,
                   .unfinished = reader->breakage.unfinished};
    bad.why = diagnose(&reader->breakage, &bad);
    return bad;
}
