// The part of a record's way that any thread can do: scan, unnest, filter, and compute its key, time and arguments.
// What comes out are items for the fold. Nothing is printed here; faults travel with their item.
#pragma once

#include "group.h"
#include "stream/watch.h"

typedef struct Fault {
    struct Fault *next;
    const char *message;
    const void *origin;    // of an unusable value, so that one which several outputs use is reported once; may be NULL
    const Expr *ambiguous; // if not NULL, this is only a warning about that path
    bool only_as_data;     // it is no fault unless --batch lets the record be aggregated
} Fault;

typedef enum {
    ITEM_RECORD,
    ITEM_FILTERED,
    ITEM_FILTERED_WITH_TIME,
    ITEM_BAD,       // its fault says why
    ITEM_BLANK,     // an empty line
    ITEM_IRREGULAR, // a line for the framer
} ItemKind;

typedef struct {
    const char *text; // of the record; or the line, if there is no record
    Fault *faults;
    uint32_t text_size;
    uint8_t kind;
    bool starts_line; // --each makes several items of a line
    Record record;    // with its arguments after it
} Item;

// Items borrow from the input and from the arena. Zero it to begin.
typedef struct {
    Bytes bytes; // items, `stride` apart
    size_t stride;
    Arena arena;
} Items;

void items_free(Items *items);

// For one thread.
typedef struct Extractor Extractor;

Extractor *extractor_new(const Job *job);
void extractor_free(Extractor *extractor);

// Replaces the items by those of whole lines, one or more for each. Stops early rather than use much memory, and
// returns how many bytes it dealt with.
size_t extract_lines(Extractor *extractor, Text lines, Items *items);

// Hands the items of one valid record to `take`, in as many lots as bounded memory needs. `watch` may be NULL.
void extract_record(Extractor *extractor, Value record, Watch *watch, void (*take)(void *context, const Items *items),
                    void *context);
