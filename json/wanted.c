#include "json/wanted.h"

#include "json/walk.h"

#include <stdlib.h>

Wanted *wanted_new(void) {
    Wanted *wanted = allocate_zeroed(1, sizeof *wanted);
    wanted->slot = wanted->opened_slot = NO_SLOT;
    return wanted;
}

void wanted_free(Wanted *root) {
    for (size_t i = 0; i < root->children.count; i++)
        wanted_free(root->children.items[i]);
    free((char *)root->name.data);
    free(root->children.items);
    free(root->slots_below.items);
    free(root);
}

Wanted *wanted_child(const Wanted *parent, Value name) {
    for (size_t i = 0; i < parent->children.count; i++) {
        if (walk_name_is(name, parent->children.items[i]->name))
            return parent->children.items[i];
    }
    return NULL;
}

int32_t wanted_add(Wanted *root, const Text *names, size_t name_count, size_t *slot_count) {
    if (name_count == 0) {
        if (root->slot == NO_SLOT)
            root->slot = (int32_t)(*slot_count)++;
        root->needs_no_object = false;
        return root->slot;
    }
    Wanted *child = wanted_child(root, value_of_text(VALUE_STRING, names[0]));
    if (!child) {
        child = wanted_new();
        child->name = (Text){text_copy(names[0].data, names[0].size), names[0].size};
        root->name_sizes |= 1ULL << names[0].size % 64;
        LIST_ADD(root->children, child);
    }
    size_t slots_before = *slot_count;
    int32_t slot = wanted_add(child, names + 1, name_count - 1, slot_count);
    if (*slot_count > slots_before)
        LIST_ADD(root->slots_below, slot);
    return slot;
}

int32_t wanted_add_spare(Wanted *root, size_t *slot_count) {
    int32_t slot = (int32_t)(*slot_count)++;
    LIST_ADD(root->slots_below, slot);
    return slot;
}

static Wanted *find_place(Wanted *wanted, const Text *names, size_t name_count) {
    for (size_t i = 0; wanted && i < name_count; i++)
        wanted = wanted_child(wanted, value_of_text(VALUE_STRING, names[i]));
    return wanted;
}

const Wanted *wanted_add_parent(Wanted *root, const Text *names, size_t name_count, size_t *slot_count) {
    Wanted *place = find_place(root, names, name_count);
    if (!place || place->slot == NO_SLOT) {
        int32_t slot = wanted_add(root, names, name_count, slot_count);
        place = find_place(root, names, name_count);
        place->needs_no_object = true;
        // Of a name that comes twice the later value counts, so entering an object must clear an earlier string.
        LIST_ADD(place->slots_below, slot);
    }
    if (place->opened_slot == NO_SLOT)
        place->opened_slot = wanted_add_spare(root, slot_count);
    return place;
}

void wanted_fill(const Wanted *wanted, Value value, Value *slots) {
    wanted_clear_below(wanted, slots);
    if (wanted->slot != NO_SLOT)
        slots[wanted->slot] = value;
    if (value.kind != VALUE_OBJECT || wanted->children.count == 0)
        return;
    Value name, member;
    for (Walk walk = walk_begin(value); walk_member(&walk, &name, &member);) {
        const Wanted *child = wanted_child(wanted, name);
        if (child)
            wanted_fill(child, member, slots);
    }
}
