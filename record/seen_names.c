#include "record/seen_names.h"

#include "base/message.h"
#include "base/suggestion.h"
#include "expr/retype.h"
#include "json/embedded.h"
#include "json/plain.h"
#include "json/walk.h"
#include "json/write.h"

enum { MOST_NAMES = 4096, LONGEST_NAME = 128, DEEPEST = 4, BYTES_SEARCHED = 4 << 20, NAMES_LISTED = 8 };

void seen_names_init(SeenNames *seen, const Paths *paths) {
    *seen = (SeenNames){.paths = paths, .pool = {.entry_size = sizeof(Entry)}, .names = {.pool = &seen->pool}};
}

void seen_names_free(SeenNames *seen) {
    TABLE_EACH (Entry, name, &seen->names)
        pool_give_back(&seen->pool, name);
    table_abandon(&seen->names);
    pool_free(&seen->pool);
    bytes_free(&seen->name);
    arena_free(&seen->strings);
}

static void gather_names(SeenNames *seen, Value value, int depth);

// The elements of an array go by the array's name, and by the name that an --each gives them.
static void gather_from_array(SeenNames *seen, Value array, int depth) {
    Value element = walk_find_element(array, 0);
    const Paths *paths = seen->paths;
    if (paths->levels.count == 1)
        bytes_append_string(&seen->name, "[]");
    gather_names(seen, element, depth);
    Bytes outer = seen->name;
    for (size_t i = 1; i < paths->levels.count; i++) {
        const PathLevel *level = &paths->levels.items[i];
        if (!level->name.data || !text_equal(level->array->spelling, (Text){outer.data, outer.size}))
            continue;
        seen->name = (Bytes){0};
        bytes_append(&seen->name, level->name.data, level->name.size);
        gather_names(seen, element, depth);
        bytes_free(&seen->name);
        seen->name = outer;
    }
}

static void gather_names(SeenNames *seen, Value value, int depth) {
    // A path goes on into a string that holds an object.
    if (value.kind == VALUE_STRING && embedded_parse(value, VALUE_OBJECT, &seen->strings, &value) != EMBEDDED_JSON)
        return;
    if (value.kind == VALUE_ARRAY && depth < DEEPEST)
        gather_from_array(seen, value, depth + 1);
    if (value.kind != VALUE_OBJECT)
        return;
    size_t prefix = seen->name.size;
    Value key, member;
    for (Walk walk = walk_begin(value); seen->names.count < MOST_NAMES && walk_member(&walk, &key, &member);) {
        if (key.size > LONGEST_NAME)
            continue;
        bool quoted = !is_dotted_name(value_text(key));
        seen->name.size = prefix;
        if (prefix > 0 || quoted)
            bytes_push(&seen->name, '.');
        if (quoted)
            json_write(&seen->name, key);
        else
            bytes_append(&seen->name, key.text, (size_t)key.size);
        Text name = bytes_text(&seen->name);
        table_find_or_add(&seen->names, name, table_hash(name));
        if (depth < DEEPEST)
            gather_names(seen, member, depth + 1);
    }
    seen->name.size = prefix;
}

void seen_names_add(SeenNames *seen, Value record) {
    if (seen->bytes_searched > BYTES_SEARCHED)
        return;
    seen->bytes_searched += (size_t)record.size;
    seen->name.size = 0;
    gather_names(seen, record, 0);
    arena_reset(&seen->strings);
}

// The end of a name, with as many parts as the typed one has.
static Text ending_like(Text name, Text typed) {
    size_t start = name.size, dots = text_count(typed, '.');
    while (start > 0 && (name.data[start - 1] != '.' || dots-- > 0))
        start--;
    return (Text){name.data + start, name.size - start};
}

static Text last_part(Text name) {
    return ending_like(name, text_of(""));
}

static Text as_typed(const Expr *path) {
    Text typed = path->spelling;
    size_t prefix = path->path.after_source ? LESSER(strlen("source."), typed.size) : typed.data[0] == '.';
    return (Text){typed.data + prefix, typed.size - prefix};
}

// Whoever writes both `user` and `users` knows that they are two fields.
static bool is_read_by_job(const SeenNames *seen, Text name) {
    for (size_t i = 0; i < seen->paths->bound.count; i++) {
        if (text_equal(as_typed(seen->paths->bound.items[i]), name))
            return true;
    }
    return false;
}

// `city` for `ship.city` is a slip. `error.code` beside `http.code` may be one, but may as well be a field that is
// rare.
NearestName seen_names_nearest(const SeenNames *seen, const Expr *path) {
    Text typed = as_typed(path), deeper = {0}, elsewhere = {0};
    Suggestion whole = {.typed = typed}, last = {.typed = last_part(typed)};
    TABLE_EACH (Entry, entry, &seen->names) {
        Text name = entry_key(entry), best = last.best;
        suggestion_offer(&whole, name);
        suggestion_offer(&last, last_part(name));
        if (last.best.data != best.data)
            elsewhere = name;
        if (!deeper.data && text_equal(ending_like(name, typed), typed))
            deeper = name;
    }
    Text slip = whole.best.data ? whole.best : deeper;
    return slip.data ? (NearestName){slip, !is_read_by_job(seen, slip)} : (NearestName){elsewhere, false};
}

void seen_names_list(const SeenNames *seen, Bytes *out) {
    size_t listed = 0;
    TABLE_EACH (Entry, name, &seen->names) {
        if (listed++ < NAMES_LISTED)
            bytes_format(out, "%s %s", listed == 1 ? "; the records have other keys, such as" : ",",
                         excerpt(entry_key(name)).text);
    }
}
