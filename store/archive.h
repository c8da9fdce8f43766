// The older part of the log of --dedupe, once that has outgrown the memory: chunks of it on disk, and a way to find
// entries in them by their hash. It does not know what an entry says.
#pragma once

#include "base/instant.h"
#include "base/radix.h"
#include "base/scratch.h"

typedef struct Archive Archive;

Archive *archive_new(void);
void archive_free(Archive *archive);

// Adds the next chunk of the log. `entries` has the hash and the offset of each entry in it, and is used up. The chunk
// is forgotten once all its entries are, at `expiry`.
void archive_add(Archive *archive, Text chunk, SortEntry *entries, size_t count, Instant expiry);

// Call it after adding, when the memory that the chunks took is free.
void archive_make_filter(Archive *archive);

void archive_forget(Archive *archive, Instant now);

// Whether `matches` accepts any entry with this hash. It is given the first `size` bytes from the entry on, or as many
// as its chunk has, and returns the size of an entry that it accepts, or else 0. It may be given other entries too.
typedef size_t EntryTest(const void *context, Text bytes);
bool archive_has(Archive *archive, uint64_t hash, size_t size, EntryTest *matches, const void *context);

// Call it well before archive_has. Only the high half of the hash matters.
void archive_prefetch(const Archive *archive, uint64_t hash);

// Hands over each chunk, oldest first.
void archive_read(const Archive *archive, ChunkTaker *take, void *context);
