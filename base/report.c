#include "base/report.h"

#include "base/io.h"
#include "base/utf8.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 4096, LONGEST_ESCAPE = 6, EXCERPT_CHARACTERS = 60, LONGEST_SUGGESTION = 128 };

// There is one standard error, so there is one of these.
static atomic_bool progress_shown;

// Copies one character, escaped if a terminal would act on it. Returns the size written, at most LONGEST_ESCAPE.
static size_t copy_harmless(const char **cursor, const char *end, char *out) {
    const char *start = *cursor;
    uint32_t code_point = utf8_next(cursor, end);
    if (code_point == UTF8_INVALID) {
        *cursor = start + 1;
        return (size_t)snprintf(out, LONGEST_ESCAPE + 1, "\\x%02x", (unsigned char)*start);
    }
    if (utf8_is_control(code_point))
        return (size_t)snprintf(out, LONGEST_ESCAPE + 1, "\\u%04x", code_point);
    return utf8_put(code_point, out);
}

void report_list(const char *format, va_list arguments) {
    char message[LONGEST_MESSAGE];
    vsnprintf(message, sizeof message, format, arguments);
    char line[(LONGEST_MESSAGE + 2) * LONGEST_ESCAPE] = "aggr: ";
    size_t size = strlen(line);
    for (const char *p = message, *end = p + strlen(p); p < end;) {
        if (*p == '\n')
            line[size++] = *p++;
        else
            size += copy_harmless(&p, end, line + size);
    }
    line[size++] = '\n';
    report_progress(NULL);
    write_all(STDERR_FILENO, line, size);
}

void report(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report_list(format, arguments);
    va_end(arguments);
}

void fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report_list(format, arguments);
    va_end(arguments);
    _exit(STATUS_FAILED);
}

void report_progress(const char *line) {
    static const char erase[] = "\r\033[K";
    if (atomic_exchange(&progress_shown, line != NULL))
        write_all(STDERR_FILENO, erase, sizeof erase - 1);
    if (line)
        write_all(STDERR_FILENO, line, strlen(line));
}

Excerpt excerpt(Text text) {
    Excerpt result = {{0}};
    if (text.size == 0)
        return result;
    const char *p = text.data, *end = p + text.size;
    size_t size = 0, room = sizeof result.text - LONGEST_ESCAPE - sizeof "...";
    for (int characters = 0; p < end && characters < EXCERPT_CHARACTERS && size < room; characters++)
        size += copy_harmless(&p, end, result.text + size);
    snprintf(result.text + size, sizeof result.text - size, "%s", p < end ? "..." : "");
    return result;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Edits that turn one name into the other, where swapping neighbours is one edit and case is none.
static size_t edit_distance(Text a, Text b) {
    size_t rows[3][LONGEST_SUGGESTION + 1] = {{0}};
    for (size_t i = 0; i <= a.size; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.size; j++) {
            row[j] = row[j - 1] + 1;
            if (i > 0)
                row[j] = LESSER(row[j], above[j] + 1);
            if (i > 0)
                row[j] = LESSER(row[j], above[j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]));
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1]))
                row[j] = LESSER(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.size % 3][b.size];
}

void suggestion_offer(Suggestion *suggestion, Text name) {
    if (name.size > LONGEST_SUGGESTION || suggestion->typed.size > LONGEST_SUGGESTION)
        return;
    size_t distance = edit_distance(suggestion->typed, name);
    // A name that is cut short, as well as mistyped: grop for group-by.
    Text start = {name.data, LESSER(name.size, suggestion->typed.size + 1)};
    if (suggestion->typed.size >= 4 && edit_distance(suggestion->typed, start) <= 1)
        distance = LESSER(distance, 2);
    size_t longer = GREATER(name.size, suggestion->typed.size);
    if (distance * 3 <= longer * 2 && (!suggestion->best.data || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}
