// Lists the buffers of several pools in the order of their first records, on all threads.
#pragma once

#include "group.h"

// So many buffers are worth a thread.
enum { BUFFERS_IN_A_PART = 1 << 14 };

// Each pool must have taken its buffers in that order, and given none back. The caller frees the array.
Buffer **list_by_first_record(const Pool *const *pools, size_t pool_count, size_t threads, size_t *count);

// The buffer that such a pool took after `index` others.
static inline Buffer *nth_buffer(const Pool *pool, size_t index) {
    return (Buffer *)pool_entry(pool, (uint32_t)index + 1);
}
