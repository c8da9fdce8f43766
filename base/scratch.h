// The one file for all that does not fit in memory. It is made in TMPDIR when it is first needed, and has no name. Any
// thread may use it. A failure ends the run.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

typedef struct {
    uint64_t offset, size;
} Extent;

// Room for the caller to write to, until it gives that back.
Extent scratch_reserve(uint64_t size);
void scratch_give_back(Extent extent);

bool scratch_is_in_use(void);

void scratch_write(uint64_t offset, Text data);
void scratch_read(uint64_t offset, void *data, size_t size);

// Reserves room for the data and writes it there.
Extent scratch_put(Text data);

// Chunks of bytes that are only ever read all together. Their links are on disk too, so this takes no other memory, and
// may be moved by copying its bytes. Empty when zeroed.
typedef struct {
    uint64_t top; // 1 more than the offset of its latest chunk
} Pile;

static inline bool pile_is_empty(const Pile *pile) {
    return pile->top == 0;
}

// Chunks are read whole, so a writer should end one when it reaches this size.
enum { PILE_CHUNK_SIZE = 64 << 10 };

// An empty chunk is left out.
void pile_add(Pile *pile, Text chunk);

// Hands over each chunk, oldest first. It is aligned for any type, and has TEXT_PADDING bytes after it.
typedef void ChunkTaker(void *context, Text chunk);
void pile_read(const Pile *pile, ChunkTaker *take, void *context);

// The same one at a time. The chunk after the last is empty, and taking it frees the reader.
typedef struct {
    LIST(Extent) chunks;
    Bytes data;
} PileReader;

PileReader pile_reader(const Pile *pile);
Text pile_next(PileReader *reader);

void pile_free(Pile *pile);
