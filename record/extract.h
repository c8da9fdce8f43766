// The part of a record's way that any thread can do: scan, unnest, filter, and compute its key, time and arguments.
// What comes out are items for the fold. Nothing is printed here; faults travel with their item.
#pragma once

#include "record/items.h"
#include "record/provenance.h"

// Paths that no record has had so far.
typedef struct {
    const Expr **paths;
    size_t count;
} SoughtPaths;

// For one thread.
typedef struct Extractor Extractor;

Extractor *extractor_new(const Job *job);
void extractor_free(Extractor *extractor);

// Empties the items, and makes them the ones that are added to. `sought` may be NULL. The provenance is that of the
// records to come, and must last as long as they do.
void extractor_begin(Extractor *extractor, Items *items, const SoughtPaths *sought, const Provenance *provenance);

// Where the record of a line is, if that is more than JSON.
typedef struct {
    const char *json; // up to a line end; NULL to leave the line alone
    Text written;     // if the JSON was made for the line, and lies in the arena: the text that it stands for
    Prefix prefix;
} Unwrapped;

// The function is given each line without its end. It is NULL for lines of plain JSON.
typedef struct {
    Unwrapped (*unwrap)(void *context, const Job *job, Text line, Arena *arena);
    void *context;
} Unwrapper;

// Adds the items of whole lines, until the items are full or a line is neither empty nor one record. Returns how many
// bytes it dealt with, and adds the number of those lines to *line_count.
size_t extract_lines(Extractor *extractor, Text lines, Unwrapper unwrapper, uint64_t *line_count);

// Adds the items of the object at `start`, in text as scan_value takes it. Returns the end of the object, or NULL if it
// is not whole and valid or is too much for a worker.
const char *extract_object(Extractor *extractor, const char *start);

// A valid record, and the text that it was made from, which is mostly its own.
typedef struct {
    Value value;
    Text written;
    const Provenance *provenance;
} WrittenRecord;

// Hands the items of one record to `take`, in as many lots as bounded memory needs. It has items of its own, so
// extractor_begin must come again before more lines.
void extract_record(Extractor *extractor, WrittenRecord record, const SoughtPaths *sought,
                    void (*take)(void *context, const Items *items), void *context);
