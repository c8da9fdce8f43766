#include "agg/kept.h"

#include "json/write.h"

#include <stdlib.h>

static bool has_text(Value value) {
    return value.kind == VALUE_NUMERAL || value.kind >= VALUE_STRING;
}

static void keep_bytes(Kept *kept, const void *data, size_t size) {
    if (UNLIKELY(size > (kept->is_far ? kept->far.capacity : sizeof kept->near))) {
        kept_release(kept);
        kept->far.capacity = size + size / 4;
        kept->far.data = allocate(kept->far.capacity);
        kept->is_far = true;
    }
    if (size)
        memcpy(kept->is_far ? kept->far.data : kept->near, data, size);
    kept->size = size;
}

void kept_set(Kept *kept, Value value) {
    if (has_text(value)) {
        keep_bytes(kept, value.text, (size_t)value.size);
    } else if (value_is_computed(value)) {
        Decimal number = value_decimal(value);
        keep_bytes(kept, &number, sizeof number);
        value.kind = VALUE_BIG;
    }
    kept->kind = (uint64_t)value.kind;
}

Value kept_peek(const Kept *kept) {
    const void *data = kept->is_far ? kept->far.data : kept->near;
    if (kept->kind == VALUE_BIG)
        return (Value){.big = data, .kind = VALUE_BIG};
    return value_of_text(kept->kind, (Text){data, kept->size});
}

Value kept_copy(const Kept *kept, Arena *arena) {
    Value value = kept_peek(kept);
    if (has_text(value))
        return value_of_text(value.kind, arena_copy(arena, value_text(value)));
    if (value_is_computed(value))
        return value_of_decimal(value_decimal(value), arena);
    return value_is_null(value) ? NULL_VALUE : (Value){.kind = value.kind};
}

void kept_save(const Kept *kept, Bytes *out) {
    Arena arena = {0};
    Bytes json = {0};
    // NaN is written as null, but an output that computes with it can tell them apart.
    if (kept->kind == VALUE_NAN)
        bytes_append_string(&json, "NaN");
    else
        json_write(&json, kept_copy(kept, &arena));
    put_text(out, bytes_text(&json));
    bytes_free(&json);
    arena_free(&arena);
}

void kept_load(Kept *kept, Decoder *in) {
    Arena arena = {0};
    kept_set(kept, take_json(in, &arena));
    arena_free(&arena);
}

void kept_release(Kept *kept) {
    if (kept->is_far)
        free(kept->far.data);
}
