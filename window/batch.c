#include "window/batch.h"

#include "expr/unusable.h"
#include "json/canonical.h"
#include "json/write.h"

#include <stdlib.h>

struct Batches {
    const Job *job;
    Schedule *schedule;
    Pool pool;
    Table open; // in the order in which they started
    Value *inputs;
    Arena arena; // for one record
    Scope scope;
    const char *error; // the first trouble with the record, or NULL
    uint64_t filtered;
};

// Where a record goes.
typedef struct {
    Port port; // PORT_ERROR, PORT_DISCARDED or PORT_DATA
    Text value;
    bool is_signal;
} Verdict;

static void note_unusable(Scope *scope, const Expr *expr, Value value, const char *why) {
    Batches *batches = scope->context;
    if (!batches->error)
        batches->error = describe_unusable(scope->arena, expr, value, why);
}

Batches *batches_new(Schedule *schedule) {
    const Job *job = schedule->job;
    Batches *batches = allocate(sizeof *batches);
    Value *inputs = allocate_zeroed(INPUT_FIRST_ARGUMENT + job->arguments.count, sizeof *inputs);
    *batches = (Batches){
        .job = job,
        .schedule = schedule,
        .pool = {.entry_size = sizeof(Batch)},
        .open = {.pool = &batches->pool},
        .inputs = inputs,
        .scope = {.inputs = inputs, .arena = &batches->arena, .unusable = note_unusable, .context = batches},
    };
    return batches;
}

static void remove_batch(Batches *batches, Batch *batch) {
    bytes_free(&batch->value);
    bytes_free(&batch->last_record);
    table_remove(&batches->open, batch);
    pool_give_back(&batches->pool, batch);
}

void batches_free(Batches *batches) {
    TABLE_EACH (Batch, batch, &batches->open)
        remove_batch(batches, batch);
    table_abandon(&batches->open);
    pool_free(&batches->pool);
    scope_free(&batches->scope);
    arena_free(&batches->arena);
    free(batches->inputs);
    free(batches);
}

static Value value_in(Bytes *json, Arena *arena) {
    Value value = value_of_json(bytes_text(json));
    value_tidy(&value, arena);
    return value;
}

// Frees the batches that have no buffers, unless their values could still make a difference.
static void remove_emptied(Batches *batches) {
    const Job *job = batches->job;
    Buffers *buffers = &batches->schedule->buffers;
    bool values_matter = job->batch.has_ports || job->batch.expr || job->batch.discard || job->batch.signal;
    while (buffers->emptied_batches.count > 0) {
        Batch *batch = buffers->emptied_batches.items[--buffers->emptied_batches.count];
        batch->is_listed = false;
        if (!values_matter && !batch->buffers.first)
            remove_batch(batches, batch);
    }
}

static bool holds(const Expr *condition, Scope *scope) {
    return condition && value_is_true(expr_evaluate(condition, scope));
}

// Evaluates every expression before anything changes, since trouble in any of them makes the record an error.
static Verdict judge(Batches *batches, Batch *batch, const Record *record) {
    const Job *job = batches->job;
    Scope *scope = &batches->scope;
    arena_reset(&batches->arena);
    batches->error = NULL;
    memcpy(batches->inputs + INPUT_FIRST_ARGUMENT, record->arguments, job->arguments.count * sizeof(Value));
    batches->inputs[INPUT_CURRENT_VALUE] = batch ? value_in(&batch->value, &batches->arena) : NULL_VALUE;
    batches->inputs[INPUT_NEW_VALUE] = NULL_VALUE;
    Value value = batches->inputs[INPUT_NEW_VALUE] = expr_evaluate(job->batch.value, scope);
    if (value_is_null(value) || value.kind == VALUE_NAN)
        note_unusable(
            scope, job->batch.value, value,
            "means that the batch value is missing; drop such records with --where, or use default() in --batch");
    Verdict verdict = {.port = PORT_DISCARDED};
    if (!batches->error && !(batch && holds(job->batch.discard, scope))) {
        verdict.port = PORT_DATA;
        verdict.value = canonical_text(job->batch.expr ? expr_evaluate(job->batch.expr, scope) : value, scope->arena);
        verdict.is_signal = holds(job->batch.signal, scope);
    }
    if (batches->error)
        verdict.port = PORT_ERROR;
    return verdict;
}

static void send_to(Batches *batches, Port port, Value record, Batch *batch) {
    Buffers *buffers = &batches->schedule->buffers;
    if (!batches->job->batch.ports[port].written)
        return;
    const char *error = port == PORT_ERROR ? batches->error : NULL;
    buffers->hooks.event(buffers->hooks.context, &(BatchEvent){port, record, batch_value(buffers, batch), error});
}

static void end_batch(Batches *batches, Batch *batch, Value cause) {
    Schedule *schedule = batches->schedule;
    Buffers *buffers = &schedule->buffers;
    PlacedList all = {0};
    for (Buffer *buffer = batch->buffers.first; buffer; buffer = ties_of(buffers, buffer)->links[CHAIN_BATCH].next)
        LIST_ADD(all, (Placed){buffer, schedule->kind->place_of(schedule, buffer)});
    sort_as_rows(&all);
    buffers->round++;
    for (size_t i = 0; i < all.count; i++) {
        show_buffer(buffers, all.items[i].buffer, all.items[i].place, REASON_BATCH);
        schedule->kind->drop(schedule, all.items[i].buffer);
    }
    free(all.items);
    send_to(batches, PORT_END, cause, batch);
}

// Sends a record to its ports. It returns the record's batch if the record is to be aggregated, and otherwise NULL.
static Batch *admit(Batches *batches, const Record *record) {
    const Job *job = batches->job;
    const WindowHooks *hooks = &batches->schedule->buffers.hooks;
    Batch *batch = table_find(&batches->open, record->key, record->hash);
    Value whole = job->batch.has_ports ? record->arguments[job->batch.record_argument] : NULL_VALUE;
    Verdict verdict = judge(batches, batch, record);
    if (verdict.port != PORT_DATA) {
        batches->filtered += verdict.port == PORT_DISCARDED;
        if (verdict.port == PORT_ERROR && !job->batch.ports[PORT_ERROR].written)
            hooks->rejected(hooks->context, batches->error);
        send_to(batches, verdict.port, whole, batch);
        return NULL;
    }
    if (!batch || !text_equal(verdict.value, bytes_text(&batch->value))) {
        Text value = arena_copy(&batches->arena, verdict.value); // it may be a part of the value that it replaces
        if (batch) {
            end_batch(batches, batch, whole);
            table_move_last(&batches->open, batch);
        } else {
            batch = table_add(&batches->open, record->key, record->hash);
        }
        bytes_clear(&batch->value);
        bytes_append(&batch->value, value.data, value.size);
        send_to(batches, PORT_START, whole, batch);
    }
    if (job->batch.has_ports) {
        bytes_clear(&batch->last_record);
        json_write(&batch->last_record, whole);
    }
    batches->filtered += verdict.is_signal;
    if (!verdict.is_signal)
        send_to(batches, PORT_DATA, whole, batch);
    return verdict.is_signal || job->batch.has_ports ? NULL : batch;
}

void batches_add(Batches *batches, const Record *record, Instant time) {
    Schedule *schedule = batches->schedule;
    Buffers *buffers = &schedule->buffers;
    remove_emptied(batches);
    buffers->batch = admit(batches, record);
    if (!buffers->batch)
        return;
    buffers->hooks.admitted(buffers->hooks.context);
    schedule->kind->add(schedule, record, time);
    buffers->batch = NULL;
}

void batches_end(Batches *batches) {
    remove_emptied(batches);
    TABLE_EACH (Batch, batch, &batches->open) {
        arena_reset(&batches->arena);
        if (batches->job->batch.has_ports)
            send_to(batches, PORT_END, value_in(&batch->last_record, &batches->arena), batch);
        remove_batch(batches, batch);
    }
}

uint64_t batches_filtered(const Batches *batches) {
    return batches->filtered;
}

Batch *batches_find(Batches *batches, Text key) {
    return table_find(&batches->open, key, table_hash(key));
}

void batches_save(Batches *batches, Bytes *out) {
    remove_emptied(batches);
    put_unsigned(out, batches->open.count);
    TABLE_EACH (Batch, batch, &batches->open) {
        put_text(out, entry_key(&batch->entry));
        put_text(out, bytes_text(&batch->value));
        if (batches->job->batch.has_ports)
            put_text(out, bytes_text(&batch->last_record));
    }
}

static void load_json(Decoder *in, Bytes *json, Arena *arena) {
    arena_reset(arena);
    json->size = 0;
    json_write(json, take_json(in, arena));
}

void batches_load(Batches *batches, Decoder *in) {
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        Text key = group_take_key(batches->job, in);
        Batch *batch = table_find_or_add(&batches->open, key, table_hash(key));
        load_json(in, &batch->value, &batches->arena);
        if (batches->job->batch.has_ports)
            load_json(in, &batch->last_record, &batches->arena);
    }
}
