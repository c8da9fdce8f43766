// The message for a mistake in an expression.
#pragma once

#include <stdarg.h>

// The formatted text, then the part of `source` around `at`, then a caret under `at`. The caller frees it.
__attribute__((format(printf, 3, 0))) char *mistake_at(const char *source, const char *at, const char *format,
                                                       va_list arguments);
