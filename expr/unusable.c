#include "expr/unusable.h"

#include "base/message.h"
#include "json/write.h"

const char *describe_fault(Arena *arena, const char *subject, Text value, const char *why) {
    Excerpt shown = excerpt(value);
    const char *parts[] = {subject, ": ", shown.text, " ", why};
    size_t start = arena->draft.size;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        bytes_append_string(&arena->draft, parts[i]);
    return arena_keep_draft(arena, start).data;
}

// At least as much of its JSON as an excerpt shows.
static Text spell_start(Value value, Arena *arena) {
    // json_write() would make it null. An aggregate keeps no spelling of it.
    if (value.kind == VALUE_NAN)
        return value.size ? value_text(value) : text_of("NaN");
    if (value.kind > VALUE_STRING)
        return value_text(value);
    if (value.kind == VALUE_STRING) {
        value_tidy(&value, arena);
        value = value_of_text(VALUE_STRING, (Text){value.text, LESSER((size_t)value.size, sizeof(Excerpt))});
    }
    size_t start = arena->draft.size;
    json_write(&arena->draft, value);
    return arena_keep_draft(arena, start);
}

const char *describe_unusable(Arena *arena, const Expr *expr, Value value, const char *why) {
    return describe_fault(arena, excerpt(expr->spelling).text, spell_start(value, arena), why);
}
