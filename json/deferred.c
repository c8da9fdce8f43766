#include "json/deferred.h"

#include "base/table.h"
#include "json/write.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    atomic_size_t holders;
    size_t size;
    char json[];
} Part;

typedef struct {
    atomic_size_t holders;
    DeferredMaker *make;
    const void *plan;
    size_t count;
    Part *parts[];
} Deferred;

typedef struct {
    Entry entry; // its key is the Value that was copied
    Part *part;  // NULL if that has invalid UTF-8
} Copy;

struct Deferrals {
    Pool pool;
    Table copies;
    LIST(Value) values;
    Arena scratch;
};

static void release_part(Part *part) {
    if (part && atomic_fetch_sub(&part->holders, 1) == 1)
        free(part);
}

static Part *new_part(Value value, Arena *scratch) {
    arena_reset(scratch);
    write_unmended(&scratch->draft, value);
    Text json = arena_keep_draft(scratch, 0);
    if (!value_tidy(&value, scratch))
        return NULL;
    Part *part = allocate(sizeof *part + json.size);
    *part = (Part){1, json.size};
    memcpy(part->json, json.data, json.size);
    return part;
}

static Part *part_for(Deferrals *deferrals, Value value) {
    Text key = {(const char *)&value, sizeof value};
    Copy *copy = table_find(&deferrals->copies, key, table_hash(key));
    if (!copy) {
        copy = table_add(&deferrals->copies, key, table_hash(key));
        copy->part = new_part(value, &deferrals->scratch);
    }
    return copy->part;
}

bool defer_value(Deferrals **deferrals, DeferredMaker *make, const void *plan, const Value *parts, size_t count,
                 Value *out) {
    if (!*deferrals) {
        *deferrals = allocate(sizeof **deferrals);
        **deferrals = (Deferrals){.pool.entry_size = sizeof(Copy), .copies.pool = &(*deferrals)->pool};
    }
    Deferred *deferred = allocate(sizeof *deferred + count * sizeof(Part *));
    *deferred = (Deferred){1, make, plan, 0};
    *out = (Value){.text = (const char *)deferred, .kind = VALUE_DEFERRED};
    LIST_ADD((*deferrals)->values, *out);
    for (Part *part; deferred->count < count && (part = part_for(*deferrals, parts[deferred->count]));) {
        part->holders++;
        deferred->parts[deferred->count++] = part;
    }
    return deferred->count == count;
}

static bool is_worth_keeping(const Copy *copy, const Arena *arena) {
    Value source;
    memcpy(&source, entry_key(&copy->entry).data, sizeof source);
    return source.kind >= VALUE_STRING && source.size >= SMALLEST_WORTH_SHARING && !arena_holds(arena, source.text);
}

// Without an arena, no part stays.
static void forget_parts(Deferrals *deferrals, const Arena *arena) {
    TABLE_EACH (Copy, copy, &deferrals->copies) {
        if (arena && is_worth_keeping(copy, arena))
            continue;
        release_part(copy->part);
        table_remove(&deferrals->copies, copy);
        pool_give_back(&deferrals->pool, copy);
    }
}

void deferrals_forget_parts(Deferrals *deferrals) {
    if (deferrals)
        forget_parts(deferrals, NULL);
}

void deferrals_trim(Deferrals *deferrals, const Arena *arena) {
    if (!deferrals)
        return;
    while (deferrals->values.count > 0)
        deferred_release(deferrals->values.items[--deferrals->values.count]);
    forget_parts(deferrals, arena);
}

void deferrals_free(Deferrals *deferrals) {
    if (!deferrals)
        return;
    deferrals_trim(deferrals, NULL);
    table_abandon(&deferrals->copies);
    pool_free(&deferrals->pool);
    arena_free(&deferrals->scratch);
    free(deferrals->values.items);
    free(deferrals);
}

void deferred_hold(Value value) {
    ((Deferred *)value.text)->holders++;
}

void deferred_release(Value value) {
    Deferred *deferred = (Deferred *)value.text;
    if (atomic_fetch_sub(&deferred->holders, 1) > 1)
        return;
    for (size_t i = 0; i < deferred->count; i++)
        release_part(deferred->parts[i]);
    free(deferred);
}

Value deferred_make(Value value, Arena *arena) {
    const Deferred *deferred = (const Deferred *)value.text;
    Value *parts = arena_allocate(arena, deferred->count * sizeof *parts);
    for (size_t i = 0; i < deferred->count; i++)
        parts[i] = value_of_json(arena_copy(arena, (Text){deferred->parts[i]->json, deferred->parts[i]->size}));
    Value made = deferred->make(deferred->plan, parts, arena);
    value_tidy(&made, arena);
    return made;
}
