#include "sink/cell.h"

#include "base/utf8.h"
#include "time/timestamp.h"
#include "json/write.h"

void write_harmless(Bytes *out, Text text) {
    for (const char *p = text.data, *end = p + text.size; p < end;) {
        const char *start = p;
        uint32_t character = utf8_next(&p, end);
        if (character == '\n' || character == '\r' || character == '\t')
            bytes_format(out, "\\%c", character == '\n' ? 'n' : character == '\r' ? 'r' : 't');
        else if (utf8_is_control(character))
            bytes_format(out, "\\u%04x", character);
        else
            bytes_append(out, start, (size_t)(p - start));
    }
}

Cell cell_start(Cell cell, size_t width) {
    const char *start = cell.text.data, *end = start + cell.text.size;
    cell.text.size = cell.width = 0;
    for (const char *p = start; p < end;) {
        size_t more = (size_t)utf8_width(utf8_next(&p, end));
        if (more > width - cell.width)
            break;
        cell.width += more;
        cell.text.size = (size_t)(p - start);
    }
    return cell;
}

static uint8_t look_of(Text text) {
    if (text_equal(text, text_of("null")))
        return LOOK_NULL;
    if (text_equal(text, text_of("true")) || text_equal(text, text_of("false")))
        return LOOK_BOOLEAN;
    if (text.data[0] == '[' || text.data[0] == '{')
        return LOOK_JSON;
    return decimal_parse(text, &(Decimal){0}) == DECIMAL_NOT_A_NUMBER ? LOOK_TEXT : LOOK_NUMBER;
}

Cell cell_in_quotes(Cell cell, Arena *arena) {
    size_t start = arena->draft.size;
    bytes_format(&arena->draft, "\"%s\"", cell.text.data);
    cell.text = arena_keep_draft(arena, start);
    cell.width += 2;
    cell.look = LOOK_TEXT;
    return cell;
}

Cell cell_of(Value value, Arena *arena) {
    value_tidy(&value, arena);
    size_t start = arena->draft.size;
    if (value.kind < VALUE_STRING)
        json_write(&arena->draft, value);
    else
        write_harmless(&arena->draft, value.size ? value_text(value) : text_of("\"\""));
    Cell cell = cell_start((Cell){.text = arena_keep_draft(arena, start)}, SIZE_MAX);
    cell.is_string = value.kind == VALUE_STRING;
    cell.look = look_of(cell.text);
    if (value.kind == VALUE_NULL) {
        cell.kind = CELL_NULL;
        cell.whole = cell.width;
    } else if (value_is_number(value)) {
        cell.kind = CELL_NUMBER;
        cell.whole = strpbrk(cell.text.data, "eE") ? cell.width : strcspn(cell.text.data, ".");
    } else {
        Instant instant;
        cell.is_time = !timestamp_read_date(cell.text, &instant);
    }
    return cell;
}
