// Quickselect and quicksort. Pivots are drawn with the run's seed, so no input can make them quadratic.
#include "agg/rank.h"

#include "base/hash.h"
#include "number/wide.h"

Rank rank_of_percent(Decimal percent, uint64_t count) {
    percent = decimal_as_written(percent);
    percent.exponent -= 2;
    Decimal position = decimal_multiply(percent, decimal_of((int64_t)count - 1));
    Coefficient below;
    decimal_scaled(position, 0, &below);
    return (Rank){(uint64_t)below, decimal_subtract(position, decimal_from(below, 0))};
}

Decimal rank_interpolate(Rank rank, Decimal below, Decimal above) {
    Wide result = wide_of(decimal_negate(below)), start = wide_of(below), end = wide_of(above);
    Wide fraction = wide_of(rank.fraction);
    wide_add(&result, &end);
    wide_multiply(&result, &fraction);
    wide_add(&result, &start);
    return decimal_derived(decimal_derived(wide_round(&result, DECIMAL_DIGITS), below), above);
}

// Moves the items under `limit` to the front and counts them. It swaps every item rather than branch on a comparison
// that goes each way half of the time.
static size_t partition(int64_t *items, size_t count, int64_t limit) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t item = items[i];
        items[i] = items[front];
        items[front] = item;
        front += item < limit;
    }
    return front;
}

// The items before `start` are less than those from there to `end`, which are in place, and the rest are no less.
typedef struct {
    size_t start, end;
} Split;

size_t random_place(const void *items, size_t count) {
    uintptr_t range[] = {(uintptr_t)items, count};
    return hash_for_table((Text){(const char *)range, sizeof range}) % count;
}

static Split split(int64_t *items, size_t count) {
    int64_t pivot = items[random_place(items, count)];
    size_t less = partition(items, count, pivot);
    // Only a pivot that is the least makes no progress, and then all its equals are in place.
    return (Split){less, less ? less : partition(items, count, pivot + 1)};
}

void select_integer(int64_t *items, size_t count, size_t rank) {
    while (count > 1) {
        Split middle = split(items, count);
        if (rank < middle.start) {
            count = middle.start;
        } else if (rank >= middle.end) {
            items += middle.end;
            count -= middle.end;
            rank -= middle.end;
        } else {
            return;
        }
    }
}

static void insertion_sort(int64_t *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        int64_t item = items[i];
        size_t hole = i;
        for (; hole > 0 && items[hole - 1] > item; hole--)
            items[hole] = items[hole - 1];
        items[hole] = item;
    }
}

void sort_integers(int64_t *items, size_t count) {
    enum { FEW = 16 };
    while (count > FEW) {
        Split middle = split(items, count);
        sort_integers(items, middle.start);
        items += middle.end;
        count -= middle.end;
    }
    insertion_sort(items, count);
}
