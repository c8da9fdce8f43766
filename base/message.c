#include "base/message.h"

#include "base/io.h"
#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 4096, LONGEST_ESCAPE = 6, EXCERPT_CHARACTERS = 60 };

// There is one standard error, so there is one of these.
static void (*prepare_terminal)(void);

static const char *_Atomic unfinished_file;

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
    if (prepare_terminal)
        prepare_terminal();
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
    const char *unfinished = unfinished_file;
    if (unfinished)
        unlink(unfinished);
    _exit(STATUS_FAILED);
}

void fatal_removes(const char *path) {
    unfinished_file = path;
}

void message_call_first(void (*prepare)(void)) {
    prepare_terminal = prepare;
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
