// The functions of text. They count in code points. Since their arguments are valid UTF-8, a search for bytes can only
// match whole characters; and a part of a string is returned without a copy.
#include "expr/families.h"

#include "base/utf8.h"
#include "time/zone.h"
#include "json/canonical.h"
#include "json/walk.h"
#include "json/write.h"

static Value string_between(const char *start, const char *end) {
    return value_of_text(VALUE_STRING, (Text){start, (size_t)(end - start)});
}

static const char *end_of(Text text) {
    return text.data + text.size;
}

static int64_t count_characters(Text text) {
    int64_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += (text.data[i] & 0xC0) != 0x80;
    return count;
}

static int64_t count_items(Text container) {
    int64_t count = 0;
    Value item;
    for (Walk walk = walk_begin(value_of_json(container)); walk_element(&walk, &item);)
        count++;
    return count;
}

Value call_to_string(const Call *call) {
    return call->arguments[0].kind == VALUE_NAN ? NULL_VALUE : as_string(call->arguments[0], call->scope->arena);
}

Value call_length(const Call *call) {
    Value value = call->arguments[0];
    Arena *arena = call->scope->arena;
    if (value.kind == VALUE_ARRAY)
        return value_of_small(count_items(value_text(value)), 0);
    if (value.kind == VALUE_OBJECT) // whose canonical form has each name once, followed by its value
        return value_of_small(count_items(canonical_text(value, arena)) / 2, 0);
    if (value.kind != VALUE_STRING && !value_is_number(value))
        return unusable_argument(call, 0, "has no length; give length() text, an array or an object");
    return value_of_small(count_characters(value_text(as_string(value, arena))), 0);
}

static Value change_case(const Call *call, uint32_t (*change)(uint32_t)) {
    Text text = text_argument(call, 0);
    Arena *arena = call->scope->arena;
    size_t start = arena->draft.size;
    for (const char *p = text.data; p < end_of(text);) {
        char *out = bytes_reserve(&arena->draft, 4);
        arena->draft.size += utf8_put(change(utf8_next(&p, end_of(text))), out);
    }
    return keep_draft(VALUE_STRING, arena, start);
}

Value call_lowercase(const Call *call) {
    return change_case(call, utf8_lowercase);
}

Value call_uppercase(const Call *call) {
    return change_case(call, utf8_uppercase);
}

Value call_trim(const Call *call) {
    Text text = text_argument(call, 0);
    const char *start = text.data, *end = text.data;
    for (const char *p = text.data; p < end_of(text);) {
        if (!utf8_is_blank(utf8_next(&p, end_of(text))))
            end = p;
        else if (start == end)
            start = end = p;
    }
    return string_between(start, end);
}

// A negative index counts from the end, and one that is outside the text stops at its edge.
static const char *character_at(Text text, int64_t index) {
    if (index < 0)
        index += count_characters(text);
    const char *p = text.data;
    for (; index > 0 && p < end_of(text); index--)
        utf8_next(&p, end_of(text));
    return p;
}

Value call_substring(const Call *call) {
    Text text = text_argument(call, 0);
    Value from = call->arguments[1], to = call->arguments[2];
    const char *start = character_at(text, from.coefficient);
    const char *end = to.kind == VALUE_MISSING ? end_of(text) : character_at(text, to.coefficient);
    return string_between(start, GREATER(start, end));
}

// NULL if `part` is not in the text at or after `from`. An empty part is nowhere.
static const char *search(Text text, const char *from, Text part) {
    return part.size ? memmem(from, (size_t)(end_of(text) - from), part.data, part.size) : NULL;
}

// An empty separator stands between every two characters.
static const char *next_separator(Text text, const char *from, Text separator) {
    if (separator.size > 0)
        return search(text, from, separator);
    utf8_next(&from, end_of(text));
    return from < end_of(text) ? from : NULL;
}

Value call_split(const Call *call) {
    Text text = text_argument(call, 0), separator = text_argument(call, 1);
    Bytes *draft = &call->scope->arena->draft;
    size_t start = draft->size;
    bytes_push(draft, '[');
    if (text.size > 0 || separator.size > 0) {
        const char *p = text.data;
        for (const char *found; (found = next_separator(text, p, separator)); p = found + separator.size) {
            json_write(draft, string_between(p, found));
            bytes_push(draft, ',');
        }
        json_write(draft, string_between(p, end_of(text)));
    }
    bytes_push(draft, ']');
    return keep_draft(VALUE_ARRAY, call->scope->arena, start);
}

Value report_too_long(const Call *call, size_t start) {
    call->scope->arena->draft.size = start;
    return unusable_argument(call, 0, "would grow past 256 MiB; cut it short first");
}

Value call_join(const Call *call) {
    Text separator = text_argument(call, 1);
    Arena *arena = call->scope->arena;
    size_t start = arena->draft.size, count = 0;
    Value element;
    for (Walk walk = walk_begin(call->arguments[0]); walk_element(&walk, &element); count++) {
        if (count > 0)
            bytes_append(&arena->draft, separator.data, separator.size);
        value_tidy(&element, arena);
        if (!value_is_null(element))
            write_as_text(&arena->draft, element);
        if (arena->draft.size - start > LONGEST_RESULT)
            return report_too_long(call, start);
    }
    return keep_draft(VALUE_STRING, arena, start);
}

static Value replace(const Call *call, bool all) {
    Text text = text_argument(call, 0), old = text_argument(call, 1), replacement = text_argument(call, 2);
    const char *p = text.data, *found = search(text, p, old);
    if (!found)
        return call->arguments[0];
    Bytes *draft = &call->scope->arena->draft;
    size_t start = draft->size;
    for (; found; found = all ? search(text, p, old) : NULL) {
        bytes_append(draft, p, (size_t)(found - p));
        bytes_append(draft, replacement.data, replacement.size);
        p = found + old.size;
        if (draft->size - start > LONGEST_RESULT)
            return report_too_long(call, start);
    }
    bytes_append(draft, p, (size_t)(end_of(text) - p));
    return keep_draft(VALUE_STRING, call->scope->arena, start);
}

Value call_replace(const Call *call) {
    return replace(call, false);
}

Value call_replace_all(const Call *call) {
    return replace(call, true);
}

Value call_starts_with(const Call *call) {
    Text text = text_argument(call, 0), prefix = text_argument(call, 1);
    return value_of_bool(text.size >= prefix.size && text_equal((Text){text.data, prefix.size}, prefix));
}

Value call_ends_with(const Call *call) {
    Text text = text_argument(call, 0), suffix = text_argument(call, 1);
    return value_of_bool(text.size >= suffix.size &&
                         text_equal((Text){end_of(text) - suffix.size, suffix.size}, suffix));
}

Value call_env(const Call *call) {
    Arena *arena = call->scope->arena;
    Text name = arena_copy(arena, text_argument(call, 0));
    const char *setting = strcspn(name.data, "=") == name.size ? zone_getenv(name.data) : NULL;
    if (!setting)
        return NULL_VALUE;
    Text text = arena_copy(arena, text_of(setting));
    if (utf8_valid(text.data, text.size))
        return value_of_text(VALUE_STRING, text);
    size_t start = arena->draft.size;
    json_write_string(&arena->draft, text);
    Value mended = value_of_json(arena_keep_draft(arena, start));
    value_tidy(&mended, arena);
    report_unusable(call->scope, call->expr, mended, NOT_UTF8);
    return mended;
}
