// The functions that decode what a log has wrapped up: JSON in a string, and text in an array of bytes.
#include "expr/families.h"

#include "base/utf8.h"
#include "json/byte_array.h"
#include "json/embedded.h"
#include "json/write.h"

static Value tidied(const Call *call, Value value) {
    if (!value_tidy(&value, call->scope->arena))
        unusable_argument(call, 0, NOT_UTF8);
    return value;
}

Value call_from_json(const Call *call) {
    Value string = call->arguments[0], value;
    Arena *arena = call->scope->arena;
    if (string.kind != VALUE_STRING)
        return string;
    Embedded found = embedded_parse(string, VALUE_OBJECT, arena, &value);
    if (found == EMBEDDED_PLAIN_TEXT)
        found = embedded_parse(string, VALUE_ARRAY, arena, &value);
    if (found != EMBEDDED_PLAIN_TEXT)
        return found == EMBEDDED_JSON ? tidied(call, value) : unusable_argument(call, 0, BROKEN_JSON);
    bool is_scalar = value_parse(value_text(string), arena, &value) && value.kind != VALUE_NAN;
    return is_scalar ? value : NULL_VALUE;
}

Value call_from_bytes(const Call *call) {
    Arena *arena = call->scope->arena;
    Text bytes;
    if (call->arguments[0].kind != VALUE_ARRAY)
        return as_text(call->arguments[0], call->expr->operands[0], call->scope);
    if (!byte_array_read(call->arguments[0], arena, &bytes))
        return unusable_argument(call, 0, "is not an array of bytes; give from_bytes() numbers from 0 to 255");
    if (utf8_valid(bytes.data, bytes.size))
        return value_of_text(VALUE_STRING, bytes);
    unusable_argument(call, 0, "is not valid UTF-8, so U+FFFD stands for what is wrong; have the source write UTF-8");
    size_t start = arena->draft.size;
    json_write_string(&arena->draft, bytes);
    return tidied(call, value_of_json(arena_keep_draft(arena, start)));
}
