#include "json/canonical.h"

#include "json/plain.h"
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

static bool is_short_whole_number(Value value) {
    if (value.kind != VALUE_NUMERAL || value.size > DECIMAL_DIGITS)
        return false;
    bool digits_only = true;
    for (int64_t i = 0; i < value.size; i++)
        digits_only &= is_digit(value.text[i]);
    return digits_only;
}

void canonical_write(Bytes *out, Value value) {
    if (value.kind == VALUE_OBJECT)
        write_object(out, value);
    else if (value.kind == VALUE_ARRAY)
        write_array(out, value);
    else if (value.kind == VALUE_NUMERAL && !is_short_whole_number(value))
        decimal_write_canonical(out, value_text(value));
    else
        json_write(out, value);
}

Text canonical_text(Value value, Arena *arena) {
    if (value.flags & VALUE_QUOTED)
        return (Text){value.text - 1, (size_t)value.size + 2};
    if (is_short_whole_number(value))
        return value_text(value);
    size_t start = arena->draft.size;
    canonical_write(&arena->draft, value);
    return arena_keep_draft(arena, start);
}
