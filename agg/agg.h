// The aggregate table. An aggregate is a small state, kept inline in each buffer, and the functions of one row here.
#pragma once

#include "base/codec.h"
#include "json/value.h"

// How an argument is prepared, on a worker thread, before `add` sees it. A value that does not fit is reported there,
// and arrives as null.
typedef enum {
    ARGUMENT_NONE,
    ARGUMENT_ANY,     // tidy
    ARGUMENT_NUMBER,  // null or a computed number
    ARGUMENT_ORDERED, // null, a computed number, or a string that is neither empty nor a number
    ARGUMENT_KEY,     // null, or a value of any other kind whose text is its canonical JSON
} ArgumentForm;

// A last argument that is a constant of the job, and matters only to `finish`.
typedef enum {
    PARAMETER_NONE,
    PARAMETER_PERCENT, // 0 to 100
    PARAMETER_COUNT,   // whole, 1 or more
} ParameterKind;

// What `add` returns: this, 0, or the number of earlier values that this one has made unusable by being of a better
// kind.
enum { AGG_UNUSABLE = -1 };

// A kind of state. It is empty when zeroed, aligned to 8 bytes, and owns whatever it keeps of its arguments.
typedef struct {
    const char *name; // stands in the fingerprint of saved jobs, so it never changes
    size_t size;
    ArgumentForm arguments[2];
    bool grows; // its size follows the number of records
    // Ordinals rise from call to call. On AGG_UNUSABLE the last argument is the one at fault. NULL if size is 0.
    int64_t (*add)(void *state, const Value *arguments, uint64_t ordinal);
    // Gives what adding the records of both in ordinal order would have, whichever came first. `from` stays whole.
    void (*merge)(void *into, const void *from);
    // States that hold the same records save as the same bytes, however they were merged, ordinals aside.
    void (*save)(const void *state, Bytes *out);
    // Fills an empty state from untrusted bytes. After a failure the state is only fit for `release`.
    void (*load)(void *state, Decoder *in);
    void (*release)(void *state); // NULL if it owns nothing
} Accumulator;

typedef struct {
    uint64_t records; // in the buffer
    Decimal parameter;
    Arena *arena;
    uint64_t unusable; // `finish` adds the values that turned out unusable in a merge
} Finishing;

// Aggregates with the same accumulator and arguments share one state: all percentiles of `ms`, say.
typedef struct {
    const char *name;
    const char *usage; // as the manual has it: "percentile(x, p)"
    size_t arity;      // as typed, with the parameter; one name may have a row for each arity
    const Accumulator *accumulator;
    ParameterKind parameter;
    bool takes_record; // its argument is the whole record, and is not typed
    bool piles_up;     // gathers records for a batch, so the default --max-buffer applies
    // The result is tidy, and may borrow from the state or the arena. The state keeps its meaning, and may be added to.
    Value (*finish)(void *state, Finishing *finishing);
} Aggregate;

// Ends with a row whose name is NULL.
extern const Aggregate aggregates[];

// NULL if there is no such row.
const Aggregate *aggregate_find(Text name, size_t arity);
