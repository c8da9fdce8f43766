// Allocation that never returns NULL: without memory aggr cannot finish its job, so it says so and exits.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// Vector loads may run this far past the end of a text. Bytes and Arena always own that much more than they give out.
#define TEXT_PADDING 64

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
// -1, 0 or 1, as qsort wants it.
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum { CACHE_LINE = 64 };

_Noreturn void out_of_memory(void);

__attribute__((returns_nonnull)) void *allocate(size_t size);
__attribute__((returns_nonnull)) void *allocate_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *reallocate(void *memory, size_t count, size_t size);

// The bytes that all threads have asked these three for, whether freed since or not. It may lag a little.
uint64_t allocated_so_far(void);

// Has the function called each time that count has grown by a few megabytes. Call it before any thread starts.
void memory_watch(void (*watch)(void));

// Asks for huge pages under a block of several megabytes that is used at random, before it is touched. With a million
// groups, page faults and address translation otherwise take a sixth of the time. Returns `memory`.
__attribute__((returns_nonnull)) void *prefer_huge_pages(void *memory, size_t size);

// Zeroed slots for a hash table. They are written at once, because a fresh page that is read first faults twice, and
// the second fault stops every core that runs the program.
__attribute__((returns_nonnull)) void *allocate_slots(size_t count, size_t size);

// A NUL-terminated copy, and a formatted string. The caller frees each.
__attribute__((returns_nonnull)) char *text_copy(const char *text, size_t size);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *text_format(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *text_format_list(const char *format, va_list arguments);

// A growing array. It is empty when zeroed, and freed with free(list.items).
#define LIST(Type)                                                                                                     \
    struct {                                                                                                           \
        __typeof__(Type) *items;                                                                                       \
        size_t count, capacity;                                                                                        \
    }

// Just past the last element. An empty list has no items, and nothing may be added to a null pointer, not even 0.
#define LIST_END(list) ((list).count > 0 ? (list).items + (list).count : (list).items)

// Appends an element, which must not be computed from the list itself.
#define LIST_ADD(list, ...)                                                                                            \
    ((list).items = list_make_room((list).items, (list).count, &(list).capacity, sizeof(__typeof__(*(list).items))),   \
     (void)((list).items[(list).count++] = (__VA_ARGS__)))

static inline void *list_make_room(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (LIKELY(items && count < *capacity))
        return items;
    *capacity = count ? count * 2 : 2;
    return reallocate(items, *capacity, item_size);
}
