#include "json/byte_array.h"

#include "json/walk.h"

static bool read_byte(Value element, Arena *arena, int64_t *byte) {
    return element.kind == VALUE_NUMERAL && !value_to_number(&element, arena) &&
           decimal_to_integer(value_decimal(element), byte) && *byte >= INT8_MIN && *byte <= UINT8_MAX;
}

bool byte_array_read(Value value, Arena *arena, Text *out) {
    if (value.kind != VALUE_ARRAY)
        return false;
    size_t start = arena->draft.size;
    Value element;
    for (Walk walk = walk_begin(value); walk_element(&walk, &element);) {
        int64_t byte;
        if (!read_byte(element, arena, &byte)) {
            arena->draft.size = start;
            return false;
        }
        bytes_push(&arena->draft, (char)byte);
    }
    *out = arena_keep_draft(arena, start);
    return true;
}
