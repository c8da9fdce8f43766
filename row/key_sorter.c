// A sample of the keys gives the bounds of ranges that hold about equally many. The threads deal the keys into those
// ranges, and then sort one range each. A key has its number appended, so no two are equal and the ranges stay even.
#include "row/key_sorter.h"

#include "base/parallel.h"
#include "base/radix.h"

#include <stdlib.h>

enum { SAMPLE_EVERY = 251, RANGE_BITS = 6, RANGES = 1 << RANGE_BITS, NUMBER_SIZE = 4, CHUNK_SIZE = 256 << 10 };

// Keys end to end, each with its size in front, as base/radix.h has them.
typedef struct {
    Bytes bytes;
    size_t count;
} Keys;

// What one thread has added. It lies in chunks, whose memory is used again as they are dealt.
typedef struct {
    LIST(Bytes) chunks;
    Bytes open;
    size_t key_start, count;
    Keys sample;
    Keys dealt[RANGES];
} Pile;

struct KeySorter {
    size_t threads;
    Keys sample;
    SortEntry bounds[RANGES]; // the least key of each range but the first, in the sample
    size_t starts[RANGES];    // of each range in the result
    uint32_t *numbers;
    Pile piles[];
};

KeySorter *key_sorter_new(size_t threads) {
    KeySorter *sorter = allocate_zeroed(1, sizeof *sorter + threads * sizeof(Pile));
    sorter->threads = threads;
    return sorter;
}

static void add_key(Keys *keys, Text key) {
    bytes_append(&keys->bytes, key.data - sizeof key.size, sizeof key.size + key.size);
    keys->count++;
}

static void move_keys(Keys *into, Keys *from) {
    bytes_append(&into->bytes, from->bytes.data, from->bytes.size);
    into->count += from->count;
    bytes_free(&from->bytes);
}

static size_t after_key(const char *keys, size_t offset) {
    return offset + sizeof(size_t) + key_at(keys, offset).size;
}

Bytes *key_sorter_begin_key(KeySorter *sorter, size_t worker) {
    Pile *pile = &sorter->piles[worker];
    if (pile->open.size >= CHUNK_SIZE) {
        LIST_ADD(pile->chunks, pile->open);
        pile->open = (Bytes){0};
    }
    pile->key_start = pile->open.size;
    bytes_append(&pile->open, &(size_t){0}, sizeof(size_t));
    return &pile->open;
}

void key_sorter_end_key(KeySorter *sorter, size_t worker, uint32_t number) {
    Pile *pile = &sorter->piles[worker];
    bytes_append(&pile->open, (uint8_t[NUMBER_SIZE]){number >> 24, number >> 16, number >> 8, number}, NUMBER_SIZE);
    size_t size = pile->open.size - pile->key_start - sizeof size;
    memcpy(pile->open.data + pile->key_start, &size, sizeof size);
    if (pile->count++ % SAMPLE_EVERY == 0)
        add_key(&pile->sample, key_at(pile->open.data, pile->key_start));
}

// The caller frees the array.
static SortEntry *sorted_entries(const Keys *keys) {
    SortEntry *entries = allocate(keys->count * sizeof *entries);
    for (size_t i = 0, offset = 0; i < keys->count; i++, offset = after_key(keys->bytes.data, offset))
        entries[i] = sort_entry(keys->bytes.data, offset);
    radix_sort(entries, keys->count, keys->bytes.data);
    return entries;
}

static void choose_bounds(KeySorter *sorter) {
    Keys *sample = &sorter->sample;
    for (size_t i = 0; i < sorter->threads; i++)
        move_keys(sample, &sorter->piles[i].sample);
    SortEntry *entries = sorted_entries(sample);
    for (size_t i = 1; i < RANGES && sample->count > 0; i++)
        sorter->bounds[i] = sort_entry(sample->bytes.data, entries[i * sample->count / RANGES].offset);
    free(entries);
}

// The first words mostly decide, and then there is no branch to guess wrong.
static size_t range_of(const KeySorter *sorter, const char *keys, size_t offset) {
    uint64_t word = sort_entry(keys, offset).word;
    size_t range = 0;
    for (size_t step = RANGES / 2; step > 0; step /= 2) {
        SortEntry bound = sorter->bounds[range + step];
        bool is_past = word > bound.word;
        if (UNLIKELY(word == bound.word))
            is_past = text_compare(key_at(keys, offset), key_at(sorter->sample.bytes.data, bound.offset)) >= 0;
        range += step * is_past;
    }
    return range;
}

static void deal_pile(void *context, size_t index, size_t worker) {
    (void)worker;
    KeySorter *sorter = context;
    Pile *pile = &sorter->piles[index];
    LIST_ADD(pile->chunks, pile->open);
    for (Bytes *chunk = pile->chunks.items; chunk < LIST_END(pile->chunks); chunk++) {
        for (size_t offset = 0; offset < chunk->size; offset = after_key(chunk->data, offset))
            add_key(&pile->dealt[range_of(sorter, chunk->data, offset)], key_at(chunk->data, offset));
        bytes_free(chunk);
    }
    free(pile->chunks.items);
}

static uint32_t number_of(Text key) {
    const uint8_t *number = (const uint8_t *)key.data + key.size - NUMBER_SIZE;
    return (uint32_t)number[0] << 24 | number[1] << 16 | number[2] << 8 | number[3];
}

static void sort_range(void *context, size_t range, size_t worker) {
    (void)worker;
    KeySorter *sorter = context;
    Keys keys = sorter->piles[0].dealt[range];
    for (size_t i = 1; i < sorter->threads; i++)
        move_keys(&keys, &sorter->piles[i].dealt[range]);
    SortEntry *entries = sorted_entries(&keys);
    for (size_t i = 0; i < keys.count; i++)
        sorter->numbers[sorter->starts[range] + i] = number_of(key_at(keys.bytes.data, entries[i].offset));
    free(entries);
    bytes_free(&keys.bytes);
}

uint32_t *key_sorter_finish(KeySorter *sorter, size_t *count) {
    choose_bounds(sorter);
    parallel_for(sorter->threads, sorter->threads, deal_pile, NULL, sorter);
    *count = 0;
    for (size_t range = 0; range < RANGES; range++) {
        sorter->starts[range] = *count;
        for (size_t i = 0; i < sorter->threads; i++)
            *count += sorter->piles[i].dealt[range].count;
    }
    uint32_t *numbers = sorter->numbers = allocate(*count * sizeof *numbers);
    parallel_for(RANGES, sorter->threads, sort_range, NULL, sorter);
    bytes_free(&sorter->sample.bytes);
    free(sorter);
    return numbers;
}
