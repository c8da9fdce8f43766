// The names that rotation gives to a log's earlier content, its "forms": app.log.1, app.log-20240501.gz, app.1.log.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

// What sets a form's name apart from that of its log.
typedef struct {
    Text text;       // a number, a date or `old`; it points into the name
    bool is_number;  // rather than a date
    uint64_t number; // if so
} Label;

// Calls `is_log` with the path of each log that this path could be a form of, until it says yes. Then it sets *label.
bool rotated_name_find_log(const char *path, bool (*is_log)(void *context, const char *log), void *context,
                           Label *label);

// Whether the path would be a form of the log if both were in one folder.
bool is_rotated_name_of(const char *path, const char *log);

// Whether a date has its largest unit first, so that such dates sort as text does.
bool label_sorts_as_text(Label label);

// Whether the path has an ending such as .gz, and the path without it.
bool path_has_compression(const char *path);
Text path_without_compression(const char *path);

// What follows the last slash.
const char *path_base(const char *path);

// The path of another name in the same folder. The caller frees it.
char *path_beside(const char *path, const char *name);
