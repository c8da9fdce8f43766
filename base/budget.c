#include "base/budget.h"

#include "base/cgroup.h"
#include "base/message.h"
#include "base/parallel.h"
#include "base/scratch.h"

#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

enum {
    SMALLEST_BOUND = 1 << 10,
    USUAL_LEAST_SHARE = 4 << 20,
    LARGEST_SHARE = 32 << 20,  // a larger sort only misses the cache more often
    INPUT_ALLOWANCE = 8 << 20, // for the blocks that are being read, which are there whatever the job holds
    TOLERANCE = 28 << 20,      // how far past the bound the process may be
    OWN_MAPPING_FROM = 1 << 20,
    CODE_ADDRESSES = 16 << 20, // for the program and its libraries
    ERRANDS_AT_ONCE = 2,
};

static uint64_t bound = UINT64_MAX / 2;
static uint64_t ceiling = UINT64_MAX / 2; // near to where the system would kill the process
static bool is_given;

// `ulimit -v` counts addresses, and `reserved` of those hold next to nothing.
static uint64_t memory_allowed(uint64_t reserved) {
    uint64_t allowed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t in_cgroup = cgroup_memory_limit("");
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0)
        allowed = LESSER(allowed, addresses.rlim_cur - LESSER(reserved, addresses.rlim_cur / 2));
    return LESSER(allowed, in_cgroup);
}

size_t budget_share(void) {
    return GREATER(LESSER(bound / 8, LARGEST_SHARE), LESSER(bound, USUAL_LEAST_SHARE));
}

static uint64_t peak_resident_size(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
    return (uint64_t)usage.ru_maxrss;
#else
    return (uint64_t)usage.ru_maxrss << 10;
#endif
}

// 0 where the allocator does not tell, as under a sanitizer.
static uint64_t heap_in_use(void) {
#ifdef __GLIBC__
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#endif
#endif
    return 0;
}

// Where the heap cannot be measured the peak stands in for it. That never falls, so more goes to disk than has to.
static uint64_t memory_in_use(void) {
    return heap_in_use() ?: peak_resident_size();
}

// The heap also counts what has been reserved and never touched, and the peak may be that of the parent process.
static bool is_past(uint64_t limit) {
    return peak_resident_size() > limit && heap_in_use() > limit;
}

// For whatever grows without asking the budget.
static void stop_at_ceiling(void) {
    if (is_past(ceiling))
        out_of_memory();
}

void budget_set(uint64_t given, size_t threads) {
    uint64_t stacks = (threads + ERRANDS_AT_ONCE) * THREAD_STACK_SIZE;
    is_given = given > 0;
    bound = is_given ? GREATER(given, SMALLEST_BOUND) : memory_allowed(CODE_ADDRESSES + stacks) / 2;
    ceiling = GREATER(memory_allowed(0) / 10 * 9, is_given ? bound + 2 * (uint64_t)TOLERANCE : 0);
    memory_watch(stop_at_ceiling);
#ifdef M_MMAP_THRESHOLD
    // Left alone, glibc comes to keep blocks of up to 32 MB in its heap, where they stay resident once they are freed.
    if (bound / 8 < LARGEST_SHARE * 4)
        mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_FROM);
#endif
}

static uint64_t input_allowance(void) {
    return LESSER(bound / 2, INPUT_ALLOWANCE);
}

bool budget_has_room(size_t more) {
    uint64_t limit = bound / 4 * 3 + input_allowance();
    return allocated_so_far() + more <= limit / 2 || memory_in_use() + more <= limit;
}

bool budget_has_room_to_double(void) {
    return !scratch_is_in_use() && budget_has_room(memory_in_use());
}

bool budget_is_outgrown(size_t size, size_t more) {
    return size + more >= budget_share() && !budget_has_room(more);
}

bool budget_is_short(uint64_t *last_asked) {
    uint64_t allocated = allocated_so_far();
    if (LIKELY(allocated - *last_asked < budget_share() / 2))
        return false;
    *last_asked = allocated;
    return !budget_has_room(0);
}

bool budget_is_broken(void) {
    return memory_in_use() > bound + input_allowance();
}

void budget_give_back(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

// The default bound is only where spilling begins. What cannot spill may use the rest of the memory too.
void budget_enforce(const char *what, const char *remedy) {
    if (is_given && is_past(bound + TOLERANCE))
        fatal("--memory is too small for %s, which cannot go to disk; give more, or %s", what, remedy);
    if (!is_given && is_past(ceiling - ceiling / 16))
        fatal("out of memory for %s, which cannot go to disk; %s", what, remedy);
}

// A row is in memory at least twice as it is written.
void budget_admit_row(uint64_t size) {
    if (!is_given && size > bound)
        fatal("out of memory; one row has over %ju MB of values, so split it with -g or --max-buffer",
              (uintmax_t)size >> 20);
    if (is_given && size > bound / 2 + USUAL_LEAST_SHARE)
        fatal("--memory is too small for one row, which has over %ju MB of values; give at least twice its size, or "
              "split it with -g or --max-buffer",
              (uintmax_t)size >> 20);
}
