// New items gather in memory. When they fill a share they are sorted and written out as a *run*. The first item of all
// is found through a heap of the runs, in which the items that are still in memory count as one more.
//
// Each run needs a buffer to be read through. So whenever FAN_IN runs of one level have come together, they are merged
// into one of the next level.
//
// In memory an item is: the size of its key (size_t), the key, the size of its body (size_t), the body.
// In a run it is:       ItemSizes, the key, the body.
#include "base/sorter.h"

#include "base/budget.h"
#include "base/message.h"
#include "base/radix.h"
#include "base/scratch.h"

#include <stdlib.h>

enum { FAN_IN = 128, READ_SIZE = 16 << 10, WRITE_SIZE = 256 << 10, PREFETCH_LEAD = 8 };

typedef struct {
    uint32_t key, body;
} ItemSizes;

typedef struct {
    Extent extent;   // empty for the items in memory
    uint64_t unread; // the offset from which the buffer is filled next
    Bytes buffer;
    size_t next; // where its first item is: in the buffer, or among the sorter's entries
    unsigned level;
    // That item
    uint64_t word; // the start of its key, as radix_word() gives it
    Text key;
    size_t body_size;
} Run;

struct Sorter {
    uint64_t size;
    size_t share;
    Bytes held;
    LIST(SortEntry) entries;
    size_t body_start; // of the item that is being added
    LIST(Run) runs;    // oldest first
    LIST(Run *) heap;  // only while items are being taken
    bool is_taking;    // the last run is then that of the items in memory
    bool first_is_taken;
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

void sorter_free(Sorter *sorter) {
    for (size_t i = 0; i < sorter->runs.count; i++)
        free_run(&sorter->runs.items[i]);
    bytes_free(&sorter->held);
    free(sorter->entries.items);
    free(sorter->runs.items);
    free(sorter->heap.items);
    free(sorter);
}

uint64_t sorter_size(const Sorter *sorter) {
    return sorter->size;
}

// Reading runs

static bool is_in_memory(const Run *run) {
    return run->extent.size == 0;
}

static uint64_t bytes_left(const Run *run) {
    return run->extent.offset + run->extent.size - run->unread + run->buffer.size - run->next;
}

// The buffer is made anew, so that one large item does not leave it large.
static void refill(Run *run, size_t needed) {
    size_t kept = run->buffer.size - run->next, size = LESSER(GREATER(needed, READ_SIZE), bytes_left(run));
    Bytes buffer = {0};
    bytes_reserve(&buffer, size);
    if (kept > 0)
        memcpy(buffer.data, run->buffer.data + run->next, kept);
    scratch_read(run->unread, buffer.data + kept, size - kept);
    buffer.size = size;
    bytes_free(&run->buffer);
    run->buffer = buffer;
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
static inline bool read_key(const Sorter *sorter, Run *run) {
    if (is_in_memory(run)) {
        const SortEntry *entries = sorter->entries.items;
        if (run->next == sorter->entries.count)
            return false;
        if (run->next + PREFETCH_LEAD < sorter->entries.count)
            __builtin_prefetch(sorter->held.data + entries[run->next + PREFETCH_LEAD].offset);
        run->key = key_at(sorter->held.data, entries[run->next].offset);
        memcpy(&run->body_size, run->key.data + run->key.size, sizeof run->body_size);
    } else {
        if (bytes_left(run) == 0)
            return false;
        ItemSizes sizes;
        memcpy(&sizes, look_ahead(run, sizeof sizes), sizeof sizes);
        run->key = (Text){look_ahead(run, sizeof sizes + sizes.key) + sizeof sizes, sizes.key};
        run->body_size = sizes.body;
    }
    run->word = radix_word(run->key, 0);
    return true;
}

static size_t item_size(size_t key_size, size_t body_size) {
    return sizeof(ItemSizes) + key_size + body_size;
}

// Moves a run past its first item. The key stays valid with the body.
static inline Text read_body(Run *run) {
    if (is_in_memory(run)) {
        run->next++;
        return (Text){run->key.data + run->key.size + sizeof(size_t), run->body_size};
    }
    size_t size = item_size(run->key.size, run->body_size);
    run->key.data = look_ahead(run, size) + sizeof(ItemSizes);
    run->next += size;
    return (Text){run->key.data + run->key.size, run->body_size};
}

// Merging runs

static inline bool comes_before(const Run *a, const Run *b) {
    if (a->word != b->word)
        return a->word < b->word;
    int order = a->key.size > sizeof a->word ? text_compare(a->key, b->key) : 0;
    return order ? order < 0 : a < b;
}

static inline void sift_down(Sorter *sorter, size_t at) {
    Run **heap = sorter->heap.items, *moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < sorter->heap.count; at = child) {
        child += child + 1 < sorter->heap.count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], moving))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static void build_heap(Sorter *sorter, size_t first_run) {
    sorter->heap.count = 0;
    sorter->first_is_taken = false;
    for (size_t i = first_run; i < sorter->runs.count; i++) {
        if (read_key(sorter, &sorter->runs.items[i]))
            LIST_ADD(sorter->heap, &sorter->runs.items[i]);
    }
    for (size_t i = sorter->heap.count / 2; i-- > 0;)
        sift_down(sorter, i);
}

// The run with the first item, of which there must be one. A run moves on only now, so that what was taken lasts.
static inline Run *first_run(Sorter *sorter) {
    Run **heap = sorter->heap.items;
    if (sorter->first_is_taken) {
        if (!read_key(sorter, heap[0]))
            heap[0] = heap[--sorter->heap.count];
        sift_down(sorter, 0);
    }
    sorter->first_is_taken = false;
    return heap[0];
}

// Replaces the runs from `first` on, which hold so many bytes, by a single one on disk.
static void merge_runs(Sorter *sorter, size_t first, uint64_t size, unsigned level) {
    Extent extent = scratch_reserve(size);
    Bytes out = {0};
    build_heap(sorter, first);
    for (uint64_t written = 0; written < size;) {
        Run *run = first_run(sorter);
        Text body = read_body(run);
        sorter->first_is_taken = true;
        bytes_append(&out, &(ItemSizes){(uint32_t)run->key.size, (uint32_t)body.size}, sizeof(ItemSizes));
        bytes_append(&out, run->key.data, run->key.size);
        bytes_append(&out, body.data, body.size);
        if (out.size >= WRITE_SIZE || written + out.size == size) {
            scratch_write(extent.offset + written, bytes_text(&out));
            written += out.size;
            out.size = 0;
        }
    }
    bytes_free(&out);
    while (sorter->runs.count > first)
        free_run(&sorter->runs.items[--sorter->runs.count]);
    LIST_ADD(sorter->runs, (Run){.extent = extent, .unread = extent.offset, .level = level});
}

static void merge_full_levels(Sorter *sorter) {
    while (sorter->runs.count >= FAN_IN) {
        size_t first = sorter->runs.count - FAN_IN;
        const Run *runs = sorter->runs.items + first;
        if (runs[0].level != runs[FAN_IN - 1].level)
            return;
        uint64_t size = 0;
        for (size_t i = 0; i < FAN_IN; i++)
            size += bytes_left(&runs[i]);
        merge_runs(sorter, first, size, runs[0].level + 1);
    }
}

// Between adding and taking

static void begin_taking(Sorter *sorter) {
    radix_sort(sorter->entries.items, sorter->entries.count, sorter->held.data);
    LIST_ADD(sorter->runs, (Run){0});
    sorter->is_taking = true;
}

// Drops the runs that are used up, and writes out whatever is left in memory.
static void end_taking(Sorter *sorter) {
    Run *runs = sorter->runs.items;
    uint64_t in_memory = sorter->size;
    size_t kept = 0;
    for (size_t i = 0; i + 1 < sorter->runs.count; i++) {
        in_memory -= bytes_left(&runs[i]);
        if (bytes_left(&runs[i]) > 0)
            runs[kept++] = runs[i];
        else
            free_run(&runs[i]);
    }
    runs[kept] = runs[sorter->runs.count - 1];
    sorter->runs.count = kept;
    if (in_memory > 0)
        merge_runs(sorter, sorter->runs.count++, in_memory, 0);
    sorter->held.size = sorter->entries.count = 0;
    sorter->is_taking = false;
    merge_full_levels(sorter);
}

Bytes *sorter_begin(Sorter *sorter, Text key) {
    if (UNLIKELY(sorter->is_taking))
        end_taking(sorter);
    Bytes *held = &sorter->held;
    char *item = bytes_reserve(held, 2 * sizeof(size_t) + key.size);
    memcpy(item, &key.size, sizeof key.size);
    memcpy(item + sizeof key.size, key.data, key.size);
    LIST_ADD(sorter->entries, sort_entry(held->data, held->size));
    sorter->body_start = held->size += 2 * sizeof(size_t) + key.size;
    sorter->size += item_size(key.size, 0);
    return held;
}

void sorter_end(Sorter *sorter) {
    size_t body_size = sorter->held.size - sorter->body_start;
    memcpy(sorter->held.data + sorter->body_start - sizeof body_size, &body_size, sizeof body_size);
    sorter->size += body_size;
    // Sorting takes a second array of entries.
    if (LIKELY(sorter->held.size + 2 * sorter->entries.count * sizeof(SortEntry) < sorter->share))
        return;
    if (sorter->held.size > UINT32_MAX)
        fatal("a row of over 4 GiB cannot go to disk; split it with -g or --max-buffer");
    begin_taking(sorter);
    end_taking(sorter);
}

static inline Run *first_of_all(Sorter *sorter) {
    if (UNLIKELY(!sorter->is_taking)) {
        begin_taking(sorter);
        build_heap(sorter, 0);
    }
    return first_run(sorter);
}

Text sorter_first_key(Sorter *sorter) {
    return first_of_all(sorter)->key;
}

Text sorter_take(Sorter *sorter) {
    Run *run = first_of_all(sorter);
    sorter->first_is_taken = true;
    sorter->size -= item_size(run->key.size, run->body_size);
    return read_body(run);
}
