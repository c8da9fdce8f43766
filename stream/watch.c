#include "stream/watch.h"

#include "base/report.h"
#include "base/table.h"
#include "json/plain.h"
#include "json/walk.h"
#include "json/write.h"

#include <ctype.h>
#include <stdlib.h>

enum { RECORDS_WATCHED = 10000, NAMES_LISTED = 8 };
// These bound the search for a key to offer.
enum { MOST_NAMES = 4096, LONGEST_NAME = 128, DEEPEST = 4, BYTES_SEARCHED = 4 << 20 };

struct Watch {
    const Job *job;
    LIST(const Expr *) unfound;
    uint64_t records;
    size_t bytes_searched;
    Pool pool;
    Table names; // the paths that the records do have, as they would be typed
    Bytes name;
};

Watch *watch_new(const Job *job) {
    Watch *watch = allocate(sizeof *watch);
    *watch = (Watch){.job = job, .pool = {.entry_size = sizeof(Entry)}, .names = {.pool = &watch->pool}};
    for (size_t i = 0; i < job->paths.bound.count; i++) {
        if (job->paths.bound.items[i]->path.step_count > 0)
            LIST_ADD(watch->unfound, job->paths.bound.items[i]);
    }
    if (watch->unfound.count > 0)
        return watch;
    free(watch);
    return NULL;
}

void watch_free(Watch *watch) {
    TABLE_EACH (Entry, name, &watch->names)
        pool_give_back(&watch->pool, name);
    table_abandon(&watch->names);
    pool_free(&watch->pool);
    bytes_free(&watch->name);
    free(watch->unfound.items);
    free(watch);
}

void watch_look(Watch *watch, Scope *scope, size_t levels) {
    size_t kept = 0;
    for (size_t i = 0; i < watch->unfound.count; i++) {
        const Expr *path = watch->unfound.items[i];
        Value value = path->levels_read == levels ? expr_peek_path(path, scope, scope->arena) : (Value){0};
        if (value.kind == VALUE_MISSING)
            watch->unfound.items[kept++] = path;
    }
    watch->unfound.count = kept;
}

static bool needs_quotes(Text key) {
    for (size_t i = 0; i < key.size; i++) {
        unsigned char byte = (unsigned char)key.data[i];
        if (byte < 0x80 && !isalnum(byte) && (!byte || !strchr("_@$.", byte)))
            return true;
    }
    return key.size == 0 || is_digit(key.data[0]);
}

static void gather_names(Watch *watch, Value value, int depth);

// The elements of an array go by the array's name, and by the name that an --each gives them.
static void gather_from_array(Watch *watch, Value array, int depth) {
    Value element = walk_find_element(array, 0);
    const Paths *paths = &watch->job->paths;
    if (paths->levels.count == 1)
        bytes_append_string(&watch->name, "[0]");
    gather_names(watch, element, depth);
    Bytes outer = watch->name;
    for (size_t i = 1; i < paths->levels.count; i++) {
        const PathLevel *level = &paths->levels.items[i];
        if (!level->name.data || !text_equal(level->array->spelling, (Text){outer.data, outer.size}))
            continue;
        watch->name = (Bytes){0};
        bytes_append(&watch->name, level->name.data, level->name.size);
        gather_names(watch, element, depth);
        bytes_free(&watch->name);
        watch->name = outer;
    }
}

static void gather_names(Watch *watch, Value value, int depth) {
    if (value.kind == VALUE_ARRAY && depth < DEEPEST)
        gather_from_array(watch, value, depth + 1);
    if (value.kind != VALUE_OBJECT)
        return;
    size_t prefix = watch->name.size;
    Value key, member;
    for (Walk walk = walk_begin(value); watch->names.count < MOST_NAMES && walk_member(&walk, &key, &member);) {
        if (key.size > LONGEST_NAME)
            continue;
        bool quoted = needs_quotes(value_text(key));
        watch->name.size = prefix;
        if (prefix > 0 || quoted)
            bytes_push(&watch->name, '.');
        if (quoted)
            json_write(&watch->name, key);
        else
            bytes_append(&watch->name, key.text, (size_t)key.size);
        Text name = bytes_text(&watch->name);
        table_find_or_add(&watch->names, name, table_hash(name));
        if (depth < DEEPEST)
            gather_names(watch, member, depth + 1);
    }
    watch->name.size = prefix;
}

void watch_record(Watch *watch, Value record) {
    watch->records++;
    if (watch->unfound.count == 0 || watch->bytes_searched > BYTES_SEARCHED)
        return;
    watch->bytes_searched += (size_t)record.size;
    watch->name.size = 0;
    gather_names(watch, record, 0);
}

bool watch_is_over(const Watch *watch) {
    return watch->unfound.count == 0 || watch->records >= RECORDS_WATCHED;
}

static Text last_part(Text name) {
    size_t start = name.size;
    while (start > 0 && name.data[start - 1] != '.')
        start--;
    return (Text){name.data + start, name.size - start};
}

static Text nearest_name(const Watch *watch, const Expr *path) {
    Text typed = path->spelling;
    size_t prefix = path->path.after_source ? LESSER(strlen("source."), typed.size) : typed.data[0] == '.';
    Suggestion whole = {.typed = {typed.data + prefix, typed.size - prefix}}, elsewhere = {.typed = last_part(typed)};
    Text holder = {0};
    TABLE_EACH (Entry, entry, &watch->names) {
        Text name = entry_key(entry), best = elsewhere.best;
        suggestion_offer(&whole, name);
        suggestion_offer(&elsewhere, last_part(name));
        if (elsewhere.best.data != best.data)
            holder = name;
    }
    // The right key at the wrong depth is a likelier slip than a name that is far off.
    return holder.data && (!whole.best.data || elsewhere.distance + 1 < whole.distance) ? holder : whole.best;
}

static void list_some_names(const Watch *watch, Bytes *warning) {
    size_t listed = 0;
    TABLE_EACH (Entry, name, &watch->names) {
        if (listed++ < NAMES_LISTED)
            bytes_format(warning, "%s %s", listed == 1 ? "; the records have other keys, such as" : ",",
                         excerpt(entry_key(name)).text);
    }
}

void watch_conclude(const Watch *watch, void (*warn)(void *context, const char *warning), void *context) {
    for (size_t i = 0; watch->records > 0 && i < watch->unfound.count; i++) {
        const Expr *path = watch->unfound.items[i];
        Bytes warning = {0};
        bytes_format(&warning, "no record%s has %s", watch_is_over(watch) ? " of the first 10,000" : "",
                     excerpt(path->spelling).text);
        Text nearest = nearest_name(watch, path);
        if (nearest.data)
            bytes_format(&warning, "; did you mean %s?", excerpt(nearest).text);
        else
            list_some_names(watch, &warning);
        warn(context, bytes_text(&warning).data);
        bytes_free(&warning);
    }
}
