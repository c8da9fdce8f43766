#include "run/fold.h"

#include "base/signals.h"
#include "expr/remedy.h"
#include "expr/unusable.h"
#include "report/notices.h"
#include "run/dedupe.h"
#include "run/refresh.h"
#include "run/reported.h"
#include "store/partial.h"

#include <stdlib.h>

// How many items ahead the two misses of a look-up in a large table are prefetched.
enum { SLOT_LEAD = 16, ENTRY_LEAD = 8 };

struct Fold {
    const Job *job;
    Faults *faults;
    PathCheck *path_check;
    Sink *sink;
    Windows *windows;
    Shards *shards; // NULL if the job has none
    Notices notices;
    Merger merger;
    Dedupe dedupe;
    Refresher refresher;
    Moment now;
    Instant silence;
    bool live;
    Totals totals;
    // The item in hand, or NULL
    const Item *item;
    Location location;
    Reported reported;
    bool owes_rows; // from before the fault that has halted the job
};

// A step script answers late. Its failures must come first, or the order of messages would depend on timing.
Faults *fold_faults_in_order(Fold *fold) {
    if (faults_are_visible(fold->faults))
        sink_settle(fold->sink);
    return fold->faults;
}

static uint64_t current_line(Fold *fold) {
    Location *location = &fold->location;
    if (location->counted_to && fold->item) {
        location->line +=
            text_count((Text){location->counted_to, (size_t)(fold->item->text - location->counted_to)}, '\n');
        location->counted_to = fold->item->text;
    }
    return location->line;
}

static BadText item_text(Fold *fold, const char *why) {
    return (BadText){.line = current_line(fold), .why = why, .text = {fold->item->text, fold->item->text_size}};
}

static bool is_news(Fold *fold, const void *origin) {
    return reported_is_news(&fold->reported, fold->item->text, origin);
}

static void report_unusable(Fold *fold, const char *why, uint64_t values) {
    BadText record = item_text(fold, why);
    faults_unusable(fold_faults_in_order(fold), fold->location.file, &record, values);
}

static void report_bad(Fold *fold, const char *why) {
    BadText record = item_text(fold, why);
    faults_bad(fold_faults_in_order(fold), fold->location.file, &record);
}

static void on_rejected(void *context, const char *why) {
    Fold *fold = context;
    fold->totals.records--;
    report_bad(fold, why);
}

static void on_admitted(void *context) {
    Fold *fold = context;
    for (const Fault *fault = fold->item->faults; fault; fault = fault->next)
        if (fault->only_as_data && is_news(fold, fault->origin))
            report_unusable(fold, fault->message, 1);
}

// The argument of a store that it can refuse.
static size_t ordered_argument(const Store *store) {
    return store->argument + (store->accumulator->arguments[1] != ARGUMENT_NONE);
}

static void report_complaint(Fold *fold, size_t argument, const Record *record, int64_t verdict) {
    const Expr *expr = fold->job->arguments.items[argument].expr;
    Value value = record->arguments[argument];
    Arena arena = {0};
    char *why = why_incomparable(expr, value, verdict == AGG_UNUSABLE ? 0 : (uint64_t)verdict);
    report_unusable(fold, describe_unusable(&arena, expr, value, why), verdict == AGG_UNUSABLE ? 1 : (uint64_t)verdict);
    free(why);
    arena_free(&arena);
}

static void on_complaint(void *context, const Store *store, const Record *record, int64_t verdict) {
    Fold *fold = context;
    size_t argument = ordered_argument(store);
    const void *expr = fold->job->arguments.items[argument].expr;
    if (is_news(fold, verdict == AGG_UNUSABLE ? record->arguments[argument].text : expr))
        report_complaint(fold, argument, record, verdict);
}

// Only a dead letter shows the record's text.
static void save_origin(void *context, const Record *record, Bytes *out) {
    Fold *fold = context;
    put_unsigned(out, current_line(fold));
    put_text(out, (Text){fold->location.file, strlen(fold->location.file) + 1});
    put_text(out, (Text){fold->item->text, fold->job->dead_letter ? fold->item->text_size : 0});
    for (size_t i = 0; i < fold->job->arguments.count; i++) {
        if (fold->job->arguments.items[i].form == ARGUMENT_ORDERED)
            mention_save(out, reported_mention(&fold->reported, fold->item->text, record->arguments[i].text));
    }
}

static void on_later_complaint(void *context, Complaint complaint) {
    Fold *fold = context;
    const Item *item_in_hand = fold->item;
    Location location = fold->location;
    Decoder in = {.next = complaint.origin.data, .end = complaint.origin.data + complaint.origin.size};
    fold->location = (Location){.line = take_unsigned(&in)};
    fold->location.file = take_text(&in).data;
    Text text = take_text(&in);
    fold->item = &(Item){.text = text.data, .text_size = (uint32_t)text.size};
    size_t argument = ordered_argument(complaint.store);
    Mention mention = {0};
    for (size_t i = 0; i <= argument; i++) {
        if (fold->job->arguments.items[i].form == ARGUMENT_ORDERED)
            mention = mention_load(&in);
    }
    if (complaint.verdict != AGG_UNUSABLE)
        mention = (Mention){mention.record, .origin = (uintptr_t)fold->job->arguments.items[argument].expr};
    if (reported_mention_is_news(&fold->reported, mention))
        report_complaint(fold, argument, complaint.record, complaint.verdict);
    fold->item = item_in_hand;
    fold->location = location;
}

static void on_flushed(void *context, const Flush *flush) {
    Fold *fold = context;
    if (!fold->faults->halted || fold->owes_rows)
        sink_buffer(fold->sink, flush);
}

static void on_flushed_all(void *context, const FlushList *list) {
    Fold *fold = context;
    if (!fold->faults->halted)
        sink_buffers(fold->sink, list);
}

static void on_event(void *context, const BatchEvent *event) {
    Fold *fold = context;
    if (!fold->faults->halted)
        sink_event(fold->sink, event);
}

static void on_notice(void *context, Notice notice, Span span) {
    Fold *fold = context;
    BadText record = fold->item ? item_text(fold, NULL) : (BadText){0};
    notices_tell(fold_faults_in_order(fold), notice, span, fold->location.file, record);
}

static void report_faults(Fold *fold, const Item *item) {
    for (const Fault *fault = item->faults; fault; fault = fault->next) {
        if (fault->found) {
            path_check_found(fold->path_check, fault->found);
        } else if (fault->hint) {
            if (notices_first_of(&fold->notices, fault->hint))
                faults_note(fold_faults_in_order(fold), "%s:%ju: %s", fold->location.file,
                            (uintmax_t)current_line(fold), fault->hint);
        } else if (item->kind == ITEM_BAD) {
            report_bad(fold, fault->message);
        } else if (!fault->only_as_data && is_news(fold, fault->origin)) {
            report_unusable(fold, fault->message, 1);
        }
    }
}

static void add_items(Fold *fold, const Items *items, size_t from, size_t to, Location location) {
    size_t stride = items->stride;
    Windows *windows = fold->windows;
    bool prefetching = windows_large_table(windows) != NULL;
    fold->location = location;
    reported_begin_lot(&fold->reported, &items->arena);
    for (size_t at = from; at < to && !fold->faults->halted; at += stride) {
        const Item *item = fold->item = item_at(items, at);
        const Table *large = prefetching && at + SLOT_LEAD * stride < to ? windows_large_table(windows) : NULL;
        if (large) {
            table_prefetch_slot(large, item_at(items, at + SLOT_LEAD * stride)->record.hash);
            table_prefetch_entry(large, item_at(items, at + ENTRY_LEAD * stride)->record.hash);
        }
        if (UNLIKELY(item->faults))
            report_faults(fold, item);
        fold->totals.records += item->kind < ITEM_BAD;
        if (LIKELY(item->kind == ITEM_RECORD)) {
            if (LIKELY(!fold->faults->halted))
                windows_add(windows, &item->record);
        } else if (item->kind < ITEM_BAD) {
            fold->totals.filtered++;
            if (item->kind == ITEM_FILTERED_WITH_TIME)
                windows_observe(windows, item->record.time);
        } else if (item->kind == ITEM_DUPLICATE) {
            fold->totals.records++;
            fold->totals.duplicates++;
        }
    }
    fold->item = NULL;
    reported_end_lot(&fold->reported);
    windows_keep_to_budget(windows);
}

void fold_items(Fold *fold, const Items *items, size_t from, size_t to, Location location) {
    if (fold->dedupe.seen)
        dedupe_items(&fold->dedupe, items, from, to, fold->now.wall);
    add_items(fold, items, from, to, location);
}

static bool is_plain_record(const Item *item) {
    return item->kind == ITEM_RECORD && !item->faults;
}

// Runs of plain records go to the shards as they lie, and whatever is between them takes the usual way.
void fold_lasting_items(Fold *fold, const Items *items, size_t from, size_t to, Location location) {
    size_t stride = items->stride;
    if (fold->dedupe.seen)
        dedupe_items(&fold->dedupe, items, from, to, fold->now.wall);
    while (fold->shards && from < to && !fold->faults->halted) {
        size_t count = items->has_exceptions ? 0 : (to - from) / stride, end = from + count * stride;
        for (; end < to && is_plain_record(item_at(items, end)); end += stride)
            count++;
        RecordRun run = {&item_at(items, from)->record, stride, count, .unusual_forms = items->unusual_forms};
        size_t taken = count ? windows_queue(fold->windows, run) : 0;
        fold->totals.records += taken;
        from += taken * stride;
        if (taken < count)
            break;
        while (end < to && !is_plain_record(item_at(items, end)))
            end += stride;
        add_items(fold, items, from, end, location);
        location = fold->location;
        from = end;
    }
    add_items(fold, items, from, to, location);
}

void fold_release_items(Fold *fold) {
    if (fold->shards)
        shards_wait(fold->shards);
}

void fold_end_record(Fold *fold) {
    reported_end_record(&fold->reported);
}

void fold_partial_line(Fold *fold, Text json, Location location) {
    fold->totals.records += partial_merge(&fold->merger, fold->windows, json, location.file, location.line);
}

static Windows *new_windows(Fold *fold) {
    WindowHooks hooks = {fold,        on_flushed,   on_event,       on_notice,   on_rejected,
                         on_admitted, on_complaint, on_flushed_all, save_origin, on_later_complaint};
    if (fold->shards)
        return windows_new_sharded(fold->job, hooks, fold->now, fold->live, fold->shards);
    return windows_new(fold->job, hooks, fold->now, fold->live);
}

static void write_partial(Fold *fold) {
    if (!fold->faults->halted && (signals_ending() || fold->merger.met_cut))
        partial_write_cut(fold->job, fold->sink);
    if (!fold->faults->halted)
        partial_write(fold->job, fold->windows, fold->sink);
    windows_free(fold->windows);
    fold->windows = new_windows(fold);
    fold->merger.origin = (PartOrigin){0};
}

// Running totals are only ever shown: to flush them would be to lose them.
void fold_flush_on_request(Fold *fold) {
    if (fold->job->partial)
        write_partial(fold);
    else if (fold->job->format == FORMAT_PROMETHEUS)
        faults_note(fold_faults_in_order(fold),
                    "SIGUSR1 flushes nothing here, since a series can be written only once; "
                    "--refresh with --replace shows the totals so far");
    else if (fold->job->state && !job_has_trigger(fold->job))
        windows_pause(fold->windows, REASON_SIGNAL);
    else
        windows_flush(fold->windows, REASON_SIGNAL);
}

void fold_end_input(Fold *fold) {
    Reason reason = signals_ending() ? REASON_SIGNAL : REASON_END;
    if (fold->job->partial)
        write_partial(fold);
    else if (fold->job->state && !fold->job->drain)
        windows_pause(fold->windows, reason);
    else
        windows_finish(fold->windows, reason);
    // Without a trigger, the open buffers are the running totals, which have just been shown.
    if (fold->job->peek && job_has_trigger(fold->job))
        windows_peek(fold->windows);
    if (!fold->faults->halted)
        refresher_end(&fold->refresher, fold->windows);
}

void fold_end_halted(Fold *fold) {
    fold->owes_rows = true;
    windows_catch_up(fold->windows);
}

void fold_advance(Fold *fold, Moment now, Instant silence) {
    fold->now = now;
    fold->silence = silence;
    windows_advance(fold->windows, now, silence);
}

Instant fold_deadline(const Fold *fold) {
    Instant wait = windows_wait(fold->windows, fold->silence);
    Instant for_windows = wait >= NEVER / 2 ? NEVER : fold->now.steady + wait,
            for_view = refresher_due(&fold->refresher);
    return LESSER(for_windows, for_view);
}

void fold_write_out(Fold *fold) {
    sink_flush(fold->sink);
    faults_flush(fold->faults, false);
    if (!fold->faults->halted)
        refresher_update(&fold->refresher, fold->windows, fold->now.steady, fold->totals.records);
}

Fold *fold_new(const Job *job, Faults *faults, PathCheck *path_check, Sink *sink, Moment started, bool live) {
    Fold *fold = allocate(sizeof *fold);
    *fold = (Fold){
        .job = job,
        .faults = faults,
        .sink = sink,
        .shards = shards_new(job),
        .path_check = path_check,
        .merger = {.job = job, .faults = faults},
        .refresher = refresher_new(job, sink, started.steady),
        .dedupe = {.job = job, .seen = job->dedupe.count ? seen_new(job->dedupe_for) : NULL},
        .now = started,
        .live = live,
    };
    fold->windows = new_windows(fold);
    return fold;
}

void fold_free(Fold *fold) {
    windows_free(fold->windows);
    if (fold->shards)
        shards_free(fold->shards);
    reported_free(&fold->reported);
    notices_free(&fold->notices);
    if (fold->dedupe.seen)
        seen_free(fold->dedupe.seen);
    free(fold);
}

Windows *fold_windows(Fold *fold) {
    return fold->windows;
}

Seen *fold_seen(Fold *fold) {
    return fold->dedupe.seen;
}

Shards *fold_shards(const Fold *fold) {
    return fold->shards;
}

Totals fold_totals(const Fold *fold) {
    Totals totals = fold->totals;
    totals.filtered += windows_counts(fold->windows).filtered;
    totals.late = windows_counts(fold->windows).late;
    totals.rows = sink_rows(fold->sink);
    return totals;
}
