// The functions that take objects apart and put them together. Members keep their order. A name that occurs twice has
// its first place and its last value.
#include "expr/families.h"

#include "json/walk.h"
#include "json/write.h"

#include <stdlib.h>

typedef struct {
    Value name;  // a tidy string
    Value value; // VALUE_MISSING once an earlier member of this name has taken it over
} Member;

typedef LIST(Member) Members;

static int compare_names_then_places(const void *left, const void *right) {
    const Member *a = *(Member *const *)left, *b = *(Member *const *)right;
    return text_compare(value_text(a->name), value_text(b->name)) ?: ORDER_OF(a, b);
}

static void merge_repeated_names(Members *members, Arena *arena) {
    if (members->count < 2)
        return;
    Member **sorted = arena_allocate(arena, members->count * sizeof(Member *));
    for (size_t i = 0; i < members->count; i++)
        sorted[i] = &members->items[i];
    qsort(sorted, members->count, sizeof(Member *), compare_names_then_places);
    for (size_t i = members->count - 1; i > 0; i--) {
        if (text_equal(value_text(sorted[i - 1]->name), value_text(sorted[i]->name))) {
            sorted[i - 1]->value = sorted[i]->value;
            sorted[i]->value = (Value){0};
        }
    }
}

// What is written around the name and the value of each member.
typedef struct {
    ValueKind kind;
    const char *before_name, *before_value, *after; // before_value is NULL to leave the values out
} Layout;

// Frees the list.
static Value write_members(Members members, const Layout *layout, Arena *arena) {
    merge_repeated_names(&members, arena);
    Bytes *draft = &arena->draft;
    size_t start = draft->size;
    bytes_push(draft, layout->kind == VALUE_ARRAY ? '[' : '{');
    for (size_t i = 0; i < members.count; i++) {
        if (members.items[i].value.kind == VALUE_MISSING)
            continue;
        if (i > 0)
            bytes_push(draft, ',');
        bytes_append_string(draft, layout->before_name);
        json_write(draft, members.items[i].name);
        if (layout->before_value) {
            bytes_append_string(draft, layout->before_value);
            json_write(draft, members.items[i].value);
        }
        bytes_append_string(draft, layout->after);
    }
    bytes_push(draft, layout->kind == VALUE_ARRAY ? ']' : '}');
    free(members.items);
    return keep_draft(layout->kind, arena, start);
}

static Value list_members(const Call *call, const Layout *layout) {
    Value object = call->arguments[0];
    if (object.kind == VALUE_STRING && object.size > 0 && object.text[0] == '{')
        return unusable_argument(call, 0, "is a string, not an object; from_json() reads the JSON in it");
    if (object.kind != VALUE_OBJECT)
        return unusable_argument(call, 0, "is not an object");
    Members members = {0};
    Member member;
    for (Walk walk = walk_begin(object); walk_member(&walk, &member.name, &member.value);) {
        value_tidy(&member.name, call->scope->arena);
        LIST_ADD(members, member);
    }
    return write_members(members, layout, call->scope->arena);
}

Value call_keys(const Call *call) {
    return list_members(call, &(Layout){VALUE_ARRAY, "", NULL, ""});
}

Value call_entries(const Call *call) {
    return list_members(call, &(Layout){VALUE_ARRAY, "{\"key\":", ",\"value\":", "}"});
}

// The first of these members that is not null, or else null.
static Value first_present(Value entry, const char *const names[], size_t count) {
    for (size_t i = 0; i < count; i++) {
        Value found = walk_find_member(entry, text_of(names[i]));
        if (!value_is_null(found))
            return found;
    }
    return NULL_VALUE;
}

Value call_from_entries(const Call *call) {
    static const char *const NAMES[] = {"key", "Key", "name", "Name"}, *const VALUES[] = {"value", "Value"};
    Arena *arena = call->scope->arena;
    Members members = {0};
    Value entry;
    for (Walk walk = walk_begin(call->arguments[0]); walk_element(&walk, &entry);) {
        Value name = first_present(entry, NAMES, COUNT_OF(NAMES));
        if (value_is_null(name) || name.kind > VALUE_STRING) {
            free(members.items);
            return unusable_argument(call, 0, "has an element that is no entry such as {\"key\":\"a\",\"value\":1}");
        }
        value_tidy(&name, arena);
        LIST_ADD(members, (Member){as_string(name, arena), first_present(entry, VALUES, COUNT_OF(VALUES))});
    }
    return write_members(members, &(Layout){VALUE_OBJECT, "", ":", ""}, arena);
}
