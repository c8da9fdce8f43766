#include "stream/bad_text.h"

#include "base/report.h"
#include "json/plain.h"

enum { RECORD_SEPARATOR = 0x1E, CONTEXT_BEFORE_FAULT = 30 };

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
    if ((byte != '}' && byte != ']') || (in_array && byte == ']' && reader->text.data[0] != '['))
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
    const char *p = bytes.data, *end = p + bytes.size, *unkept = p;
    Move move = TAKE;
    for (; move == TAKE && p < end; p += move != END_BEFORE) {
        if (reader->part == IN_FIRST_LINE) {
            if (reader->in_string && !reader->escaped)
                p = skip_plain(p, end - 1);
            if (p + 1 == end && !last && (*p == '\r' || *p == RECORD_SEPARATOR))
                break;
            move = move_in_first_line(reader, *p, (char)(p + 1 < end ? p[1] : 0));
        } else if (reader->part == IN_MARGIN) {
            keep(reader, unkept, (size_t)(p - unkept));
            unkept = p;
            move = move_in_margin(reader, *p);
        } else if (*p == '\n') {
            move = reader->part == IN_CLOSER_LINE ? TAKE_AND_END : TAKE;
            reader->part = IN_MARGIN;
            reader->margin = 0;
        }
    }
    keep(reader, unkept, (size_t)(p - unkept));
    *ended = move != TAKE || last;
    return (size_t)(p - bytes.data);
}

// The line of the text that holds the fault, from a little before it.
static Excerpt excerpt_around(Text text, size_t fault) {
    size_t start = fault = LESSER(fault, text.size);
    while (start > 0 && text.data[start - 1] != '\n' &&
           (fault - start < CONTEXT_BEFORE_FAULT || (text.data[start] & 0xC0) == 0x80))
        start--;
    const char *line_end = memchr(text.data + start, '\n', text.size - start);
    size_t size = line_end ? (size_t)(line_end - text.data) - start : text.size - start;
    return excerpt((Text){text.data + start, size - (size > 0 && text.data[start + size - 1] == '\r')});
}

static char *explain(const Breakage *breakage, Text text) {
    bool further_down = breakage->fault_line > breakage->start.line;
    bool beyond_it = breakage->fault_offset > text.size;
    if (further_down && (!memchr(text.data, '\n', text.size) || (beyond_it && breakage->cause)))
        return text_format("the record is cut short; complete or remove it: %s", excerpt_around(text, 0).text);
    if (!breakage->cause)
        return text_format("%s: %s", breakage->limit, excerpt_around(text, 0).text);
    Excerpt shown = excerpt_around(text, breakage->fault_offset);
    if (further_down)
        return text_format("not JSON: %s; mend line %ju: %s", breakage->cause, (uintmax_t)breakage->fault_line,
                           shown.text);
    return text_format("not JSON: %s; mend or remove it: %s", breakage->cause, shown.text);
}

BadText bad_reader_result(BadReader *reader) {
    Text text = bytes_text(&reader->text);
    // Drop the last line end, and the blank space after it that was read in looking for more lines.
    for (size_t at = text.size; at > 0 && is_json_space(text.data[at - 1]); at--) {
        if (text.data[at - 1] == '\n' || text.data[at - 1] == '\r')
            text.size = at - 1;
    }
    return (BadText){reader->breakage.start.line, explain(&reader->breakage, text), text, reader->truncated};
}
