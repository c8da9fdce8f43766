#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>

enum { SMALLEST_CHUNK = 4 << 10, LARGEST_KEPT_CHUNK = 1 << 20 };

typedef struct ArenaChunk {
    struct ArenaChunk *older;
    size_t size;
    char data[];
} ArenaChunk;

void arena_grow(Arena *arena, size_t size) {
    size_t usual = arena->chunks ? LESSER(arena->chunks->size * 2, LARGEST_KEPT_CHUNK) : SMALLEST_CHUNK;
    size = GREATER(size, usual);
    ArenaChunk *chunk = allocate(sizeof *chunk + size + TEXT_PADDING);
    chunk->older = arena->chunks;
    chunk->size = size;
    arena->chunks = chunk;
    arena->next = chunk->data;
    arena->room = size;
}

void *arena_zeroed(Arena *arena, size_t size) {
    return memset(arena_allocate(arena, size), 0, size);
}

Text arena_copy(Arena *arena, Text text) {
    char *copy = arena_allocate(arena, text.size + 1);
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return (Text){copy, text.size};
}

Text arena_keep_draft(Arena *arena, size_t start) {
    Text draft = bytes_text(&arena->draft);
    arena->draft.size = start;
    return arena_copy(arena, (Text){draft.data + start, draft.size - start});
}

bool arena_holds(const Arena *arena, const void *address) {
    for (const ArenaChunk *chunk = arena->chunks; chunk; chunk = chunk->older) {
        if ((uintptr_t)address - (uintptr_t)chunk->data < chunk->size)
            return true;
    }
    return false;
}

static void free_chunks(ArenaChunk *chunk) {
    while (chunk) {
        ArenaChunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
}

void arena_reset(Arena *arena) {
    ArenaChunk *newest = arena->chunks;
    if (!newest || newest->size > LARGEST_KEPT_CHUNK) {
        arena_free(arena);
        return;
    }
    free_chunks(newest->older);
    newest->older = NULL;
    arena->next = newest->data;
    arena->room = newest->size;
    arena->used = 0;
    bytes_clear(&arena->draft);
}

void arena_free(Arena *arena) {
    free_chunks(arena->chunks);
    bytes_free(&arena->draft);
    *arena = (Arena){0};
}

const char *kept_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    const char *kept = arena_copy(arena, text_of(text)).data;
    free(text);
    return kept;
}
