// Each chunk gets an *index* on disk: its hashes in order, each with the entry's position in the whole log. An index is
// merged with the one before it when they are of about one size, so there are few, and each takes one read to search.
//
// Most look-ups are for new values. A Bloom filter in memory answers nearly all of those without any read.
//
// Duplicates mostly come as a replay of earlier input, in its order. So the entry after each of the last few that were
// found is tried first, and the log is read ahead from there.
#include "store/archive.h"

#include "base/budget.h"

#include <stdlib.h>

enum { PAGE_ENTRIES = 64, ENTRIES_AT_ONCE = 4096, ENTRIES_IN_A_FULL_WORD = 4, TRAILS = 4, LONGEST_READ = 64 << 10 };

typedef struct {
    Extent extent;
    uint64_t position, count;
    Instant expiry;
} Chunk;

typedef struct {
    Extent extent; // merging drops what has been forgotten, so the entries may not fill it
    uint64_t count;
    LIST(uint64_t) page_starts; // the hash of every PAGE_ENTRIES-th entry
} Index;

// A place in the log, with the bytes around it.
typedef struct {
    uint64_t position;
    uint64_t start; // the position of those bytes
    Bytes bytes;
    bool reaches_end; // of their chunk
} Trail;

struct Archive {
    LIST(Chunk) chunks;
    uint64_t end;   // the position of the next chunk
    uint64_t count; // of the entries in the chunks
    LIST(Index) indexes;
    uint64_t *filter; // each entry sets four bits in one word. NULL until archive_make_filter makes it anew.
    uint64_t filter_words;
    uint64_t filter_room; // how many more entries it may take
    Trail trails[TRAILS]; // those that have been followed come first, from the latest on
};

Archive *archive_new(void) {
    return allocate_zeroed(1, sizeof(Archive));
}

static void free_index(Index *index) {
    scratch_give_back(index->extent);
    free(index->page_starts.items);
}

void archive_free(Archive *archive) {
    archive_forget(archive, 4 * NEVER);
    free(archive->chunks.items);
    free(archive->indexes.items);
    free(archive->filter);
    for (size_t i = 0; i < TRAILS; i++)
        bytes_free(&archive->trails[i].bytes);
    free(archive);
}

static uint64_t first_position(const Archive *archive) {
    return archive->chunks.count ? archive->chunks.items[0].position : archive->end;
}

// Indexes

// Reads up to `most` entries, from one with this number on, and returns how many.
static size_t read_entries(const Index *index, uint64_t from, SortEntry *entries, size_t most) {
    size_t count = LESSER(most, index->count - from);
    scratch_read(index->extent.offset + from * sizeof *entries, entries, count * sizeof *entries);
    return count;
}

static void append_entries(Index *index, const SortEntry *entries, size_t count) {
    scratch_write(index->extent.offset + index->count * sizeof *entries,
                  (Text){(const char *)entries, count * sizeof *entries});
    for (size_t i = -index->count % PAGE_ENTRIES; i < count; i += PAGE_ENTRIES)
        LIST_ADD(index->page_starts, entries[i].word);
    index->count += count;
}

typedef struct {
    const Index *index;
    uint64_t read;
    size_t next, count;
    SortEntry entries[ENTRIES_AT_ONCE];
} Cursor;

// False at the end of its index.
static inline bool has_entry(Cursor *cursor) {
    if (UNLIKELY(cursor->next == cursor->count && cursor->read < cursor->index->count)) {
        cursor->read += cursor->count = read_entries(cursor->index, cursor->read, cursor->entries, ENTRIES_AT_ONCE);
        cursor->next = 0;
    }
    return cursor->next < cursor->count;
}

static void merge_last_indexes(Archive *archive) {
    Index *newer = &archive->indexes.items[--archive->indexes.count], *older = newer - 1;
    Index merged = {.extent = scratch_reserve((older->count + newer->count) * sizeof(SortEntry))};
    Cursor a = {.index = older}, b = {.index = newer};
    SortEntry out[ENTRIES_AT_ONCE];
    size_t count = 0;
    uint64_t first = first_position(archive);
    for (;;) {
        bool in_a = has_entry(&a), in_b = has_entry(&b);
        if (!in_a && !in_b)
            break;
        bool from_a = in_a && (!in_b || a.entries[a.next].word <= b.entries[b.next].word);
        out[count] = *(from_a ? &a.entries[a.next] : &b.entries[b.next]);
        a.next += from_a;
        b.next += !from_a;
        count += out[count].offset >= first;
        if (count == ENTRIES_AT_ONCE) {
            append_entries(&merged, out, count);
            count = 0;
        }
    }
    append_entries(&merged, out, count);
    free_index(newer);
    free_index(older);
    *older = merged;
}

// The filter

static inline uint64_t *filter_word(const Archive *archive, uint64_t hash) {
    return &archive->filter[(hash >> 32) * archive->filter_words >> 32];
}

static inline uint64_t filter_bits(uint64_t hash) {
    return 1ULL << hash % 64 | 1ULL << (hash >> 6) % 64 | 1ULL << (hash >> 12) % 64 | 1ULL << (hash >> 18) % 64;
}

// It has a word for each entry if there is room. Making it anew also clears the bits of forgotten entries.
void archive_make_filter(Archive *archive) {
    if (archive->filter)
        return;
    uint64_t words = LESSER(archive->count, UINT32_MAX) + 1;
    while (words * sizeof(uint64_t) > budget_share() && !budget_has_room(words * sizeof(uint64_t) + budget_share()))
        words -= words / 4;
    archive->filter = allocate_slots(words, sizeof(uint64_t));
    archive->filter_words = words;
    archive->filter_room = GREATER(words * ENTRIES_IN_A_FULL_WORD, 2 * archive->count) - archive->count;
    uint64_t first = first_position(archive);
    for (size_t i = 0; i < archive->indexes.count; i++) {
        for (Cursor cursor = {.index = &archive->indexes.items[i]}; has_entry(&cursor); cursor.next++) {
            SortEntry entry = cursor.entries[cursor.next];
            if (entry.offset >= first)
                *filter_word(archive, entry.word) |= filter_bits(entry.word);
        }
    }
}

static void add_to_filter(Archive *archive, const SortEntry *entries, size_t count) {
    if (count > archive->filter_room) {
        free(archive->filter);
        archive->filter = NULL;
        archive->filter_room = 0;
        return;
    }
    archive->filter_room -= count;
    for (size_t i = 0; i < count; i++)
        *filter_word(archive, entries[i].word) |= filter_bits(entries[i].word);
}

void archive_prefetch(const Archive *archive, uint64_t hash) {
    __builtin_prefetch(filter_word(archive, hash));
}

// Chunks

void archive_add(Archive *archive, Text chunk, SortEntry *entries, size_t count, Instant expiry) {
    LIST_ADD(archive->chunks, (Chunk){scratch_put(chunk), archive->end, count, expiry});
    for (size_t i = 0; i < count; i++)
        entries[i].offset += archive->end;
    archive->end += chunk.size;
    archive->count += count;
    radix_sort(entries, count, NULL);
    add_to_filter(archive, entries, count);
    Index index = {.extent = scratch_reserve(count * sizeof *entries)};
    append_entries(&index, entries, count);
    LIST_ADD(archive->indexes, index);
    for (size_t last; (last = archive->indexes.count - 1) > 0 &&
                      archive->indexes.items[last - 1].count < 2 * archive->indexes.items[last].count;)
        merge_last_indexes(archive);
}

void archive_forget(Archive *archive, Instant now) {
    Chunk *chunks = archive->chunks.items;
    size_t expired = 0;
    for (; expired < archive->chunks.count && chunks[expired].expiry <= now; expired++) {
        scratch_give_back(chunks[expired].extent);
        archive->count -= chunks[expired].count;
    }
    if (LIKELY(expired == 0))
        return;
    archive->chunks.count -= expired;
    memmove(chunks, chunks + expired, archive->chunks.count * sizeof *chunks);
    while (archive->chunks.count == 0 && archive->indexes.count > 0)
        free_index(&archive->indexes.items[--archive->indexes.count]);
}

// Each read along a trail is longer than the last. The first also takes in the next entry.
static void read_log(const Archive *archive, Trail *trail, size_t size) {
    const Chunk *chunk = archive->chunks.items;
    for (size_t count = archive->chunks.count; count > 1; count -= count / 2) {
        if (chunk[count / 2].position <= trail->position)
            chunk += count / 2;
    }
    bool goes_on = trail->position - trail->start <= trail->bytes.size;
    uint64_t offset = trail->position - chunk->position, left = chunk->extent.size - offset;
    size = GREATER(4 * size, goes_on ? LESSER(4 * trail->bytes.size, LONGEST_READ) : 0);
    size = LESSER(size, left);
    bytes_clear(&trail->bytes);
    scratch_read(chunk->extent.offset + offset, bytes_reserve(&trail->bytes, size), size);
    trail->bytes.size = size;
    trail->start = trail->position;
    trail->reaches_end = size == left;
}

// If the entry at the trail's position matches, moves the trail past it.
static bool follow(const Archive *archive, Trail *trail, size_t size, EntryTest *matches, const void *context) {
    if (trail->position < first_position(archive) || trail->position >= archive->end)
        return false;
    uint64_t offset = trail->position - trail->start;
    if (offset >= trail->bytes.size || (trail->bytes.size - offset < size && !trail->reaches_end)) {
        read_log(archive, trail, size);
        offset = 0;
    }
    size_t found = matches(context, (Text){trail->bytes.data + offset, trail->bytes.size - offset});
    trail->position += found;
    return found > 0;
}

static bool follow_any_trail(Archive *archive, size_t size, EntryTest *matches, const void *context) {
    Trail *trails = archive->trails;
    for (size_t i = 0; i < TRAILS; i++) {
        if (!follow(archive, &trails[i], size, matches, context))
            continue;
        if (i > 0) {
            Trail followed = trails[i];
            memmove(trails + 1, trails, i * sizeof *trails);
            trails[0] = followed;
        }
        return true;
    }
    return false;
}

// The number of an entry that is before all those with this hash, and near them.
static uint64_t page_before(const Index *index, uint64_t hash) {
    size_t page = 0;
    for (size_t count = index->page_starts.count; count > 1; count -= count / 2) {
        if (index->page_starts.items[page + count / 2] < hash)
            page += count / 2;
    }
    return page * PAGE_ENTRIES;
}

bool archive_has(Archive *archive, uint64_t hash, size_t size, EntryTest *matches, const void *context) {
    if (LIKELY(~*filter_word(archive, hash) & filter_bits(hash)))
        return false;
    if (follow_any_trail(archive, size, matches, context))
        return true;
    for (const Index *index = archive->indexes.items; index < LIST_END(archive->indexes); index++) {
        SortEntry page[PAGE_ENTRIES];
        for (uint64_t from = page_before(index, hash); from < index->count; from += PAGE_ENTRIES) {
            size_t count = read_entries(index, from, page, PAGE_ENTRIES);
            for (size_t i = 0; i < count; i++) {
                if (page[i].word != hash)
                    continue;
                archive->trails[TRAILS - 1].position = page[i].offset;
                if (follow(archive, &archive->trails[TRAILS - 1], size, matches, context))
                    return true;
            }
            if (page[count - 1].word > hash)
                break;
        }
    }
    return false;
}

void archive_read(const Archive *archive, ChunkTaker *take, void *context) {
    Bytes data = {0};
    for (size_t i = 0; i < archive->chunks.count; i++) {
        Extent extent = archive->chunks.items[i].extent;
        scratch_read(extent.offset, bytes_reserve(&data, extent.size), extent.size);
        take(context, (Text){data.data, extent.size});
    }
    bytes_free(&data);
}
