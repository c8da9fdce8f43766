// The fields that a job reads, as a tree of names. The scanner leaves each one's value in a numbered slot.
#pragma once

#include "json/value.h"

enum { NO_SLOT = -1 };

typedef struct Wanted {
    Text name;
    int32_t slot;         // NO_SLOT if only fields further down are wanted
    int32_t opened_slot;  // NO_SLOT, or see wanted_add_parent()
    bool needs_no_object; // an object here need not be put in `slot`
    uint64_t name_sizes;  // a bit for the size, modulo 64, of each child's name: most keys are ruled out by it
    LIST(struct Wanted *) children;
    LIST(int32_t) slots_below;
} Wanted;

// A root, which stands for the whole value.
Wanted *wanted_new(void);
void wanted_free(Wanted *root);

// The slot of the field that `names` lead to. A new one takes the number *slot_count, which then goes up.
int32_t wanted_add(Wanted *root, const Text *names, size_t name_count, size_t *slot_count);

// The place that `names` lead to, on the way to fields below it. If a value other than an object stands there, it is
// left in the place's slot. The place also gets a spare slot, opened_slot.
const Wanted *wanted_add_parent(Wanted *root, const Text *names, size_t name_count, size_t *slot_count);

// A slot that no field fills. It is the caller's to write, and each scan of `root` makes it VALUE_MISSING again.
int32_t wanted_add_spare(Wanted *root, size_t *slot_count);

// NULL if the raw string names no child.
Wanted *wanted_child(const Wanted *parent, Value name);

static inline void wanted_clear_below(const Wanted *wanted, Value *slots) {
    for (size_t i = 0; i < wanted->slots_below.count; i++)
        slots[wanted->slots_below.items[i]] = (Value){0};
}

// Puts a value in the slots of `wanted` and of all below it, by walking the value. It may be raw, in any layout.
// Slots of absent fields become VALUE_MISSING.
void wanted_fill(const Wanted *wanted, Value value, Value *slots);
