// Entries lie one after another, and a slot has the offset of one, plus 1, under some bits of its hash. So a key that
// is there costs two misses of the cache, and one that is not costs one.
//
// value = (size: 1 byte | LONG_VALUE, size: 8 bytes), JSON
#include "expr/lookup_table.h"

#include "base/hash.h"
#include "expr/compare.h"
#include "expr/steps.h"
#include "json/canonical.h"
#include "json/write.h"

#include <stdlib.h>

enum { LONG_VALUE = 255, OFFSET_BITS = 40, PREFETCH_LEAD = 16 };

#define OFFSET_MASK (((uint64_t)1 << OFFSET_BITS) - 1)

uint64_t lookup_hash(Value key, Arena *arena) {
    bool may_be_number = key.kind != VALUE_STRING || (key.size > 0 && key.text[0] <= '9');
    Value number = may_be_number ? try_number(key, arena) : NULL_VALUE;
    if (!value_is_null(number)) {
        Decimal reduced = decimal_reduce(decimal_as_written(value_decimal(number)));
        int64_t parts[] = {(int64_t)reduced.coefficient, (int64_t)(reduced.coefficient >> 64), reduced.exponent};
        return hash_for_table((Text){(const char *)parts, sizeof parts});
    }
    if (key.kind != VALUE_STRING)
        return hash_for_table(canonical_text(key, arena));
    if (UNLIKELY(key.size <= 5) && (value_spells_boolean(key, true) || value_spells_boolean(key, false)))
        return lookup_hash(value_of_bool(key.size == 4), arena);
    return hash_for_table(value_text(key));
}

void lookup_table_append(LookupTable *table, Value value) {
    Bytes *out = &table->entries;
    bytes_push(out, 0);
    size_t start = out->size;
    write_unmended(out, value);
    size_t size = out->size - start;
    out->data[start - 1] = (char)LESSER(size, LONG_VALUE);
    if (UNLIKELY(size >= LONG_VALUE)) {
        bytes_append(out, &size, sizeof size);
        memmove(out->data + start + sizeof size, out->data + start, size);
        memcpy(out->data + start, &size, sizeof size);
    }
}

static inline Text take_json_text(const char **cursor) {
    Text json = {*cursor + 1, (unsigned char)**cursor};
    if (UNLIKELY(json.size == LONG_VALUE)) {
        memcpy(&json.size, json.data, sizeof json.size);
        json.data += sizeof json.size;
    }
    *cursor = json.data + json.size;
    return json;
}

static inline Value take_value(const char **cursor, Arena *arena) {
    Value value = value_of_json(take_json_text(cursor));
    if (value.kind > VALUE_STRING) // It was tidy when it was appended.
        value.flags = 0;
    else if (UNLIKELY(value.flags & VALUE_RAW))
        value_tidy(&value, arena);
    return value;
}

Value lookup_table_value(const char *values, size_t index, Arena *arena) {
    for (; index > 0; index--)
        take_json_text(&values);
    return take_value(&values, arena);
}

static size_t home_of(const LookupTable *table, uint64_t hash) {
    return (size_t)((Magnitude)hash * table->slot_count >> 64);
}

// The first slot from `at` on that is empty, or has the bits of this hash.
static inline size_t next_candidate(const LookupTable *table, size_t at, uint64_t hash) {
    for (;; at++) {
        at = at == table->slot_count ? 0 : at;
        if (!table->slots[at] || (table->slots[at] ^ hash << OFFSET_BITS) <= OFFSET_MASK)
            return at;
    }
}

static const char *entry_of(const LookupTable *table, uint64_t slot) {
    return table->entries.data + (slot & OFFSET_MASK) - 1;
}

// Only repeated keys need the note of an earlier entry, and then each is found by its offset.
typedef struct {
    LIST(uint64_t) offsets;
    const char *next; // the first entry that is not among them
} EntryOffsets;

static const char *skip_entry(const char *entry, size_t width) {
    for (size_t i = 0; i <= width; i++)
        take_json_text(&entry);
    return entry;
}

static int compare_offsets(const void *left, const void *right) {
    return ORDER_OF(*(const uint64_t *)left, *(const uint64_t *)right);
}

static size_t number_of_entry(const LookupTable *table, EntryOffsets *known, const char *entry, size_t width) {
    for (; !known->offsets.items || known->next <= entry; known->next = skip_entry(known->next, width))
        LIST_ADD(known->offsets, (uint64_t)(known->next - table->entries.data));
    uint64_t offset = (uint64_t)(entry - table->entries.data);
    const uint64_t *found =
        bsearch(&offset, known->offsets.items, known->offsets.count, sizeof offset, compare_offsets);
    return (size_t)(found - known->offsets.items);
}

// Gives the entry a slot and returns NULL, or returns an earlier entry with an equal key.
static const char *insert(LookupTable *table, const char *entry, uint64_t hash, Arena *arena) {
    size_t at = next_candidate(table, home_of(table, hash), hash);
    for (; table->slots[at]; at = next_candidate(table, at + 1, hash)) {
        const char *earlier = entry_of(table, table->slots[at]);
        if (compare_equal(lookup_table_value(earlier, 0, arena), lookup_table_value(entry, 0, arena), arena))
            return earlier;
        table->has_twins = true;
    }
    table->slots[at] = hash << OFFSET_BITS | (uint64_t)(entry - table->entries.data + 1);
    return NULL;
}

Contradiction lookup_table_index(LookupTable *table, const EntryNote *notes, size_t count, size_t width, Arena *arena) {
    table->slot_count = count + count / 2 + 1;
    table->slots = allocate_slots(table->slot_count, sizeof(uint64_t));
    const char *entry = table->entries.data;
    EntryOffsets known = {.next = entry};
    Contradiction found = {0};
    for (size_t i = 0; i < count && !found.later; i++, entry = skip_entry(entry, width)) {
        if (i + PREFETCH_LEAD < count)
            __builtin_prefetch(&table->slots[home_of(table, notes[i + PREFETCH_LEAD].hash)], 1);
        const char *earlier = insert(table, entry, notes[i].hash, arena);
        const EntryNote *note = earlier ? &notes[number_of_entry(table, &known, earlier, width)] : &notes[i];
        if (UNLIKELY(arena->used))
            arena_reset(arena);
        if (note->digest != notes[i].digest)
            found = (Contradiction){note, &notes[i], lookup_table_value(entry, 0, arena)};
    }
    free(known.offsets.items);
    return found;
}

KeyOutcome lookup_table_find(const LookupTable *table, Value key, Arena *arena, const char **values) {
    uint64_t hash = lookup_hash(key, arena);
    KeyOutcome outcome = KEY_LACKING;
    for (size_t at = next_candidate(table, home_of(table, hash), hash); table->slots[at];
         at = next_candidate(table, at + 1, hash)) {
        const char *cursor = entry_of(table, table->slots[at]);
        if (!compare_equal(take_value(&cursor, arena), key, arena))
            continue;
        if (outcome == KEY_FOUND)
            return KEY_AMBIGUOUS;
        outcome = KEY_FOUND;
        *values = cursor;
        if (!table->has_twins || key.kind == VALUE_STRING)
            break;
    }
    return outcome;
}

void lookup_table_prefetch(const LookupTable *table, const Value *keys, size_t stride, size_t count, Arena *arena) {
    uint64_t hashes[MOST_PREFETCHED_KEYS];
    size_t hashed = 0;
    for (size_t i = 0; i < LESSER(count, MOST_PREFETCHED_KEYS); i++) {
        Value key = keys[i * stride];
        if (key.kind != VALUE_STRING && key.kind != VALUE_NUMERAL)
            continue;
        hashes[hashed] = lookup_hash(key, arena);
        __builtin_prefetch(&table->slots[home_of(table, hashes[hashed++])]);
    }
    for (size_t i = 0; i < hashed; i++) {
        uint64_t slot = table->slots[next_candidate(table, home_of(table, hashes[i]), hashes[i])];
        if (slot) {
            __builtin_prefetch(entry_of(table, slot));
            __builtin_prefetch(entry_of(table, slot) + 31);
        }
    }
}

void lookup_table_free(LookupTable *table) {
    bytes_free(&table->entries);
    free(table->slots);
    *table = (LookupTable){0};
}
