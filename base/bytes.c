#include "base/bytes.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { CAPACITY_WORTH_KEEPING = 4 << 20 };

int text_compare(Text a, Text b) {
    size_t shared = LESSER(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? ORDER_OF(order, 0) : ORDER_OF(a.size, b.size);
}

// The fixed length of the inner loop lets the compiler turn it into vector instructions.
size_t text_count(Text text, char byte) {
    enum { STEP = 128 };
    size_t count = 0, at = 0;
    for (; text.size - at >= STEP; at += STEP) {
        unsigned char in_step = 0;
        for (size_t i = 0; i < STEP; i++)
            in_step += text.data[at + i] == byte;
        count += in_step;
    }
    for (; at < text.size; at++)
        count += text.data[at] == byte;
    return count;
}

void bytes_grow(Bytes *bytes, size_t more) {
    if (more > SIZE_MAX / 4 - bytes->size)
        out_of_memory();
    bytes->capacity = GREATER(bytes->size + more, bytes->capacity + bytes->capacity / 2 + 16);
    bytes->data = reallocate(bytes->data, bytes->capacity + TEXT_PADDING, 1);
}

void bytes_format(Bytes *bytes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(bytes_reserve(bytes, size), size + 1, format, arguments);
    va_end(arguments);
    bytes->size += size;
}

void bytes_clear(Bytes *bytes) {
    if (bytes->capacity > CAPACITY_WORTH_KEEPING)
        bytes_free(bytes);
    bytes->size = 0;
}

void bytes_free(Bytes *bytes) {
    free(bytes->data);
    *bytes = (Bytes){0};
}
