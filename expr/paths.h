// Where the paths of a job's expressions find their values: the scanner's slots, one for each spelling of each path.
#pragma once

#include "json/wanted.h"

struct Expr;
struct Scope;

typedef struct {
    Text name;          // data is NULL for an index, and for []
    int64_t index;      // negative counts from the end
    bool quoted;        // exactly one key, never part of a key with dots
    bool every_element; // []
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
    const struct Expr *array; // bound to the levels before; NULL at level 0
    Text name;                // the element's; data is NULL if it has none
    Path place;               // where an element without a name stands
} PathLevel;

typedef struct {
    LIST(PathLevel) levels;
    size_t slot_count;              // of all levels together
    size_t spelling_count;          // the slots that hold a path's value
    bool source_is_record;          // source.x is only ever x, never a member of the record's own "source"
    bool reads_named_field;         // of level 0, so that a record must be an object
    int32_t file_slot, prefix_slot; // for what those two functions give; NO_SLOT unless the job calls them
    // Each distinct path once, in the order of binding, but none that holds an element. It has a default only if it has
    // one wherever it stands.
    LIST(const struct Expr *) bound;
} Paths;

static inline bool paths_read_provenance(const Paths *paths) {
    return paths->file_slot != NO_SLOT || paths->prefix_slot != NO_SLOT;
}

// Makes level 0.
void paths_init(Paths *paths);
void paths_free(Paths *paths);

// Adds a level for an --each whose array is already bound. Paths that are bound later see its element.
void paths_add_level(Paths *paths, PathLevel level);

// For expr_bind(). False if the job would read more than MOST_FIELDS, each spelling counted.
enum { MOST_FIELDS = 10000 };
bool paths_bind(Paths *paths, struct Expr *path, Arena *arena);

// Whether one of its steps is [].
static inline bool path_takes_elements(const Path *path) {
    for (size_t i = 0; i < path->step_count; i++) {
        if (path->steps[i].every_element)
            return true;
    }
    return false;
}

// Whether a bound path's value is more than a part of the element of the last --each.
bool path_reaches_outside_element(const struct Expr *path);

// Gives the value of a bound path as a deferred one. False if it is too small for that to pay, or has a fault.
struct Deferrals;
bool path_defer(const struct Expr *path, struct Scope *scope, struct Deferrals **deferrals, Value *out);

// What a level's elements come from: raw, perhaps VALUE_MISSING, and good through all of them.
Value level_array(const PathLevel *level, struct Scope *scope);

// What `value`, which a bound path gave, is made from. Its text stays at one address, however often the path is
// evaluated.
Value path_origin(const struct Expr *path, struct Scope *scope, Value value);

// The slot whose value, if it is there and tidy, is that of a bound expression. NO_SLOT if there is more to it.
int32_t path_plain_slot(const struct Expr *expr);
