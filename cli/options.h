// The option table. Flags, job files, --help and the shell completions are all made from it.
#pragma once

#include <stdbool.h>

// By topic, as in --help.
typedef enum {
    OPTION_OUTPUT,
    OPTION_GROUP_BY,
    OPTION_DEDUPE,
    OPTION_DEDUPE_FOR,
    OPTION_EACH,
    OPTION_WHERE,
    OPTION_LOOKUP,
    OPTION_STEP,
    OPTION_DESCRIBE,

    OPTION_WINDOW,
    OPTION_COUNT,
    OPTION_MAX_BUFFER,
    OPTION_MAX_BYTES,
    OPTION_MAX_GROUPS,

    OPTION_TIME,
    OPTION_TIME_FORMAT,
    OPTION_TZ,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_LATENESS,
    OPTION_ON_LATE,
    OPTION_ALIGN,
    OPTION_OFFSET,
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
    OPTION_PER,
    OPTION_FORMAT,
    OPTION_TABLE,
    OPTION_REFRESH,

    OPTION_APPEND,
    OPTION_REPLACE,
    OPTION_POST,
    OPTION_HEADER,
    OPTION_EXEC,
    OPTION_RETRY,
    OPTION_BACKOFF,
    OPTION_TIMEOUT,

    OPTION_PREFIXED,
    OPTION_TEXT,

    OPTION_STRICT,
    OPTION_MAX_BAD,
    OPTION_DEAD_LETTER,
    OPTION_MAX_RECORD,
    OPTION_QUIET,
    OPTION_STATS,

    OPTION_FOLLOW,
    OPTION_STATE,
    OPTION_DRAIN,
    OPTION_PEEK,
    OPTION_PARTIAL,
    OPTION_MERGE,

    OPTION_THREADS,
    OPTION_MEMORY,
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

// A state file or a partial line only fits a job with the same fingerprint. Neither value is 0, so that a row which
// says nothing is caught.
typedef enum {
    FINGERPRINTED = 1, // the option decides which records go into which buffer, or what the buffers hold
    MAY_VARY,          // it may differ between the runs of one state, and between the pieces of a split job
} OptionRole;

typedef struct {
    const char *name;
    char letter; // or 0
    OptionRole role;
    OptionKind kind;
    const char *placeholder; // for its value
    const char *help;
    const char *choices; // values for a shell to offer, with spaces between
    bool adds_up;        // when it is repeated
    const char *heading; // of the topic in --help that it opens
} Option;

extern const Option options[NO_OPTION];
