// Options as they were given, as text and with where each came from, and the two ways of giving them.
#pragma once

#include "cli/options.h"
#include "job.h"

typedef enum {
    SPELLED_AS_FLAG,
    SPELLED_AS_TEMPLATE,   // a job file's "{{a}} - {{b}}"
    SPELLED_AS_FIELD_NAME, // groupFields and eventTimeField, where "customer-id" needs no further quotes
} Spelling;

typedef struct {
    const char *text; // NULL for a switch
    const char *name; // of the member, if a job file gave a list as an object
    Spelling spelling;
    const char *file; // the job file, or NULL
    const char *key;  // "--window", or in a job file "aggregate.window"
} Setting;

typedef LIST(Setting) SettingList;

// Its texts live in the job's arena, or in argv.
typedef struct {
    SettingList of[NO_OPTION];
} Settings;

// The first setting of an option, or NULL if it has none.
static inline const Setting *given(const Settings *settings, OptionId id) {
    return settings->of[id].count ? settings->of[id].items : NULL;
}

static inline const char *given_text(const Settings *settings, OptionId id) {
    return given(settings, id) ? given(settings, id)->text : NULL;
}

void settings_free(Settings *settings);

// Report a mistake after the name of the setting, and return false. The second frees the error.
__attribute__((format(printf, 2, 3))) bool refuse(const Setting *setting, const char *format, ...);
bool refuse_with(const Setting *setting, char *error);

// A formatted string that lives as long as the arena.
__attribute__((format(printf, 2, 3))) const char *kept_format(Arena *arena, const char *format, ...);

// Fills the settings and job->files. For --help, --version and --completions it prints and exits.
bool read_flags(int argc, char **argv, Settings *settings, Job *job);

// Adds what the file of --job sets and the flags do not.
bool read_job_file(Settings *settings, Job *job);
