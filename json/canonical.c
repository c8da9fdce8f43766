#include "json/canonical.h"

#include "json/walk.h"
#include "json/write.h"

#include <stdlib.h>

typedef struct {
    Value name, value;
} Member;

static int compare_members(const void *left, const void *right) {
    const Member *a = left, *b = right;
    int order = text_compare(value_text(a->name), value_text(b->name));
    return order ? order : ORDER_OF(a->value.text, b->value.text);
}

static void write_object(Bytes *out, Value object) {
    Arena names = {0};
    LIST(Member) members = {0};
    Member member;
    for (Walk walk = walk_begin(object); walk_member(&walk, &member.name, &member.value);) {
        value_tidy(&member.name, &names);
        LIST_ADD(members, member);
    }
    if (members.count > 1)
        qsort(members.items, members.count, sizeof member, compare_members);
    bytes_push(out, '{');
    for (size_t i = 0; i < members.count; i++) {
        bool last = i + 1 == members.count;
        if (!last && text_equal(value_text(members.items[i].name), value_text(members.items[i + 1].name)))
            continue;
        json_write(out, members.items[i].name);
        bytes_push(out, ':');
        canonical_write(out, members.items[i].value);
        if (!last)
            bytes_push(out, ',');
    }
    bytes_push(out, '}');
    free(members.items);
    arena_free(&names);
}

static void write_array(Bytes *out, Value array) {
    bytes_push(out, '[');
    size_t start = out->size;
    Value element;
    for (Walk walk = walk_begin(array); walk_element(&walk, &element);) {
        if (out->size > start)
            bytes_push(out, ',');
        canonical_write(out, element);
    }
    bytes_push(out, ']');
}

void canonical_write(Bytes *out, Value value) {
    Text as_is = canonical_as_is(value);
    if (as_is.data)
        bytes_append(out, as_is.data, as_is.size);
    else if (value.kind == VALUE_OBJECT)
        write_object(out, value);
    else if (value.kind == VALUE_ARRAY)
        write_array(out, value);
    else if (value.kind == VALUE_NUMERAL)
        decimal_write_canonical(out, value_text(value));
    else
        json_write(out, value);
}

Text canonical_copy(Value value, Arena *arena) {
    size_t start = arena->draft.size;
    canonical_write(&arena->draft, value);
    return arena_keep_draft(arena, start);
}

bool value_equal(Value a, Value b, Arena *arena) {
    if (a.kind == VALUE_STRING || b.kind == VALUE_STRING)
        return a.kind == b.kind && text_equal(value_text(a), value_text(b));
    return text_equal(canonical_text(a, arena), canonical_text(b, arena));
}
