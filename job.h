// The job: what the options ask for, checked and compiled. cli/ fills it, and from then on it is only read.
#pragma once

#include "agg/agg.h"
#include "base/calendar.h"
#include "expr.h"

// Each thread needs a block of input, and the blocks in flight bound the memory of a stream.
enum { MOST_THREADS = 32 };

// A value that workers compute from each record for the fold.
typedef struct {
    const Expr *expr;
    ArgumentForm form;
} Argument;

// One state in every buffer.
typedef struct {
    const Accumulator *accumulator;
    size_t offset;   // among the buffer's states
    size_t argument; // the first of its arguments, which are consecutive
} Store;

// An aggregate as the outputs call it.
typedef struct {
    const Aggregate *aggregate;
    size_t store;
    Decimal parameter;
    const Expr *call; // for messages
} Result;

// The inputs of an output expression. After these come the keys, one by one, and then the results.
enum {
    INPUT_WINDOW_START,
    INPUT_WINDOW_END,
    INPUT_WINDOW_REASON,
    INPUT_BATCH_VALUE,
    INPUT_GROUP_KEY,
    INPUT_FIRST_KEY,
};

// The inputs of a batch expression. After these come the record's arguments, all of them, which include its paths.
enum { INPUT_CURRENT_VALUE, INPUT_NEW_VALUE, INPUT_FIRST_ARGUMENT };

typedef enum {
    WINDOWS_NONE,    // only counts, limits, batches and the end of input flush
    WINDOWS_TIMER,   // -w alone: from each buffer's first record
    WINDOWS_ALIGNED, // on the calendar, by -t or by arrival
    WINDOWS_GAP,     // --gap, by -t or by arrival; by arrival -w may cut a run short
} WindowKind;

typedef enum { LATENESS_DEFAULT, LATENESS_GIVEN, LATENESS_END } LatenessKind;

typedef enum { PORT_START, PORT_DATA, PORT_END, PORT_DISCARDED, PORT_ERROR, PORT_COUNT } Port;

static inline const char *port_name(Port port) {
    return (const char *const[]){"start", "data", "end", "discarded", "error"}[port];
}

typedef struct {
    Text name; // of a field of the row, as it is after --map
    bool descending;
} SortKey;

typedef struct {
    Arena arena;
    Instant started;
    // The options that decide what buffers hold, in one spelling. State and partial lines only fit a job with the same.
    const char *fingerprint;

    // Input
    LIST(const char *) files; // never empty; "-" is standard input
    size_t max_record;
    size_t threads;    // 1 to MOST_THREADS
    size_t block_size; // AGGR_BLOCK_SIZE, or 0
    bool learn_shapes; // unless AGGR_SHAPES=0

    // Records: these expressions are bound to `paths`.
    Paths paths;
    const Expr *where;
    const Expr *time;
    const char *time_format;
    ExprList keys;
    LIST(Argument) arguments;

    // Buffers and rows
    LIST(Store) stores;
    size_t states_size;
    LIST(Result) results; // with --step, only collect()
    ExprList fields;      // the whole row in order, all named, with the bounds, keys and batch value that lead it
    unsigned inputs_used; // by the fields: a bit for each input before INPUT_FIRST_KEY

    // Triggers; 0 is none.
    uint64_t count, max_buffer, max_bytes, max_groups;
    bool max_buffer_is_default;
    WindowKind windows;
    Calendar calendar; // the length is -w, and the slide equals it unless --slide was given
    bool slides;       // the two differ
    bool fill;
    Instant gap;
    LatenessKind lateness_kind;
    Instant lateness;

    struct {
        const Expr *value; // NULL without --batch
        const Expr *expr, *discard, *signal;
        Text field;
        bool has_ports;         // events are written in place of rows
        size_t record_argument; // with ports, the argument that is the whole record
        struct {
            bool written;
            const char *file; // NULL for where rows would go
        } ports[PORT_COUNT];
    } batch;

    // The sink. --having and --map are bound to `row_paths`, with the row as their record.
    const char *step;
    Paths row_paths;
    const Expr *having;
    ExprList map; // all named
    LIST(SortKey) sort;
    uint64_t limit;
    bool table;
    const char *exec;
    uint64_t retries;
    Instant backoff;

    // Faults
    bool strict, quiet, stats;
    uint64_t max_bad; // UINT64_MAX for any
    const char *dead_letter;

    // Saved buffers
    const char *state;
    bool drain, partial, merge;
} Job;

// Whether anything but the end of input flushes a buffer.
static inline bool job_has_trigger(const Job *job) {
    return job->windows != WINDOWS_NONE || job->count || job->max_buffer || job->max_bytes || job->max_groups ||
           job->batch.value;
}
