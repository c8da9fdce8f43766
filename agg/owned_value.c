#include "agg/owned_value.h"

#include "json/deferred.h"
#include "json/write.h"

#include <stdlib.h>

static bool has_text(Value value) {
    return value.kind == VALUE_NUMERAL || value.kind >= VALUE_STRING;
}

static void keep_bytes(OwnedValue *owned, const void *data, size_t size) {
    if (UNLIKELY(size > (owned->is_far ? owned->far.capacity : sizeof owned->near))) {
        owned_release(owned);
        owned->far.capacity = size + size / 4;
        owned->far.data = allocate(owned->far.capacity);
        owned->is_far = true;
    }
    if (size)
        memcpy(owned->is_far ? owned->far.data : owned->near, data, size);
    owned->size = size;
}

static void keep_deferred(OwnedValue *owned, Value value) {
    deferred_hold(value);
    owned_release(owned);
    *owned = (OwnedValue){.far.data = (char *)value.text, .kind = VALUE_DEFERRED, .is_far = true};
}

void owned_set(OwnedValue *owned, Value value) {
    if (UNLIKELY(value.kind == VALUE_DEFERRED)) {
        keep_deferred(owned, value);
        return;
    }
    if (UNLIKELY(owned->kind == VALUE_DEFERRED)) {
        owned_release(owned);
        *owned = (OwnedValue){0};
    }
    if (has_text(value)) {
        keep_bytes(owned, value.text, (size_t)value.size);
    } else if (value_is_computed(value)) {
        Decimal number = value_decimal(value);
        keep_bytes(owned, &number, sizeof number);
        value.kind = VALUE_BIG;
    }
    owned->kind = (uint64_t)value.kind;
}

Value owned_peek(const OwnedValue *owned) {
    const void *data = owned->is_far ? owned->far.data : owned->near;
    if (owned->kind == VALUE_BIG)
        return (Value){.big = data, .kind = VALUE_BIG};
    return value_of_text(owned->kind, (Text){data, owned->size});
}

Value owned_copy(const OwnedValue *owned, Arena *arena) {
    Value value = owned_peek(owned);
    if (value.kind == VALUE_DEFERRED)
        return deferred_make(value, arena);
    if (has_text(value))
        return value_of_text(value.kind, arena_copy(arena, value_text(value)));
    if (value_is_computed(value))
        return value_of_decimal(value_decimal(value), arena);
    return value_is_null(value) ? NULL_VALUE : (Value){.kind = value.kind};
}

// JSON would not say that a number is inexact, nor hold all of its digits. It is saved as this byte and a decimal.
enum { INEXACT_NUMBER = '~' };

void owned_save(const OwnedValue *owned, Bytes *out) {
    Arena arena = {0};
    Bytes saved = {0};
    Value value = owned_copy(owned, &arena);
    if (value.kind == VALUE_NAN) { // It is written as null, but an output that computes with it can tell them apart.
        bytes_append_string(&saved, "NaN");
    } else if (value.kind == VALUE_BIG && value.big->accuracy != DECIMAL_EXACT) {
        bytes_push(&saved, INEXACT_NUMBER);
        decimal_save(&saved, *value.big);
    } else {
        json_write(&saved, value);
    }
    put_text(out, bytes_text(&saved));
    bytes_free(&saved);
    arena_free(&arena);
}

void owned_load(OwnedValue *owned, Decoder *in) {
    Arena arena = {0};
    Decoder ahead = *in;
    Text saved = take_text(&ahead);
    if (saved.size > 0 && saved.data[0] == INEXACT_NUMBER) {
        Decoder number = {.next = saved.data + 1, .end = saved.data + saved.size};
        owned_set(owned, value_of_decimal(decimal_load(&number), &arena));
        *in = ahead;
        in->failed |= number.failed || number.next != number.end;
    } else {
        owned_set(owned, take_json(in, &arena));
    }
    arena_free(&arena);
}

void owned_release(OwnedValue *owned) {
    if (owned->kind == VALUE_DEFERRED)
        deferred_release(owned_peek(owned));
    else if (owned->is_far)
        free(owned->far.data);
}
