#include "group.h"

#include "json/canonical.h"
#include "json/syntax.h"

static Text write_key(const Value *values, size_t count, Arena *arena) {
    size_t start = arena->draft.size;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            bytes_push(&arena->draft, ',');
        canonical_write(&arena->draft, values[i]);
    }
    return arena_keep_draft(arena, start);
}

// A few values that are canonical as they stand, which most are, go straight to their place.
Text group_key(const Value *values, size_t count, Arena *arena) {
    static const char nothing[TEXT_PADDING];
    Text parts[8];
    if (count <= 1)
        return count ? canonical_text(values[0], arena) : (Text){nothing, 0};
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == COUNT_OF(parts) || !(parts[i] = canonical_as_is(values[i])).data)
            return write_key(values, count, arena);
        size += parts[i].size + 1;
    }
    char *key = arena_allocate(arena, size), *next = key;
    for (size_t i = 0; i < count; i++) {
        memcpy(next, parts[i].data, parts[i].size);
        next += parts[i].size;
        *next++ = ',';
    }
    return (Text){key, size - 1};
}

Pool buffer_pool(const Job *job, size_t extra) {
    return (Pool){.entry_size = sizeof(Buffer) + job->states_size + extra};
}

void buffer_merge_counts(Buffer *into, const Buffer *from) {
    if (from->records == 0)
        return;
    into->first = into->records ? LESSER(into->first, from->first) : from->first;
    into->records = LESSER(into->records + from->records, MAX_COUNT);
}

void buffer_merge(const Job *job, Buffer *into, const Buffer *from) {
    if (from->records == 0)
        return;
    buffer_merge_counts(into, from);
    for (size_t i = 0; i < job->stores.count; i++) {
        const Store *store = &job->stores.items[i];
        store->accumulator->merge(into->states + store->offset, from->states + store->offset);
    }
}

Buffer *buffer_copy(const Job *job, Pool *pool, const Buffer *buffer) {
    Buffer *copy = pool_take(pool, buffer_key(buffer));
    buffer_merge(job, copy, buffer);
    return copy;
}

static void release_states(const Job *job, Buffer *buffer) {
    for (size_t i = 0; i < job->stores.count; i++) {
        const Store *store = &job->stores.items[i];
        if (store->accumulator->release)
            store->accumulator->release(buffer->states + store->offset);
    }
}

void buffer_empty(const Job *job, Buffer *buffer) {
    release_states(job, buffer);
    memset(buffer->states, 0, job->states_size);
    buffer->records = 0;
}

void buffer_free(const Job *job, Pool *pool, Buffer *buffer) {
    release_states(job, buffer);
    buffer->records = 0; // a walk over the pool passes it by
    pool_give_back(pool, buffer);
}

void buffer_save(const Job *job, const Buffer *buffer, Bytes *out) {
    put_text(out, buffer_key(buffer));
    put_unsigned(out, buffer->records);
    put_unsigned(out, buffer->first);
    for (size_t i = 0; i < job->stores.count; i++) {
        const Store *store = &job->stores.items[i];
        store->accumulator->save(buffer->states + store->offset, out);
    }
}

// Keys are copied into rows as they are, so a loaded one must be exactly what group_key could have made.
static bool is_key(Text key, size_t count) {
    Arena arena = {0};
    size_t at = 0;
    bool valid = true;
    for (size_t i = 0; valid && i < count; i++) {
        valid = i == 0 || (at < key.size && key.data[at++] == ',');
        Syntax syntax;
        syntax_begin(&syntax, 0, 0, SYNTAX_CAPACITY);
        valid = valid && at < key.size && key.data[at] > ' ' &&
                syntax_check(&syntax, (Text){key.data + at, key.size - at}, true) == SYNTAX_COMPLETE;
        Text json = {key.data + at, syntax.position};
        valid = valid && text_equal(json, canonical_text(value_of_json(json), &arena));
        at += json.size;
    }
    arena_free(&arena);
    return valid && at == key.size;
}

Text group_take_key(const Job *job, Decoder *in) {
    Text key = take_text(in);
    in->failed |= !is_key(key, job->keys.count);
    return key;
}

Buffer *buffer_load(const Job *job, Pool *pool, Decoder *in) {
    Buffer *buffer = pool_take(pool, group_take_key(job, in));
    buffer->records = take_at_most(in, MAX_COUNT);
    buffer->first = take_ordinal(in);
    for (size_t i = 0; i < job->stores.count && !in->failed; i++) {
        const Store *store = &job->stores.items[i];
        store->accumulator->load(buffer->states + store->offset, in);
    }
    if (!in->failed)
        return buffer;
    buffer_free(job, pool, buffer);
    return NULL;
}
