// Raw values and untrusted text to tidy values.
#include "json/value.h"

#include "json/plain.h"
#include "json/syntax.h"
#include "json/write.h"

bool value_tidy(Value *value, Arena *arena) {
    if (!(value->flags & VALUE_RAW))
        return true;
    Text raw = value_text(*value);
    if (value->kind == VALUE_STRING && json_needs_no_escape(raw)) {
        value->flags = VALUE_QUOTED;
        return true;
    }
    Bytes *draft = &arena->draft;
    size_t start = draft->size;
    bool intact = value->kind == VALUE_STRING ? json_unescape(draft, raw) : json_write_compact(draft, raw);
    if (text_equal(raw, (Text){draft->data + start, draft->size - start})) {
        draft->size = start;
        value->flags = 0;
    } else {
        *value = value_of_text(value->kind, arena_keep_draft(arena, start));
    }
    return intact;
}

bool value_parse(Text json, Arena *arena, Value *out) {
    while (json.size > 0 && is_json_space(json.data[0]))
        json = (Text){json.data + 1, json.size - 1};
    while (json.size > 0 && is_json_space(json.data[json.size - 1]))
        json.size--;
    Syntax syntax;
    syntax_begin(&syntax, 0, 0, SYNTAX_CAPACITY);
    if (syntax_check(&syntax, json, true) != SYNTAX_COMPLETE || syntax.position != json.size)
        return false;
    *out = value_of_json(json);
    return value_tidy(out, arena);
}

Value take_json(Decoder *in, Arena *arena) {
    Text json = arena_copy(arena, take_text(in));
    Value value = NULL_VALUE;
    in->failed = in->failed || !value_parse(json, arena, &value);
    return in->failed ? NULL_VALUE : value;
}
