// Items are what a worker hands the sequencer: all that is kept of a record, with its faults. This makes them from the
// slots that the scanner has filled, by evaluating the job's filter, time, keys and arguments.
#pragma once

#include "group.h"
#include "record/picks.h"
#include "json/modest.h"

typedef struct Fault {
    struct Fault *next;
    const char *message;
    const void *origin; // of an unusable value, so that one which several outputs use is reported once; may be NULL
    const char *hint;   // if not NULL, this is no fault but an expression's hint
    const Expr *found;  // if not NULL, this only tells that the record has that sought path
    bool only_as_data;  // it is no fault unless --batch lets the record be aggregated
} Fault;

// Whether a list of faults has more than hints and findings.
static inline bool has_real_fault(const Fault *fault) {
    while (fault && !fault->message)
        fault = fault->next;
    return fault;
}

typedef enum {
    ITEM_RECORD,
    ITEM_FILTERED,
    ITEM_FILTERED_WITH_TIME,
    ITEM_BAD,     // its fault says why
    ITEM_FINDING, // no record: its fault names a sought path that the record has
    // With --dedupe, an identity comes before the items of each record. Its key is empty if the record has none.
    ITEM_IDENTITY,
    ITEM_DUPLICATE, // an identity that had been seen
    ITEM_DROPPED,   // any other item of such a record
} ItemKind;

typedef struct {
    const char *text; // of the record, which the items of one --each share
    Fault *faults;
    uint32_t text_size;
    uint8_t kind;
    Record record; // with its arguments after it
} Item;

// Items borrow from the input and from the arena. Zero it to begin.
typedef struct {
    Bytes bytes; // items, `stride` apart
    size_t stride;
    Arena arena;
    Deferrals *deferrals;   // may be NULL
    bool has_exceptions;    // some item may be other than an ITEM_RECORD without faults
    unsigned unusual_forms; // a bit for each numeric ArgumentForm in which some value is not modest
} Items;

static inline const Item *item_at(const Items *items, size_t offset) {
    return (const Item *)(items->bytes.data + offset);
}

static inline size_t items_memory(const Items *items) {
    return items->bytes.size + items->arena.used;
}

// For the items of one block, with all that they own.
enum { ITEMS_BUDGET = 384 << 10 };

// Whether they take as much memory as those of one block may.
bool items_are_full(const Items *items);

void items_clear(Items *items);
void items_free(Items *items);

// For one thread. Its owner sets the items, the scope's slots and arenas, and the record in hand.
typedef struct {
    const Job *job;
    Items *items;
    Scope scope;
    Picks *picks;       // may be NULL
    int32_t *key_slots; // NULL unless each key is a plain field
    Value *key_values;
    NumberReader *read_numbers;
    Fault *faults, **next_fault; // since the last item
    // The record in hand
    Text text;
    uint32_t line_end_bytes; // inside it, if --max-bytes must leave them out
} ItemMaker;

// The maker must not move afterwards.
void item_maker_init(ItemMaker *maker, const Job *job);
void item_maker_free(ItemMaker *maker);

// Adds an item for each of up to LANE_COUNT records, whose slots lie one after another. Only their text is used.
void make_items(ItemMaker *maker, const Value *records, Value *slots, size_t count);

// Each of these adds one item for the record in hand.
void make_item(ItemMaker *maker);
void make_filtered_item(ItemMaker *maker);
void make_bad_item(ItemMaker *maker, const char *message);
void make_finding(ItemMaker *maker, const Expr *sought_path);
void make_identity(ItemMaker *maker);

// For a record that cannot have one. Without it, the record would pass for a part of the one before.
void make_empty_identity(ItemMaker *maker);
