// The bytes never leave the process, so a value is packed as the word with its kind, flags and size, and then whatever
// its other word holds or points to.
#include "json/packed_value.h"

#include "json/deferred.h"

static bool has_text(Value value) {
    return value.kind == VALUE_NUMERAL || value.kind >= VALUE_STRING;
}

// How many bytes on each side of a value's text belong to it.
static size_t quotes_of(Value value) {
    return value.kind == VALUE_STRING && value.flags & (VALUE_RAW | VALUE_QUOTED);
}

void pack_value(Bytes *out, Value value) {
    if (UNLIKELY(value.kind == VALUE_DEFERRED)) {
        Arena arena = {0};
        pack_value(out, deferred_make(value, &arena));
        arena_free(&arena);
        return;
    }
    bytes_append(out, &value.packed, sizeof value.packed);
    if (value.kind == VALUE_SMALL)
        bytes_append(out, &value.coefficient, sizeof value.coefficient);
    else if (value.kind == VALUE_BIG)
        bytes_append(out, value.big, sizeof *value.big);
    else if (has_text(value))
        bytes_append(out, value.text - quotes_of(value), (size_t)value.size + 2 * quotes_of(value));
}

static inline void *take(const char **cursor, void *into, size_t size) {
    *cursor += size;
    return memcpy(into, *cursor - size, size);
}

Value unpack_value(const char **cursor, Arena *arena) {
    Value value = {0};
    take(cursor, &value.packed, sizeof value.packed);
    if (value.kind == VALUE_SMALL) {
        take(cursor, &value.coefficient, sizeof value.coefficient);
    } else if (value.kind == VALUE_BIG) {
        value.big = take(cursor, arena_allocate(arena, sizeof(Decimal)), sizeof(Decimal));
    } else if (has_text(value)) {
        value.text = *cursor + quotes_of(value);
        *cursor += (size_t)value.size + 2 * quotes_of(value);
    }
    return value;
}
