#include "window/batch.h"

#include "expr/unusable.h"
#include "json/canonical.h"
#include "json/write.h"

#include <stdlib.h>

struct Batches {
    const Job *job;
    Pool pool;
    Table detectors; // in the order in which their batches started
    Value *inputs;
    Arena arena, shown; // for one record, and for one batch_value()
    Scope scope;
    const char *error; // the first trouble with the record, or NULL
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

Batches *batches_new(const Job *job) {
    Batches *batches = allocate(sizeof *batches);
    Value *inputs = allocate_zeroed(INPUT_FIRST_ARGUMENT + job->arguments.count, sizeof *inputs);
    *batches = (Batches){
        .job = job,
        .pool = {.entry_size = sizeof(Detector)},
        .detectors = {.pool = &batches->pool},
        .inputs = inputs,
        .scope = {.inputs = inputs, .arena = &batches->arena, .unusable = note_unusable, .context = batches},
    };
    return batches;
}

static void remove_detector(Batches *batches, Detector *detector) {
    bytes_free(&detector->value);
    bytes_free(&detector->last_record);
    table_remove(&batches->detectors, detector);
    pool_give_back(&batches->pool, detector);
}

void batches_free(Batches *batches) {
    TABLE_EACH (Detector, detector, &batches->detectors)
        remove_detector(batches, detector);
    table_abandon(&batches->detectors);
    pool_free(&batches->pool);
    scope_free(&batches->scope);
    arena_free(&batches->arena);
    arena_free(&batches->shown);
    free(batches->inputs);
    free(batches);
}

static Value value_in(Bytes *json, Arena *arena) {
    Value value = value_of_json(bytes_text(json));
    value_tidy(&value, arena);
    return value;
}

Value batch_value(Batches *batches, Detector *detector) {
    arena_reset(&batches->shown);
    return detector ? value_in(&detector->value, &batches->shown) : NULL_VALUE;
}

void batch_forget_if_idle(Windows *windows, Detector *detector) {
    const Job *job = windows->job;
    bool matters = job->batch.has_ports || job->batch.expr || job->batch.discard || job->batch.signal;
    if (!matters && !detector->buffers.first && detector != windows->detector)
        remove_detector(windows->batches, detector);
}

static bool holds(const Expr *condition, Scope *scope) {
    return condition && value_is_true(expr_evaluate(condition, scope));
}

// Evaluates every expression before anything changes, since trouble in any of them makes the record an error.
static Verdict judge(Batches *batches, Detector *detector, const Record *record) {
    const Job *job = batches->job;
    Scope *scope = &batches->scope;
    arena_reset(&batches->arena);
    batches->error = NULL;
    memcpy(batches->inputs + INPUT_FIRST_ARGUMENT, record->arguments, job->arguments.count * sizeof(Value));
    batches->inputs[INPUT_CURRENT_VALUE] = detector ? value_in(&detector->value, &batches->arena) : NULL_VALUE;
    batches->inputs[INPUT_NEW_VALUE] = NULL_VALUE;
    Value value = batches->inputs[INPUT_NEW_VALUE] = expr_evaluate(job->batch.value, scope);
    if (value_is_null(value) || value.kind == VALUE_NAN)
        note_unusable(
            scope, job->batch.value, value,
            "means that the batch value is missing; drop such records with --where, or use default() in --batch");
    Verdict verdict = {.port = PORT_DISCARDED};
    if (!batches->error && !(detector && holds(job->batch.discard, scope))) {
        verdict.port = PORT_DATA;
        verdict.value = canonical_text(job->batch.expr ? expr_evaluate(job->batch.expr, scope) : value, scope->arena);
        verdict.is_signal = holds(job->batch.signal, scope);
    }
    if (batches->error)
        verdict.port = PORT_ERROR;
    return verdict;
}

static void send_to(Windows *windows, Port port, Value record, Detector *detector) {
    Batches *batches = windows->batches;
    if (!windows->job->batch.ports[port].written)
        return;
    const char *error = port == PORT_ERROR ? batches->error : NULL;
    windows->hooks.event(windows->hooks.context, &(BatchEvent){port, record, batch_value(batches, detector), error});
}

static void end_batch(Windows *windows, Detector *detector, Value cause) {
    PlacedList buffers = {0};
    for (Buffer *buffer = detector->buffers.first; buffer; buffer = ties_of(windows, buffer)->links[CHAIN_BATCH].next)
        LIST_ADD(buffers, (Placed){buffer, windows->kind->place_of(windows, buffer)});
    windows->round++;
    flush_together(windows, &buffers, REASON_BATCH);
    send_to(windows, PORT_END, cause, detector);
}

bool batch_admit(Windows *windows, const Record *record) {
    const Job *job = windows->job;
    Batches *batches = windows->batches;
    Detector *detector = windows->detector = table_find(&batches->detectors, record->key, record->hash);
    Value whole = job->batch.has_ports ? record->arguments[job->batch.record_argument] : NULL_VALUE;
    Verdict verdict = judge(batches, detector, record);
    if (verdict.port != PORT_DATA) {
        windows->counts.filtered += verdict.port == PORT_DISCARDED;
        if (verdict.port == PORT_ERROR && !job->batch.ports[PORT_ERROR].written)
            windows->hooks.rejected(windows->hooks.context, batches->error);
        send_to(windows, verdict.port, whole, detector);
        return false;
    }
    if (!detector || !text_equal(verdict.value, bytes_text(&detector->value))) {
        Text value = arena_copy(&batches->arena, verdict.value); // it may be a part of the value that it replaces
        if (detector) {
            end_batch(windows, detector, whole);
            table_move_last(&batches->detectors, detector);
        } else {
            detector = windows->detector = table_add(&batches->detectors, record->key, record->hash);
        }
        bytes_clear(&detector->value);
        bytes_append(&detector->value, value.data, value.size);
        send_to(windows, PORT_START, whole, detector);
    }
    if (job->batch.has_ports) {
        bytes_clear(&detector->last_record);
        json_write(&detector->last_record, whole);
    }
    windows->counts.filtered += verdict.is_signal;
    if (!verdict.is_signal)
        send_to(windows, PORT_DATA, whole, detector);
    return !verdict.is_signal && !job->batch.has_ports;
}

void batch_release(Windows *windows) {
    Detector *detector = windows->detector;
    windows->detector = NULL;
    if (detector)
        batch_forget_if_idle(windows, detector);
}

void batches_end(Windows *windows) {
    Batches *batches = windows->batches;
    TABLE_EACH (Detector, detector, &batches->detectors) {
        arena_reset(&batches->arena);
        if (windows->job->batch.has_ports)
            send_to(windows, PORT_END, value_in(&detector->last_record, &batches->arena), detector);
        remove_detector(batches, detector);
    }
}

Detector *batch_find(Batches *batches, Text key) {
    return table_find(&batches->detectors, key, table_hash(key));
}

void batches_save(Batches *batches, Bytes *out) {
    put_unsigned(out, batches->detectors.count);
    TABLE_EACH (Detector, detector, &batches->detectors) {
        put_text(out, entry_key(&detector->entry));
        put_text(out, bytes_text(&detector->value));
        if (batches->job->batch.has_ports)
            put_text(out, bytes_text(&detector->last_record));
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
        Detector *detector = table_find_or_add(&batches->detectors, key, table_hash(key));
        load_json(in, &detector->value, &batches->arena);
        if (batches->job->batch.has_ports)
            load_json(in, &detector->last_record, &batches->arena);
    }
}
