// The job: what the options ask for, checked and compiled. compile/ fills it, and from then on it is only read.
#pragma once

#include "agg/agg.h"
#include "expr/lookup.h"
#include "time/calendar.h"

// Each thread needs a block of input, and the blocks in flight bound the memory of a stream.
enum { MOST_THREADS = 32 };

// A value that workers compute from each record for the fold.
typedef struct {
    const Expr *expr;
    ArgumentForm form;
    bool is_summed;      // by some sum(), which must not lose a record for want of one term
    bool gives_elements; // it has a [], and its value is an array of what the aggregate is to be fed
    bool is_for_batch;   // an expression of --batch reads it, and perhaps a store too
    Value parameter;     // for ARGUMENT_PARAMETER
} Argument;

// One state in every buffer.
typedef struct {
    const Accumulator *accumulator;
    size_t offset;              // among the buffer's states
    size_t argument;            // the first of its arguments, which are consecutive
    unsigned element_arguments; // a bit for each of those that gives elements
} Store;

// An aggregate as the outputs call it.
typedef struct {
    const Aggregate *aggregate;
    size_t store;
    Value parameter;
    const Expr *call; // for messages
} Result;

// The inputs of an output expression. After these come the keys, one by one, and then the results.
enum {
    INPUT_WINDOW_START,
    INPUT_WINDOW_END,
    INPUT_WINDOW_SECONDS,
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

// What a record does whose window has closed: it goes into a further row, or the window's row is written again.
typedef enum { ON_LATE_ADD, ON_LATE_REVISE } OnLate;

// Sets a row apart from the one and final row of its window. A marked row ends with the mark's name and `true`.
typedef enum {
    MARK_NONE,
    MARK_LATE,    // it holds only records that came after their window had closed
    MARK_REVISED, // it replaces the earlier rows of its window and key
    MARK_PARTIAL, // its buffer was written before its time
} RowMark;

static inline const char *mark_name(RowMark mark) {
    return (const char *const[]){"", "late", "revised", "partial"}[mark];
}

typedef enum { PORT_START, PORT_DATA, PORT_END, PORT_DISCARDED, PORT_ERROR, PORT_COUNT } Port;

static inline const char *port_name(Port port) {
    return (const char *const[]){"start", "data", "end", "discarded", "error"}[port];
}

typedef struct {
    Text name; // of a field of the row, as it is after --map
    bool descending;
} SortKey;

typedef enum { ROW_CALL_TOTAL, ROW_CALL_PREVIOUS, ROW_CALL_RUNNING } RowCallKind;

// A call in --map that looks at other rows. The results of these are the inputs of --map's expressions.
typedef struct {
    RowCallKind kind;
    const Expr *argument;
    Text meaning; // of the whole call, by which a state file knows it
    size_t item;  // the first item of --map that uses it
} RowCall;

typedef enum { FORMAT_JSON, FORMAT_CSV, FORMAT_TSV, FORMAT_RAW, FORMAT_PROMETHEUS, FORMAT_TABLE, FORMAT_COUNT } Format;

typedef struct {
    Arena arena;
    Instant started;
    // The options that decide what buffers hold, in one spelling. State and partial lines only fit a job with the same.
    const char *fingerprint;

    // Input
    LIST(const char *) files; // never empty; "-" is standard input
    bool follow;
    size_t max_record;
    bool prefixed;
    const char *text_name; // --text
    size_t threads;        // 1 to MOST_THREADS
    size_t block_size;     // AGGR_BLOCK_SIZE, or 0
    uint64_t memory;       // --memory, or 0
    bool learn_shapes;     // unless AGGR_SHAPES=0

    Lookups lookups;

    // Records: these expressions are bound to `paths`.
    Paths paths;
    ExprList dedupe;
    Instant dedupe_for; // 0 is for good
    const Expr *where;
    const Expr *time;
    const char *time_format;
    Instant since, until; // records outside [since, until) are filtered out; by default LONG_AGO and NEVER
    ExprList keys;
    LIST(Argument) arguments;

    // Buffers and rows
    LIST(Store) stores;
    LIST(size_t) timelines; // the stores of increase() and time_avg(), which window/ adds to
    size_t states_size;
    LIST(Result) results; // with --step, only collect()
    ExprList fields;      // the whole row in order, all named, with the bounds, keys and batch value that lead it
    bool describe;        // the only store is a survey (row/survey.h), and each of its paths gives a row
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
    OnLate on_late;
    Instant horizon; // how long a closed window is kept, to be revised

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
    ExprList map;            // all named
    LIST(RowCall) row_calls; // each comes after those in its argument
    bool has_totals;         // one of them is a total()
    bool remembers_rows;     // one of them is a previous() or a running()
    LIST(SortKey) sort;
    uint64_t limit;
    LIST(Text) per; // names, as for --sort
    Format format;
    Instant refresh;        // 0 for none
    bool refreshes_unasked; // if its rows go to a table on a terminal, and its input is live

    // Where rows go: to at most one of these, or else to standard output.
    const char *append, *replace, *exec;
    const char *post; // with the target's endpoint
    LIST(const char *) headers;
    struct {
        const char *connector, *endpoint, *method; // each may be NULL, but for the method with --post
    } target;
    uint64_t retries;
    Instant backoff, timeout; // the second is 0 for none

    // Faults
    bool strict, quiet, stats;
    uint64_t max_bad; // UINT64_MAX for any
    const char *dead_letter;

    // Saved buffers
    const char *state;
    bool drain, peek, partial, merge;
} Job;

// The fields of a row as it is written.
static inline const ExprList *job_written_fields(const Job *job) {
    return job->map.count ? &job->map : &job->fields;
}

// Whether these fields tell the names of every row. There are none where a script or a port makes the rows.
static inline bool names_are_known(const ExprList *fields) {
    return fields->count > 0 && !expr_list_spreads(fields);
}

// Whether a count, a limit or a batch can flush a buffer ahead of its window.
static inline bool job_has_limit(const Job *job) {
    return job->count || job->max_buffer || job->max_bytes || job->max_groups || job->batch.value;
}

// Whether anything but the end of input flushes a buffer.
static inline bool job_has_trigger(const Job *job) {
    return job->windows != WINDOWS_NONE || job_has_limit(job);
}

// Whether rows have the bounds of calendar windows or sessions.
static inline bool job_has_spans(const Job *job) {
    return job->windows == WINDOWS_ALIGNED || job->windows == WINDOWS_GAP;
}

// Whether the records' own time decides their windows.
static inline bool job_follows_event_time(const Job *job) {
    return job->time && job_has_spans(job);
}

// Whether what is written for one group depends on the other groups of its window.
static inline bool job_compares_groups(const Job *job) {
    return job->limit || job->has_totals;
}

// Whether some input or signal could give a row of the job this mark.
static inline bool job_can_mark(const Job *job, RowMark mark) {
    if (mark == MARK_PARTIAL)
        return job->refresh || job_has_spans(job) || (job->peek && job_has_trigger(job));
    return job_follows_event_time(job) && mark == (job->on_late == ON_LATE_ADD ? MARK_LATE : MARK_REVISED);
}

// Whether marked rows are a normal part of a run, so that a format with fixed columns needs one for the mark. `live`
// says that some input is not a regular file.
static inline bool job_expects_marks(const Job *job, bool live) {
    return !job->step && job_can_mark(job, MARK_PARTIAL) &&
           (live || job->refresh || job->lateness_kind == LATENESS_GIVEN || job->state);
}
