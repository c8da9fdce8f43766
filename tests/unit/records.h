// Lines for the scanner's tests: of a few shapes, so that learning pays, with every kind of value, and often damaged.
#pragma once

#include "tests/unit/unit.h"
#include "json/wanted.h"

typedef struct {
    Random shape;  // decides names and nesting; it starts again from one of a few seeds for each line
    Random detail; // decides the values
    Bytes line;
    const char *space;
    bool indents; // most families then have line ends between their tokens
} Writer;

// The paths that the tests want, ended by NULL. Some lead through others.
static const char *const wanted_paths[][4] = {
    {"a"}, {"b", "a"}, {"b", "b", "c"}, {"c"}, {"c", "a"}, {"é"}, {""}, {"a name that is longer than any one vector"},
};

static inline Wanted *want_paths(int32_t *slots, size_t *slot_count) {
    Wanted *wanted = wanted_new();
    for (size_t i = 0; i < COUNT_OF(wanted_paths); i++) {
        Text names[4];
        size_t count = 0;
        for (; wanted_paths[i][count]; count++)
            names[count] = text_of(wanted_paths[i][count]);
        slots[i] = wanted_add(wanted, names, count, slot_count);
    }
    return wanted;
}

static inline void write_digits(Writer *writer, uint64_t most) {
    for (uint64_t count = 1 + random_below(&writer->detail, most); count > 0; count--)
        bytes_push(&writer->line, (char)('0' + random_below(&writer->detail, 10)));
}

static inline void write_number(Writer *writer) {
    static const char *const starts[] = {"1", "-7", "9", "0", "-0"}, *const exponents[] = {"e", "E-", "e+"};
    Random *random = &writer->detail;
    const char *start = RANDOM_PICK(random, starts);
    bytes_append_string(&writer->line, start);
    if (!strchr(start, '0') && random_below(random, 4))
        write_digits(writer, random_below(random, 50) ? 8 : 40);
    if (random_below(random, 2)) {
        bytes_push(&writer->line, '.');
        write_digits(writer, random_below(random, 10) ? 3 : 40);
    }
    if (!random_below(random, 10)) {
        bytes_append_string(&writer->line, RANDOM_PICK(random, exponents));
        write_digits(writer, 2);
    }
}

static inline void write_string(Writer *writer) {
    static const char *const parts[] = {"\\\"", "\\\\", "\\/", "\\n",  "\\u00e9", "\\u0000", "\\ud83d\\ude80",
                                        "é",    "注",   "🚀",   "\x7F", "{",       "]",       ",",
                                        ":",    " "};
    Random *random = &writer->detail;
    bytes_push(&writer->line, '"');
    for (uint64_t count = random_below(random, random_below(random, 4) ? 12 : 80); count > 0; count--) {
        if (random_below(random, 12))
            bytes_push(&writer->line, (char)('a' + random_below(random, 26)));
        else
            bytes_append_string(&writer->line, RANDOM_PICK(random, parts));
    }
    bytes_push(&writer->line, '"');
}

static inline void write_value(Writer *writer, uint64_t kind, int depth);

static inline void write_members(Writer *writer, int depth) {
    static const char *const names[] = {
        "a", "b", "c", "b", "d", "é", "\\u0061", "\\u00e9", "", "ab", "a name that is longer than any one vector"};
    const char *comma = "";
    for (uint64_t count = random_below(&writer->shape, 6); count > 0; count--) {
        size_t start = writer->line.size;
        bytes_format(&writer->line, "%s%s\"%s\":%s", comma, writer->space, RANDOM_PICK(&writer->shape, names),
                     writer->space);
        write_value(writer, random_below(&writer->shape, depth < 4 ? 6 : 3), depth);
        if (random_below(&writer->detail, 8))
            comma = ",";
        else
            writer->line.size = start;
    }
}

static inline void write_elements(Writer *writer, int depth) {
    uint64_t kind = random_below(&writer->shape, depth < 4 ? 6 : 3);
    Random shape = writer->shape;
    for (uint64_t count = random_below(&writer->detail, 4); count > 0; count--) {
        write_value(writer, kind, depth);
        bytes_format(&writer->line, "%s%s", count > 1 ? "," : "", writer->space);
        writer->shape = shape;
    }
}

static inline void write_value(Writer *writer, uint64_t kind, int depth) {
    static const char *const words[] = {"true", "false", "null"};
    if (kind == 0 || (depth > 0 && kind < 3 && !random_below(&writer->detail, 10))) {
        bytes_append_string(&writer->line, RANDOM_PICK(&writer->detail, words));
    } else if (kind < 3) {
        (kind == 1 ? write_number : write_string)(writer);
    } else {
        bytes_push(&writer->line, kind == 3 ? '[' : '{');
        (kind == 3 ? write_elements : write_members)(writer, depth + 1);
        bytes_push(&writer->line, kind == 3 ? ']' : '}');
    }
}

static inline void damage(Writer *writer) {
    static const char *const splinters[] = {"\"", "\\", ",", ":",  "{",    "}",    "[",   "]",   "0",        ".",
                                            "-",  "e",  " ", "\t", "\x01", "\xFF", "\\u", "NaN", "Infinity", "\\ud800"};
    Random *random = &writer->detail;
    Bytes *line = &writer->line, damaged = {0};
    size_t at = random_below(random, line->size + 1),
           cut = random_below(random, 8) ? random_below(random, 2) : line->size;
    cut = LESSER(cut, line->size - at);
    bytes_append(&damaged, line->data, at);
    if (random_below(random, 3))
        bytes_append_string(&damaged, RANDOM_PICK(random, splinters));
    bytes_append(&damaged, line->data + at + cut, line->size - at - cut);
    bytes_free(line);
    *line = damaged;
}

// The next line, with its line end. `family` chooses the set of shapes.
static inline Text next_line(Writer *writer, uint64_t family) {
    writer->shape = (Random){family * 4 + random_below(&writer->detail, 4)};
    writer->space = family % 3 == 0 ? " " : writer->indents && family % 7 ? "\n\t  " : "";
    writer->line.size = 0;
    write_value(writer, random_below(&writer->detail, 20) ? 4 : random_below(&writer->detail, 4), 0);
    while (!random_below(&writer->detail, 3))
        damage(writer);
    bytes_append_string(&writer->line, family % 5 == 0 ? "\r\n" : "\n");
    return bytes_text(&writer->line);
}
