// Two sorters do the work. The first holds buffers and records by pane and by a few bits of their key's hash, so that
// they come back in lots small enough to fold in memory. The second puts the folded buffers in the order of their rows.
// A third does the same for those that a count, limit or timer has flushed on the way.
#include "window/overflow.h"

#include "base/sorter.h"
#include "window/parcel.h"
#include "window/schedule.h"

#include <stdlib.h>

enum {
    LOT_BITS = 13,
    KEY_ROOM = INSTANT_KEY_SIZE + sizeof(uint64_t) + TEXT_PADDING,
    // Lots of one pane are folded together until there are this many buffers or items.
    FEWEST_BUFFERS = 64,
    FEWEST_ITEMS = 4096,
};

// What a flushed buffer has in front of its parcel.
typedef struct {
    int64_t time;
    int64_t reason;
} Cause;

struct Overflow {
    Buffers *buffers;
    const Job *job;
    Packer packer;
    bool has_panes;
    bool adds_plainly; // there is no limit, timer or timeline
    bool may_complain; // an aggregate may refuse a record, so each must tell where it came from
    Sorter *waiting, *gathered, *flushed;
    GatherOrder order;
    uint64_t gathered_count;
    Table lot;
    Schedule *folder; // takes the place of that table for sessions
    Instant latest_pane;
    size_t pane_count;
    Text origin; // of the record that is being folded
};

static void complain(void *context, const Store *store, const Record *record, int64_t verdict) {
    const Overflow *overflow = context;
    const WindowHooks *hooks = &overflow->buffers->hooks;
    hooks->complain_later(hooks->context, (Complaint){overflow->origin, store, record, verdict});
}

Overflow *overflow_new(Buffers *buffers, Schedule *folder) {
    const Job *job = buffers->job;
    Overflow *overflow = allocate(sizeof *overflow);
    *overflow = (Overflow){
        .buffers = buffers,
        .job = job,
        .packer = packer_new(buffers),
        .folder = folder,
        .has_panes = job->windows == WINDOWS_ALIGNED,
        .adds_plainly = !job_has_limit(job) && job->windows != WINDOWS_TIMER && job->timelines.count == 0,
        .waiting = sorter_new(),
        .gathered = sorter_new(),
        .flushed = sorter_new(),
        .latest_pane = LONG_AGO,
        .lot.pool = &buffers->pool,
    };
    for (size_t i = 0; i < job->arguments.count; i++)
        overflow->may_complain |= job->arguments.items[i].form == ARGUMENT_ORDERED;
    if (folder)
        folder->buffers.hooks = (WindowHooks){overflow, .complain = complain};
    return overflow;
}

void overflow_free(Overflow *overflow) {
    sorter_free(overflow->waiting);
    sorter_free(overflow->gathered);
    sorter_free(overflow->flushed);
    table_abandon(&overflow->lot);
    packer_free(&overflow->packer);
    free(overflow);
}

uint64_t overflow_size(const Overflow *overflow) {
    return sorter_size(overflow->waiting);
}

size_t overflow_count_panes(const Overflow *overflow) {
    return overflow->pane_count;
}

// Adding

static Text text_between(const char *start, const char *end) {
    return (Text){start, (size_t)(end - start)};
}

// A table uses the low bits of the hash, and this the high ones.
static Bytes *begin_waiting(Overflow *overflow, Instant pane, uint32_t hash) {
    char key[KEY_ROOM], *end = overflow->has_panes ? key_put_instant(key, pane) : key;
    overflow->pane_count += pane > overflow->latest_pane;
    overflow->latest_pane = GREATER(overflow->latest_pane, pane);
    key_put_word(end, (uint64_t)(hash >> (32 - LOT_BITS)) << 48);
    return sorter_begin(overflow->waiting, text_between(key, end + 2));
}

Instant overflow_first_pane(Overflow *overflow) {
    if (overflow_size(overflow) == 0)
        return NEVER;
    return overflow->has_panes ? key_instant(sorter_first_key(overflow->waiting).data) : 0;
}

void overflow_add_buffer(Overflow *overflow, Span span, Buffer *buffer) {
    pack_buffer(&overflow->packer, begin_waiting(overflow, span.start, table_hash(buffer_key(buffer))), span, buffer);
    sorter_end(overflow->waiting);
}

void overflow_add_record(Overflow *overflow, Instant pane, const Record *record, Instant time) {
    const WindowHooks *hooks = &overflow->buffers->hooks;
    Bytes *out = begin_waiting(overflow, pane, record->hash);
    pack_record(&overflow->packer, out, record, time);
    if (overflow->may_complain)
        hooks->save_origin(hooks->context, record, out);
    sorter_end(overflow->waiting);
}

// Gathering

static void pass_to_gathered(Overflow *overflow, Span span, Buffer *buffer) {
    bool has_start = job_has_spans(overflow->job);
    char key[KEY_ROOM], *end = key;
    if (has_start && overflow->order == BY_START)
        end = key_put_instant(end, span.start);
    end = key_put_word(end, buffer->first);
    if (has_start && overflow->order == BY_FIRST_RECORD)
        end = key_put_instant(end, span.start);
    pack_buffer(&overflow->packer, sorter_begin(overflow->gathered, text_between(key, end)), span, buffer);
    sorter_end(overflow->gathered);
    overflow->gathered_count++;
}

// Leaves the buffer empty. `ordinal` is that of the record which flushes it, or for a timer of its first record. So a
// timer comes before the records that arrive as it runs out.
static void pass_to_flushed(Overflow *overflow, Buffer *buffer, Reason reason, int64_t time, uint64_t ordinal) {
    char key[KEY_ROOM], *end = overflow->job->windows == WINDOWS_TIMER ? key_put_word(key, (uint64_t)time) : key;
    Bytes *out = sorter_begin(overflow->flushed, text_between(key, key_put_word(end, ordinal)));
    bytes_append(out, &(Cause){time, reason}, sizeof(Cause));
    pack_buffer(&overflow->packer, out, (Span){0}, buffer);
    sorter_end(overflow->flushed);
    untie_buffer(overflow->buffers, buffer);
    buffer_empty(overflow->job, buffer);
}

static void flush_if_due(Overflow *overflow, Buffer *buffer, Instant now) {
    Instant due = buffer->records > 0 ? timer_due(overflow->job, buffer->opened) : NEVER;
    if (due <= now)
        pass_to_flushed(overflow, buffer, REASON_WINDOW, (int64_t)due, buffer->first);
}

static Record *take_record(Overflow *overflow, Parcel *parcel) {
    Record *record = unpack_record(&overflow->packer, parcel);
    overflow->origin = parcel->contents;
    return record;
}

static void fold_plainly(Overflow *overflow, Buffer *buffer, const Record *record, const Parcel *parcel) {
    if (buffer->records == 0)
        buffer->opened = parcel->opened;
    buffer_add(overflow->job, buffer, record, parcel->first, complain, overflow);
}

// Does for one key what its schedule would have done as the record came.
static void fold_in_full(Overflow *overflow, Buffer *buffer, const Record *record, const Parcel *parcel) {
    Buffers *buffers = overflow->buffers;
    flush_if_due(overflow, buffer, parcel->opened);
    if (would_overfill(buffers, buffer, record))
        pass_to_flushed(overflow, buffer, REASON_BYTES, parcel->opened, parcel->first);
    if (buffers->tied && buffer->records == 0)
        tie_buffer(buffers, buffer);
    if (buffers->tied)
        ties_of(buffers, buffer)->bytes += record->size;
    fold_plainly(overflow, buffer, record, parcel);
    add_readings(overflow->job, buffer, record);
    Reason reason;
    if (is_full(overflow->job, buffer, &reason))
        pass_to_flushed(overflow, buffer, reason, parcel->opened, parcel->first);
}

static void fold_buffer(Overflow *overflow, const Parcel *parcel, Buffer *into) {
    if (LIKELY(into->records == 0)) {
        unpack_buffer(&overflow->packer, parcel, into);
        return;
    }
    Buffer *later = pool_take(&overflow->buffers->pool, buffer_key(into));
    unpack_buffer(&overflow->packer, parcel, later);
    absorb_buffer(overflow->buffers, into, later);
    discard_buffer(overflow->buffers, later);
}

static void fold_in_table(Overflow *overflow, Parcel *parcel) {
    uint32_t hash = table_hash_padded(parcel->key);
    Buffer *buffer =
        table_search(&overflow->lot, parcel->key, hash, true) ?: table_add(&overflow->lot, parcel->key, hash);
    if (parcel->records > 0)
        fold_buffer(overflow, parcel, buffer);
    else if (overflow->adds_plainly)
        fold_plainly(overflow, buffer, take_record(overflow, parcel), parcel);
    else
        fold_in_full(overflow, buffer, take_record(overflow, parcel), parcel);
}

static void fold_in_session(Overflow *overflow, Parcel *parcel) {
    Schedule *folder = overflow->folder;
    if (parcel->records > 0) {
        fold_buffer(overflow, parcel, folder->kind->restore(folder, parcel->key, (Place){.span = parcel->span}));
        return;
    }
    Record *record = take_record(overflow, parcel);
    record->hash = table_hash_padded(record->key);
    folder->buffers.ordinal = parcel->first;
    folder->kind->add(folder, record, record->time);
}

static void pass_on_folded(Overflow *overflow, Instant pane, Instant now) {
    Schedule *folder = overflow->folder;
    PlacedList sessions = {0};
    if (folder)
        folder->kind->list(folder, &sessions);
    while (sessions.count > 0) {
        Placed session = sessions.items[--sessions.count];
        pass_to_gathered(overflow, session.place.span, session.buffer);
        folder->kind->drop(folder, session.buffer);
    }
    free(sessions.items);
    TABLE_EACH (Buffer, buffer, &overflow->lot) {
        flush_if_due(overflow, buffer, now);
        if (buffer->records > 0)
            pass_to_gathered(overflow, (Span){pane, pane}, buffer);
        discard_buffer(overflow->buffers, buffer);
    }
    table_abandon_for_reuse(&overflow->lot);
}

static bool is_first_lot(Sorter *waiting, ShortKey lot) {
    ShortKey first = padded_short_key(sorter_first_key(waiting));
    return first.words[0] == lot.words[0] && first.words[1] == lot.words[1];
}

// Folds the items of the first lot, and returns how many there were.
static size_t fold_lot(Overflow *overflow) {
    Sorter *waiting = overflow->waiting;
    ShortKey lot = padded_short_key(sorter_first_key(waiting));
    size_t count = 0;
    for (; sorter_size(waiting) > 0 && is_first_lot(waiting, lot); count++) {
        Parcel parcel = parcel_open(&overflow->packer, sorter_take(waiting).body);
        if (overflow->folder)
            fold_in_session(overflow, &parcel);
        else
            fold_in_table(overflow, &parcel);
    }
    return count;
}

uint64_t overflow_gather(Overflow *overflow, Instant last_pane, GatherOrder order, Instant now) {
    overflow->order = order;
    overflow->gathered_count = 0;
    if (last_pane == NEVER)
        sorter_read_ahead(overflow->waiting);
    for (Instant pane; (pane = overflow_first_pane(overflow)) != NEVER && pane <= last_pane;) {
        for (size_t items = 0;
             items < FEWEST_ITEMS && overflow->lot.count < FEWEST_BUFFERS && overflow_first_pane(overflow) == pane;)
            items += fold_lot(overflow);
        pass_on_folded(overflow, pane, now);
    }
    return overflow->gathered_count;
}

// Taking

bool overflow_has_gathered(const Overflow *overflow) {
    return sorter_size(overflow->gathered) > 0;
}

static Buffer *buffer_of(Overflow *overflow, const Parcel *parcel) {
    Buffer *buffer = pool_take(&overflow->buffers->pool, parcel->key);
    unpack_buffer(&overflow->packer, parcel, buffer);
    return buffer;
}

Gathered overflow_take(Overflow *overflow) {
    if (!overflow_has_gathered(overflow))
        return (Gathered){0};
    sorter_read_ahead(overflow->gathered);
    Sorted sorted = sorter_take(overflow->gathered);
    Parcel parcel = parcel_open(&overflow->packer, sorted.body);
    if (overflow->has_panes)
        parcel.span.start = key_instant(sorted.key.data + (overflow->order == BY_START ? 0 : sizeof(uint64_t)));
    return (Gathered){buffer_of(overflow, &parcel), parcel.span};
}

Flushed overflow_take_flushed(Overflow *overflow) {
    if (sorter_size(overflow->flushed) == 0)
        return (Flushed){0};
    sorter_read_ahead(overflow->flushed);
    Text item = sorter_take(overflow->flushed).body;
    Cause cause;
    memcpy(&cause, item.data, sizeof cause);
    Parcel parcel = parcel_open(&overflow->packer, (Text){item.data + sizeof cause, item.size - sizeof cause});
    return (Flushed){buffer_of(overflow, &parcel), (Reason)cause.reason, cause.time};
}
