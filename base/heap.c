#include "base/heap.h"

static void put(Heap *heap, size_t position, Deadline *deadline) {
    heap->items[position] = deadline;
    deadline->position = position;
}

// Fills the hole at `at`, moving it up or down to where `deadline` belongs.
static void settle(Heap *heap, size_t at, Deadline *deadline) {
    for (; at > 0 && heap->items[(at - 1) / 2]->due > deadline->due; at = (at - 1) / 2)
        put(heap, at, heap->items[(at - 1) / 2]);
    for (size_t child; (child = at * 2 + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && heap->items[child + 1]->due < heap->items[child]->due;
        if (heap->items[child]->due >= deadline->due)
            break;
        put(heap, at, heap->items[child]);
    }
    put(heap, at, deadline);
}

void heap_add(Heap *heap, Deadline *deadline, Instant due) {
    deadline->due = due;
    LIST_ADD(*heap, deadline);
    settle(heap, heap->count - 1, deadline);
}

void heap_remove(Heap *heap, const Deadline *deadline) {
    Deadline *last = heap->items[--heap->count];
    if (last != deadline)
        settle(heap, deadline->position, last);
}
