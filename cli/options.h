// The option table. Flags, job files, --help and the shell completions are all made from it.
#pragma once

#include <stdbool.h>

// In the order of --help.
typedef enum {
    OPTION_OUTPUT,
    OPTION_GROUP_BY,
    OPTION_EACH,
    OPTION_WHERE,
    OPTION_STEP,

    OPTION_WINDOW,
    OPTION_COUNT,
    OPTION_MAX_BUFFER,
    OPTION_MAX_BYTES,
    OPTION_MAX_GROUPS,

    OPTION_TIME,
    OPTION_TIME_FORMAT,
    OPTION_TZ,
    OPTION_LATENESS,
    OPTION_ALIGN,
    OPTION_SLIDE,
    OPTION_GAP,
    OPTION_FILL,

    OPTION_BATCH,
    OPTION_BATCH_EXPR,
    OPTION_BATCH_FIELD,
    OPTION_DISCARD,
    OPTION_SIGNAL,
    OPTION_PORTS,

    OPTION_HAVING,
    OPTION_MAP,
    OPTION_SORT,
    OPTION_LIMIT,
    OPTION_TABLE,
    OPTION_EXEC,
    OPTION_RETRY,
    OPTION_BACKOFF,

    OPTION_STRICT,
    OPTION_MAX_BAD,
    OPTION_DEAD_LETTER,
    OPTION_MAX_RECORD,
    OPTION_QUIET,
    OPTION_STATS,

    OPTION_STATE,
    OPTION_DRAIN,
    OPTION_PARTIAL,
    OPTION_MERGE,

    OPTION_THREADS,
    OPTION_JOB, // from here on they are only flags, never keys of a job file
    OPTION_COMPLETIONS,
    OPTION_HELP,
    OPTION_VERSION,

    NO_OPTION,
} OptionId;

typedef enum {
    TAKES_NOTHING,
    TAKES_WORD, // a number, a duration, a name or a command
    TAKES_FILE,
    TAKES_WORDS, // with commas
    TAKES_EXPRESSION,
    TAKES_CONDITION,
    TAKES_LIST, // [NAME=]EXPR, ...
} OptionKind;

typedef struct {
    const char *name;
    char letter; // or 0
    OptionKind kind;
    const char *placeholder; // for its value
    const char *help;
    const char *choices; // values for a shell to offer, with spaces between
    bool adds_up;        // when it is repeated
    const char *heading; // of the part of --help that it opens
} Option;

extern const Option options[NO_OPTION];
