// Sorts a great many sort keys (row/sort_key.h) on several threads. Each key comes with a number, which decides between
// equal keys, and the result is the numbers in order.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

typedef struct KeySorter KeySorter;

KeySorter *key_sorter_new(size_t threads);

// Each thread adds keys under its own `worker` number. Append the key to the bytes that the first call gives.
Bytes *key_sorter_begin_key(KeySorter *sorter, size_t worker);
void key_sorter_end_key(KeySorter *sorter, size_t worker, uint32_t number);

// Frees the sorter, and returns an array for the caller to free.
uint32_t *key_sorter_finish(KeySorter *sorter, size_t *count);
