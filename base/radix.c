// A range of entries is dealt into buckets by the first eight bits in which their words differ, and each bucket is
// then a range of its own. A range whose words are all equal fetches the next word of each key. The ranges wait in a
// list, since long keys would make a recursion too deep.
#include "base/radix.h"

#include <stdlib.h>

enum { BUCKET_BITS = 8, BUCKETS = 1 << BUCKET_BITS, FEWEST_FOR_BUCKETS = 32, PREFETCH_LEAD = 8 };

typedef struct {
    SortEntry *entries;
    size_t count;
    size_t depth; // its keys agree on so many bytes, and its words hold the next ones
} Range;

typedef struct {
    const char *keys;
    SortEntry *spare;
    LIST(Range) waiting;
} Sorting;

static void postpone(Sorting *sorting, Range range) {
    if (range.count > 1)
        LIST_ADD(sorting->waiting, range);
}

// The words of the range are all equal. If one key ends there, all do, and they are in order already.
static void go_deeper(Sorting *sorting, Range range) {
    range.depth += sizeof(uint64_t);
    if (range.count < 2 || !sorting->keys || key_at(sorting->keys, range.entries[0].offset).size <= range.depth)
        return;
    for (size_t i = 0; i < range.count; i++) {
        if (i + PREFETCH_LEAD < range.count)
            __builtin_prefetch(sorting->keys + range.entries[i + PREFETCH_LEAD].offset + range.depth);
        range.entries[i].word = radix_word(key_at(sorting->keys, range.entries[i].offset), range.depth);
    }
    postpone(sorting, range);
}

static void sort_by_insertion(Sorting *sorting, Range range) {
    SortEntry *entries = range.entries;
    for (size_t i = 1; i < range.count; i++) {
        SortEntry entry = entries[i];
        size_t place = i;
        for (; place > 0 && entries[place - 1].word > entry.word; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
    for (size_t start = 0, end = 0; start < range.count; start = end) {
        while (end < range.count && entries[end].word == entries[start].word)
            end++;
        go_deeper(sorting, (Range){entries + start, end - start, range.depth});
    }
}

static void deal_into_buckets(Sorting *sorting, Range range, uint64_t differing_bits) {
    int shift = GREATER(64 - __builtin_clzll(differing_bits) - BUCKET_BITS, 0);
    size_t places[BUCKETS] = {0};
    for (size_t i = 0; i < range.count; i++)
        places[(range.entries[i].word >> shift) % BUCKETS]++;
    for (size_t bucket = 0, start = 0; bucket < BUCKETS; bucket++) {
        size_t count = places[bucket];
        postpone(sorting, (Range){range.entries + start, count, range.depth});
        places[bucket] = start;
        start += count;
    }
    for (size_t i = 0; i < range.count; i++)
        sorting->spare[places[(range.entries[i].word >> shift) % BUCKETS]++] = range.entries[i];
    memcpy(range.entries, sorting->spare, range.count * sizeof(SortEntry));
}

static void sort_range(Sorting *sorting, Range range) {
    if (range.count < FEWEST_FOR_BUCKETS) {
        sort_by_insertion(sorting, range);
        return;
    }
    uint64_t differing_bits = 0;
    for (size_t i = 1; i < range.count; i++)
        differing_bits |= range.entries[i].word ^ range.entries[0].word;
    if (differing_bits)
        deal_into_buckets(sorting, range, differing_bits);
    else
        go_deeper(sorting, range);
}

void radix_sort(SortEntry *entries, size_t count, const char *keys) {
    size_t size = count * sizeof(SortEntry);
    Sorting sorting = {.keys = keys, .spare = prefer_huge_pages(allocate(size), size)};
    postpone(&sorting, (Range){entries, count, 0});
    while (sorting.waiting.count > 0)
        sort_range(&sorting, sorting.waiting.items[--sorting.waiting.count]);
    free(sorting.waiting.items);
    free(sorting.spare);
}
