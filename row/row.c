#include "row/row.h"

#include "json/walk.h"
#include "json/write.h"

#include <stdlib.h>

enum { SHORT_LABEL = 32 };

FieldName field_name(Text text, Arena *arena) {
    size_t start = arena->draft.size;
    bytes_push(&arena->draft, ',');
    json_write_string(&arena->draft, text);
    bytes_push(&arena->draft, ':');
    return (FieldName){text, arena_keep_draft(arena, start)};
}

Value field_of_json(Text json) {
    if (json.data[0] == '"')
        return value_of_scanned(VALUE_STRING, VALUE_RAW, json.data + 1, json.data + json.size - 1);
    return value_of_text(value_of_json(json).kind, json);
}

size_t row_index(const Row *row, Text name) {
    for (size_t i = row->count; i > 0; i--) {
        if (text_equal(row->names[i - 1].text, name))
            return i - 1;
    }
    return NO_FIELD;
}

Value row_find(const Row *row, Text name) {
    if (UNLIKELY(row->mark) && text_equal(name, text_of(mark_name(row->mark))))
        return value_of_bool(true);
    size_t index = row_index(row, name);
    return index == NO_FIELD ? NULL_VALUE : row->values[index];
}

// A copy of a fixed size needs no call. It may run into the padding on both sides.
static inline void write_label(Bytes *out, Text label) {
    if (UNLIKELY(label.size > SHORT_LABEL)) {
        bytes_append(out, label.data, label.size);
        return;
    }
    memcpy(bytes_reserve(out, label.size), label.data, SHORT_LABEL);
    out->size += label.size;
}

void row_write_json(Bytes *out, const Row *row) {
    size_t start = out->size;
    for (size_t i = 0; i < row->count; i++) {
        if (row_hides(row, i))
            continue;
        write_label(out, row->names[i].label);
        Value value = row->values[i];
        if (value.kind == VALUE_STRING && value.flags & (VALUE_RAW | VALUE_QUOTED))
            bytes_append(out, value.text - 1, (size_t)value.size + 2);
        else
            json_write(out, value);
    }
    if (UNLIKELY(row->mark))
        bytes_format(out, ",\"%s\":true", mark_name(row->mark));
    // The brace takes the place of the first label's comma.
    if (UNLIKELY(out->size == start))
        bytes_push(out, ',');
    out->data[start] = '{';
    bytes_push(out, '}');
}

void builder_begin(RowBuilder *builder) {
    builder->names.count = builder->values.count = 0;
    if (builder->arena.used)
        arena_reset(&builder->arena);
}

void builder_add(RowBuilder *builder, FieldName name, Value value) {
    LIST_ADD(builder->names, name);
    LIST_ADD(builder->values, value);
}

void builder_add_members(RowBuilder *builder, Value object) {
    Value name, value;
    for (Walk walk = walk_begin(object); walk_member(&walk, &name, &value);) {
        value_tidy(&name, &builder->arena);
        builder_add(builder, field_name(value_text(name), &builder->arena), field_of_json(value_source(value)));
    }
}

const Row *builder_row(RowBuilder *builder, RowMark mark) {
    builder->row =
        (Row){builder->names.items, builder->values.items, builder->names.count, .names_vary = true, .mark = mark};
    return &builder->row;
}

void builder_free(RowBuilder *builder) {
    free(builder->names.items);
    free(builder->values.items);
    arena_free(&builder->arena);
}
