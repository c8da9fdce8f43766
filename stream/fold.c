// A worker's items rest on a guess: that each line of its block stands alone. The framer knows the truth, so lines go
// to it until it is idle, then items are used up to the next line that a worker could not take, and so on in turns.
#include "stream/fold.h"

#include "base/report.h"
#include "base/signals.h"
#include "expr/unusable.h"
#include "stream/marks.h"
#include "stream/notices.h"
#include "stream/partial.h"

#include <stdlib.h>

// How many items ahead the two misses of a look-up in a large table are prefetched.
enum { SLOT_LEAD = 16, ENTRY_LEAD = 8, ORIGINS_REMEMBERED = 16 };

struct Fold {
    const Job *job;
    Faults *faults;
    Sink *sink;
    Windows *windows;
    Framer *framer;
    Extractor *extractor;
    Watch *watch; // until it is over, every line goes through the framer, so that it sees each record in order
    Notices notices;
    Merger merger;
    Moment now;
    Instant silence;
    bool live;
    const Source *source; // being read
    const char *name;
    bool shrunk;
    Totals totals;
    // The record in hand
    const Item *item;
    uint64_t line;
    const void *origins[ORIGINS_REMEMBERED]; // of its unusable values that have been reported
    size_t origin_count;
};

// A step script answers late. Its failures must come first, or the order of messages would depend on timing.
static Faults *faults_in_order(Fold *fold) {
    if (faults_are_visible(fold->faults))
        sink_settle(fold->sink);
    return fold->faults;
}

static BadText item_text(const Fold *fold, const char *why) {
    return (BadText){.line = fold->line, .why = why, .text = {fold->item->text, fold->item->text_size}};
}

// The latest comes first, so that a parent's value, met with each element of an --each, is never crowded out.
static bool is_news(Fold *fold, const void *origin) {
    if (!origin)
        return true;
    size_t place = 0;
    while (place < fold->origin_count && fold->origins[place] != origin)
        place++;
    bool news = place == fold->origin_count;
    fold->origin_count = LESSER(fold->origin_count + news, ORIGINS_REMEMBERED);
    memmove(fold->origins + 1, fold->origins, LESSER(place, ORIGINS_REMEMBERED - 1) * sizeof *fold->origins);
    fold->origins[0] = origin;
    return news;
}

static void report_unusable(Fold *fold, const char *why, uint64_t values) {
    BadText record = item_text(fold, why);
    faults_unusable(faults_in_order(fold), fold->name, &record, values);
}

static void on_bad(void *context, const BadText *bad) {
    Fold *fold = context;
    faults_bad(faults_in_order(fold), fold->name, bad);
}

static void on_rejected(void *context, const char *why) {
    Fold *fold = context;
    BadText record = item_text(fold, why);
    fold->totals.records--;
    on_bad(fold, &record);
}

static void on_admitted(void *context) {
    Fold *fold = context;
    for (const Fault *fault = fold->item->faults; fault; fault = fault->next)
        if (fault->only_as_data && is_news(fold, fault->origin))
            report_unusable(fold, fault->message, 1);
}

static void on_complaint(void *context, const Store *store, const Record *record, int64_t verdict) {
    Fold *fold = context;
    size_t last = store->argument + (store->accumulator->arguments[1] != ARGUMENT_NONE);
    const Expr *expr = fold->job->arguments.items[last].expr;
    Value value = record->arguments[last];
    if (!is_news(fold, verdict == AGG_UNUSABLE ? (const void *)value.text : expr))
        return;
    Arena arena = {0};
    char *why = verdict == AGG_UNUSABLE
                    ? text_format("cannot be compared with the earlier values, which are numbers or timestamps; "
                                  "to_number() or time() makes them one kind")
                    : text_format("cannot be compared with %jd earlier value%s of another kind, now left out; "
                                  "to_number() or time() makes them one kind",
                                  (intmax_t)verdict, verdict == 1 ? "" : "s");
    report_unusable(fold, describe_unusable(&arena, expr, value, why), verdict == AGG_UNUSABLE ? 1 : (uint64_t)verdict);
    free(why);
    arena_free(&arena);
}

static void on_flushed(void *context, const Flush *flush) {
    Fold *fold = context;
    if (!fold->faults->halted)
        sink_buffer(fold->sink, flush);
}

static void on_event(void *context, const BatchEvent *event) {
    Fold *fold = context;
    if (!fold->faults->halted)
        sink_event(fold->sink, event);
}

static void on_notice(void *context, Notice notice, Span span) {
    Fold *fold = context;
    notices_tell(faults_in_order(fold), notice, span, fold->name, fold->line);
}

static void on_foreign(void *context, const char *format, const char *converter) {
    Fold *fold = context;
    faults_halt(faults_in_order(fold), "%s: this is %s; put `%s` in front of aggr", fold->name, format, converter);
}

static void on_unfound_path(void *context, const char *warning) {
    Fold *fold = context;
    (fold->job->strict ? faults_halt : faults_note)(faults_in_order(fold), "%s", warning);
}

static void end_watch(Fold *fold) {
    if (!fold->watch)
        return;
    watch_conclude(fold->watch, on_unfound_path, fold);
    watch_free(fold->watch);
    fold->watch = NULL;
}

static void report_faults(Fold *fold, const Item *item) {
    for (const Fault *fault = item->faults; fault; fault = fault->next) {
        if (fault->ambiguous) {
            if (notices_first_of(&fold->notices, fault->ambiguous))
                notices_tell_ambiguous(faults_in_order(fold), fault->ambiguous, fold->name, fold->line);
        } else if (item->kind == ITEM_BAD) {
            BadText record = item_text(fold, fault->message);
            on_bad(fold, &record);
        } else if (!fault->only_as_data && is_news(fold, fault->origin)) {
            report_unusable(fold, fault->message, 1);
        }
    }
}

// Folds items until one is irregular, and returns the first that it did not take.
static const char *fold_items(Fold *fold, const Items *items, const char *at) {
    size_t stride = items->stride;
    const char *end = items->bytes.data + items->bytes.size;
    Windows *windows = fold->windows;
    bool prefetching = windows_large_table(windows) != NULL;
    for (; at < end && !fold->faults->halted; at += stride) {
        const Item *item = fold->item = (const Item *)at;
        if (UNLIKELY(item->kind == ITEM_IRREGULAR))
            break;
        const Table *large = prefetching && at + SLOT_LEAD * stride < end ? windows_large_table(windows) : NULL;
        if (large) {
            table_prefetch_slot(large, ((const Item *)(at + SLOT_LEAD * stride))->record.hash);
            table_prefetch_entry(large, ((const Item *)(at + ENTRY_LEAD * stride))->record.hash);
        }
        if (item->starts_line) {
            fold->line++;
            fold->origin_count = 0;
        }
        if (UNLIKELY(item->faults))
            report_faults(fold, item);
        fold->totals.records += item->kind < ITEM_BAD;
        if (LIKELY(item->kind == ITEM_RECORD)) {
            windows_add(windows, &item->record);
        } else if (item->kind < ITEM_BAD) {
            fold->totals.filtered++;
            if (item->kind == ITEM_FILTERED_WITH_TIME)
                windows_observe(windows, item->record.time);
        }
    }
    return at;
}

static void take_items(void *context, const Items *items) {
    Fold *fold = context;
    fold_items(fold, items, items->bytes.data);
    // The record's next lot will put other values at these addresses.
    for (size_t i = 0; i < fold->origin_count; i++) {
        if (arena_holds(&items->arena, fold->origins[i]))
            fold->origins[i] = NULL;
    }
}

static void on_record(void *context, Value record, uint64_t line) {
    Fold *fold = context;
    if (fold->faults->halted)
        return;
    if (fold->job->merge) {
        fold->totals.records += partial_merge(&fold->merger, fold->windows, value_source(record), fold->name, line);
        return;
    }
    fold->line = line - 1;
    extract_record(fold->extractor, record, fold->watch, take_items, fold);
    if (fold->watch && watch_is_over(fold->watch))
        end_watch(fold);
}

// Gives the framer lines from `at` until it is idle, and returns where it stopped.
static size_t frame_lines(Fold *fold, Text data, size_t at) {
    do {
        const char *line_end = memchr(data.data + at, '\n', data.size - at);
        size_t end = line_end ? (size_t)(line_end + 1 - data.data) : data.size;
        framer_push(fold->framer, (Text){data.data + at, end - at});
        at = end;
    } while (at < data.size && (fold->watch || !framer_idle(fold->framer)) && !fold->faults->halted);
    return at;
}

// Takes whole lines from `at` by their items, which are searched from *next on, and returns where it stopped.
static size_t fold_lines(Fold *fold, Block *block, size_t at, size_t *next) {
    Items *items = &block->items;
    const char *data = block->data.data;
    if (at >= block->extracted_end) {
        block->extracted_end = at + extract_lines(fold->extractor, (Text){data + at, block->lines_end - at}, items);
        *next = 0;
    }
    while (((const Item *)(items->bytes.data + *next))->text < data + at)
        *next += items->stride;
    FramerPosition *position = framer_position(fold->framer);
    fold->line = position->line - 1;
    const char *stop = fold_items(fold, items, items->bytes.data + *next);
    *next = (size_t)(stop - items->bytes.data);
    size_t end = *next < items->bytes.size ? (size_t)(((const Item *)stop)->text - data) : block->extracted_end;
    position->line = fold->line + 1;
    position->offset += end - at;
    return end;
}

static void fold_data(Fold *fold, Block *block) {
    Text data = block->data;
    fold->totals.bytes += data.size;
    if (fold->source->mark)
        mark_note_bytes(fold->source->mark, data);
    for (size_t at = 0, next = 0; at < data.size && !fold->faults->halted;) {
        at = frame_lines(fold, data, at);
        if (at >= block->lines_start && at < block->lines_end && !fold->faults->halted)
            at = fold_lines(fold, block, at, &next);
    }
    fold->shrunk = data.size < block->claimed_size;
    if (fold->shrunk)
        faults_left_out(faults_in_order(fold), "%s: the file shrank while it was read, so lines may have been missed",
                        fold->name);
}

static void begin_source(Fold *fold, const Source *source) {
    if (fold->source == source)
        return;
    fold->source = source;
    fold->name = source->name;
    fold->shrunk = false;
    if (source->mark)
        mark_resume(source->mark, fold->framer);
    else
        framer_begin(fold->framer, source->start);
}

// A signal leaves the rest of a file where it is, and the line that it cut with it. What was read from a pipe is gone.
static void end_source(Fold *fold, Source *source, bool cut) {
    if (source->mark) {
        source->mark->leftover.size = 0;
        source->mark->position = framer_pause(fold->framer, &source->mark->leftover);
    } else if (!cut || !source->regular) {
        framer_finish(fold->framer, cut || fold->shrunk);
    }
    source_close(source);
}

void fold_leftover(Fold *fold, const char *name, FramerPosition position, Text text) {
    windows_advance(fold->windows, fold->now, 0);
    fold->name = name;
    framer_begin(fold->framer, position);
    framer_push(fold->framer, text);
    framer_finish(fold->framer, true);
}

static Windows *new_windows(Fold *fold) {
    WindowHooks hooks = {fold, on_flushed, on_event, on_notice, on_rejected, on_admitted, on_complaint};
    return windows_new(fold->job, hooks, fold->now, fold->live);
}

static void write_partial(Fold *fold) {
    if (!fold->faults->halted)
        partial_write(fold->job, fold->windows, fold->sink);
    windows_free(fold->windows);
    fold->windows = new_windows(fold);
    fold->merger.origin = (PartOrigin){0};
}

// Running totals are only ever shown: to flush them would be to lose them.
static void flush_on_request(Fold *fold) {
    if (fold->job->partial)
        write_partial(fold);
    else if (fold->job->state && !job_has_trigger(fold->job))
        windows_pause(fold->windows, REASON_SIGNAL);
    else
        windows_flush(fold->windows, REASON_SIGNAL);
}

static void end_input(Fold *fold, Source *cut_source) {
    if (cut_source && cut_source == fold->source)
        end_source(fold, cut_source, true);
    end_watch(fold);
    Reason reason = signals_ending() ? REASON_SIGNAL : REASON_END;
    if (fold->job->partial)
        write_partial(fold);
    else if (fold->job->state && !fold->job->drain)
        windows_pause(fold->windows, reason);
    else
        windows_finish(fold->windows, reason);
}

bool fold_block(Fold *fold, Block *block) {
    if (fold->faults->halted)
        return false;
    fold->now = block->arrival;
    fold->silence = block->silence;
    windows_advance(fold->windows, fold->now, fold->silence);
    switch (block->kind) {
    case BLOCK_DATA:
        begin_source(fold, block->source);
        if (!fold->shrunk)
            fold_data(fold, block);
        break;
    case BLOCK_SOURCE_END:
        begin_source(fold, block->source);
        end_source(fold, block->source, false);
        break;
    case BLOCK_FAILED:
        faults_unreadable(faults_in_order(fold), block->source->name, block->error);
        break;
    case BLOCK_FLUSH:
        flush_on_request(fold);
        break;
    case BLOCK_END:
        end_input(fold, block->source);
        break;
    case BLOCK_TICK:
        break;
    }
    sink_flush(fold->sink);
    faults_flush(fold->faults, false);
    notices_show_progress(&fold->notices, fold->now.steady, fold->totals.records, fold->totals.bytes,
                          block->kind == BLOCK_END || sink_rows(fold->sink) > 0);
    return !fold->faults->halted;
}

Instant fold_deadline(const Fold *fold) {
    Instant wait = windows_wait(fold->windows, fold->silence);
    return LESSER(wait >= NEVER / 2 ? NEVER : fold->now.steady + wait, notices_progress_due(&fold->notices));
}

Fold *fold_new(const Job *job, Faults *faults, Sink *sink, Moment started, bool live) {
    Fold *fold = allocate(sizeof *fold);
    *fold = (Fold){
        .job = job,
        .faults = faults,
        .sink = sink,
        .framer = framer_new(job->max_record, (FramerHooks){fold, on_record, on_bad, on_foreign}),
        .extractor = extractor_new(job),
        .watch = job->merge ? NULL : watch_new(job),
        .notices = notices_new(job, started.steady),
        .merger = {.job = job, .faults = faults},
        .now = started,
        .live = live,
    };
    fold->windows = new_windows(fold);
    return fold;
}

void fold_free(Fold *fold) {
    if (fold->watch)
        watch_free(fold->watch);
    windows_free(fold->windows);
    framer_free(fold->framer);
    extractor_free(fold->extractor);
    notices_free(&fold->notices);
    free(fold);
}

Windows *fold_windows(Fold *fold) {
    return fold->windows;
}

Totals fold_totals(const Fold *fold) {
    Totals totals = fold->totals;
    totals.filtered += windows_counts(fold->windows).filtered;
    totals.late = windows_counts(fold->windows).late;
    return totals;
}
