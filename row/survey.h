// The survey behind --describe: which paths the records have, and what values lie at each.
#pragma once

#include "agg/agg.h"

// The fields of its rows.
typedef enum {
    SURVEY_PATH,
    SURVEY_RECORDS,
    SURVEY_TYPES,
    SURVEY_DISTINCT,
    SURVEY_MIN,
    SURVEY_MAX,
    SURVEY_EXAMPLE,
    SURVEY_TIMESTAMP,
    SURVEY_FIELD_COUNT,
} SurveyField;

extern const char *const survey_field_names[SURVEY_FIELD_COUNT];

// Its argument is the whole record. It cannot be merged or saved, and has no need to be: its size is bounded.
extern const Accumulator survey_accumulator;

// Fills in the row of the next path, or gives false after the last. Start with *position at 0. The values borrow from
// the state and the arena.
bool survey_next_row(void *state, size_t *position, Value values[SURVEY_FIELD_COUNT], Arena *arena);
