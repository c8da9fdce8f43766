// Where the paths of a job's expressions find their values: the scanner's slots, one for each spelling of each path.
#pragma once

#include "json/wanted.h"

struct Expr;
struct Scope;

typedef struct {
    Text name;     // data is NULL for an index
    int64_t index; // negative counts from the end
    bool quoted;   // exactly one key, never part of a key with dots
} PathStep;

typedef struct {
    PathStep *steps; // none for `.`; a leading `source.` is not among them
    size_t step_count;
    bool after_source;         // typed as source.x, so it also finds the record's own "source" field
    struct PathBinding *bound; // set by binding
    int32_t slot;              // likewise: that of the preferred spelling
} Path;

// The record is level 0, and the current element of each --each is a further level.
typedef struct {
    Wanted *wanted;
    const struct Expr *array; // a path, bound to the levels before; NULL at level 0
    Text name;                // the element's; data is NULL if it stands in the array's place
} PathLevel;

typedef struct {
    LIST(PathLevel) levels;
    size_t slot_count;               // of all levels together
    bool reads_named_field;          // of level 0, so that a record must be an object
    LIST(const struct Expr *) bound; // each distinct path once, in the order of binding, but none that holds an element
} Paths;

// Makes level 0.
void paths_init(Paths *paths);
void paths_free(Paths *paths);

// Adds a level for an --each whose path is already bound. Paths that are bound later see its element.
void paths_add_each(Paths *paths, Text name, const struct Expr *array);

// For expr_bind(). False if the job would read more than MOST_FIELDS, each spelling counted.
enum { MOST_FIELDS = 10000 };
bool paths_bind(Paths *paths, struct Expr *path, Arena *arena);

// What a bound path's value is made from. Its text stays at one address, however often the path is evaluated.
Value path_origin(const struct Expr *path, struct Scope *scope);
