// A stable sort by keys of bytes, none of which is the start of another.
#pragma once

#include "base/ascii.h"
#include "base/bytes.h"

#include <stdint.h>

// The keys lie in one run of bytes with TEXT_PADDING after it. Each has its size in front, as a size_t.
typedef struct {
    uint64_t word; // eight bytes of the key as a number, so that most steps need not fetch the key
    size_t offset; // of the key's size, in the run
} SortEntry;

static inline Text key_at(const char *keys, size_t offset) {
    size_t size;
    memcpy(&size, keys + offset, sizeof size);
    return (Text){keys + offset + sizeof size, size};
}

// Zeros stand for the bytes past the end. The key has at least one byte from `depth` on.
static inline uint64_t radix_word(Text key, size_t depth) {
    uint64_t word = __builtin_bswap64(word_at(key.data + depth));
    size_t left = key.size - depth;
    return left >= sizeof word ? word : word & ~(UINT64_MAX >> 8 * left);
}

static inline SortEntry sort_entry(const char *keys, size_t offset) {
    return (SortEntry){radix_word(key_at(keys, offset), 0), offset};
}

// The entries must be as sort_entry() made them. Their words are used up. Without `keys`, any entries are sorted by
// their words alone, and keep them.
void radix_sort(SortEntry *entries, size_t count, const char *keys);
