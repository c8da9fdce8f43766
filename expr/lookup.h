// The names that --lookup gives to tables and values, and the expressions that use them.
//
// A table keeps only what the job reads of its records. So the job's expressions are resolved first, which notes each
// path that follows a key as a *column*, and the table is filled afterwards.
#pragma once

#include "expr.h"
#include "expr/lookup_table.h"

typedef struct {
    Expr *path; // from a record of the table
    Text meaning;
    const Expr *use; // one that has no default, if there is such a one
    bool has_values; // some record has it
} LookupColumn;

typedef struct {
    Text name;
    const char *file;
    const Expr *key; // of a record; NULL if the file is a single value
    Bytes text;      // of a single value
    Value whole;     // that value, raw
    // An object also serves as a table of its members, and an array as one of its elements, for `in`.
    bool needs_table;
    Paths paths; // of the key and the columns
    LIST(LookupColumn) columns;
    LookupTable table;
    LIST(const Expr *) record_keys; // the keys that are sought for each record
} Lookup;

typedef LIST(Lookup *) Lookups;

// Before binding: turns each use of a lookup's name into the operator "lookup". Single values must have been read.
// `per_record` says that the expression's paths are those of records, not of rows. Returns any mistake.
char *lookups_resolve(const Lookups *lookups, Expr *expr, bool per_record, Arena *arena);

// For the table of operators.
char *bind_lookup(Expr *expr, Binder *binder);

// Whether the bound expression is a lookup, or a part of what one gave.
bool comes_from_lookup(const Expr *expr);

// Whether the resolved expression asks if a table has a key, as `sku in prices` does.
bool tests_lookup_key(const Expr *expr);

// Reports that the expression found nothing under the key that its last operand gave, unless it has a default.
// Returns null.
Value report_lacking_key(const Expr *expr, Value key, Scope *scope);

// Speeds up the lookups of `count` records, whose slots lie one after another.
void lookups_prefetch(const Lookups *lookups, const Value *slots, size_t slot_count, size_t count, Arena *arena);

void lookups_free(Lookups *lookups);
