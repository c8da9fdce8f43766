// Messages on standard error. Control characters in them, other than line ends, are always escaped.
#pragma once

#include "base/bytes.h"

#include <stdarg.h>

enum { STATUS_OK = 0, STATUS_INCOMPLETE = 1, STATUS_FAILED = 2 };

// Writes "aggr: MESSAGE" and a line end.
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);
__attribute__((format(printf, 1, 0))) void report_list(const char *format, va_list arguments);

// Reports and exits with STATUS_FAILED, from any thread. It allocates nothing.
__attribute__((format(printf, 1, 2))) _Noreturn void fatal(const char *format, ...);

// Draws a line that the next one, or the next message, replaces. NULL only erases it.
void report_progress(const char *line);

// Input made fit for a message: cut short, on one line, in valid UTF-8. Use as `"%s", excerpt(text).text`.
typedef struct {
    char text[256];
} Excerpt;

Excerpt excerpt(Text text);

// Finds the known name that a mistyped one most resembles: set `typed`, offer each name, then read `best`.
typedef struct {
    Text typed;
    Text best; // data is NULL while nothing offered was near enough
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, Text name);
