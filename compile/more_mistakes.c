// Compiling stops at the first mistake, but a job file is mended in an editor, with the whole list at hand. So each
// setting that was refused is set aside, and the job is compiled again until nothing more is wrong.
#include "compile/more_mistakes.h"

enum { MOST_ROUNDS = 100 };

// A value that will do in place of a refused one, so that the settings which depend on it are not refused for its lack.
// NULL if there is none.
static const char *stand_in_for(OptionId id, const Setting *setting) {
    if (id == OPTION_OUTPUT && setting->name)
        return "count()";
    if (options[id].kind == TAKES_EXPRESSION || (id == OPTION_GROUP_BY && setting->name))
        return "x";
    if (id == OPTION_MAP && setting->name)
        return "0";
    if (id == OPTION_WINDOW || id == OPTION_GAP)
        return "1w";
    if (id == OPTION_POST)
        return "http://localhost";
    return id == OPTION_RETRY || id == OPTION_COUNT || id == OPTION_LIMIT ? "1" : NULL;
}

// Without a part of the row, the names that these use cannot be checked.
static void forget_users_of_row(Settings *settings) {
    settings->of[OPTION_HAVING].count = settings->of[OPTION_MAP].count = 0;
    settings->of[OPTION_SORT].count = settings->of[OPTION_PER].count = 0;
}

// False if no setting was refused.
static bool set_aside_refused(Settings *settings) {
    Setting *parts[] = {&settings->target.endpoint, &settings->target.method};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i]->text && was_last_refused(parts[i])) {
            parts[i]->text = NULL;
            return true;
        }
    }
    for (OptionId id = 0; id < NO_OPTION; id++) {
        SettingList *list = &settings->of[id];
        for (Setting *setting = list->items; list->count && setting < LIST_END(*list); setting++) {
            if (!was_last_refused(setting))
                continue;
            // on_error.retry makes this setting too, and one message about that key is enough.
            if (id == OPTION_RETRY && given(settings, OPTION_BACKOFF) &&
                given(settings, OPTION_BACKOFF)->key == setting->key)
                settings->of[OPTION_BACKOFF].count = 0;
            const char *text = setting->is_stand_in ? NULL : stand_in_for(id, setting);
            *setting = (Setting){.text = text, .name = setting->name, .key = setting->key, .is_stand_in = true};
            if (text)
                return true;
            memmove(setting, setting + 1, (size_t)(list->items + --list->count - setting) * sizeof *setting);
            if (options[id].kind == TAKES_LIST)
                forget_users_of_row(settings);
            return true;
        }
    }
    return false;
}

void report_more_mistakes(Settings *settings, bool (*compiles)(const Settings *settings, void *context),
                          void *context) {
    for (int round = 0; round < MOST_ROUNDS && set_aside_refused(settings) && !compiles(settings, context); round++) {
    }
}
