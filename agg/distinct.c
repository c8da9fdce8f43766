// count_distinct, distinct and top, over the canonical JSON of the values. The first needs only a set of them; the
// other two share one that also has each value's first record and count.
#include "agg/families.h"
#include "agg/key_log.h"
#include "json/canonical.h"

#include <inttypes.h>
#include <stdlib.h>

static int64_t add_to_set(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    if (!key_is_null(arguments[0]))
        key_log_add(state, value_text(arguments[0]), NULL);
    return 0;
}

static int64_t add_to_tally(void *state, const Value *arguments, uint64_t ordinal) {
    if (!key_is_null(arguments[0]))
        key_log_add(state, value_text(arguments[0]), &(Tally){ordinal, 1});
    return 0;
}

static void merge_keys(void *into, const void *from) {
    key_log_merge(into, from);
}

// Without tallies this is the order of the keys.
static int by_appearance(const void *left, const void *right) {
    const KeyEntry *a = left, *b = right;
    return a->tally.first != b->tally.first ? ORDER_OF(a->tally.first, b->tally.first) : text_compare(a->key, b->key);
}

static int by_frequency(const void *left, const void *right) {
    const KeyEntry *a = left, *b = right;
    return a->tally.count != b->tally.count ? ORDER_OF(b->tally.count, a->tally.count) : by_appearance(a, b);
}

// The caller frees the array.
static KeyEntry *sorted_entries(KeyLog *log, int (*compare)(const void *, const void *)) {
    key_log_settle(log);
    KeyEntry *entries = key_log_entries(log);
    qsort(entries, log->count, sizeof *entries, compare);
    return entries;
}

static void save_keys(const void *state, Bytes *out) {
    KeyLog copy = {0};
    key_log_merge(&copy, state);
    KeyEntry *entries = sorted_entries(&copy, by_appearance);
    put_unsigned(out, copy.count);
    for (size_t i = 0; i < copy.count; i++) {
        if (copy.has_tallies) {
            put_unsigned(out, entries[i].tally.first);
            put_unsigned(out, entries[i].tally.count);
        }
        put_text(out, entries[i].key);
    }
    free(entries);
    key_log_free(&copy);
}

static void load_keys(KeyLog *log, Decoder *in, bool has_tallies) {
    Arena arena = {0};
    for (size_t left = take_count(in); left > 0 && !in->failed; left--) {
        Tally tally = {0};
        if (has_tallies) {
            tally.first = take_ordinal(in);
            tally.count = take_tally(in);
        }
        Value value = take_json(in, &arena);
        in->failed |= key_is_null(value);
        key_log_add(log, canonical_text(value, &arena), has_tallies ? &tally : NULL);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

static void load_set(void *state, Decoder *in) {
    load_keys(state, in, false);
}

static void load_tally(void *state, Decoder *in) {
    load_keys(state, in, true);
}

static void release_keys(void *state) {
    key_log_free(state);
}

const Accumulator key_set_accumulator = {
    .name = "key_set",
    .size = sizeof(KeyLog),
    .arguments = {ARGUMENT_KEY},
    .grows = true,
    .add = add_to_set,
    .merge = merge_keys,
    .save = save_keys,
    .load = load_set,
    .release = release_keys,
};

const Accumulator tally_accumulator = {
    .name = "tally",
    .size = sizeof(KeyLog),
    .arguments = {ARGUMENT_KEY},
    .grows = true,
    .add = add_to_tally,
    .merge = merge_keys,
    .save = save_keys,
    .load = load_tally,
    .release = release_keys,
};

Value finish_count_distinct(void *state, Finishing *finishing) {
    (void)finishing;
    KeyLog *log = state;
    key_log_settle(log);
    return value_of_count(log->count);
}

static void write_key(Bytes *out, const KeyEntry *entry) {
    bytes_append(out, entry->key.data, entry->key.size);
}

static void write_key_and_count(Bytes *out, const KeyEntry *entry) {
    bytes_append_string(out, "{\"value\":");
    write_key(out, entry);
    bytes_format(out, ",\"count\":%" PRIu64 "}", entry->tally.count);
}

static Value array_of(const KeyEntry *entries, size_t count, void (*write)(Bytes *, const KeyEntry *), Arena *arena) {
    size_t start = arena->draft.size;
    bytes_push(&arena->draft, '[');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            bytes_push(&arena->draft, ',');
        write(&arena->draft, &entries[i]);
    }
    bytes_push(&arena->draft, ']');
    return value_of_text(VALUE_ARRAY, arena_keep_draft(arena, start));
}

Value finish_distinct(void *state, Finishing *finishing) {
    KeyLog *log = state;
    KeyEntry *entries = sorted_entries(log, by_appearance);
    Value array = array_of(entries, log->count, write_key, finishing->arena);
    free(entries);
    return array;
}

Value finish_top(void *state, Finishing *finishing) {
    KeyLog *log = state;
    KeyEntry *entries = sorted_entries(log, by_frequency);
    int64_t wanted;
    size_t count = decimal_to_integer(finishing->parameter, &wanted) ? LESSER((size_t)wanted, log->count) : log->count;
    Value array = array_of(entries, count, write_key_and_count, finishing->arena);
    free(entries);
    return array;
}
