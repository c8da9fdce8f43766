// The aggregate table. An aggregate is a small state, kept inline in each buffer, and the functions of one row here.
#pragma once

#include "base/codec.h"
#include "json/value.h"

// How an argument is prepared, on a worker thread, before `add` sees it. A value that does not fit is reported there,
// and arrives as null.
typedef enum {
    ARGUMENT_NONE,
    ARGUMENT_ANY,       // tidy
    ARGUMENT_NUMBER,    // null or a computed number
    ARGUMENT_ORDERED,   // null, or what has a measure (json/measure.h); a number is computed, unless it is too long
    ARGUMENT_KEY,       // null, or a value of any other kind whose text is its canonical JSON
    ARGUMENT_PARAMETER, // the aggregate's parameter, for a state that needs it before `finish`
} ArgumentForm;

enum { MOST_ACCUMULATOR_ARGUMENTS = 3 };

// Gives a tidy value a form. False, with the value unchanged, if it is unusable there.
bool argument_prepare(Value *value, ArgumentForm form, Arena *arena);

// A constant of the job, which is typed as the last argument unless it is in the name.
typedef enum {
    PARAMETER_NONE,
    PARAMETER_PERCENT,         // a computed number from 0 to 100
    PARAMETER_PERCENT_IN_NAME, // the same: p99 is 99, and p999 is 99.9
    PARAMETER_COUNT,           // 1 or more, as the coefficient of a small number
    PARAMETER_BOUNDS,          // from bounds_pack()
} ParameterKind;

// Rising numbers as one value, which is no JSON.
Value bounds_pack(const Decimal *bounds, size_t count, Arena *arena);

// False unless the name is such as p50, p100 or p999.
bool percent_in_name(Text name, Decimal *percent);

// `add` returns 0 as a rule. But min() and the like can compare only values of one kind (agg/candidate.h), so they
// return AGG_UNUSABLE for a value of a worse kind, and for one of a better kind the number of earlier values that it
// displaces. No other aggregate may return anything but 0: shards rely on that.
enum { AGG_UNUSABLE = -1 };

// A kind of state. It is empty when zeroed, aligned to 8 bytes, and owns whatever it keeps of its arguments.
typedef struct {
    const char *name; // stands in the fingerprint of saved jobs, so it never changes
    size_t size;
    ArgumentForm arguments[MOST_ACCUMULATOR_ARGUMENTS];
    bool picks; // its result is the first argument of some record, or an array of those, whatever that argument is
    bool grows; // its size follows the number of records
    // It is small, and with modest numbers (json/modest.h) merges to the same state however the records were divided.
    bool divides;
    // Ordinals never fall from call to call; the elements of one record share one. On AGG_UNUSABLE the argument that is
    // ordered is the one at fault. NULL if size is 0, and for a timeline.
    int64_t (*add)(void *state, const Value *arguments, uint64_t ordinal);
    // Gives what adding the records of both in ordinal order would have, whichever came first. `from` stays whole.
    void (*merge)(void *into, const void *from);
    // States that hold the same records save as the same bytes, however they were merged, ordinals aside.
    void (*save)(const void *state, Bytes *out);
    // Fills an empty state from untrusted bytes. After a failure the state is only fit for `release`.
    void (*load)(void *state, Decoder *in);
    void (*release)(void *state); // NULL if it owns nothing
    // Moves what the state has in memory to disk, if that is `least` bytes or more. Its meaning stays the same. Returns
    // whether it has anything on disk. NULL for a state that cannot.
    bool (*evict)(void *state, size_t least);
} Accumulator;

// Calls `add` for each element of the arguments that have a bit in `arrays`. Those are null, or arrays of one length
// whose elements argument_prepare() accepts. Returns how many values have turned out unusable.
int64_t accumulator_add_elements(const Accumulator *accumulator, void *state, const Value *arguments, unsigned arrays,
                                 uint64_t ordinal);

typedef struct {
    uint64_t records; // in the buffer
    Value parameter;
    bool with_sum; // a histogram's last bucket also gets the "sum" of all values
    Arena *arena;
    uint64_t unusable; // `finish` adds the values that turned out unusable in a merge
    bool peeked;       // the state will be finished again, and keeps those values until then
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
    // Ends the run if the state, which may be on disk, already makes a result that cannot fit in memory. May be NULL.
    void (*admit)(void *state);
} Aggregate;

// Ends with a row whose name is NULL.
extern const Aggregate aggregates[];

// Whether a call of this name means the row, if it has the right number of arguments.
bool aggregate_has_name(const Aggregate *aggregate, Text name);

// NULL if there is no such row.
const Aggregate *aggregate_find(Text name, size_t arity);
