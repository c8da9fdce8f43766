// A copy of one tidy value that outlives its record. Null when zeroed.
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
} Kept;

void kept_set(Kept *kept, Value value);

// Borrows until the next change. Its text lacks TEXT_PADDING, so it will do for comparing and for kept_set only.
Value kept_peek(const Kept *kept);

// A copy that is fit for any use.
Value kept_copy(const Kept *kept, Arena *arena);

void kept_save(const Kept *kept, Bytes *out);
void kept_load(Kept *kept, Decoder *in);
void kept_release(Kept *kept);
