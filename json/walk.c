// The text is known to be valid, so this only counts brackets and quotes.
#include "json/walk.h"

#include "base/utf8.h"
#include "json/escape.h"
#include "json/plain.h"

static const char *skip_string(const char *p, const char *end) {
    p = skip_plain(p + 1, end);
    while (*p != '"')
        p = skip_plain(p + (*p == '\\' ? 2 : 1), end);
    return p + 1;
}

const char *walk_skip_value(const char *p, const char *end) {
    if (*p == '"')
        return skip_string(p, end);
    if (*p != '{' && *p != '[') {
        while (p < end && *p != ',' && *p != '}' && *p != ']' && *p > ' ')
            p++;
        return p;
    }
    size_t depth = 0;
    do {
        if (*p == '"') {
            p = skip_string(p, end);
            continue;
        }
        char bracket = (char)(*p++ | 0x20); // which folds [] onto {}
        depth += (size_t)((bracket == '{') - (bracket == '}'));
    } while (depth > 0);
    return p;
}

bool walk_element(Walk *walk, Value *element) {
    const char *p = walk->next;
    while (*p == ',' || *p == ':' || is_json_space(*p))
        p++;
    if (*p == ']' || *p == '}')
        return false;
    walk->next = walk_skip_value(p, walk->end);
    *element = value_of_json((Text){p, (size_t)(walk->next - p)});
    return true;
}

bool walk_member(Walk *walk, Value *name, Value *value) {
    return walk_element(walk, name) && walk_element(walk, value);
}

bool walk_name_is(Value string, Text name) {
    if (!(string.flags & VALUE_RAW) || !memchr(string.text, '\\', (size_t)string.size))
        return text_equal(value_text(string), name);
    const char *p = string.text, *end = p + string.size, *q = name.data, *name_end = q + name.size;
    while (p < end && q < name_end) {
        uint32_t character = json_next_character(&p, end);
        if (character == UTF8_INVALID || character != utf8_next(&q, name_end))
            return false;
    }
    return p == end && q == name_end;
}

Value walk_find_member(Value object, Text name) {
    Value found = {0}, key, value;
    if (object.kind == VALUE_OBJECT) {
        for (Walk walk = walk_begin(object); walk_member(&walk, &key, &value);) {
            if (walk_name_is(key, name))
                found = value;
        }
    }
    return found;
}

Value walk_find_element(Value array, int64_t index) {
    if (array.kind != VALUE_ARRAY)
        return (Value){0};
    Value element;
    if (index < 0) {
        for (Walk walk = walk_begin(array); walk_element(&walk, &element);)
            index++;
    }
    for (Walk walk = walk_begin(array); index >= 0 && walk_element(&walk, &element); index--) {
        if (index == 0)
            return element;
    }
    return (Value){0};
}
