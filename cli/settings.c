#include "cli/settings.h"

#include "base/message.h"

#include <stdarg.h>
#include <stdlib.h>

void settings_free(Settings *settings) {
    for (OptionId id = 0; id < NO_OPTION; id++)
        free(settings->of[id].items);
}

// Only an address to compare with: the setting may be gone.
static uintptr_t last_refused;

bool was_last_refused(const Setting *setting) {
    return (uintptr_t)setting == last_refused;
}

bool refuse_with(const Setting *setting, char *error) {
    last_refused = (uintptr_t)setting;
    if (setting->file)
        report("%s: %s: %s", setting->file, setting->key, error);
    else if (!setting->is_stand_in)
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
