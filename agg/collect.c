// collect and collect_field. The values are written straight into the text of the array, which is all but finished
// when the buffer is flushed. A merge only appends, and leaves putting them in order to whoever needs that next.
#include "agg/families.h"
#include "base/budget.h"
#include "base/scratch.h"
#include "json/write.h"

#include <stdlib.h>

typedef struct {
    uint64_t ordinal;
    size_t end; // in the JSON, where the next item's comma is
} Collected;

typedef struct {
    Bytes json; // [a,b,c
    LIST(Collected) items;
    Pile on_disk;          // the items before those, each as its ordinal and its text
    uint64_t json_on_disk; // the size that they would have in the JSON
} Collection;

typedef struct {
    uint64_t ordinal;
    Text json;
} Element;

static void begin_item(Collection *collection) {
    bytes_push(&collection->json, collection->items.count ? ',' : '[');
}

static void end_item(Collection *collection, uint64_t ordinal) {
    LIST_ADD(collection->items, (Collected){ordinal, collection->json.size});
}

static Element element_at(const Collection *collection, size_t index) {
    const Collected *item = &collection->items.items[index];
    size_t start = (index ? item[-1].end : 0) + 1;
    return (Element){item->ordinal, {collection->json.data + start, item->end - start}};
}

static void release_collection(void *state) {
    Collection *collection = state;
    bytes_free(&collection->json);
    free(collection->items.items);
    pile_free(&collection->on_disk);
}

static size_t size_in_memory(const Collection *collection) {
    return collection->json.capacity + collection->items.capacity * sizeof(Collected);
}

static bool evict_collection(void *state, size_t least) {
    Collection *collection = state;
    if (collection->items.count == 0 || size_in_memory(collection) < least)
        return !pile_is_empty(&collection->on_disk);
    Bytes chunk = {0};
    for (size_t i = 0; i < collection->items.count; i++) {
        Element element = element_at(collection, i);
        put_unsigned(&chunk, element.ordinal);
        put_text(&chunk, element.json);
        if (chunk.size >= PILE_CHUNK_SIZE || i + 1 == collection->items.count) {
            pile_add(&collection->on_disk, bytes_text(&chunk));
            chunk.size = 0;
        }
    }
    uint64_t json_on_disk = collection->json_on_disk + collection->json.size;
    budget_admit_row(json_on_disk);
    bytes_free(&chunk);
    bytes_free(&collection->json);
    free(collection->items.items);
    *collection = (Collection){.on_disk = collection->on_disk, .json_on_disk = json_on_disk};
    return true;
}

static int64_t add_to_collection(void *state, const Value *arguments, uint64_t ordinal) {
    Collection *collection = state;
    size_t capacity = collection->json.capacity;
    begin_item(collection);
    json_write(&collection->json, arguments[0]);
    end_item(collection, ordinal);
    if (UNLIKELY(collection->json.capacity > capacity)) {
        size_t size = size_in_memory(collection);
        budget_admit_row(collection->json_on_disk + collection->json.size);
        if (budget_is_outgrown(size, size))
            evict_collection(collection, 0);
    }
    return 0;
}

static void append_element(Collection *collection, Element element) {
    begin_item(collection);
    bytes_append(&collection->json, element.json.data, element.json.size);
    end_item(collection, element.ordinal);
}

static void append_chunk(void *collection, Text chunk) {
    for (Decoder in = {.next = chunk.data, .end = chunk.data + chunk.size}; in.next < in.end;) {
        uint64_t ordinal = take_unsigned(&in);
        append_element(collection, (Element){ordinal, take_text(&in)});
    }
}

static void merge_collection(void *into, const void *from) {
    const Collection *other = from;
    pile_read(&other->on_disk, append_chunk, into);
    for (size_t i = 0; i < other->items.count; i++)
        append_element(into, element_at(other, i));
}

static bool is_in_order(const Collection *collection) {
    for (size_t i = 1; i < collection->items.count; i++)
        if (collection->items.items[i - 1].ordinal > collection->items.items[i].ordinal)
            return false;
    return true;
}

static int compare_elements(const void *left, const void *right) {
    const Element *a = left, *b = right;
    return a->ordinal != b->ordinal ? ORDER_OF(a->ordinal, b->ordinal) : ORDER_OF(a->json.data, b->json.data);
}

// The caller frees the array.
static Element *elements_in_order(const Collection *collection) {
    Element *elements = reallocate(NULL, collection->items.count, sizeof *elements);
    for (size_t i = 0; i < collection->items.count; i++)
        elements[i] = element_at(collection, i);
    if (!is_in_order(collection))
        qsort(elements, collection->items.count, sizeof *elements, compare_elements);
    return elements;
}

// It must have nothing on disk.
static void save_elements(const Collection *collection, Bytes *out) {
    Element *elements = elements_in_order(collection);
    put_unsigned(out, collection->items.count);
    for (size_t i = 0; i < collection->items.count; i++) {
        put_unsigned(out, elements[i].ordinal);
        put_text(out, elements[i].json);
    }
    free(elements);
}

static void save_collection(const void *state, Bytes *out) {
    if (LIKELY(pile_is_empty(&((const Collection *)state)->on_disk))) {
        save_elements(state, out);
        return;
    }
    Collection whole = {0};
    merge_collection(&whole, state);
    save_elements(&whole, out);
    release_collection(&whole);
}

static void load_collection(void *state, Decoder *in) {
    Arena arena = {0};
    for (size_t left = take_count(in); left > 0 && !in->failed; left--) {
        uint64_t ordinal = take_ordinal(in);
        Value value = take_json(in, &arena);
        add_to_collection(state, &value, ordinal);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

const Accumulator collect_accumulator = {
    .name = "collect",
    .size = sizeof(Collection),
    .arguments = {ARGUMENT_ANY},
    .grows = true,
    .add = add_to_collection,
    .merge = merge_collection,
    .save = save_collection,
    .load = load_collection,
    .release = release_collection,
    .evict = evict_collection,
};

static void put_in_order(Collection *collection) {
    Collection ordered = {0};
    Element *elements = elements_in_order(collection);
    for (size_t i = 0; i < collection->items.count; i++)
        append_element(&ordered, elements[i]);
    free(elements);
    release_collection(collection);
    *collection = ordered;
}

// It must have items, and none on disk.
static Text array_of(Collection *collection) {
    if (!is_in_order(collection))
        put_in_order(collection);
    // The bracket lies past the end, where the next item would overwrite it.
    *bytes_reserve(&collection->json, 1) = ']';
    return (Text){collection->json.data, collection->json.size + 1};
}

Value finish_collect(void *state, Finishing *finishing) {
    Collection *collection = state, whole = {0};
    if (LIKELY(pile_is_empty(&collection->on_disk)))
        return value_of_text(VALUE_ARRAY, collection->items.count ? array_of(collection)
                                                                  : arena_copy(finishing->arena, text_of("[]")));
    merge_collection(&whole, collection);
    Text array = arena_copy(finishing->arena, array_of(&whole));
    release_collection(&whole);
    return value_of_text(VALUE_ARRAY, array);
}
