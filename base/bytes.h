// A growing run of bytes, empty when zeroed, and a borrowed view of one.
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t size;
} Text;

typedef struct {
    char *data;
    size_t size, capacity;
} Bytes;

// An initialiser from a string literal, which may hold NUL.
#define LITERAL_TEXT(literal)                                                                                          \
    { literal, sizeof(literal) - 1 }

static inline Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

static inline bool text_equal(Text a, Text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool text_starts_with(Text text, Text start) {
    return text.size >= start.size && text_equal((Text){text.data, start.size}, start);
}

// Byte order, which for UTF-8 is code point order.
int text_compare(Text a, Text b);

// How often the byte occurs.
size_t text_count(Text text, char byte);

void bytes_grow(Bytes *bytes, size_t more);

// Room for `more` bytes at the end. The caller adds what it wrote to `size`.
static inline char *bytes_reserve(Bytes *bytes, size_t more) {
    if (UNLIKELY(!bytes->data || bytes->capacity - bytes->size < more))
        bytes_grow(bytes, more);
    return bytes->data + bytes->size;
}

static inline void bytes_append(Bytes *bytes, const void *data, size_t size) {
    char *end = bytes_reserve(bytes, size);
    if (size)
        memcpy(end, data, size);
    bytes->size += size;
}

static inline void bytes_append_string(Bytes *bytes, const char *string) {
    bytes_append(bytes, string, strlen(string));
}

static inline void bytes_push(Bytes *bytes, char byte) {
    *bytes_reserve(bytes, 1) = byte;
    bytes->size++;
}

// memcpy for bytes that are mostly few, where both sides have TEXT_PADDING after them. Returns the end of the copy.
static inline char *copy_padded(char *to, Text from) {
    enum { STEP = TEXT_PADDING / 2 };
    for (size_t at = 0; at < from.size; at += STEP)
        memcpy(to + at, from.data + at, STEP);
    return to + from.size;
}

// The contents, with a NUL put after them. Valid until the next change.
static inline Text bytes_text(Bytes *bytes) {
    *bytes_reserve(bytes, 0) = '\0';
    return (Text){bytes->data, bytes->size};
}

__attribute__((format(printf, 2, 3))) void bytes_format(Bytes *bytes, const char *format, ...);

// Empties it, and gives back the memory if one huge value had made it large.
void bytes_clear(Bytes *bytes);
void bytes_free(Bytes *bytes);
