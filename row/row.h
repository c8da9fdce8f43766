// A row: named values, and perhaps a mark. Whoever is handed a row borrows all of it for the call.
#pragma once

#include "job.h"

typedef struct {
    Text text;
    Text label; // `,"text":` as JSON has it, with TEXT_PADDING bytes after it
} FieldName;

// The values are tidy, and none is VALUE_MISSING or VALUE_NAN. The exception is a string that arrived as JSON, such as
// a key. That may stay raw, since it is already escaped as json_write() would escape it and need only be copied.
typedef struct {
    const FieldName *names;
    Value *values;
    size_t count;
    bool names_vary; // otherwise the names are the same in each row of the job, and last as long as the rows' maker
    RowMark mark;
} Row;

typedef void RowHandler(void *context, const Row *row);

FieldName field_name(Text text, Arena *arena);

// The value of a field from JSON that aggr has written. Its text is not looked at.
Value field_of_json(Text json);

// The value of a field from the result of an aggregate or an expression.
static inline Value field_of_value(Value value) {
    return UNLIKELY(value.kind == VALUE_NAN || value.kind == VALUE_MISSING) ? NULL_VALUE : value;
}

#define NO_FIELD SIZE_MAX

// The last field with this name, or NO_FIELD.
size_t row_index(const Row *row, Text name);

// The value of that field, or null. A row's mark counts as a field that is true.
Value row_find(const Row *row, Text name);

// Whether the row's mark takes the place of this field, since the two have one name.
static inline bool row_hides(const Row *row, size_t field) {
    return UNLIKELY(row->mark) && text_equal(row->names[field].text, text_of(mark_name(row->mark)));
}

// Appends the row as a JSON object, with its mark last.
void row_write_json(Bytes *out, const Row *row);

// Puts together rows whose names are known only when each is made. Empty when zeroed.
typedef struct {
    LIST(FieldName) names;
    LIST(Value) values;
    Arena arena;
    Row row;
} RowBuilder;

// Begins a row. The one before it is gone.
void builder_begin(RowBuilder *builder);

// The row borrows the name and the value.
void builder_add(RowBuilder *builder, FieldName name, Value value);

// Adds each member of a tidy object, which the row borrows.
void builder_add_members(RowBuilder *builder, Value object);

const Row *builder_row(RowBuilder *builder, RowMark mark);
void builder_free(RowBuilder *builder);
