// The identities lie one after another in a log, oldest first and in the form in which they are saved. An index with
// linear probing leads from a hash to a position in the log. A Table would take twice the memory, for links and room
// that only buffers need.
//
// An identity grows old from where the clock stood when it was added, even if its record's own time is earlier. So the
// log is forgotten strictly from its start, and duplicates are still found in a stretch of input that lags behind.
//
// When the two outgrow the memory, the log moves to an archive on disk, and both start afresh.
#include "store/seen.h"

#include "base/budget.h"
#include "base/table.h"
#include "store/archive.h"

#include <stdlib.h>

// Positions count units of four bytes, so that 32 bits span a log of 16 GiB. They wrap around as the log moves on.
enum { UNIT = 4, FIRST_SLOTS = 64 };

// What an entry of the log can take beside its text.
enum { MOST_OVERHEAD = 48 };

#define IN_USE ((uint32_t)1 << 31)

typedef struct {
    uint32_t tag; // the hash, with IN_USE set; 0 in an empty slot
    uint32_t position;
} IndexSlot;

struct Seen {
    Instant lifetime;
    Instant clock, first_clock; // LONG_AGO until there is a time
    Instant next_forgetting;    // nothing is forgotten before this time
    Bytes log;
    size_t forgotten;        // the bytes at the start of the log that are no longer in the index
    uint32_t first_position; // of the start of the log
    IndexSlot *slots;
    uint32_t mask, count;
    Archive *archive; // NULL while all fits
};

// The times are only kept if identities have a lifetime.
typedef struct {
    Text text;
    Instant time, added;
} LogEntry;

Seen *seen_new(Instant lifetime) {
    Seen *seen = allocate(sizeof *seen);
    *seen = (Seen){.lifetime = lifetime,
                   .clock = LONG_AGO,
                   .first_clock = LONG_AGO,
                   .next_forgetting = LONG_AGO,
                   .slots = allocate_zeroed(FIRST_SLOTS, sizeof(IndexSlot)),
                   .mask = FIRST_SLOTS - 1};
    return seen;
}

void seen_free(Seen *seen) {
    if (seen->archive)
        archive_free(seen->archive);
    bytes_free(&seen->log);
    free(seen->slots);
    free(seen);
}

static void put_entry(const Seen *seen, Bytes *out, const LogEntry *entry) {
    put_text(out, entry->text);
    if (seen->lifetime) {
        put_signed(out, entry->time);
        put_signed(out, entry->added - entry->time);
    }
}

static Instant take_within(Decoder *in, Instant limit) {
    Instant taken = take_signed(in);
    in->failed |= taken < -limit || taken > limit;
    return in->failed ? 0 : taken;
}

// An empty text stands alone, and ends the entries.
static LogEntry take_entry(const Seen *seen, Decoder *in) {
    LogEntry entry = {.text = take_text(in)};
    if (seen->lifetime && entry.text.size > 0) {
        entry.time = take_within(in, NEVER);
        entry.added = entry.time + take_within(in, 2 * NEVER);
    }
    return entry;
}

static size_t padded(size_t size) {
    return (size + UNIT - 1) / UNIT * UNIT;
}

// Reads the entry at an offset in a chunk of the log, and moves the offset to the next one.
static LogEntry read_chunk(const Seen *seen, Text chunk, size_t *offset) {
    Decoder in = {.next = chunk.data + *offset, .end = chunk.data + chunk.size};
    LogEntry entry = take_entry(seen, &in);
    *offset = padded((size_t)(in.next - chunk.data));
    return entry;
}

static LogEntry read_log(const Seen *seen, size_t *offset) {
    return read_chunk(seen, (Text){seen->log.data, seen->log.size}, offset);
}

static Instant expiry_of(const Seen *seen, const LogEntry *entry) {
    return seen->lifetime ? GREATER(entry->added, seen->first_clock) + seen->lifetime : NEVER;
}

static uint32_t position_of(const Seen *seen, size_t offset) {
    return seen->first_position + (uint32_t)(offset / UNIT);
}

static LogEntry entry_of(const Seen *seen, const IndexSlot *slot) {
    size_t offset = (size_t)(slot->position - seen->first_position) * UNIT;
    return read_log(seen, &offset);
}

// The slot that has this text, or else the empty one where it belongs.
static inline IndexSlot *find_slot(const Seen *seen, Text text, uint32_t hash) {
    for (uint32_t at = hash;; at++) {
        IndexSlot *slot = &seen->slots[at & seen->mask];
        if (!slot->tag || (slot->tag == (hash | IN_USE) && text_equal(entry_of(seen, slot).text, text)))
            return slot;
    }
}

// Takes what is in a slot to the first empty one from where its hash leads.
static void reseat(Seen *seen, IndexSlot *slot) {
    IndexSlot moving = *slot;
    slot->tag = 0;
    uint32_t at = moving.tag;
    while (seen->slots[at & seen->mask].tag)
        at++;
    seen->slots[at & seen->mask] = moving;
}

// A gap in the index would hide the slots that follow it, up to the next empty one.
static void reseat_from(Seen *seen, uint32_t at) {
    for (; seen->slots[at & seen->mask].tag; at++)
        reseat(seen, &seen->slots[at & seen->mask]);
}

// The index grows in place, since a second one beside it would set the peak of memory.
static void double_index(Seen *seen) {
    size_t old_size = (size_t)seen->mask + 1;
    seen->slots = reallocate(seen->slots, 2 * old_size, sizeof(IndexSlot));
    memset(seen->slots + old_size, 0, old_size * sizeof(IndexSlot));
    seen->mask = seen->mask * 2 + 1;
    for (size_t at = 0; at < old_size; at++)
        if (seen->slots[at].tag)
            reseat(seen, &seen->slots[at]);
    // What had wrapped around the old end was reseated behind slots that have since moved.
    reseat_from(seen, (uint32_t)old_size);
}

// Its high half is the hash that workers compute, which is all that a prefetch has.
static uint64_t archive_hash(Text text, uint32_t hash) {
    return (uint64_t)hash << 32 | hash_for_table(text) >> 32;
}

// Archives the start of the log, as much as can be indexed in one share of the memory.
static void archive_chunk(Seen *seen) {
    LIST(SortEntry) entries = {0};
    size_t start = seen->forgotten, share = budget_share();
    LogEntry entry;
    do {
        size_t offset = seen->forgotten - start;
        entry = read_log(seen, &seen->forgotten);
        LIST_ADD(entries, (SortEntry){archive_hash(entry.text, table_hash(entry.text)), offset});
    } while (seen->forgotten < seen->log.size && seen->forgotten - start + entries.count * sizeof(SortEntry) < share);
    // Until there is a time, it is not known from when the entries will grow old.
    Instant expiry = seen->clock == LONG_AGO ? NEVER : expiry_of(seen, &entry);
    archive_add(seen->archive, (Text){seen->log.data + start, seen->forgotten - start}, entries.items, entries.count,
                expiry);
    free(entries.items);
}

static void move_to_archive(Seen *seen) {
    seen->archive = seen->archive ?: archive_new();
    free(seen->slots);
    seen->slots = allocate_zeroed(FIRST_SLOTS, sizeof(IndexSlot));
    seen->mask = FIRST_SLOTS - 1;
    while (seen->forgotten < seen->log.size)
        archive_chunk(seen);
    bytes_free(&seen->log);
    seen->forgotten = seen->count = 0;
    archive_make_filter(seen->archive);
}

// Called whenever the log has grown or the index is full. Their positions and hashes have limits of their own.
static void make_room(Seen *seen) {
    size_t index_size = ((size_t)seen->mask + 1) * sizeof(IndexSlot);
    bool is_full = seen->count > seen->mask / 4 * 3;
    if (seen->log.capacity / UNIT >= UINT32_MAX / 2 || seen->mask >= IN_USE / 2 ||
        budget_is_outgrown(seen->log.capacity + index_size, is_full ? index_size : seen->log.capacity / 2))
        move_to_archive(seen);
    else if (is_full)
        double_index(seen);
}

// An entry that has the same text as an earlier one takes its slot.
static void add_entry(Seen *seen, const LogEntry *entry, uint32_t hash) {
    size_t capacity = seen->log.capacity;
    IndexSlot *slot = find_slot(seen, entry->text, hash);
    seen->count += !slot->tag;
    *slot = (IndexSlot){hash | IN_USE, position_of(seen, seen->log.size)};
    put_entry(seen, &seen->log, entry);
    bytes_reserve(&seen->log, UNIT);
    seen->log.size = padded(seen->log.size);
    if (UNLIKELY(seen->count > seen->mask / 4 * 3 || seen->log.capacity > capacity))
        make_room(seen);
}

void seen_add(Seen *seen, const Identity *identity) {
    add_entry(seen, &(LogEntry){identity->text, identity->time, seen->clock}, identity->hash);
}

// Where the input lags behind the clock, the records' own times can show that the lifetime is over.
static bool is_within_lifetime(const Seen *seen, const Identity *identity, Instant first) {
    return !seen->lifetime || first == LONG_AGO || identity->time < first + seen->lifetime;
}

typedef struct {
    const Seen *seen;
    const Identity *identity;
} Search;

// The archive forgets whole chunks, so it may still have an entry that has expired.
static size_t size_if_sought(const void *context, Text bytes) {
    const Search *search = context;
    size_t size = 0;
    LogEntry entry = read_chunk(search->seen, bytes, &size);
    bool is_sought = text_equal(entry.text, search->identity->text) &&
                     search->seen->clock < expiry_of(search->seen, &entry) &&
                     is_within_lifetime(search->seen, search->identity, entry.time);
    return is_sought ? size : 0;
}

bool seen_has(const Seen *seen, const Identity *identity) {
    const IndexSlot *slot = find_slot(seen, identity->text, identity->hash);
    if (slot->tag)
        return !seen->lifetime || is_within_lifetime(seen, identity, entry_of(seen, slot).time);
    return UNLIKELY(seen->archive) &&
           archive_has(seen->archive, archive_hash(identity->text, identity->hash), identity->text.size + MOST_OVERHEAD,
                       size_if_sought, &(Search){seen, identity});
}

void seen_prefetch(const Seen *seen, uint32_t hash) {
    __builtin_prefetch(&seen->slots[hash & seen->mask]);
    if (seen->archive)
        archive_prefetch(seen->archive, (uint64_t)hash << 32);
}

static void unindex(Seen *seen, Text text, uint32_t position) {
    IndexSlot *slot = find_slot(seen, text, table_hash(text));
    if (slot->position != position)
        return;
    slot->tag = 0;
    seen->count--;
    reseat_from(seen, (uint32_t)(slot - seen->slots) + 1);
}

static void forget_old_entries(Seen *seen) {
    for (size_t next = seen->forgotten; next < seen->log.size; seen->forgotten = next) {
        LogEntry entry = read_log(seen, &next);
        seen->next_forgetting = expiry_of(seen, &entry);
        if (seen->clock < seen->next_forgetting)
            break;
        unindex(seen, entry.text, position_of(seen, seen->forgotten));
    }
    if (seen->forgotten > seen->log.size / 4) {
        seen->first_position = position_of(seen, seen->forgotten);
        seen->log.size -= seen->forgotten;
        memmove(seen->log.data, seen->log.data + seen->forgotten, seen->log.size);
        seen->forgotten = 0;
    }
}

void seen_advance(Seen *seen, Instant time) {
    if (seen->clock == LONG_AGO)
        seen->first_clock = time;
    seen->clock = GREATER(seen->clock, time);
    if (seen->lifetime && seen->clock >= seen->next_forgetting)
        forget_old_entries(seen);
    if (seen->archive)
        archive_forget(seen->archive, seen->clock);
}

typedef struct {
    const Seen *seen;
    Bytes *out;
} Saving;

static void save_chunk(void *context, Text chunk) {
    const Saving *saving = context;
    for (size_t offset = 0; offset < chunk.size;) {
        LogEntry entry = read_chunk(saving->seen, chunk, &offset);
        if (saving->seen->clock < expiry_of(saving->seen, &entry))
            put_entry(saving->seen, saving->out, &entry);
    }
}

void seen_save(const Seen *seen, Bytes *out) {
    if (seen->lifetime) {
        put_signed(out, seen->first_clock);
        put_signed(out, seen->clock);
    }
    Saving saving = {seen, out};
    if (seen->archive)
        archive_read(seen->archive, save_chunk, &saving);
    if (seen->log.data)
        save_chunk(&saving, (Text){seen->log.data + seen->forgotten, seen->log.size - seen->forgotten});
    put_text(out, text_of("")); // no identity is empty, so this ends them
}

void seen_load(Seen *seen, Decoder *in) {
    if (seen->lifetime) {
        seen->first_clock = take_within(in, NEVER);
        seen->clock = take_within(in, NEVER);
    }
    for (LogEntry entry; (entry = take_entry(seen, in)).text.size > 0 && !in->failed;)
        add_entry(seen, &entry, table_hash(entry.text));
}
