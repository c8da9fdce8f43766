// Four children to a node, with their times beside them: a heap of a million is bound by cache misses, not comparisons.
#include "base/heap.h"

enum { CHILDREN = 4 };

static void put(Heap *heap, size_t position, HeapNode node) {
    heap->items[position] = node;
    node.deadline->position = position;
}

// The child that is due first, or `heap->count` if there is none.
static size_t first_child(const Heap *heap, size_t parent) {
    size_t first = LESSER(parent * CHILDREN + 1, heap->count), end = LESSER(first + CHILDREN, heap->count);
    for (size_t child = first + 1; child < end; child++)
        first = heap->items[child].due < heap->items[first].due ? child : first;
    return first;
}

// Fills the hole at `at`, moving it up or down to where `node` belongs.
static void sift(Heap *heap, size_t at, HeapNode node) {
    for (size_t parent; at > 0 && heap->items[parent = (at - 1) / CHILDREN].due > node.due; at = parent)
        put(heap, at, heap->items[parent]);
    for (size_t child; (child = first_child(heap, at)) < heap->count && heap->items[child].due < node.due; at = child)
        put(heap, at, heap->items[child]);
    put(heap, at, node);
}

void heap_add(Heap *heap, Deadline *deadline, Instant due) {
    HeapNode node = {due, deadline};
    LIST_ADD(*heap, node);
    sift(heap, heap->count - 1, node);
}

void heap_remove(Heap *heap, const Deadline *deadline) {
    HeapNode last = heap->items[--heap->count];
    if (last.deadline != deadline)
        sift(heap, deadline->position, last);
}
