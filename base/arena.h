// Memory that is given back all at once: what is computed for a job, an input block or a row. Empty when zeroed.
#pragma once

#include "base/bytes.h"

typedef struct {
    struct ArenaChunk *chunks;
    char *next;
    size_t room;
    size_t used; // bytes given out since the last reset
    Bytes draft;
} Arena;

void arena_grow(Arena *arena, size_t size);

static inline size_t arena_rounded(size_t size) {
    return (size + 15) & ~(size_t)15;
}

// Where the next allocation will be if it has at most this size, so that it can be filled before its size is known.
static inline void *arena_reserve(Arena *arena, size_t size) {
    if (UNLIKELY(arena_rounded(size) >= arena->room))
        arena_grow(arena, arena_rounded(size) + 1);
    return arena->next;
}

// Uninitialised, and aligned for any type.
static inline void *arena_allocate(Arena *arena, size_t size) {
    void *memory = arena_reserve(arena, size);
    size = arena_rounded(size);
    arena->next += size;
    arena->room -= size;
    arena->used += size;
    return memory;
}

void *arena_zeroed(Arena *arena, size_t size);

// A copy with a NUL after it.
Text arena_copy(Arena *arena, Text text);

// A formatted string that lives as long as the arena.
__attribute__((format(printf, 2, 3))) const char *kept_format(Arena *arena, const char *format, ...);

// Builds a text of unknown size: note `start = arena->draft.size`, append to `arena->draft`, then call this to move
// those bytes into the arena. Drafts may nest.
Text arena_keep_draft(Arena *arena, size_t start);

// Whether the address is in memory that arena_reset() would take back.
bool arena_holds(const Arena *arena, const void *address);

// Takes back everything given out, and keeps some memory for the next use.
void arena_reset(Arena *arena);
void arena_free(Arena *arena);
