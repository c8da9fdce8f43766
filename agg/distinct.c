// count_distinct, distinct and top, over the canonical JSON of the values. The first needs only a set of them; the
// other two share one that also has each value's first record and count.
#include "agg/families.h"
#include "agg/key_log.h"
#include "base/budget.h"
#include "base/sorter.h"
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
    if (key_is_null(arguments[0]))
        return 0;
    Tally tally = key_log_next_tally(state, ordinal, 1);
    key_log_add(state, value_text(arguments[0]), &tally);
    return 0;
}

static void merge_keys(void *into, const void *from) {
    key_log_merge(into, from);
}

static int by_key(const void *left, const void *right) {
    return text_compare(((const KeyEntry *)left)->key, ((const KeyEntry *)right)->key);
}

// The elements of a record beyond the last position lie in the log in their order.
static int by_appearance(const void *left, const void *right) {
    const KeyEntry *a = left, *b = right;
    return tally_compare_firsts(a->tally, b->tally) ?: ORDER_OF(a->key.data, b->key.data);
}

static int by_frequency(const void *left, const void *right) {
    const KeyEntry *a = left, *b = right;
    return a->tally.count != b->tally.count ? ORDER_OF(b->tally.count, a->tally.count) : by_appearance(a, b);
}

static void save_entry(const KeyLog *log, const KeyEntry *entry, Bytes *out) {
    if (log->has_tallies) {
        put_unsigned(out, entry->tally.first);
        put_unsigned(out, entry->tally.count);
    }
    put_text(out, entry->key);
}

typedef struct {
    const KeyLog *whole;
    Bytes *out;
    Sorter *sorter; // takes the saved entries of a log that comes in parts
    uint64_t count;
} Saving;

// A key that sorts as by_appearance() or by_key() does. Canonical JSON has no NUL.
static Text saving_order(const KeyLog *log, const KeyEntry *entry, Bytes *order) {
    uint64_t appearance[] = {__builtin_bswap64(entry->tally.first), __builtin_bswap64(entry->tally.position)};
    order->size = 0;
    if (log->has_tallies)
        bytes_append(order, appearance, sizeof appearance);
    else
        bytes_append(order, entry->key.data, entry->key.size);
    bytes_push(order, '\0');
    return bytes_text(order);
}

static void save_part(void *context, const KeyLog *part) {
    Saving *saving = context;
    KeyEntry *entries = key_log_entries(part);
    Bytes order = {0};
    if (part == saving->whole) {
        qsort(entries, part->count, sizeof *entries, part->has_tallies ? by_appearance : by_key);
        put_unsigned(saving->out, part->count);
        for (size_t i = 0; i < part->count; i++)
            save_entry(part, &entries[i], saving->out);
    } else {
        saving->sorter = saving->sorter ?: sorter_new();
        saving->count += part->count;
        for (size_t i = 0; i < part->count; i++) {
            save_entry(part, &entries[i], sorter_begin(saving->sorter, saving_order(part, &entries[i], &order)));
            sorter_end(saving->sorter);
        }
    }
    bytes_free(&order);
    free(entries);
}

// Going through a log changes its form, but not its meaning.
static void save_keys(const void *state, Bytes *out) {
    Saving saving = {.whole = state, .out = out};
    key_log_each_part((KeyLog *)state, save_part, &saving);
    if (!saving.sorter)
        return;
    put_unsigned(out, saving.count);
    while (sorter_size(saving.sorter) > 0)
        put_bytes(out, sorter_take(saving.sorter).body);
    sorter_free(saving.sorter);
}

static void load_keys(KeyLog *log, Decoder *in, bool has_tallies) {
    Arena arena = {0};
    for (size_t left = take_count(in); left > 0 && !in->failed; left--) {
        Tally tally = {0};
        if (has_tallies) {
            uint64_t first = take_ordinal(in);
            tally = key_log_next_tally(log, first, take_tally(in));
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

static bool evict_keys(void *state, size_t least) {
    return key_log_evict(state, least);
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
    .evict = evict_keys,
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
    .evict = evict_keys,
};

static void count_part(void *count, const KeyLog *part) {
    *(uint64_t *)count += part->count;
}

Value finish_count_distinct(void *state, Finishing *finishing) {
    (void)finishing;
    uint64_t count = 0;
    key_log_each_part(state, count_part, &count);
    return value_of_count(count);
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

// Sorts the `wanted` commonest entries to the front. A few are found in one pass, with one comparison for most entries.
static void sort_commonest(KeyEntry *entries, size_t count, size_t wanted) {
    enum { FEW = 32 };
    size_t sorted = wanted <= FEW ? wanted : count;
    qsort(entries, sorted, sizeof *entries, by_frequency);
    for (size_t i = sorted; i < count; i++) {
        size_t at = sorted;
        while (at > 0 && by_frequency(&entries[i], &entries[at - 1]) < 0)
            at--;
        if (at == sorted)
            continue;
        memmove(entries + at + 1, entries + at, (sorted - at - 1) * sizeof *entries);
        entries[at] = entries[i];
    }
}

// The entries that a result is made from: all, or only the commonest.
typedef struct {
    const KeyLog *whole;
    size_t most; // SIZE_MAX for all
    bool is_whole;
    KeyLog kept; // from the parts so far, unless the only part is the whole log
} Choice;

static void keep_commonest(KeyLog *kept, const KeyLog *from, size_t most) {
    KeyEntry *entries = key_log_entries(from);
    if (most < from->count)
        sort_commonest(entries, from->count, most);
    for (size_t i = 0; i < LESSER(most, from->count); i++)
        key_log_add_new(kept, entries[i].key, &entries[i].tally);
    free(entries);
}

static void choose_from_part(void *context, const KeyLog *part) {
    Choice *choice = context;
    choice->is_whole = part == choice->whole;
    if (choice->is_whole)
        return;
    keep_commonest(&choice->kept, part, choice->most);
    if (choice->kept.count / 2 > choice->most) {
        KeyLog fewer = {0};
        keep_commonest(&fewer, &choice->kept, choice->most);
        key_log_free(&choice->kept);
        choice->kept = fewer;
    }
    budget_admit_row(choice->kept.entries.size);
}

// The caller frees choice->kept.
static const KeyLog *choose(KeyLog *log, Choice *choice) {
    choice->whole = log;
    key_log_each_part(log, choose_from_part, choice);
    return choice->is_whole ? log : &choice->kept;
}

Value finish_distinct(void *state, Finishing *finishing) {
    Choice choice = {.most = SIZE_MAX};
    const KeyLog *log = choose(state, &choice);
    KeyEntry *entries = key_log_entries(log);
    qsort(entries, log->count, sizeof *entries, by_appearance);
    Value array = array_of(entries, log->count, write_key, finishing->arena);
    free(entries);
    key_log_free(&choice.kept);
    return array;
}

static void admit_part(void *context, const KeyLog *part) {
    uint64_t *size = context;
    *size += part->entries.size - part->count * sizeof(Tally);
    budget_admit_row(*size);
}

// What is on disk may be mostly repeats. Finding out takes a pass over it, so that is done only each time it has
// doubled.
void admit_distinct(void *state) {
    KeyLog *log = state;
    if (log->size_on_disk < budget_share() || log->size_on_disk >> log->admitted_bits == 0)
        return;
    key_log_each_part(log, admit_part, &(uint64_t){0});
    log->admitted_bits = (uint8_t)(64 - __builtin_clzll(log->size_on_disk));
}

Value finish_top(void *state, Finishing *finishing) {
    Choice choice = {.most = (size_t)finishing->parameter.coefficient};
    const KeyLog *log = choose(state, &choice);
    KeyEntry *entries = key_log_entries(log);
    size_t count = LESSER(choice.most, log->count);
    sort_commonest(entries, log->count, count);
    Value array = array_of(entries, count, write_key_and_count, finishing->arena);
    free(entries);
    key_log_free(&choice.kept);
    return array;
}
