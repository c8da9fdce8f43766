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

// Names a file that is half written, for `fatal` to remove. NULL when there is none.
void fatal_removes(const char *path);

// Names a function to call before each message, to take away whatever is drawn where it would go. Set it before any
// thread starts.
void message_call_first(void (*prepare)(void));

// Input made fit for a message: cut short, on one line, in valid UTF-8. Use as `"%s", excerpt(text).text`.
typedef struct {
    char text[256];
} Excerpt;

Excerpt excerpt(Text text);
