// Deadlines, earliest first. A deadline is a member of the thing that it times. A heap is empty when zeroed.
#pragma once

#include "base/instant.h"
#include "base/memory.h"

typedef struct {
    size_t position;
} Deadline;

typedef struct {
    Instant due;
    Deadline *deadline;
} HeapNode;

typedef LIST(HeapNode) Heap;

#define OWNER_OF(pointer, Type, member) ((Type *)((char *)(pointer)-offsetof(Type, member)))

void heap_add(Heap *heap, Deadline *deadline, Instant due);
void heap_remove(Heap *heap, const Deadline *deadline);

static inline Instant heap_first_due(const Heap *heap) {
    return heap->count ? heap->items[0].due : NEVER;
}
