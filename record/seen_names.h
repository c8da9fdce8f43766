// The paths that some records have, as they would be typed. Their number is bounded.
#pragma once

#include "base/table.h"
#include "expr.h"

typedef struct {
    const Paths *paths; // of the job, for the names that --each gives
    Pool pool;
    Table names;
    size_t bytes_searched;
    Bytes name;
    Arena strings; // of the record in hand
} SeenNames;

void seen_names_init(SeenNames *seen, const Paths *paths);
void seen_names_free(SeenNames *seen);

void seen_names_add(SeenNames *seen, Value record);

typedef struct {
    Text name;    // data is NULL if none is near
    bool is_slip; // so near that it is very likely what was meant
} NearestName;

NearestName seen_names_nearest(const SeenNames *seen, const Expr *path);

// Appends the first few, for a message.
void seen_names_list(const SeenNames *seen, Bytes *out);
