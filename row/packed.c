#include "row/packed.h"

void pack_row(PackedRows *rows, const Row *row) {
    Bytes *out = &rows->bytes;
    rows->row.names_vary = row->names_vary;
    bytes_push(out, (char)row->mark);
    if (row->names_vary) {
        bytes_append(out, &row->count, sizeof row->count);
    } else {
        rows->row.names = row->names;
        rows->row.count = row->count;
    }
    for (size_t i = 0; i < row->count; i++) {
        if (row->names_vary)
            pack_value(out, value_of_text(VALUE_STRING, row->names[i].text));
        pack_value(out, row->values[i]);
    }
}

const Row *unpack_row(PackedRows *rows, const char **cursor) {
    RowBuilder *builder = &rows->builder;
    Row *row = &rows->row;
    builder_begin(builder);
    row->mark = (RowMark)(*cursor)++[0];
    if (row->names_vary) {
        memcpy(&row->count, *cursor, sizeof row->count);
        *cursor += sizeof row->count;
    }
    for (size_t i = 0; i < row->count; i++) {
        if (row->names_vary)
            LIST_ADD(builder->names, field_name(value_text(unpack_value(cursor, &builder->arena)), &builder->arena));
        LIST_ADD(builder->values, unpack_value(cursor, &builder->arena));
    }
    if (row->names_vary)
        row->names = builder->names.items;
    row->values = builder->values.items;
    return row;
}

void packed_rows_free(PackedRows *rows) {
    bytes_free(&rows->bytes);
    builder_free(&rows->builder);
}
