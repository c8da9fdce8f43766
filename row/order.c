// A row that must wait is held as its sort key and then its packed values. With a limit, the held rows are pruned to
// the best ones whenever their number has doubled, so memory follows the limit and not the section. The last row that
// a limit lets in is its cut: a row whose key does not beat that one's is dropped before anything of it is copied.
//
// If the held rows outgrow the memory, they and the rest of their section go to a Sorter, and are no longer pruned.
// With --per they go to a Shortlist (row/shortlist.h) first, as they do without --sort if the quotas outgrow it.
#include "row/order.h"

#include "base/budget.h"
#include "base/message.h"
#include "base/radix.h"
#include "base/sorter.h"
#include "expr/remedy.h"
#include "row/packed.h"
#include "row/shortlist.h"
#include "row/sort_key.h"
#include "json/canonical.h"

#include <stdlib.h>

enum { FEWEST_WORTH_PRUNING = 64, PREFETCH_LEAD = 12 };

// What one limit has counted: that of the section, or with --per that of one value in it.
typedef struct {
    Entry entry;
    uint64_t rows;
    bool has_cut;
    size_t cut; // its offset among the held bytes
} Quota;

struct Order {
    const Job *job;
    RowHandler *on_row;
    UnusableHandler *on_unusable;
    void *context;
    uint64_t limit;
    uint64_t added; // in this section
    uint64_t capped;
    Quota whole; // without --per
    Pool pool;
    Table quotas; // with it

    PackedRows held;
    LIST(SortEntry) entries; // one for each held row
    size_t last_pruned_to;
    Bytes spare; // takes the place of the held bytes at the next pruning
    Arena scratch;
    size_t room_known_to; // the held bytes may grow to this size before the budget is asked again
    uint64_t last_asked;  // the same for the quotas
    Sorter *on_disk;      // NULL while the rows fit
    Shortlist *shortlist; // with --per, the way there
};

Section section_of(const Job *job, const Flush *flush) {
    bool by_window = job->windows == WINDOWS_ALIGNED && job->keys.count > 0;
    return (Section){flush->round, by_window ? flush->span.start : 0};
}

static uint64_t limit_of(const Job *job) {
    return job->limit ? job->limit : UINT64_MAX;
}

void order_cap(Order *order, uint64_t most) {
    order->limit = order->job->per.count ? limit_of(order->job) : LESSER(limit_of(order->job), most);
}

uint64_t order_take_capped(Order *order) {
    uint64_t capped = order->capped;
    order->capped = 0;
    return capped;
}

Order *order_new(const Job *job, RowHandler *on_row, UnusableHandler *on_unusable, void *context) {
    Order *order = allocate(sizeof *order);
    *order = (Order){.job = job, .on_row = on_row, .on_unusable = on_unusable, .context = context};
    order_cap(order, UINT64_MAX);
    order->pool.entry_size = sizeof(Quota);
    order->quotas.pool = &order->pool;
    return order;
}

static void forget_quotas(Order *order) {
    order->whole = (Quota){0};
    if (order->quotas.count == 0)
        return;
    TABLE_EACH (Quota, quota, &order->quotas)
        pool_give_back(&order->pool, quota);
    table_abandon(&order->quotas);
}

void order_free(Order *order) {
    forget_quotas(order);
    pool_free(&order->pool);
    if (order->on_disk)
        sorter_free(order->on_disk);
    if (order->shortlist)
        shortlist_free(order->shortlist);
    packed_rows_free(&order->held);
    free(order->entries.items);
    bytes_free(&order->spare);
    arena_free(&order->scratch);
    free(order);
}

// The values of --per are told apart as keys are. It lasts until the scratch arena is next used.
static inline Text per_key(Order *order, const Row *row) {
    Bytes *key = &order->scratch.draft;
    for (size_t i = 0; i < order->job->per.count; i++) {
        canonical_write(key, row_find(row, order->job->per.items[i]));
        bytes_push(key, ',');
    }
    Text text = bytes_text(key);
    key->size = 0;
    return text;
}

static inline Quota *quota_of(Order *order, const Row *row) {
    if (LIKELY(order->job->per.count == 0))
        return &order->whole;
    Text key = per_key(order, row);
    return table_find_or_add(&order->quotas, key, table_hash(key));
}

static void pass_on(Order *order, const Row *row) {
    if (quota_of(order, row)->rows++ < order->limit)
        order->on_row(order->context, row);
}

static void report_amount(Order *order, const Row *row, Text name) {
    Value value = row_find(row, name);
    char *why = why_no_number(&(Expr){.spelling = name}, value, "is not a number");
    report_row(order->on_unusable, order->context, FAILURE_VALUE, row,
               text_format("in a row, %s: \"%s\" is an amount, which --sort cannot order as text, and %s",
                           excerpt(name).text, excerpt(value_text(value)).text, why));
    free(why);
}

void order_write_key(Order *order, const Row *row, Bytes *out) {
    if (order->scratch.used)
        arena_reset(&order->scratch);
    for (size_t i = 0; i < order->job->sort.count; i++) {
        const SortKey *by = &order->job->sort.items[i];
        if (UNLIKELY(!sort_key_append(out, row_find(row, by->name), by->descending, &order->scratch)))
            report_amount(order, row, by->name);
    }
}

// Appends the row's sort key, with its size in front, to the held bytes.
static Text hold_key(Order *order, const Row *row) {
    Bytes *out = &order->held.bytes;
    size_t offset = out->size, size = 0;
    bytes_append(out, &size, sizeof size);
    order_write_key(order, row, out);
    size = out->size - offset - sizeof size;
    memcpy(out->data + offset, &size, sizeof size);
    return key_at(out->data, offset);
}

// Sets *end to where its bytes end.
static const Row *held_row(Order *order, SortEntry entry, const char **end) {
    Text key = key_at(order->held.bytes.data, entry.offset);
    *end = key.data + key.size;
    return unpack_row(&order->held, end);
}

static void prune(Order *order) {
    size_t count = order->entries.count;
    radix_sort(order->entries.items, count, order->held.bytes.data);
    Bytes kept = order->spare;
    order->entries.count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *start = order->held.bytes.data + order->entries.items[i].offset, *end;
        Quota *quota = quota_of(order, held_row(order, order->entries.items[i], &end));
        if (quota->rows == order->limit)
            continue;
        quota->has_cut = ++quota->rows == order->limit;
        quota->cut = kept.size;
        bytes_append(&kept, start, (size_t)(end - start));
        order->entries.items[order->entries.count++] = sort_entry(kept.data, quota->cut);
    }
    order->whole.rows = 0;
    TABLE_EACH (Quota, quota, &order->quotas)
        quota->rows = 0;
    order->last_pruned_to = order->entries.count;
    order->spare = order->held.bytes;
    order->held.bytes = kept;
    bytes_clear(&order->spare);
}

// Leaves the row's key at the end of the held bytes.
static inline bool misses_cut(Order *order, const Row *row) {
    Text key = hold_key(order, row);
    const Quota *quota = quota_of(order, row);
    return quota->has_cut && text_compare(key, key_at(order->held.bytes.data, quota->cut)) >= 0;
}

bool order_is_selective(const Order *order) {
    return order->whole.has_cut;
}

bool order_skip(Order *order, const Row *sketch) {
    size_t offset = order->held.bytes.size;
    bool misses = misses_cut(order, sketch);
    order->held.bytes.size = offset;
    order->added += misses;
    return misses;
}

// The packed row follows the key, up to `end`. `row` is only needed with --per.
static void add_on_disk(Order *order, const Row *row, Text key, const char *end) {
    Text packed = {key.data + key.size, (size_t)(end - key.data) - key.size};
    if (order->shortlist) {
        shortlist_add(order->shortlist, per_key(order, row), key, packed);
    } else {
        bytes_append(sorter_begin(order->on_disk, key), packed.data, packed.size);
        sorter_end(order->on_disk);
    }
}

static void move_to_disk(Order *order) {
    order->on_disk = sorter_new();
    if (order->job->per.count > 0)
        order->shortlist = shortlist_new();
    TABLE_EACH (Quota, quota, &order->quotas) {
        if (quota->rows > 0)
            shortlist_note_passed(order->shortlist, entry_key(&quota->entry), quota->rows);
    }
    for (size_t i = 0; i < order->entries.count; i++) {
        const char *end;
        const Row *row = held_row(order, order->entries.items[i], &end);
        add_on_disk(order, row, key_at(order->held.bytes.data, order->entries.items[i].offset), end);
    }
    forget_quotas(order);
    bytes_free(&order->held.bytes);
    bytes_free(&order->spare);
    free(order->entries.items);
    memset(&order->entries, 0, sizeof order->entries);
}

// Room is needed for the next rows, for a second array of entries to sort with, and with a limit for a pruned copy.
static void check_room(Order *order) {
    size_t size = order->held.bytes.size, share = budget_share();
    size_t needed = share + order->entries.count * sizeof(SortEntry) + (order->limit < UINT64_MAX ? size : 0);
    order->room_known_to = size + share / 2;
    if (size >= share / 2 && !budget_has_room(needed))
        move_to_disk(order);
}

static void hold_on_disk(Order *order, const Row *row) {
    Bytes *bytes = &order->held.bytes;
    size_t key_size = hold_key(order, row).size;
    pack_row(&order->held, row);
    add_on_disk(order, row, (Text){bytes->data + sizeof key_size, key_size}, bytes->data + bytes->size);
    bytes->size = 0;
    arena_reset(&order->scratch);
}

static void hold(Order *order, const Row *row) {
    Bytes *bytes = &order->held.bytes;
    size_t offset = bytes->size;
    if (misses_cut(order, row)) {
        bytes->size = offset;
        return;
    }
    LIST_ADD(order->entries, sort_entry(bytes->data, offset));
    pack_row(&order->held, row);
    size_t count = order->entries.count;
    if (count >= FEWEST_WORTH_PRUNING && count / 2 >= GREATER(order->limit, order->last_pruned_to))
        prune(order);
    if (UNLIKELY(bytes->size > order->room_known_to))
        check_room(order);
}

static void pass_on_unsorted(Order *order, const Row *row) {
    pass_on(order, row);
    if (UNLIKELY(order->quotas.count * sizeof(Quota) >= budget_share() / 2) && budget_is_short(&order->last_asked))
        move_to_disk(order);
}

void order_add(Order *order, const Row *row) {
    order->added++;
    if (UNLIKELY(order->on_disk))
        hold_on_disk(order, row);
    else if (order->job->sort.count > 0)
        hold(order, row);
    else if (order->job->per.count > 0)
        pass_on_unsorted(order, row);
    else
        pass_on(order, row);
}

static void pass_on_held(Order *order) {
    SortEntry *entries = order->entries.items;
    const char *held = order->held.bytes.data, *end;
    radix_sort(entries, order->entries.count, held);
    for (size_t i = 0, count = order->entries.count; i < count; i++) {
        if (i + PREFETCH_LEAD < count) {
            __builtin_prefetch(held + entries[i + PREFETCH_LEAD].offset);
            __builtin_prefetch(held + entries[i + PREFETCH_LEAD].offset + CACHE_LINE);
        }
        pass_on(order, held_row(order, entries[i], &end));
    }
    order->entries.count = order->last_pruned_to = 0;
    bytes_clear(&order->held.bytes);
}

static void pass_on_from_disk(Order *order) {
    uint64_t left = order->shortlist ? UINT64_MAX : order->limit;
    if (order->shortlist) {
        shortlist_choose(order->shortlist, order->limit, order->on_disk);
        shortlist_free(order->shortlist);
        order->shortlist = NULL;
    }
    sorter_read_ahead(order->on_disk);
    for (; left > 0 && sorter_size(order->on_disk) > 0; left--) {
        const char *packed = sorter_take(order->on_disk).body.data;
        order->on_row(order->context, unpack_row(&order->held, &packed));
    }
    sorter_free(order->on_disk);
    order->on_disk = NULL;
    order->last_pruned_to = 0;
}

void order_end_section(Order *order) {
    if (order->on_disk)
        pass_on_from_disk(order);
    order->room_known_to = 0;
    if (order->entries.count > 0)
        pass_on_held(order);
    order->capped += LESSER(order->added, limit_of(order->job)) - LESSER(order->added, order->limit);
    order->added = 0;
    forget_quotas(order);
}
