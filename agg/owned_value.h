// A copy of one tidy or deferred value that outlives its record. Null when zeroed.
#pragma once

#include "base/codec.h"
#include "json/value.h"

// A computed number, or a text no longer than one, lies inline. Memory taken for a longer text serves all later values.
typedef struct {
    union {
        char near[sizeof(Decimal)];
        struct {
            char *data;
            size_t capacity;
        } far;
    };
    uint64_t kind : 8, is_far : 8, size : 48;
} OwnedValue;

void owned_set(OwnedValue *owned, Value value);

// Borrows until the next change. Its text lacks TEXT_PADDING, so it will do for comparing and for owned_set only.
Value owned_peek(const OwnedValue *owned);

// A copy that is fit for any use.
Value owned_copy(const OwnedValue *owned, Arena *arena);

void owned_save(const OwnedValue *owned, Bytes *out);
void owned_load(OwnedValue *owned, Decoder *in);
void owned_release(OwnedValue *owned);
