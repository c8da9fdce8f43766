#include "window/shards.h"

#include "base/parallel.h"
#include "window/listing.h"
#include "json/measure.h"
#include "json/modest.h"

#include <stdlib.h>

enum {
    RECORDS_AT_ONCE = 32,
    PREFETCH_LEAD = 12,      // in records
    MOST_COPIED = 256 << 10, // bytes for one load
    // More than this would not stay in a core's cache, and one thread merges those of all.
    MOST_SUBTOTALS = 1 << 14,
    MOST_SUBTOTALS_IN_ALL = 1 << 17,
};

#define NO_MAKER SIZE_MAX

typedef struct {
    const Record *record;
    uint64_t ordinal;
} Queued;

typedef LIST(Queued) Queue;

typedef struct {
    LIST(RecordRun) runs; // dealing empties it
    size_t maker;         // the shard whose subtotals get them all, or NO_MAKER if they go by their keys
    pthread_mutex_t dealing;
    Queue queues[MOST_THREADS]; // one for each shard
    Instant time;
    Arena copies;
} Load;

// Its entries are numbered in the order of their first records, since none is freed on its own.
typedef struct {
    Pool pool;
    Table table;
} Groups;

struct Shard {
    Groups totals;            // of the keys that belong to this shard
    Groups subtotals;         // of any keys, from the records that one worker has made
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
    bool keeps_subtotals, has_subtotals;
    size_t maker;
    bool settled; // no shard has work, so the lock need not be asked
    Load *open;   // NULL if nothing has been queued since the last load was shipped

    pthread_mutex_t lock; // guards the next three, and each shard's `folded` and `claimed`
    pthread_cond_t shard_done;
    uint64_t shipped;
    bool has_many_keys;
    Shard shards[MOST_THREADS];
    Load loads[MOST_LOADS + 1]; // by their number, modulo the size
};

static bool suits_subtotals(const Job *job) {
    bool suits = job->threads > 1;
    for (size_t i = 0; i < job->stores.count; i++)
        suits &= job->stores.items[i].accumulator->divides;
    return suits;
}

static void groups_init(Groups *groups, const Job *job) {
    groups->pool = buffer_pool(job, 0);
    groups->table.pool = &groups->pool;
}

static void groups_empty(Groups *groups, const Job *job) {
    bool owns_memory = false;
    for (size_t i = 0; i < job->stores.count; i++)
        owns_memory |= job->stores.items[i].accumulator->release != NULL;
    for (size_t i = 0; owns_memory && i < groups->table.count; i++)
        buffer_empty(job, nth_buffer(&groups->pool, i));
    pool_give_back_all(&groups->pool);
    table_abandon(&groups->table);
}

Shards *shards_new(const Job *job) {
    if (job_has_trigger(job) || job->merge || job->describe || job->timelines.count > 0)
        return NULL;
    Shards *shards = allocate_zeroed(1, sizeof *shards);
    shards->job = job;
    shards->keeps_subtotals = suits_subtotals(job);
    shards->count = job->keys.count > 0 || shards->keeps_subtotals ? job->threads : 1;
    pthread_mutex_init(&shards->lock, NULL);
    pthread_cond_init(&shards->shard_done, NULL);
    for (size_t i = 0; i < COUNT_OF(shards->loads); i++)
        pthread_mutex_init(&shards->loads[i].dealing, NULL);
    for (Shard *shard = shards->shards; shard < shards->shards + shards->count; shard++) {
        groups_init(&shard->totals, job);
        groups_init(&shard->subtotals, job);
    }
    for (size_t i = 0; i < job->arguments.count; i++) {
        if (job->arguments.items[i].form == ARGUMENT_ORDERED)
            LIST_ADD(shards->ordered, (OrderedArgument){i, MEASURE_NONE});
    }
    return shards;
}

void shards_free(Shards *shards) {
    for (size_t i = 0; i < shards->count; i++) {
        pool_free(&shards->shards[i].totals.pool);
        pool_free(&shards->shards[i].subtotals.pool);
    }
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

static ALWAYS_INLINE Buffer *count_in_buffer(Table *table, Queued queued, Instant time) {
    Buffer *buffer = find_or_open(table, queued.record->key, queued.record->hash, true, time);
    if (UNLIKELY(buffer->records++ == 0))
        buffer->first = queued.ordinal;
    return buffer;
}

// No record that is queued can draw a complaint, so the verdicts are not looked at.
static void add_to_buffers(const Job *job, Buffer *const *buffers, const Queued *queued, size_t count) {
    for (size_t index = 0; index < job->stores.count; index++) {
        Store store = job->stores.items[index];
        for (size_t i = 0; store.accumulator->add && i < count; i++)
            store_add(&store, buffers[i], queued[i].record, queued[i].ordinal);
    }
}

// The records may be in another core's cache, and a large table is in none. So each step is taken some records ahead of
// the next, and asks for what that one needs. `at` may be negative.
static ALWAYS_INLINE void prefetch_beyond(const Table *table, const Queue *queue, ptrdiff_t at) {
    size_t entry = (size_t)at + PREFETCH_LEAD, slot = entry + PREFETCH_LEAD, record = slot + PREFETCH_LEAD;
    if (record < queue->count) {
        __builtin_prefetch(queue->items[record].record);
        __builtin_prefetch(queue->items[record].record->arguments);
    }
    if (table_is_large(table) && slot < queue->count)
        table_prefetch_slot(table, queue->items[slot].record->hash);
    if (table_is_large(table) && entry < queue->count)
        table_prefetch_entry(table, queue->items[entry].record->hash);
}

static void fold_queue(const Job *job, Table *table, const Queue *queue, Instant time) {
    for (ptrdiff_t at = -3 * (ptrdiff_t)PREFETCH_LEAD; at < 0; at++)
        prefetch_beyond(table, queue, at);
    for (size_t done = 0; done < queue->count; done += RECORDS_AT_ONCE) {
        size_t count = LESSER(queue->count - done, RECORDS_AT_ONCE);
        Buffer *buffers[RECORDS_AT_ONCE];
        for (size_t i = 0; i < count; i++) {
            prefetch_beyond(table, queue, (ptrdiff_t)(done + i));
            buffers[i] = count_in_buffer(table, queue->items[done + i], time);
        }
        add_to_buffers(job, buffers, queue->items + done, count);
    }
}

static const Record *record_in(RecordRun run, size_t index) {
    return (const Record *)((const char *)run.first + index * run.stride);
}

// The same for records that all go to one table, and are in this core's cache.
static void fold_run(const Job *job, Table *table, RecordRun run, Instant time) {
    for (size_t done = 0; done < run.count; done += RECORDS_AT_ONCE) {
        size_t count = LESSER(run.count - done, RECORDS_AT_ONCE);
        Queued queued[RECORDS_AT_ONCE];
        Buffer *buffers[RECORDS_AT_ONCE];
        for (size_t i = 0; table_is_large(table) && i < count; i++)
            table_prefetch_slot(table, record_in(run, done + i)->hash);
        for (size_t i = 0; table_is_large(table) && i < count; i++)
            table_prefetch_entry(table, record_in(run, done + i)->hash);
        for (size_t i = 0; i < count; i++) {
            queued[i] = (Queued){record_in(run, done + i), run.first_ordinal + done + i};
            buffers[i] = count_in_buffer(table, queued[i], time);
        }
        add_to_buffers(job, buffers, queued, count);
    }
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

static void fold_load(Shards *shards, Shard *shard, Load *load) {
    size_t index = (size_t)(shard - shards->shards);
    if (load->maker == index || shards->count == 1) {
        Groups *groups = load->maker == index ? &shard->subtotals : &shard->totals;
        for (size_t i = 0; i < load->runs.count; i++)
            fold_run(shards->job, &groups->table, load->runs.items[i], load->time);
    } else if (load->maker == NO_MAKER) {
        deal_once(load, shards->count);
        if (load->queues[index].count > 0)
            fold_queue(shards->job, &shard->totals.table, &load->queues[index], load->time);
    }
}

void shards_fold(Shards *shards, Shard *shard) {
    for (uint64_t number = shard->folded; number < shard->claimed; number++)
        fold_load(shards, shard, &shards->loads[number % COUNT_OF(shards->loads)]);
    pthread_mutex_lock(&shards->lock);
    shards->has_many_keys |=
        shard->subtotals.table.count > LESSER(MOST_SUBTOTALS, MOST_SUBTOTALS_IN_ALL / shards->count);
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

static Table *totals_of(Shards *shards, uint32_t hash) {
    return &shards->shards[shard_index(shards->count, hash)].totals.table;
}

// Every subtotal began after all the totals did, so merging them by their first records keeps the totals in that order.
static void merge_subtotals(Shards *shards) {
    const Pool *pools[MOST_THREADS];
    for (size_t i = 0; i < shards->count; i++)
        pools[i] = &shards->shards[i].subtotals.pool;
    size_t count;
    Buffer **subtotals = list_by_first_record(pools, shards->count, 1, &count);
    for (size_t i = 0; i < count; i++) {
        Text key = buffer_key(subtotals[i]);
        uint32_t hash = table_hash(key);
        Buffer *total = find_or_open(totals_of(shards, hash), key, hash, false, subtotals[i]->opened);
        buffer_merge(shards->job, total, subtotals[i]);
    }
    free(subtotals);
    for (size_t i = 0; i < shards->count; i++)
        groups_empty(&shards->shards[i].subtotals, shards->job);
    shards->has_subtotals = false;
}

static void complete_totals(Shards *shards) {
    shards_wait(shards);
    if (shards->has_subtotals)
        merge_subtotals(shards);
}

static void give_up_subtotals(Shards *shards) {
    if (shards->keeps_subtotals)
        complete_totals(shards);
    shards->keeps_subtotals = false;
}

void shards_note_maker(Shards *shards, size_t worker) {
    shards->maker = worker % shards->count;
    pthread_mutex_lock(&shards->lock);
    bool has_many_keys = shards->has_many_keys;
    pthread_mutex_unlock(&shards->lock);
    if (has_many_keys)
        give_up_subtotals(shards);
}

static Load *open_load(Shards *shards, Instant time) {
    if (!shards->open) {
        Load *load = shards->open = &shards->loads[shards->shipped % COUNT_OF(shards->loads)];
        for (size_t i = 0; i < shards->count; i++)
            load->queues[i].count = 0;
        load->runs.count = 0;
        load->maker = shards->keeps_subtotals ? shards->maker : NO_MAKER;
        shards->has_subtotals |= shards->keeps_subtotals;
        arena_reset(&load->copies);
        load->time = time;
    }
    return shards->open;
}

// How many of the records, from the first on, cannot draw a complaint. Once one can, all later ones can.
static size_t count_harmless(Shards *shards, RecordRun run) {
    size_t harmless = shards->may_complain ? 0 : run.count;
    for (size_t i = 0; i < shards->ordered.count; i++) {
        OrderedArgument *argument = &shards->ordered.items[i];
        if (!(run.unusual_forms & 1 << ARGUMENT_ORDERED) && argument->kind == MEASURE_NUMBER)
            continue;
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

// How many of the records may be queued.
static size_t admit(Shards *shards, RecordRun run) {
    // Ordinals that have not come this way are those of a loaded state, whose values may be of any kind or size.
    bool follows_unknown = run.first_ordinal > shards->last_ordinal + 1;
    shards->last_ordinal = run.first_ordinal + run.count - 1;
    shards->may_complain |= follows_unknown && shards->ordered.count > 0;
    if (follows_unknown || run.unusual_forms & 1 << ARGUMENT_NUMBER || shards->last_ordinal > MOST_MODEST_TERMS)
        give_up_subtotals(shards);
    return count_harmless(shards, run);
}

static void enqueue(Shards *shards, RecordRun run) {
    Load *load = open_load(shards, run.time);
    LIST_ADD(load->runs, run);
}

size_t shards_queue(Shards *shards, RecordRun run) {
    run.count = admit(shards, run);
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
    for (size_t i = 0; i < argument_count; i++)
        run.unusual_forms |= (unsigned)!value_is_modest(record->arguments[i]) << shards->job->arguments.items[i].form;
    if (!admit(shards, run) ||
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

void shards_wait(Shards *shards) {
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
    complete_totals(shards);
    return find_or_open(totals_of(shards, hash), key, hash, false, time);
}

// Listing and freeing

Pool *shards_pool(Shards *shards, size_t index) {
    complete_totals(shards);
    return index < shards->count ? &shards->shards[index].totals.pool : NULL;
}

Buffer **shards_list(Shards *shards, size_t *count) {
    const Pool *pools[MOST_THREADS];
    for (size_t i = 0; i < shards->count; i++)
        pools[i] = shards_pool(shards, i);
    return list_by_first_record(pools, shards->count, shards->job->threads, count);
}

static void empty_shard(void *context, size_t index, size_t worker) {
    (void)worker;
    Shards *shards = context;
    groups_empty(&shards->shards[index].totals, shards->job);
}

void shards_empty(Shards *shards) {
    size_t count = 0;
    for (size_t i = 0; i < shards->count; i++)
        count += shards_pool(shards, i)->in_use;
    parallel_for(shards->count, 1 + count / BUFFERS_IN_A_PART, empty_shard, NULL, shards);
    for (size_t i = 0; i < shards->ordered.count; i++)
        shards->ordered.items[i].kind = MEASURE_NONE;
    shards->may_complain = false;
}
