#include "base/memory.h"

#include "base/report.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void out_of_memory(void) {
    fatal("out of memory; bound what is held with --max-groups, --max-buffer, --max-bytes or --lateness");
}

static void *checked(void *memory) {
    if (!memory)
        out_of_memory();
    return memory;
}

void *allocate(size_t size) {
    return checked(malloc(GREATER(size, 1)));
}

void *allocate_zeroed(size_t count, size_t size) {
    return checked(calloc(GREATER(count, 1), GREATER(size, 1)));
}

void *reallocate(void *memory, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        out_of_memory();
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
