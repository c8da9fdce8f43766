#include "cli/settings.h"

#include "base/report.h"

#include <stdarg.h>
#include <stdlib.h>

void settings_free(Settings *settings) {
    for (OptionId id = 0; id < NO_OPTION; id++)
        free(settings->of[id].items);
}

bool refuse_with(const Setting *setting, char *error) {
    if (setting->file)
        report("%s: %s: %s", setting->file, setting->key, error);
    else
        report("%s: %s", setting->key, error);
    free(error);
    return false;
}

bool refuse(const Setting *setting, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *error = text_format_list(format, arguments);
    va_end(arguments);
    return refuse_with(setting, error);
}

const char *kept_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    const char *kept = arena_copy(arena, text_of(text)).data;
    free(text);
    return kept;
}
