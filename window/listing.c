#include "window/listing.h"

#include "base/parallel.h"

#include <stdlib.h>

typedef struct {
    const Pool *const *pools;
    size_t pool_count;
    uint64_t *bounds; // part i has the buffers that began from bounds[i] and before bounds[i + 1]
    Buffer **all;
} Listing;

// How many of the pool's buffers began before this ordinal.
static size_t count_before(const Pool *pool, uint64_t ordinal) {
    size_t low = 0, high = pool->in_use;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (nth_buffer(pool, middle)->first < ordinal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void list_part(void *context, size_t part, size_t worker) {
    (void)worker;
    const Listing *listing = context;
    const Pool *const *pools = listing->pools;
    size_t count = listing->pool_count, next[MOST_THREADS], end[MOST_THREADS], from = 0, to = 0;
    uint64_t firsts[MOST_THREADS]; // of each pool's next buffer
    for (size_t i = 0; i < count; i++) {
        from += next[i] = count_before(pools[i], listing->bounds[part]);
        to += end[i] = count_before(pools[i], listing->bounds[part + 1]);
        firsts[i] = next[i] < end[i] ? nth_buffer(pools[i], next[i])->first : UINT64_MAX;
    }
    for (; from < to; from++) {
        size_t earliest = 0;
        for (size_t i = 1; i < count; i++)
            earliest = firsts[i] < firsts[earliest] ? i : earliest;
        const Pool *pool = pools[earliest];
        listing->all[from] = nth_buffer(pool, next[earliest]++);
        firsts[earliest] = next[earliest] < end[earliest] ? nth_buffer(pool, next[earliest])->first : UINT64_MAX;
    }
}

// Keys fall about evenly among the pools, so the first tells where to cut them all into parts of about one size.
Buffer **list_by_first_record(const Pool *const *pools, size_t pool_count, size_t threads, size_t *count) {
    const Pool *sample = pools[0];
    *count = 0;
    for (size_t i = 0; i < pool_count; i++)
        *count += pools[i]->in_use;
    size_t parts = 1 + LESSER(*count / BUFFERS_IN_A_PART, sample->in_use), size = *count * sizeof(Buffer *);
    Listing listing = {pools, pool_count, allocate_zeroed(parts + 1, sizeof(uint64_t)),
                       prefer_huge_pages(allocate(size), size)};
    for (size_t i = 1; i < parts; i++)
        listing.bounds[i] = GREATER(listing.bounds[i - 1], nth_buffer(sample, i * sample->in_use / parts)->first);
    listing.bounds[parts] = UINT64_MAX;
    parallel_for(parts, threads, list_part, NULL, &listing);
    free(listing.bounds);
    return listing.all;
}
