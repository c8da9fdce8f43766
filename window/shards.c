#include "window/shards.h"

#include "base/parallel.h"
#include "json/measure.h"

#include <stdlib.h>

enum {
    CACHE_LINE = 64,
    RECORDS_AT_ONCE = 32,       // their misses of the cache overlap
    MOST_COPIED = 256 << 10,    // bytes for one load
    BUFFERS_IN_A_PART = 1 << 14 // for threads that list or free them
};

typedef struct {
    const Record *record;
    uint64_t ordinal;
} Queued;

typedef LIST(Queued) Queue;

typedef struct {
    LIST(RecordRun) runs; // until they are dealt
    pthread_mutex_t dealing;
    Queue queues[MOST_THREADS]; // one for each shard
    Instant time;
    Arena copies;
} Load;

struct Shard {
    Pool pool; // its entries are numbered in the order of their first records, since none is freed on its own
    Table table;
    uint64_t folded, claimed; // in loads; they differ while a thread is folding
    char gap[CACHE_LINE];     // so that two cores never write to one line
};

// An argument of min, max or the like. They complain only of values of different kinds, so while all values so far have
// been of one kind, no record can draw a complaint.
typedef struct {
    size_t index;
    MeasureKind kind;
} OrderedArgument;

struct Shards {
    const Job *job;
    size_t count;
    // The sender's
    LIST(OrderedArgument) ordered;
    uint64_t last_ordinal; // of the records whose kinds have been looked at
    bool may_complain;
    bool settled; // no shard has work, so the lock need not be asked
    Load *open;   // NULL if nothing has been queued since the last load was shipped

    pthread_mutex_t lock; // guards `shipped`, and each shard's `folded` and `claimed`
    pthread_cond_t shard_done;
    uint64_t shipped;
    Shard shards[MOST_THREADS];
    Load loads[MOST_LOADS + 1]; // by their number, modulo the size
};

Shards *shards_new(const Job *job) {
    if (job_has_trigger(job) || job->merge || job->describe || job->timelines.count > 0)
        return NULL;
    Shards *shards = allocate_zeroed(1, sizeof *shards);
    shards->job = job;
    shards->count = job->keys.count > 0 ? job->threads : 1;
    pthread_mutex_init(&shards->lock, NULL);
    pthread_cond_init(&shards->shard_done, NULL);
    for (size_t i = 0; i < COUNT_OF(shards->loads); i++)
        pthread_mutex_init(&shards->loads[i].dealing, NULL);
    for (Shard *shard = shards->shards; shard < shards->shards + shards->count; shard++) {
        shard->pool = buffer_pool(job, 0);
        shard->table.pool = &shard->pool;
    }
    for (size_t i = 0; i < job->arguments.count; i++) {
        if (job->arguments.items[i].form == ARGUMENT_ORDERED)
            LIST_ADD(shards->ordered, (OrderedArgument){i, MEASURE_NONE});
    }
    return shards;
}

void shards_free(Shards *shards) {
    for (size_t i = 0; i < shards->count; i++)
        pool_free(&shards->shards[i].pool);
    for (Load *load = shards->loads; load < shards->loads + COUNT_OF(shards->loads); load++) {
        for (size_t i = 0; i < shards->count; i++)
            free(load->queues[i].items);
        free(load->runs.items);
        pthread_mutex_destroy(&load->dealing);
        arena_free(&load->copies);
    }
    pthread_mutex_destroy(&shards->lock);
    pthread_cond_destroy(&shards->shard_done);
    free(shards->ordered.items);
    free(shards);
}

// A table uses the low bits of the hash, and this the high ones.
static size_t shard_index(size_t shard_count, uint32_t hash) {
    return (size_t)((uint64_t)hash * shard_count >> 32);
}

// Folding

static ALWAYS_INLINE Buffer *find_or_open(Table *table, Text key, uint32_t hash, bool is_padded, Instant time) {
    Buffer *buffer = table_search(table, key, hash, is_padded);
    if (UNLIKELY(!buffer)) {
        buffer = table_add(table, key, hash);
        buffer->opened = (int64_t)time;
    }
    return buffer;
}

// No record that is queued can draw a complaint, so the verdicts are not looked at.
static void add_to_buffers(const Job *job, Buffer *const *buffers, const Queued *queued, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (buffers[i]->records++ == 0)
            buffers[i]->first = queued[i].ordinal;
    }
    for (size_t index = 0; index < job->stores.count; index++) {
        Store store = job->stores.items[index];
        for (size_t i = 0; store.accumulator->add && i < count; i++)
            store_add(&store, buffers[i], queued[i].record, queued[i].ordinal);
    }
}

// The records may be in another core's cache, and a large table is in none. So each step asks for what the next needs.
static void fold_queue(const Job *job, Table *table, const Queue *queue, Instant time) {
    const Queued *end = LIST_END(*queue);
    for (const Queued *queued = queue->items; queued < end; queued += RECORDS_AT_ONCE) {
        size_t left = (size_t)(end - queued), count = LESSER(left, RECORDS_AT_ONCE);
        for (size_t i = count; i < LESSER(left, 2 * count); i++) {
            __builtin_prefetch(queued[i].record);
            __builtin_prefetch(queued[i].record->arguments);
        }
        if (table_is_large(table)) {
            for (size_t i = 0; i < count; i++)
                table_prefetch_slot(table, queued[i].record->hash);
            for (size_t i = 0; i < count; i++)
                table_prefetch_entry(table, queued[i].record->hash);
        }
        Buffer *buffers[RECORDS_AT_ONCE];
        for (size_t i = 0; i < count; i++)
            buffers[i] = find_or_open(table, queued[i].record->key, queued[i].record->hash, true, time);
        add_to_buffers(job, buffers, queued, count);
    }
}

static const Record *record_in(RecordRun run, size_t index) {
    return (const Record *)((const char *)run.first + index * run.stride);
}

// The first thread to come to a load deals its records to the shards, which the sender thus need not do.
static void deal_once(Load *load, size_t shard_count) {
    pthread_mutex_lock(&load->dealing);
    for (size_t next = 0; next < load->runs.count; next++) {
        RecordRun run = load->runs.items[next];
        for (size_t i = 0; i < run.count; i++) {
            const Record *record = record_in(run, i);
            Queue *queue = &load->queues[shard_index(shard_count, record->hash)];
            LIST_ADD(*queue, (Queued){record, run.first_ordinal + i});
        }
    }
    load->runs.count = 0;
    pthread_mutex_unlock(&load->dealing);
}

// The next three functions are called with the lock held.
static bool has_work(const Shards *shards, const Shard *shard) {
    return shard->claimed == shard->folded && shard->folded < shards->shipped;
}

// NULL if no shard has work.
static Shard *furthest_behind(Shards *shards) {
    Shard *furthest = NULL;
    for (Shard *shard = shards->shards; shard < shards->shards + shards->count; shard++) {
        if (has_work(shards, shard) && (!furthest || shard->folded < furthest->folded))
            furthest = shard;
    }
    return furthest;
}

static uint64_t folded_by_all(const Shards *shards) {
    uint64_t folded = shards->shipped;
    for (size_t i = 0; i < shards->count; i++)
        folded = LESSER(folded, shards->shards[i].folded);
    return folded;
}

Shard *shards_claim(Shards *shards, size_t worker) {
    pthread_mutex_lock(&shards->lock);
    Shard *shard = worker == ANY_WORKER ? furthest_behind(shards) : &shards->shards[worker % shards->count];
    if (shard && has_work(shards, shard))
        shard->claimed = shards->shipped;
    else
        shard = NULL;
    pthread_mutex_unlock(&shards->lock);
    return shard;
}

void shards_fold(Shards *shards, Shard *shard) {
    for (uint64_t number = shard->folded; number < shard->claimed; number++) {
        Load *load = &shards->loads[number % COUNT_OF(shards->loads)];
        deal_once(load, shards->count);
        const Queue *queue = &load->queues[shard - shards->shards];
        if (queue->count > 0)
            fold_queue(shards->job, &shard->table, queue, load->time);
    }
    pthread_mutex_lock(&shards->lock);
    shard->folded = shard->claimed;
    pthread_cond_broadcast(&shards->shard_done);
    pthread_mutex_unlock(&shards->lock);
}

uint64_t shards_folded(Shards *shards) {
    pthread_mutex_lock(&shards->lock);
    uint64_t folded = folded_by_all(shards);
    pthread_mutex_unlock(&shards->lock);
    return folded;
}

// Sending

static Load *open_load(Shards *shards, Instant time) {
    if (!shards->open) {
        Load *load = shards->open = &shards->loads[shards->shipped % COUNT_OF(shards->loads)];
        for (size_t i = 0; i < shards->count; i++)
            load->queues[i].count = 0;
        arena_reset(&load->copies);
        load->time = time;
    }
    return shards->open;
}

// How many of the records, from the first on, cannot draw a complaint. Once one can, all later ones can.
static size_t count_harmless(Shards *shards, RecordRun run) {
    // Ordinals that have not come this way are those of a loaded state, whose values may be of any kind.
    shards->may_complain |= shards->ordered.count > 0 && run.first_ordinal > shards->last_ordinal + 1;
    shards->last_ordinal = run.first_ordinal + run.count - 1;
    size_t harmless = shards->may_complain ? 0 : run.count;
    for (size_t i = 0; i < shards->ordered.count; i++) {
        OrderedArgument *argument = &shards->ordered.items[i];
        for (size_t j = 0; j < harmless; j++) {
            Value value = record_in(run, j)->arguments[argument->index];
            if (LIKELY((value.kind == VALUE_SMALL && argument->kind == MEASURE_NUMBER) | value_is_null(value)))
                continue;
            MeasureKind kind = measure_of(value).kind;
            if (argument->kind == MEASURE_NONE)
                argument->kind = kind;
            // An array stands for its elements, as in max(items[].price).
            if (kind != argument->kind || value.kind == VALUE_ARRAY)
                harmless = j;
        }
    }
    shards->may_complain |= harmless < run.count;
    return harmless;
}

static void enqueue(Shards *shards, RecordRun run) {
    Load *load = open_load(shards, run.time);
    LIST_ADD(load->runs, run);
}

size_t shards_queue(Shards *shards, RecordRun run) {
    run.count = count_harmless(shards, run);
    if (run.count > 0)
        enqueue(shards, run);
    return run.count;
}

static bool has_text(Value value) {
    return value.kind == VALUE_NUMERAL || value.kind >= VALUE_STRING;
}

static size_t size_of_texts(const Record *record, size_t argument_count) {
    size_t size = record->key.size;
    for (size_t i = 0; i < argument_count; i++)
        size += has_text(record->arguments[i]) ? (size_t)record->arguments[i].size : 0;
    return size;
}

static const Record *copy_record(const Record *record, size_t argument_count, Arena *arena) {
    Record *copy = arena_allocate(arena, sizeof *copy + argument_count * sizeof(Value));
    *copy = *record;
    copy->key = arena_copy(arena, record->key);
    for (size_t i = 0; i < argument_count; i++) {
        Value value = record->arguments[i];
        if (has_text(value))
            value = value_of_text(value.kind, arena_copy(arena, value_text(value)));
        else if (value.kind == VALUE_BIG)
            value.big = memcpy(arena_allocate(arena, sizeof *value.big), value.big, sizeof *value.big);
        copy->arguments[i] = value;
    }
    return copy;
}

bool shards_queue_copy(Shards *shards, const Record *record, uint64_t ordinal, Instant time) {
    size_t argument_count = shards->job->arguments.count;
    RecordRun run = {.first = record, .count = 1, .first_ordinal = ordinal, .time = time};
    if (!count_harmless(shards, run) ||
        open_load(shards, time)->copies.used + size_of_texts(record, argument_count) > MOST_COPIED)
        return false;
    run.first = copy_record(record, argument_count, &shards->open->copies);
    enqueue(shards, run);
    return true;
}

uint64_t shards_ship(Shards *shards) {
    if (shards->open) {
        pthread_mutex_lock(&shards->lock);
        shards->shipped++;
        pthread_mutex_unlock(&shards->lock);
        shards->open = NULL;
        shards->settled = false;
    }
    return shards->shipped;
}

// True if a shard has work again, and false once all is folded.
static bool wait_for_others(Shards *shards) {
    pthread_mutex_lock(&shards->lock);
    while (folded_by_all(shards) < shards->shipped && !furthest_behind(shards))
        pthread_cond_wait(&shards->shard_done, &shards->lock);
    bool has_more = folded_by_all(shards) < shards->shipped;
    pthread_mutex_unlock(&shards->lock);
    return has_more;
}

void shards_settle(Shards *shards) {
    shards_ship(shards);
    if (shards->settled)
        return;
    for (Shard *shard; (shard = shards_claim(shards, ANY_WORKER)) || wait_for_others(shards);) {
        if (shard)
            shards_fold(shards, shard);
    }
    shards->settled = true;
}

Buffer *shards_buffer(Shards *shards, Text key, uint32_t hash, Instant time) {
    shards_settle(shards);
    return find_or_open(&shards->shards[shard_index(shards->count, hash)].table, key, hash, false, time);
}

// Listing and freeing

Pool *shards_pool(Shards *shards, size_t index) {
    shards_settle(shards);
    return index < shards->count ? &shards->shards[index].pool : NULL;
}

static size_t count_buffers(const Shards *shards) {
    size_t count = 0;
    for (size_t i = 0; i < shards->count; i++)
        count += shards->shards[i].table.count;
    return count;
}

static Buffer *buffer_at(const Shard *shard, size_t index) {
    return (Buffer *)pool_entry(&shard->pool, (uint32_t)index + 1);
}

// How many of the shard's buffers began before this ordinal.
static size_t count_before(const Shard *shard, uint64_t ordinal) {
    size_t low = 0, high = shard->table.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (buffer_at(shard, middle)->first < ordinal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    const Shards *shards;
    uint64_t *bounds; // part i has the buffers that began from bounds[i] and before bounds[i + 1]
    Buffer **all;
} Listing;

static void list_part(void *context, size_t part, size_t worker) {
    (void)worker;
    const Listing *listing = context;
    const Shard *shards = listing->shards->shards;
    size_t count = listing->shards->count, next[MOST_THREADS], end[MOST_THREADS], from = 0, to = 0;
    uint64_t firsts[MOST_THREADS]; // of each shard's next buffer
    for (size_t i = 0; i < count; i++) {
        from += next[i] = count_before(&shards[i], listing->bounds[part]);
        to += end[i] = count_before(&shards[i], listing->bounds[part + 1]);
        firsts[i] = next[i] < end[i] ? buffer_at(&shards[i], next[i])->first : UINT64_MAX;
    }
    for (; from < to; from++) {
        size_t earliest = 0;
        for (size_t i = 1; i < count; i++)
            earliest = firsts[i] < firsts[earliest] ? i : earliest;
        const Shard *shard = &shards[earliest];
        listing->all[from] = buffer_at(shard, next[earliest]++);
        firsts[earliest] = next[earliest] < end[earliest] ? buffer_at(shard, next[earliest])->first : UINT64_MAX;
    }
}

// Keys fall evenly among the shards, so the first shard tells where to cut them all into parts of about one size.
Buffer **shards_list(Shards *shards, size_t *count) {
    shards_settle(shards);
    *count = count_buffers(shards);
    const Shard *sample = &shards->shards[0];
    size_t parts = 1 + LESSER(*count / BUFFERS_IN_A_PART, sample->table.count), size = *count * sizeof(Buffer *);
    Listing listing = {shards, allocate_zeroed(parts + 1, sizeof(uint64_t)), prefer_huge_pages(allocate(size), size)};
    for (size_t i = 1; i < parts; i++)
        listing.bounds[i] = GREATER(listing.bounds[i - 1], buffer_at(sample, i * sample->table.count / parts)->first);
    listing.bounds[parts] = UINT64_MAX;
    parallel_for(parts, shards->job->threads, list_part, NULL, &listing);
    free(listing.bounds);
    return listing.all;
}

static void empty_shard(void *context, size_t index, size_t worker) {
    (void)worker;
    Shards *shards = context;
    Shard *shard = &shards->shards[index];
    for (size_t i = 0; i < shard->table.count; i++)
        buffer_free(shards->job, &shard->pool, buffer_at(shard, i));
    table_abandon(&shard->table);
}

void shards_empty(Shards *shards) {
    shards_settle(shards);
    parallel_for(shards->count, 1 + count_buffers(shards) / BUFFERS_IN_A_PART, empty_shard, NULL, shards);
    for (size_t i = 0; i < shards->ordered.count; i++)
        shards->ordered.items[i].kind = MEASURE_NONE;
    shards->may_complain = false;
}
