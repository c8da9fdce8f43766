// The aggregates make the choice themselves: each group gets states of its own, which are fed the number of an element
// in place of the costly argument.
#include "record/picks.h"

#include "group.h"
#include "record/argument.h"
#include "json/value_time.h"
#include "json/walk.h"

#include <stdlib.h>

// Below this size, copying the record for each element costs less than a second pass.
enum { SMALLEST_RECORD = 512 };

struct Picks {
    const Job *job;
    bool defers;
    bool *is_skippable; // for each argument
    Scope scope;
    Arena arena, parent_arena;
    Value *key_values;
    Pool pool;
    Table groups;
    Bytes is_picked; // a byte for each element of the record in hand; empty if that is small
    size_t elements_begun;
    bool has_deferred; // for the record in hand
};

static void ignore_unusable(Scope *scope, const Expr *expr, Value value, const char *why) {
    (void)scope, (void)expr, (void)value, (void)why;
}

static bool is_skippable(const Job *job, size_t index) {
    const Argument *argument = &job->arguments.items[index];
    if (argument->expr->kind != EXPR_PATH || !path_reaches_outside_element(argument->expr) || argument->is_for_batch)
        return false;
    bool is_picked = false;
    for (const Store *store = job->stores.items; store < LIST_END(job->stores); store++) {
        bool is_first = store->argument == index && store->accumulator->arguments[0] != ARGUMENT_NONE;
        bool is_second = store->argument + 1 == index && store->accumulator->arguments[1] != ARGUMENT_NONE;
        if (is_second || (is_first && (!store->accumulator->picks || store->element_arguments)))
            return false;
        is_picked |= is_first;
    }
    return is_picked;
}

static bool has_time_for_each_element(const Job *job) {
    return job->time && job->time->levels_read > 1;
}

Picks *picks_new(const Job *job) {
    if (job->paths.levels.count == 1)
        return NULL;
    Picks *picks = allocate(sizeof *picks);
    *picks = (Picks){.job = job,
                     .defers = job_has_limit(job) || (job->windows != WINDOWS_NONE && has_time_for_each_element(job)),
                     .is_skippable = allocate_zeroed(job->arguments.count, sizeof(bool)),
                     .scope = {.slots = allocate_zeroed(job->paths.slot_count, sizeof(Value)),
                               .arena = &picks->arena,
                               .parent_arena = &picks->parent_arena,
                               .unusable = ignore_unusable},
                     .key_values = allocate_zeroed(job->keys.count, sizeof(Value)),
                     .pool = buffer_pool(job, 0),
                     .groups = {.pool = &picks->pool}};
    bool has_any = false;
    for (size_t i = 0; i < job->arguments.count; i++)
        has_any |= picks->is_skippable[i] = is_skippable(job, i);
    if (has_any)
        return picks;
    picks_free(picks);
    return NULL;
}

void picks_free(Picks *picks) {
    if (!picks)
        return;
    scope_free(&picks->scope);
    arena_free(&picks->arena);
    arena_free(&picks->parent_arena);
    pool_free(&picks->pool);
    bytes_free(&picks->is_picked);
    free(picks->scope.slots);
    free(picks->key_values);
    free(picks->is_skippable);
    free(picks);
}

static bool is_tried(const Picks *picks, const Store *store) {
    return store->accumulator->picks && picks->is_skippable[store->argument];
}

static bool is_in_time(const Job *job, Scope *scope) {
    Instant time;
    Value value = expr_evaluate(job->time, scope);
    return !value_is_null(value) && !value_to_instant(value, job->time_format, scope->arena, &time) &&
           time >= job->since && time < job->until;
}

static void try_element(Picks *picks) {
    const Job *job = picks->job;
    Scope *scope = &picks->scope;
    size_t number = picks->is_picked.size;
    bytes_push(&picks->is_picked, false);
    if (job->where && !value_is_true(expr_evaluate(job->where, scope)))
        return;
    if (has_time_for_each_element(job) && !is_in_time(job, scope))
        return;
    for (size_t i = 0; i < job->keys.count; i++)
        picks->key_values[i] = expr_evaluate(job->keys.items[i].expr, scope);
    Text key = group_key(picks->key_values, job->keys.count, scope->arena);
    Buffer *buffer = table_find_or_add(&picks->groups, key, table_hash(key));
    for (const Store *store = job->stores.items; store < LIST_END(job->stores); store++) {
        if (!is_tried(picks, store))
            continue;
        Value arguments[MOST_ACCUMULATOR_ARGUMENTS] = {value_of_small((int64_t)number, 0)};
        for (size_t i = 1; i < MOST_ACCUMULATOR_ARGUMENTS && store->accumulator->arguments[i] != ARGUMENT_NONE; i++)
            arguments[i] = argument_evaluate(&job->arguments.items[store->argument + i], scope);
        store->accumulator->add(buffer->states + store->offset, arguments, number);
    }
}

static void try_elements(Picks *picks, size_t level);

static void try_one_of_level(Picks *picks, size_t level, Value element) {
    wanted_fill(picks->job->paths.levels.items[level].wanted, element, picks->scope.slots);
    try_elements(picks, level + 1);
}

static void try_elements(Picks *picks, size_t level) {
    const Paths *paths = &picks->job->paths;
    if (level == paths->levels.count) {
        try_element(picks);
        if (picks->arena.used)
            arena_reset(&picks->arena);
        return;
    }
    Value array = level_array(&paths->levels.items[level], &picks->scope), element;
    if (array.kind == VALUE_ARRAY) {
        for (Walk walk = walk_begin(array); walk_element(&walk, &element);)
            try_one_of_level(picks, level, element);
    } else if (!value_is_null(array)) {
        try_one_of_level(picks, level, array);
    }
}

// The result is the number of an element, an array of such, or null.
static void note_picked(Picks *picks, Value result) {
    Value element;
    if (result.kind == VALUE_ARRAY) {
        for (Walk walk = walk_begin(result); walk_element(&walk, &element);)
            note_picked(picks, element);
    } else if (!value_is_null(result) && !value_to_number(&result, &picks->arena)) {
        picks->is_picked.data[result.coefficient] = true;
    }
}

static void finish_group(Picks *picks, Buffer *buffer) {
    const Job *job = picks->job;
    for (const Result *result = job->results.items; result < LIST_END(job->results); result++) {
        const Store *store = &job->stores.items[result->store];
        Finishing finishing = {.parameter = result->parameter, .arena = &picks->arena};
        if (is_tried(picks, store))
            note_picked(picks, result->aggregate->finish(buffer->states + store->offset, &finishing));
    }
    buffer_free(job, &picks->pool, buffer);
}

void picks_begin_record(Picks *picks, const Value *slots, size_t size) {
    picks->is_picked.size = picks->elements_begun = 0;
    picks->has_deferred = false;
    if (size < SMALLEST_RECORD || picks->defers)
        return;
    memcpy(picks->scope.slots, slots, picks->job->paths.slot_count * sizeof *slots);
    try_elements(picks, 1);
    TABLE_EACH (Buffer, buffer, &picks->groups)
        finish_group(picks, buffer);
    table_abandon(&picks->groups);
    arena_reset(&picks->arena);
    arena_reset(&picks->parent_arena);
}

void picks_next_element(Picks *picks) {
    if (picks)
        picks->elements_begun++;
}

bool picks_stand_in(Picks *picks, size_t argument, Scope *scope, Deferrals **deferrals, Value *out) {
    if (!picks->is_skippable[argument])
        return false;
    if (picks->defers) {
        if (!picks->has_deferred)
            deferrals_forget_parts(*deferrals);
        picks->has_deferred = true;
        return path_defer(picks->job->arguments.items[argument].expr, scope, deferrals, out);
    }
    *out = NULL_VALUE;
    return picks->elements_begun <= picks->is_picked.size && !picks->is_picked.data[picks->elements_begun - 1];
}
