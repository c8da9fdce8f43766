// The fingerprint: a line for each thing that decides what buffers hold or how they become rows.
//
// Users' state files hold this text and are refused if it differs. So no line may ever change its spelling or place,
// and an option writes nothing while it is unset. The option table says which options take part.
#include "compile/compiler.h"
#include "compile/values.h"
#include "time/timestamp.h"
#include "json/write.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

// An automatic name is left out: it follows from the expression, but may hold the spaces that were typed in it.
static void write_clauses(Bytes *out, const char *word, const ClauseList *clauses) {
    for (size_t i = 0; i < clauses->count; i++) {
        const Clause *clause = &clauses->items[i];
        bytes_format(out, "%s ", word);
        if (clause->renamed) {
            json_write_string(out, clause->name);
            bytes_push(out, '=');
        }
        bytes_append(out, clause->meaning.plain.data, clause->meaning.plain.size);
        bytes_push(out, '\n');
    }
}

static void write_stores(Bytes *out, const Compiler *compiler) {
    for (size_t i = 0; i < compiler->job->stores.count; i++) {
        const Store *store = &compiler->job->stores.items[i];
        const Accumulator *accumulator = store->accumulator;
        bytes_format(out, "store %s(", accumulator->name);
        for (size_t j = 0; j < COUNT_OF(accumulator->arguments) && accumulator->arguments[j]; j++) {
            Text argument = compiler->argument_meanings.items[store->argument + j].plain;
            bytes_append_string(out, j ? "," : "");
            bytes_append(out, argument.data, argument.size);
        }
        bytes_append_string(out, ")\n");
    }
}

static void write_string(Bytes *out, const char *word, const char *string, const char *usual) {
    if (!string || strcmp(string, usual) == 0)
        return;
    bytes_format(out, "%s ", word);
    json_write_string(out, text_of(string));
    bytes_push(out, '\n');
}

static void write_duration(Bytes *out, const char *word, Duration duration) {
    if (!duration.length)
        return;
    bytes_format(out, "%s ", word);
    if (duration.months)
        bytes_format(out, "%" PRId32 "mo", duration.months);
    else
        duration_write(out, duration.length);
    bytes_push(out, '\n');
}

static void write_number(Bytes *out, const char *word, uint64_t number) {
    if (number)
        bytes_format(out, "%s %" PRIu64 "\n", word, number);
}

static void write_switch(Bytes *out, const char *word, bool set) {
    if (set)
        bytes_format(out, "%s\n", word);
}

// A duration stands for another instant in each run, so it is written as the duration that it is.
static void write_bound(Bytes *out, const Compiler *compiler, OptionId id, Instant bound) {
    const Setting *setting = given(compiler->settings, id);
    if (!setting)
        return;
    bytes_format(out, "%s ", options[id].name);
    if (is_time_ago(setting))
        duration_write(out, compiler->job->started - bound);
    else
        timestamp_write(out, bound);
    bytes_push(out, '\n');
}

// Expressions are written by their meaning, and any other value as it was typed.
static void write_as_given(Bytes *out, const Compiler *compiler, OptionId id) {
    const SettingList *settings = &compiler->settings->of[id];
    if (compiler->clauses[id].count)
        write_clauses(out, options[id].name, &compiler->clauses[id]);
    else if (options[id].kind == TAKES_NOTHING)
        write_switch(out, options[id].name, settings->count);
    else
        for (size_t i = 0; i < settings->count; i++)
            write_string(out, options[id].name, settings->items[i].text, "");
}

// An option needs a case here if one value has several spellings, as 1h and 60m, or if other options imply it.
static void write_option(Bytes *out, const Compiler *compiler, OptionId id) {
    const Job *job = compiler->job;
    const char *name = options[id].name;
    switch (id) {
    case OPTION_STEP:
        write_switch(out, name, job->step);
        write_stores(out, compiler); // every job has these lines, and this is their place
        break;
    case OPTION_DEDUPE_FOR: // it decides what a state holds of each identity, but its length may vary
        write_switch(out, name, job->dedupe_for);
        break;
    case OPTION_TZ:
        write_string(out, name, given_text(compiler->settings, id), "UTC");
        break;
    case OPTION_WINDOW:
        write_duration(out, name, job->calendar.length);
        break;
    case OPTION_ALIGN:
        write_switch(out, "aligned", job->windows == WINDOWS_ALIGNED);
        break;
    case OPTION_SLIDE:
        write_duration(out, name, job->slides ? job->calendar.slide : (Duration){0});
        break;
    case OPTION_OFFSET:
        write_duration(out, name, job->calendar.offset);
        break;
    case OPTION_SINCE:
    case OPTION_UNTIL:
        write_bound(out, compiler, id, id == OPTION_SINCE ? job->since : job->until);
        break;
    case OPTION_GAP:
        write_duration(out, name, (Duration){.length = job->gap});
        break;
    case OPTION_COUNT:
        write_number(out, name, job->count);
        break;
    case OPTION_MAX_BUFFER:
        write_number(out, name, job->max_buffer);
        break;
    case OPTION_MAX_BYTES:
        write_number(out, name, job->max_bytes);
        break;
    case OPTION_MAX_GROUPS:
        write_number(out, name, job->max_groups);
        break;
    case OPTION_BATCH_FIELD:
        write_string(out, name, job->batch.field.data, "batch");
        break;
    case OPTION_PORTS:
        write_switch(out, name, job->batch.has_ports);
        break;
    default:
        write_as_given(out, compiler, id);
    }
}

// The options of aggr 1.0 keep the order that they had there. All others follow by name, so that a row can move in the
// option table without changing any fingerprint.
static size_t place_of(OptionId id) {
    static const OptionId order[] = {
        OPTION_EACH,        OPTION_WHERE,       OPTION_GROUP_BY,   OPTION_OUTPUT,    OPTION_STEP,       OPTION_TIME,
        OPTION_TIME_FORMAT, OPTION_TZ,          OPTION_WINDOW,     OPTION_ALIGN,     OPTION_SLIDE,      OPTION_GAP,
        OPTION_FILL,        OPTION_COUNT,       OPTION_MAX_BUFFER, OPTION_MAX_BYTES, OPTION_MAX_GROUPS, OPTION_BATCH,
        OPTION_BATCH_EXPR,  OPTION_BATCH_FIELD, OPTION_DISCARD,    OPTION_SIGNAL,    OPTION_PORTS,
    };
    size_t place = 0;
    while (place < COUNT_OF(order) && order[place] != id)
        place++;
    return place;
}

static int compare_places(const void *left, const void *right) {
    OptionId a = *(const OptionId *)left, b = *(const OptionId *)right;
    int by_place = (int)place_of(a) - (int)place_of(b);
    return by_place ? by_place : strcmp(options[a].name, options[b].name);
}

const char *make_fingerprint(const Compiler *compiler) {
    OptionId fingerprinted[NO_OPTION];
    size_t count = 0;
    for (OptionId id = 0; id < NO_OPTION; id++) {
        assert(options[id].role == FINGERPRINTED || options[id].role == MAY_VARY);
        if (options[id].role == FINGERPRINTED)
            fingerprinted[count++] = id;
    }
    qsort(fingerprinted, count, sizeof *fingerprinted, compare_places);

    Arena *arena = &compiler->job->arena;
    size_t start = arena->draft.size;
    for (size_t i = 0; i < count; i++)
        write_option(&arena->draft, compiler, fingerprinted[i]);
    return arena_keep_draft(arena, start).data;
}
