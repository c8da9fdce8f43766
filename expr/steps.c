// The search for a spelling branches at each key, but only where the data has that key: no object is entered twice.
#include "expr/steps.h"

#include "json/walk.h"

Steps steps_lay_out(const char *first, Steps steps, Arena *arena) {
    PathStep *items = arena_allocate(arena, (steps.count + 1) * sizeof *items);
    size_t count = 0, start = arena->draft.size;
    if (first)
        items[count++] = (PathStep){.name = text_of(first)};
    for (size_t i = 0; i < steps.count; i++)
        items[count++] = steps.items[i];
    for (size_t i = 0; i < count; i++) {
        bytes_append(&arena->draft, items[i].name.data, items[i].name.size);
        bytes_push(&arena->draft, '.');
    }
    const char *name = arena_keep_draft(arena, start).data;
    for (size_t i = 0; i < count; name += items[i++].name.size + 1) {
        if (items[i].name.data)
            items[i].name.data = name;
    }
    return (Steps){items, count};
}

size_t steps_joinable(Steps steps) {
    size_t count = 0;
    while (count < steps.count && steps.items[count].name.data && !steps.items[count].quoted)
        count++;
    return count == 0 && steps.count > 0 && steps.items[0].quoted ? 1 : count;
}

Text steps_key(Steps steps, size_t count) {
    Text first = steps.items[0].name, last = steps.items[count - 1].name;
    return (Text){first.data, (size_t)(last.data - first.data) + last.size};
}

static bool same_step(PathStep a, PathStep b) {
    return a.name.data && b.name.data ? text_equal(a.name, b.name) : a.name.data == b.name.data && a.index == b.index;
}

bool steps_start_with(Steps steps, Steps prefix) {
    for (size_t i = 0; i < prefix.count; i++) {
        if (i == steps.count || !same_step(steps.items[i], prefix.items[i]))
            return false;
    }
    return true;
}

Value steps_find(Value value, Steps steps) {
    if (steps.count == 0 || value.kind == VALUE_MISSING)
        return value;
    if (!steps.items[0].name.data)
        return steps_find(walk_find_element(value, steps.items[0].index), steps_after(steps, 1));
    Value found = {0};
    for (size_t count = 1, most = steps_joinable(steps); count <= most && found.kind == VALUE_MISSING; count++)
        found = steps_find(walk_find_member(value, steps_key(steps, count)), steps_after(steps, count));
    return found;
}
