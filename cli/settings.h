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
    const char *file; // the job file, for YAML with the line and column; or NULL
    const char *key;  // "--window", or in a job file "aggregate.window"
    bool is_stand_in; // for a value that was refused; what is wrong with it is not reported
} Setting;

typedef LIST(Setting) SettingList;

// Its texts live in the job's arena, or in argv.
typedef struct {
    SettingList of[NO_OPTION];
    bool has_source_block; // the job file has one, so `source` in an expression stands for the record
    struct {
        Setting whole, connector, endpoint, method; // zeroed if they are not given
    } target;                                       // of a job file
    bool has_mistakes; // the job file had some, which were reported; these settings are the rest of it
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

// Whether this is the setting of the latest mistake.
bool was_last_refused(const Setting *setting);

// Fills the settings and job->files. For --help, --version and --completions it prints and exits.
bool read_flags(int argc, char **argv, Settings *settings, Job *job);

// Adds what the file of --job sets and the flags do not. False if nothing could be made of it.
bool read_job_file(Settings *settings, Job *job);
bool read_job_text(Settings *settings, Text text, const char *path, Arena *arena);
