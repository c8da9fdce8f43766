#include "base/memory.h"

#include "base/message.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void out_of_memory(void) {
    fatal("out of memory; bound what is held with --memory, --max-groups, --max-buffer, --max-bytes or --lateness");
}

static void *checked(void *memory) {
    if (!memory)
        out_of_memory();
    return memory;
}

// Each thread adds to the shared count only now and then, so that threads do not contend for it.
enum { COUNTED_AT_ONCE = 2 << 10, WATCHED_EVERY = 2 << 20 };
static void (*watcher)(void);
static _Atomic uint64_t allocated;
static _Thread_local size_t uncounted;

static void count_allocation(size_t size) {
    uncounted += size;
    if (uncounted < COUNTED_AT_ONCE)
        return;
    uint64_t before = atomic_fetch_add_explicit(&allocated, uncounted, memory_order_relaxed);
    bool is_due = before % WATCHED_EVERY + uncounted >= WATCHED_EVERY;
    uncounted = 0;
    if (is_due && watcher)
        watcher();
}

void memory_watch(void (*watch)(void)) {
    watcher = watch;
}

uint64_t allocated_so_far(void) {
    return atomic_load_explicit(&allocated, memory_order_relaxed);
}

void *allocate(size_t size) {
    count_allocation(size);
    return checked(malloc(GREATER(size, 1)));
}

void *allocate_zeroed(size_t count, size_t size) {
    count_allocation(count * size);
    return checked(calloc(GREATER(count, 1), GREATER(size, 1)));
}

void *reallocate(void *memory, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        out_of_memory();
    count_allocation(total);
    return checked(realloc(memory, GREATER(total, 1)));
}

void *prefer_huge_pages(void *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t huge_page = 2 << 20, skipped = -(uintptr_t)memory % huge_page;
    if (size >= skipped + huge_page)
        madvise((char *)memory + skipped, (size - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
    (void)size;
    return memory;
}

void *allocate_slots(size_t count, size_t size) {
    return memset(prefer_huge_pages(reallocate(NULL, count, size), count * size), 0, count * size);
}

char *text_copy(const char *text, size_t size) {
    char *copy = allocate(size + 1);
    if (size)
        memcpy(copy, text, size);
    copy[size] = '\0';
    return copy;
}

char *text_format_list(const char *format, va_list arguments) {
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}
