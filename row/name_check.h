// Where `...`, a script or a port makes the rows, their names are not known until they come. A name that --having,
// --map, --sort or --per reads can then be checked only at the end, as the paths of records are.
#pragma once

#include "report/faults.h"
#include "row/row.h"

typedef struct {
    Text name;
    bool has_default; // a ?? takes its null
    Text nearest;     // of the names that rows do have, if it is a likely slip for one
} SoughtName;

// Zeroed, it seeks nothing.
typedef struct {
    LIST(SoughtName) unfound;
    uint64_t rows;
    Arena arena;
} NameCheck;

// Seeks what --having and --map read, or else what --sort and --per do.
NameCheck name_check_for_shaping(const Job *job);
NameCheck name_check_for_ordering(const Job *job);
void name_check_free(NameCheck *check);

static inline bool name_check_is_seeking(const NameCheck *check) {
    return check->unfound.count > 0;
}

void name_check_row(NameCheck *check, const Row *row);

// Reports each name that no row had.
void name_check_conclude(const NameCheck *check, Faults *faults);
