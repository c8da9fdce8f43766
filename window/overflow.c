// Two sorters do the work. The first holds buffers and records by pane and by a few bits of their key's hash, so that
// they come back in lots small enough to fold in memory. The second puts the folded buffers in the order of their rows.
#include "window/overflow.h"

#include "base/message.h"
#include "base/sorter.h"
#include "window/schedule.h"
#include "json/packed_value.h"

#include <stdlib.h>

enum {
    START_SIZE = 9, // bytes, which hold any time on the calendar
    LOT_BITS = 13,
    LOT_KEY_SIZE = START_SIZE + 2,
    // Lots of one pane are folded together until there are this many buffers or items.
    FEWEST_BUFFERS = 64,
    FEWEST_ITEMS = 4096,
    LARGEST_SAVED_STATE = 2 << 10, // a larger one is evicted, and only its link is copied
};

// How each item begins. The key follows it, and then a buffer's states or a record's arguments. With sessions, a Span
// comes before all that.
typedef struct {
    uint64_t first;   // a record's ordinal
    uint64_t records; // 0 for a record
    int64_t opened;
    uint32_t key_size, hash;
} Header;

struct Overflow {
    Buffers *buffers;
    const Job *job;
    bool has_panes;
    bool may_complain; // an aggregate may refuse a record, so each must tell where it came from
    Sorter *waiting, *gathered;
    GatherOrder order;
    uint64_t gathered_count;
    Table lot;
    Schedule *folder; // takes the place of that table for sessions
    Instant latest_pane;
    size_t pane_count;
    // The record that is being folded
    Record *record;
    Text origin;
    bool has_complained;
    Arena arena;
};

static void complain(void *context, const Store *store, const Record *record, int64_t verdict) {
    Overflow *overflow = context;
    const WindowHooks *hooks = &overflow->buffers->hooks;
    hooks->complain_later(hooks->context,
                          (Complaint){overflow->origin, overflow->has_complained, store, record, verdict});
    overflow->has_complained = true;
}

Overflow *overflow_new(Buffers *buffers, Schedule *folder) {
    const Job *job = buffers->job;
    Overflow *overflow = allocate(sizeof *overflow);
    *overflow = (Overflow){
        .buffers = buffers,
        .job = job,
        .folder = folder,
        .has_panes = job->windows == WINDOWS_ALIGNED,
        .waiting = sorter_new(),
        .gathered = sorter_new(),
        .latest_pane = LONG_AGO,
        .lot.pool = &buffers->pool,
        .record = allocate_zeroed(1, sizeof(Record) + job->arguments.count * sizeof(Value)),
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
    arena_free(&overflow->arena);
    free(overflow->record);
    free(overflow);
}

uint64_t overflow_size(const Overflow *overflow) {
    return sorter_size(overflow->waiting);
}

size_t overflow_count_panes(const Overflow *overflow) {
    return overflow->pane_count;
}

// Sort keys. Their numbers have the high byte first.

#define START_BIAS ((Instant)1 << (8 * START_SIZE - 1))

static char *put_word(char *key, uint64_t word) {
    word = __builtin_bswap64(word);
    return (char *)memcpy(key, &word, sizeof word) + sizeof word;
}

static char *put_start(char *key, Instant start) {
    key = put_word(key, (uint64_t)((start + START_BIAS) >> 8));
    *key = (char)start;
    return key + 1;
}

static Instant start_at(const char *key) {
    uint64_t word;
    memcpy(&word, key, sizeof word);
    return ((Instant)__builtin_bswap64(word) << 8 | (uint8_t)key[sizeof word]) - START_BIAS;
}

static Bytes *begin_item(const Overflow *overflow, Sorter *sorter, Text key, Span span) {
    Bytes *out = sorter_begin(sorter, key);
    if (overflow->folder)
        bytes_append(out, &span, sizeof span);
    return out;
}

static Text open_item(const Overflow *overflow, Text item, Span *span) {
    if (!overflow->folder)
        return item;
    memcpy(span, item.data, sizeof *span);
    return (Text){item.data + sizeof *span, item.size - sizeof *span};
}

// A table uses the low bits of the hash, and this the high ones.
static Bytes *begin_waiting(Overflow *overflow, Span span, uint32_t hash) {
    Instant pane = span.start;
    char key[LOT_KEY_SIZE + TEXT_PADDING], *end = overflow->has_panes ? put_start(key, pane) : key;
    overflow->pane_count += pane > overflow->latest_pane;
    overflow->latest_pane = GREATER(overflow->latest_pane, pane);
    uint32_t lot = hash >> (32 - LOT_BITS);
    *end++ = (char)(lot >> 8);
    *end++ = (char)lot;
    return begin_item(overflow, overflow->waiting, (Text){key, (size_t)(end - key)}, span);
}

Instant overflow_first_pane(Overflow *overflow) {
    if (overflow_size(overflow) == 0)
        return NEVER;
    return overflow->has_panes ? start_at(sorter_first_key(overflow->waiting).data) : 0;
}

// Items

static void put_header(Bytes *out, Header header, Text key) {
    header.key_size = (uint32_t)key.size;
    bytes_append(out, &header, sizeof header);
    bytes_append(out, key.data, key.size);
}

// Returns the key, which the rest of the item follows.
static Text take_header(Text item, Header *header) {
    memcpy(header, item.data, sizeof *header);
    return (Text){item.data + sizeof *header, header->key_size};
}

// A state that owns no memory is copied as it is.
static void put_buffer(const Job *job, Bytes *out, Buffer *buffer, uint32_t hash) {
    put_header(out, (Header){buffer->first, buffer->records, buffer->opened, .hash = hash}, buffer_key(buffer));
    for (const Store *store = job->stores.items; store < LIST_END(job->stores); store++) {
        const Accumulator *accumulator = store->accumulator;
        void *state = buffer->states + store->offset;
        bool is_evicted =
            accumulator->evict && accumulator->evict(state, LARGEST_SAVED_STATE) && accumulator->evict(state, 0);
        if (accumulator->evict)
            bytes_push(out, (char)is_evicted);
        if (accumulator->release && !is_evicted) {
            accumulator->save(state, out);
        } else {
            bytes_append(out, state, accumulator->size);
            memset(state, 0, accumulator->size);
        }
    }
}

// Fills an empty buffer.
static void take_buffer(const Job *job, Text item, Buffer *buffer) {
    Header header;
    Text key = take_header(item, &header);
    buffer->first = header.first;
    buffer->records = header.records;
    if (!job_has_spans(job))
        buffer->opened = header.opened;
    Decoder in = {key.data + key.size, item.data + item.size, .format = SAVED_FORMAT, .ordinal_limit = UINT64_MAX};
    for (const Store *store = job->stores.items; store < LIST_END(job->stores); store++) {
        const Accumulator *accumulator = store->accumulator;
        bool is_evicted = accumulator->evict && *in.next++;
        if (accumulator->release && !is_evicted) {
            accumulator->load(buffer->states + store->offset, &in);
        } else {
            memcpy(buffer->states + store->offset, in.next, accumulator->size);
            in.next += accumulator->size;
        }
        if (in.failed)
            fatal("internal error: cannot read back a state of %s from disk", accumulator->name);
    }
}

void overflow_add_buffer(Overflow *overflow, Span span, Buffer *buffer) {
    uint32_t hash = table_hash(buffer_key(buffer));
    put_buffer(overflow->job, begin_waiting(overflow, span, hash), buffer, hash);
    sorter_end(overflow->waiting);
}

// How far back the same value is among the arguments, or 0. It must come back at one address, to be reported once.
static uint8_t distance_to_same(const Value *arguments, size_t index) {
    for (size_t back = 1; back <= LESSER(index, UINT8_MAX); back++) {
        if (arguments[index - back].text == arguments[index].text &&
            arguments[index - back].packed == arguments[index].packed)
            return (uint8_t)back;
    }
    return 0;
}

void overflow_add_record(Overflow *overflow, Instant pane, const Record *record, Instant time) {
    const Job *job = overflow->job;
    const Buffers *buffers = overflow->buffers;
    Bytes *out = begin_waiting(overflow, (Span){pane, time}, record->hash);
    put_header(out, (Header){.first = buffers->ordinal, .opened = (int64_t)time, .hash = record->hash}, record->key);
    for (size_t i = 0; i < job->arguments.count; i++) {
        if (job->arguments.items[i].form == ARGUMENT_PARAMETER)
            continue;
        uint8_t back = distance_to_same(record->arguments, i);
        bytes_push(out, (char)back);
        if (!back)
            pack_value(out, record->arguments[i]);
    }
    if (overflow->may_complain)
        buffers->hooks.save_origin(buffers->hooks.context, out);
    sorter_end(overflow->waiting);
}

static const Record *take_record(Overflow *overflow, Text item, Text key) {
    const Job *job = overflow->job;
    Value *arguments = overflow->record->arguments;
    const char *next = key.data + key.size;
    if (UNLIKELY(overflow->arena.used))
        arena_reset(&overflow->arena);
    for (size_t i = 0; i < job->arguments.count; i++) {
        if (job->arguments.items[i].form == ARGUMENT_PARAMETER) {
            arguments[i] = job->arguments.items[i].parameter;
        } else {
            uint8_t back = (uint8_t)*next++;
            arguments[i] = back ? arguments[i - back] : unpack_value(&next, &overflow->arena);
        }
    }
    overflow->record->key = key;
    overflow->origin = (Text){next, (size_t)(item.data + item.size - next)};
    overflow->has_complained = false;
    return overflow->record;
}

// Gathering

static void pass_to_gathered(Overflow *overflow, Span span, Buffer *buffer) {
    bool has_start = job_has_spans(overflow->job);
    char key[START_SIZE + sizeof(uint64_t) + TEXT_PADDING], *end = key;
    if (has_start && overflow->order == BY_START)
        end = put_start(end, span.start);
    end = put_word(end, buffer->first);
    if (has_start && overflow->order == BY_FIRST_RECORD)
        end = put_start(end, span.start);
    put_buffer(overflow->job, begin_item(overflow, overflow->gathered, (Text){key, (size_t)(end - key)}, span), buffer,
               0);
    sorter_end(overflow->gathered);
    overflow->gathered_count++;
}

static void fold_buffer(Overflow *overflow, Text item, Buffer *into) {
    if (LIKELY(into->records == 0)) {
        take_buffer(overflow->job, item, into);
        return;
    }
    Buffer *later = pool_take(&overflow->buffers->pool, buffer_key(into));
    take_buffer(overflow->job, item, later);
    buffer_merge(overflow->job, into, later);
    discard_buffer(overflow->buffers, later);
}

static void fold_in_table(Overflow *overflow, Text item) {
    Header header;
    Text key = take_header(item, &header);
    Buffer *buffer = table_find_or_add(&overflow->lot, key, header.hash);
    if (buffer->records == 0)
        buffer->opened = header.opened;
    if (header.records == 0)
        buffer_add(overflow->job, buffer, take_record(overflow, item, key), header.first, complain, overflow);
    else
        fold_buffer(overflow, item, buffer);
}

static void fold_in_session(Overflow *overflow, Text item, Span span) {
    Schedule *folder = overflow->folder;
    Header header;
    Text key = take_header(item, &header);
    if (header.records > 0) {
        fold_buffer(overflow, item, folder->kind->restore(folder, key, (Place){.span = span}));
        return;
    }
    folder->buffers.ordinal = header.first;
    overflow->record->hash = header.hash;
    overflow->record->time = span.end;
    folder->kind->add(folder, take_record(overflow, item, key), span.end);
}

static void pass_on_folded(Overflow *overflow, Instant pane) {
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
        pass_to_gathered(overflow, (Span){pane, pane}, buffer);
        discard_buffer(overflow->buffers, buffer);
    }
    table_abandon(&overflow->lot);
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
        Span span;
        Text item = open_item(overflow, sorter_take(waiting).body, &span);
        if (overflow->folder)
            fold_in_session(overflow, item, span);
        else
            fold_in_table(overflow, item);
    }
    return count;
}

uint64_t overflow_gather(Overflow *overflow, Instant last_pane, GatherOrder order) {
    overflow->order = order;
    overflow->gathered_count = 0;
    if (last_pane == NEVER)
        sorter_read_ahead(overflow->waiting);
    for (Instant pane; (pane = overflow_first_pane(overflow)) != NEVER && pane <= last_pane;) {
        for (size_t items = 0;
             items < FEWEST_ITEMS && overflow->lot.count < FEWEST_BUFFERS && overflow_first_pane(overflow) == pane;)
            items += fold_lot(overflow);
        pass_on_folded(overflow, pane);
    }
    sorter_read_ahead(overflow->gathered);
    return overflow->gathered_count;
}

bool overflow_has_gathered(const Overflow *overflow) {
    return sorter_size(overflow->gathered) > 0;
}

Gathered overflow_take(Overflow *overflow) {
    if (!overflow_has_gathered(overflow))
        return (Gathered){0};
    Sorted sorted = sorter_take(overflow->gathered);
    const char *key = sorted.key.data;
    Gathered taken = {0};
    if (overflow->has_panes)
        taken.span.start = start_at(overflow->order == BY_START ? key : key + sizeof(uint64_t));
    Text item = open_item(overflow, sorted.body, &taken.span);
    taken.buffer = pool_take(&overflow->buffers->pool, take_header(item, &(Header){0}));
    take_buffer(overflow->job, item, taken.buffer);
    return taken;
}
