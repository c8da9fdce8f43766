// A queue that gives its items back in the order of their keys, and holds any number of them in about two shares of the
// memory budget. Keys are compared as bytes, and none may be the start of another. Items with equal keys come back in
// the order in which they were added. Adding and taking may alternate.
#pragma once

#include "base/bytes.h"
#include "base/instant.h"

#include <stdint.h>

typedef struct Sorter Sorter;

Sorter *sorter_new(void);
void sorter_free(Sorter *sorter);

// Adds an item, whose body is whatever is appended to the result before sorter_end. The key must have TEXT_PADDING
// bytes after it.
Bytes *sorter_begin(Sorter *sorter, Text key);
void sorter_end(Sorter *sorter);

// The bytes that its items take, wherever they are. 0 only if it is empty.
uint64_t sorter_size(const Sorter *sorter);

// The key of the first item, in a sorter that is not empty. It lasts until the next call.
Text sorter_first_key(Sorter *sorter);

typedef struct {
    Text key, body;
} Sorted;

// Removes that item. Its body has TEXT_PADDING bytes after it, and it lasts until the next call.
Sorted sorter_take(Sorter *sorter);

// Promises that nothing is added before all has been taken, so that another thread can prepare the next items.
void sorter_read_ahead(Sorter *sorter);

// Parts of keys, which sort as the numbers do. Each put returns the end of what it wrote.

enum { INSTANT_KEY_SIZE = 9 }; // which holds any time on the calendar
#define INSTANT_KEY_BIAS ((Instant)1 << (8 * INSTANT_KEY_SIZE - 1))

static inline char *key_put_word(char *key, uint64_t word) {
    word = __builtin_bswap64(word);
    return (char *)memcpy(key, &word, sizeof word) + sizeof word;
}

static inline char *key_put_instant(char *key, Instant instant) {
    key = key_put_word(key, (uint64_t)((instant + INSTANT_KEY_BIAS) >> 8));
    *key = (char)instant;
    return key + 1;
}

static inline Instant key_instant(const char *key) {
    uint64_t word;
    memcpy(&word, key, sizeof word);
    return ((Instant)__builtin_bswap64(word) << 8 | (uint8_t)key[sizeof word]) - INSTANT_KEY_BIAS;
}
