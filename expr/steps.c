// The search for a spelling branches at each key, but only where the data has that key: no object is entered twice.
#include "expr/steps.h"

#include "json/embedded.h"
#include "json/walk.h"
#include "json/write.h"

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
    if (a.name.data || b.name.data)
        return a.name.data && b.name.data && text_equal(a.name, b.name);
    return a.every_element == b.every_element && a.index == b.index;
}

bool steps_start_with(Steps steps, Steps prefix) {
    for (size_t i = 0; i < prefix.count; i++) {
        if (i == steps.count || !same_step(steps.items[i], prefix.items[i]))
            return false;
    }
    return true;
}

bool steps_ask_length(Steps steps, Value value) {
    return (value.kind == VALUE_STRING || value.kind == VALUE_ARRAY) && steps.count == 1 && !steps.items[0].quoted &&
           text_equal(steps.items[0].name, text_of("length"));
}

Value length_of(Value value, Arena *arena) {
    int64_t length = 0;
    if (value.kind == VALUE_ARRAY) {
        Value element;
        for (Walk walk = walk_begin(value); walk_element(&walk, &element);)
            length++;
    } else {
        value_tidy(&value, arena);
        for (int64_t i = 0; i < value.size; i++)
            length += (value.text[i] & 0xC0) != 0x80;
    }
    return value_of_small(length, 0);
}

// The object or array that a string holds, or else the string.
static Value open_string(Value string, ValueKind kind, Trail *trail) {
    Value inside = string;
    if (embedded_parse(string, kind, trail->arena, &inside) == EMBEDDED_BROKEN) {
        trail->broken = string;
        return (Value){0};
    }
    return inside;
}

size_t steps_before_every_element(Steps steps) {
    size_t count = 0;
    while (count < steps.count && !steps.items[count].every_element)
        count++;
    return count;
}

static void gather(Value array, Steps steps, Trail *trail, bool *found_any);

// Appends what the steps lead to from one element, with a comma after it. A further [] appends all of its elements.
static void gather_from(Value element, Steps steps, Trail *trail, bool *found_any) {
    size_t plain = steps_before_every_element(steps);
    Value found = steps_find(element, (Steps){steps.items, plain}, trail);
    if (plain < steps.count) {
        gather(found, steps_after(steps, plain + 1), trail, found_any);
        return;
    }
    *found_any |= found.kind != VALUE_MISSING;
    write_unmended(&trail->arena->draft, found);
    bytes_push(&trail->arena->draft, ',');
}

// As under --each, null has no elements, and any other value that is no array is its own one element.
static void gather(Value array, Steps steps, Trail *trail, bool *found_any) {
    if (array.kind == VALUE_STRING)
        array = open_string(array, VALUE_ARRAY, trail);
    *found_any |= steps.count == 0 && array.kind != VALUE_MISSING;
    Value element;
    if (array.kind == VALUE_ARRAY) {
        for (Walk walk = walk_begin(array); walk_element(&walk, &element);)
            gather_from(element, steps, trail, found_any);
    } else if (!value_is_null(array)) {
        gather_from(array, steps, trail, found_any);
    }
}

static Value find_in_every_element(Value array, Steps steps, Trail *trail) {
    if (value_is_null(array) || (array.kind == VALUE_ARRAY && steps.count == 0))
        return array;
    Bytes *draft = &trail->arena->draft;
    size_t start = draft->size;
    bool found_any = false;
    bytes_push(draft, '[');
    gather(array, steps, trail, &found_any);
    bool is_empty = draft->size == start + 1;
    draft->size -= !is_empty;
    bytes_push(draft, ']');
    trail->elements_lack = !found_any;
    return value_of_json(arena_keep_draft(trail->arena, start));
}

static Value find_by_name(Value object, Steps steps, Trail *trail) {
    Value found = {0};
    for (size_t count = 1, most = steps_joinable(steps); count <= most && found.kind == VALUE_MISSING; count++)
        found = steps_find(walk_find_member(object, steps_key(steps, count)), steps_after(steps, count), trail);
    return found;
}

Value steps_find(Value value, Steps steps, Trail *trail) {
    if (steps.count == 0 || value.kind == VALUE_MISSING)
        return value;
    const PathStep *step = &steps.items[0];
    if (step->every_element)
        return trail ? find_in_every_element(value, steps_after(steps, 1), trail) : (Value){0};
    Value container = value;
    if (value.kind == VALUE_STRING && trail)
        container = open_string(value, step->name.data ? VALUE_OBJECT : VALUE_ARRAY, trail);
    if (!step->name.data)
        return steps_find(walk_find_element(container, step->index), steps_after(steps, 1), trail);
    Value found = find_by_name(container, steps, trail);
    return found.kind == VALUE_MISSING && trail && steps_ask_length(steps, value) ? length_of(value, trail->arena)
                                                                                  : found;
}
