// New items gather in a *batch* in memory. When that fills a share it is sorted and written out as a *run*. The first
// item of all is found by a tournament of the runs, in which the batch that is still in memory counts as one more.
//
// Each run needs a buffer to be read through. So whenever FAN_IN runs of one level have come together, they are merged
// into one of the next level.
//
// If the job has threads to spare, one writes a full batch while the next is filled, or merges ahead of the taker.
//
// In a batch an item is: the size of its key (size_t), the key, the size of its body (size_t), the body.
// In a run it is:        ItemSizes, the key, the body.
#include "base/sorter.h"

#include "base/budget.h"
#include "base/message.h"
#include "base/parallel.h"
#include "base/radix.h"
#include "base/scratch.h"

#include <stdlib.h>

enum { FAN_IN = 256, READ_SIZE = 16 << 10, WRITE_SIZE = 256 << 10, AHEAD_SIZE = 1 << 20, PREFETCH_LEAD = 12 };

typedef struct {
    uint32_t key, body;
} ItemSizes;

typedef struct {
    Bytes items;
    LIST(SortEntry) entries;
    bool has_long_keys; // some key is more than the word of its entry
} Batch;

typedef struct {
    const Batch *batch; // NULL for a run on disk
    Extent extent;
    uint64_t unread; // the offset from which the buffer is filled next
    Bytes buffer;
    size_t next; // where its first item is: in the buffer, or among the batch's entries
    unsigned level;
    // That item
    Text key;
    size_t body_size;
} Run;

// The start of a run's first key, as radix_word() gives it, and below that the index of the run.
typedef unsigned __int128 Rank;
#define USED_UP (~(Rank)0)

typedef struct {
    Run *runs;
    size_t count;
    bool has_long_keys;
    bool winner_is_taken;
    Rank winner;
    Rank *losers; // of each match. Match i is between the winners of 2i and 2i + 1, and count + i stands for run i.
} Merge;

// The part of a sorter that its errand uses. It has cache lines of its own.
typedef struct {
    char gap_before[CACHE_LINE];
    Batch full;
    Extent extent; // for that batch
    Merge merge;   // only while items are being taken
    Bytes merged;
    char gap_after[CACHE_LINE];
} Backstage;

struct Sorter {
    uint64_t size;
    size_t share, largest_body;
    Batch batch;
    size_t body_start; // of the item that is being added
    LIST(Run) runs;    // oldest first
    bool has_long_keys;
    bool is_taking;   // the last run is then that of the batch
    bool reads_ahead; // the items are then taken from `ready`
    Run ready;
    Errand errand;
    Backstage backstage;
};

Sorter *sorter_new(void) {
    Sorter *sorter = allocate_zeroed(1, sizeof *sorter);
    sorter->share = budget_share();
    return sorter;
}

static void free_run(Run *run) {
    scratch_give_back(run->extent);
    bytes_free(&run->buffer);
}

static void free_batch(Batch *batch) {
    bytes_free(&batch->items);
    free(batch->entries.items);
    *batch = (Batch){0};
}

void sorter_free(Sorter *sorter) {
    errand_finish(&sorter->errand);
    for (size_t i = 0; i < sorter->runs.count; i++)
        free_run(&sorter->runs.items[i]);
    free_batch(&sorter->batch);
    free_batch(&sorter->backstage.full);
    bytes_free(&sorter->backstage.merged);
    bytes_free(&sorter->ready.buffer);
    free(sorter->backstage.merge.losers);
    free(sorter->runs.items);
    free(sorter);
}

uint64_t sorter_size(const Sorter *sorter) {
    return sorter->size;
}

// Reading runs

static size_t item_size(size_t key_size, size_t body_size) {
    return sizeof(ItemSizes) + key_size + body_size;
}

static uint64_t bytes_left(const Run *run) {
    return run->extent.offset + run->extent.size - run->unread + run->buffer.size - run->next;
}

// A buffer that one large item has made large is not kept.
static void refill(Run *run, size_t needed) {
    size_t kept = run->buffer.size - run->next, size = LESSER(GREATER(needed, READ_SIZE), bytes_left(run));
    Bytes old = run->buffer;
    if (old.capacity < size || old.capacity > READ_SIZE) {
        run->buffer = (Bytes){0};
        bytes_reserve(&run->buffer, size);
    }
    if (kept > 0)
        memmove(run->buffer.data, old.data + run->next, kept);
    if (old.data != run->buffer.data)
        bytes_free(&old);
    scratch_read(run->unread, run->buffer.data + kept, size - kept);
    run->buffer.size = size;
    run->unread += size - kept;
    run->next = 0;
}

// The first so many bytes of what is left of a run.
static inline const char *look_ahead(Run *run, size_t size) {
    if (UNLIKELY(run->buffer.size - run->next < size))
        refill(run, size);
    return run->buffer.data + run->next;
}

// Finds the key of a run's first item. Its body, which may be large, is read only when it is taken. False at the end.
static ALWAYS_INLINE bool read_key(Run *run) {
    const Batch *batch = run->batch;
    if (batch) {
        if (run->next == batch->entries.count)
            return false;
        const SortEntry *entry = &batch->entries.items[run->next];
        if (run->next + PREFETCH_LEAD < batch->entries.count) {
            __builtin_prefetch(batch->items.data + entry[PREFETCH_LEAD].offset);
            __builtin_prefetch(batch->items.data + entry[PREFETCH_LEAD].offset + CACHE_LINE);
        }
        run->key = key_at(batch->items.data, entry->offset);
        memcpy(&run->body_size, run->key.data + run->key.size, sizeof run->body_size);
        return true;
    }
    if (bytes_left(run) == 0)
        return false;
    ItemSizes sizes;
    memcpy(&sizes, look_ahead(run, sizeof sizes), sizeof sizes);
    run->key = (Text){look_ahead(run, sizeof sizes + sizes.key) + sizeof sizes, sizes.key};
    run->body_size = sizes.body;
    // There are too many runs for the processor to see that each is read in order.
    __builtin_prefetch(run->key.data + CACHE_LINE);
    __builtin_prefetch(run->key.data + 2 * (size_t)CACHE_LINE);
    return true;
}

// Moves a run past its first item. The key stays valid with the body.
static ALWAYS_INLINE Text read_body(Run *run) {
    if (run->batch) {
        run->next++;
        return (Text){run->key.data + run->key.size + sizeof(size_t), run->body_size};
    }
    size_t size = item_size(run->key.size, run->body_size);
    run->key.data = look_ahead(run, size) + sizeof(ItemSizes);
    run->next += size;
    return (Text){run->key.data + run->key.size, run->body_size};
}

// Merging runs

static ALWAYS_INLINE Rank rank_of(Merge *merge, size_t index) {
    Run *run = &merge->runs[index];
    return read_key(run) ? (Rank)radix_word(run->key, 0) << 64 | index : USED_UP;
}

static ALWAYS_INLINE bool comes_before(const Merge *merge, Rank a, Rank b) {
    if (merge->has_long_keys && a >> 64 == b >> 64 && a != USED_UP && b != USED_UP) {
        int order = text_compare(merge->runs[(size_t)a].key, merge->runs[(size_t)b].key);
        if (order)
            return order < 0;
    }
    return a < b;
}

// Returns the winner.
static Rank play_match(Merge *merge, size_t match) {
    if (match >= merge->count)
        return rank_of(merge, match - merge->count);
    Rank a = play_match(merge, 2 * match), b = play_match(merge, 2 * match + 1);
    bool a_wins = comes_before(merge, a, b);
    merge->losers[match] = a_wins ? b : a;
    return a_wins ? a : b;
}

static void begin_merge(Merge *merge, Run *runs, size_t count, bool has_long_keys) {
    *merge = (Merge){runs, count, has_long_keys, .losers = reallocate(merge->losers, count, sizeof(Rank))};
    merge->winner = play_match(merge, 1);
}

// The run with the first item, or NULL. A run moves on only now, so that what was taken lasts.
static ALWAYS_INLINE Run *first_run(Merge *merge) {
    if (merge->winner_is_taken) {
        size_t index = (size_t)merge->winner;
        Rank winner = rank_of(merge, index);
        for (size_t match = (merge->count + index) / 2; match > 0; match /= 2) {
            // No processor could predict a branch here.
            Rank other = merge->losers[match];
            uint64_t mask = -(uint64_t)comes_before(merge, other, winner);
            Rank swap = (other ^ winner) & ((Rank)mask << 64 | mask);
            merge->losers[match] = other ^ swap;
            winner ^= swap;
        }
        merge->winner = winner;
        merge->winner_is_taken = false;
    }
    return merge->winner == USED_UP ? NULL : &merge->runs[(size_t)merge->winner];
}

// Fills `out` with the next items, in the form of a run.
static void merge_some(Merge *merge, Bytes *out, size_t size) {
    out->size = 0;
    for (Run *run; out->size < size && (run = first_run(merge));) {
        Text body = read_body(run), key = run->key;
        merge->winner_is_taken = true;
        char *item = bytes_reserve(out, item_size(key.size, body.size));
        memcpy(item, &(ItemSizes){(uint32_t)key.size, (uint32_t)body.size}, sizeof(ItemSizes));
        copy_padded(copy_padded(item + sizeof(ItemSizes), key), body);
        out->size += item_size(key.size, body.size);
    }
}

static void merge_to_disk(Run *runs, size_t count, bool has_long_keys, Extent extent) {
    Merge merge = {0};
    Bytes out = {0};
    begin_merge(&merge, runs, count, has_long_keys);
    for (uint64_t written = 0; written < extent.size; written += out.size) {
        merge_some(&merge, &out, WRITE_SIZE);
        scratch_write(extent.offset + written, bytes_text(&out));
    }
    bytes_free(&out);
    free(merge.losers);
}

static void add_run(Sorter *sorter, Extent extent, unsigned level) {
    LIST_ADD(sorter->runs, (Run){.extent = extent, .unread = extent.offset, .level = level});
}

static void merge_full_levels(Sorter *sorter) {
    while (sorter->runs.count >= FAN_IN) {
        Run *runs = LIST_END(sorter->runs) - FAN_IN;
        if (runs[0].level != runs[FAN_IN - 1].level)
            return;
        errand_finish(&sorter->errand);
        uint64_t size = 0;
        for (size_t i = 0; i < FAN_IN; i++)
            size += bytes_left(&runs[i]);
        Extent extent = scratch_reserve(size);
        merge_to_disk(runs, FAN_IN, sorter->has_long_keys, extent);
        for (size_t i = 0; i < FAN_IN; i++)
            free_run(&runs[i]);
        sorter->runs.count -= FAN_IN;
        add_run(sorter, extent, runs[0].level + 1);
    }
}

// Batches

static void sort_batch(Batch *batch) {
    radix_sort(batch->entries.items, batch->entries.count, batch->has_long_keys ? batch->items.data : NULL);
}

static void empty_batch(Batch *batch) {
    batch->items.size = batch->entries.count = 0;
}

static void write_full_batch(void *context) {
    Backstage *backstage = context;
    sort_batch(&backstage->full);
    merge_to_disk(&(Run){.batch = &backstage->full}, 1, false, backstage->extent);
    empty_batch(&backstage->full);
}

static void hand_over_batch(Sorter *sorter) {
    Backstage *backstage = &sorter->backstage;
    Batch full = sorter->batch;
    if (full.items.size > UINT32_MAX)
        fatal("a row of over 4 GiB cannot go to disk; split it with -g or --max-buffer");
    errand_finish(&sorter->errand);
    sorter->batch = backstage->full;
    backstage->full = full;
    backstage->extent =
        scratch_reserve(full.items.size - full.entries.count * (2 * sizeof(size_t) - sizeof(ItemSizes)));
    add_run(sorter, backstage->extent, 0);
    errand_start(&sorter->errand, write_full_batch, backstage);
    if (sorter->largest_body > WRITE_SIZE) {
        errand_finish(&sorter->errand);
        free_batch(&backstage->full);
    }
    merge_full_levels(sorter);
}

// Between adding and taking

static void begin_taking(Sorter *sorter) {
    sort_batch(&sorter->batch);
    errand_finish(&sorter->errand);
    free_batch(&sorter->backstage.full);
    LIST_ADD(sorter->runs, (Run){.batch = &sorter->batch});
    begin_merge(&sorter->backstage.merge, sorter->runs.items, sorter->runs.count, sorter->has_long_keys);
    sorter->is_taking = true;
}

// Drops the runs that are used up, and writes out whatever is left in memory.
static void end_taking(Sorter *sorter) {
    errand_finish(&sorter->errand);
    Run *runs = sorter->runs.items, rest = runs[--sorter->runs.count];
    uint64_t in_memory = sorter->size;
    size_t kept = 0;
    for (size_t i = 0; i < sorter->runs.count; i++) {
        in_memory -= bytes_left(&runs[i]);
        if (bytes_left(&runs[i]) > 0)
            runs[kept++] = runs[i];
        else
            free_run(&runs[i]);
    }
    sorter->runs.count = kept;
    if (in_memory > 0) {
        Extent extent = scratch_reserve(in_memory);
        merge_to_disk(&rest, 1, false, extent);
        add_run(sorter, extent, 0);
    }
    empty_batch(&sorter->batch);
    sorter->is_taking = sorter->reads_ahead = false;
    merge_full_levels(sorter);
}

Bytes *sorter_begin(Sorter *sorter, Text key) {
    if (UNLIKELY(sorter->is_taking))
        end_taking(sorter);
    Batch *batch = &sorter->batch;
    Bytes *items = &batch->items;
    char *item = bytes_reserve(items, 2 * sizeof(size_t) + key.size);
    memcpy(item, &key.size, sizeof key.size);
    copy_padded(item + sizeof key.size, key);
    LIST_ADD(batch->entries, (SortEntry){radix_word(key, 0), items->size});
    sorter->body_start = items->size += 2 * sizeof(size_t) + key.size;
    sorter->size += item_size(key.size, 0);
    if (key.size > sizeof(uint64_t))
        sorter->has_long_keys = batch->has_long_keys = true;
    return items;
}

void sorter_end(Sorter *sorter) {
    const Batch *batch = &sorter->batch;
    size_t body_size = batch->items.size - sorter->body_start;
    memcpy(batch->items.data + sorter->body_start - sizeof body_size, &body_size, sizeof body_size);
    sorter->size += body_size;
    sorter->largest_body = GREATER(sorter->largest_body, body_size);
    // Sorting takes a second array of entries.
    if (UNLIKELY(batch->items.size + 2 * batch->entries.count * sizeof(SortEntry) >= sorter->share))
        hand_over_batch(sorter);
}

// Taking

static void merge_ahead(void *context) {
    Backstage *backstage = context;
    merge_some(&backstage->merge, &backstage->merged, LESSER(budget_share() / 4, AHEAD_SIZE));
}

void sorter_read_ahead(Sorter *sorter) {
    if (sorter->reads_ahead || sorter->size < 2 * sorter->share || sorter->largest_body > WRITE_SIZE ||
        !errands_have_threads())
        return;
    if (!sorter->is_taking)
        begin_taking(sorter);
    sorter->reads_ahead = true;
    errand_start(&sorter->errand, merge_ahead, &sorter->backstage);
}

static void take_over_merged(Sorter *sorter) {
    errand_finish(&sorter->errand);
    Bytes spare = sorter->ready.buffer;
    sorter->ready = (Run){.buffer = sorter->backstage.merged};
    sorter->backstage.merged = spare;
    errand_start(&sorter->errand, merge_ahead, &sorter->backstage);
}

static inline Run *first_of_all(Sorter *sorter) {
    if (UNLIKELY(!sorter->is_taking))
        begin_taking(sorter);
    if (!sorter->reads_ahead)
        return first_run(&sorter->backstage.merge);
    while (UNLIKELY(!read_key(&sorter->ready)))
        take_over_merged(sorter);
    return &sorter->ready;
}

Text sorter_first_key(Sorter *sorter) {
    return first_of_all(sorter)->key;
}

Sorted sorter_take(Sorter *sorter) {
    Run *run = first_of_all(sorter);
    if (!sorter->reads_ahead)
        sorter->backstage.merge.winner_is_taken = true;
    sorter->size -= item_size(run->key.size, run->body_size);
    Text body = read_body(run);
    return (Sorted){run->key, body};
}
