#include "input/rotated_name.h"

#include "base/ascii.h"

#include <stdlib.h>

enum { LEAST_DIGITS_OF_DATE = 6 };

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_beside(const char *path, const char *name) {
    return text_format("%.*s%s", (int)(path_base(path) - path), path, name);
}

Text path_without_compression(const char *path) {
    static const char *const endings[] = {".gz", ".zst", ".zstd", ".xz", ".bz2"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++) {
        if (strcmp(ending, endings[i]) == 0)
            return (Text){path, (size_t)(ending - path)};
    }
    return text_of(path);
}

bool path_has_compression(const char *path) {
    return path_without_compression(path).size < strlen(path);
}

// A number must follow a dot, since worker-1.log is more often a log of its own than a form of worker.log.
static bool read_label(char separator, Text text, Label *label) {
    *label = (Label){.text = text};
    if (text_equal(text, text_of("old")))
        return separator == '.';
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (is_digit(text.data[i]))
            digits++;
        else if (i == 0 || !strchr("-_.:TZ", text.data[i]))
            return false;
    }
    if (digits >= LEAST_DIGITS_OF_DATE)
        return true;
    label->is_number = true;
    label->number = strtoull(text.data, NULL, 10);
    return separator == '.' && digits > 0 && digits == text.size;
}

bool rotated_name_find_log(const char *path, bool (*is_log)(void *context, const char *log), void *context,
                           Label *label) {
    const char *base = path_base(path), *end = path + path_without_compression(path).size;
    const char *extension = end;
    while (extension > base && *--extension != '.') {
    }
    bool has_extension = extension > base && is_ascii_letter(extension[1]), found = false;
    for (const char *at = base + 1; !found && at < end; at++) {
        if (!strchr(".-_", *at))
            continue;
        const char *label_end = has_extension && at < extension ? extension : end;
        if (!read_label(*at, (Text){at + 1, (size_t)(label_end - at - 1)}, label))
            continue;
        char *log = text_format("%.*s%.*s", (int)(at - path), path, (int)(end - label_end), label_end);
        found = is_log(context, log);
        free(log);
    }
    return found;
}

static bool has_same_base(void *log, const char *path) {
    return strcmp(path_base(path), path_base(log)) == 0;
}

bool is_rotated_name_of(const char *path, const char *log) {
    return rotated_name_find_log(path, has_same_base, (void *)log, &(Label){0});
}

bool label_sorts_as_text(Label label) {
    enum { DIGITS_OF_SECONDS = 10 };
    size_t digits = strspn(label.text.data, "0123456789");
    return digits >= DIGITS_OF_SECONDS || (digits >= 4 && text_starts_with(label.text, text_of("20")));
}
