// collect and collect_field. The values are written straight into the text of the array, which is all but finished
// when the buffer is flushed. A merge only appends, and leaves putting them in order to whoever needs that next.
#include "agg/families.h"
#include "json/write.h"

#include <stdlib.h>

typedef struct {
    uint64_t ordinal;
    size_t end; // in the JSON, where the next item's comma is
} Item;

typedef struct {
    Bytes json; // [a,b,c
    LIST(Item) items;
} Collection;

typedef struct {
    uint64_t ordinal;
    Text json;
} Element;

static void begin_item(Collection *collection) {
    bytes_push(&collection->json, collection->items.count ? ',' : '[');
}

static void end_item(Collection *collection, uint64_t ordinal) {
    LIST_ADD(collection->items, (Item){ordinal, collection->json.size});
}

static int64_t add_to_collection(void *state, const Value *arguments, uint64_t ordinal) {
    Collection *collection = state;
    begin_item(collection);
    json_write(&collection->json, arguments[0]);
    end_item(collection, ordinal);
    return 0;
}

static void append_element(Collection *collection, Element element) {
    begin_item(collection);
    bytes_append(&collection->json, element.json.data, element.json.size);
    end_item(collection, element.ordinal);
}

static Element element_at(const Collection *collection, size_t index) {
    const Item *item = &collection->items.items[index];
    size_t start = (index ? item[-1].end : 0) + 1;
    return (Element){item->ordinal, {collection->json.data + start, item->end - start}};
}

static void merge_collection(void *into, const void *from) {
    const Collection *other = from;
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

static void save_collection(const void *state, Bytes *out) {
    const Collection *collection = state;
    Element *elements = elements_in_order(collection);
    put_unsigned(out, collection->items.count);
    for (size_t i = 0; i < collection->items.count; i++) {
        put_unsigned(out, elements[i].ordinal);
        put_text(out, elements[i].json);
    }
    free(elements);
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

static void release_collection(void *state) {
    Collection *collection = state;
    bytes_free(&collection->json);
    free(collection->items.items);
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

Value finish_collect(void *state, Finishing *finishing) {
    Collection *collection = state;
    if (collection->items.count == 0)
        return value_of_text(VALUE_ARRAY, arena_copy(finishing->arena, text_of("[]")));
    if (!is_in_order(collection))
        put_in_order(collection);
    // The bracket lies past the end, where the next item would overwrite it.
    *bytes_reserve(&collection->json, 1) = ']';
    return value_of_text(VALUE_ARRAY, (Text){collection->json.data, collection->json.size + 1});
}
