// The fingerprint: a line for each thing that decides what buffers hold or how they become rows.
//
// Users' state files hold this text and are refused if it differs. So no line may ever change its spelling or place,
// and an option that is added later must write nothing while it is unset.
#include "cli/compiler.h"
#include "json/write.h"

#include <inttypes.h>

// An automatic name is left out: it follows from the expression, but may hold the spaces that were typed in it.
static void write_items(Bytes *out, const char *word, const ItemList *items) {
    for (size_t i = 0; i < items->count; i++) {
        const Item *item = &items->items[i];
        bytes_format(out, "%s ", word);
        if (item->renamed) {
            json_write_string(out, item->name);
            bytes_push(out, '=');
        }
        bytes_append(out, item->meaning.plain.data, item->meaning.plain.size);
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

static void write_triggers(Bytes *out, const Job *job) {
    write_duration(out, "window", job->calendar.length);
    write_switch(out, "aligned", job->windows == WINDOWS_ALIGNED);
    write_duration(out, "slide", job->slides ? job->calendar.slide : (Duration){0});
    write_duration(out, "gap", (Duration){.length = job->gap});
    write_switch(out, "fill", job->fill);
    write_number(out, "count", job->count);
    write_number(out, "max-buffer", job->max_buffer);
    write_number(out, "max-bytes", job->max_bytes);
    write_number(out, "max-groups", job->max_groups);
}

const char *make_fingerprint(const Compiler *compiler) {
    Job *job = compiler->job;
    const ItemList *items = compiler->items;
    Bytes *out = &job->arena.draft;
    size_t start = out->size;
    write_items(out, "each", &items[OPTION_EACH]);
    write_items(out, "where", &items[OPTION_WHERE]);
    write_items(out, "group-by", &items[OPTION_GROUP_BY]);
    write_items(out, "output", &items[OPTION_OUTPUT]);
    write_switch(out, "step", job->step);
    write_stores(out, compiler);
    write_items(out, "time", &items[OPTION_TIME]);
    write_string(out, "time-format", job->time_format, "");
    write_string(out, "tz", given_text(compiler->settings, OPTION_TZ), "UTC");
    write_triggers(out, job);
    write_items(out, "batch", &items[OPTION_BATCH]);
    write_items(out, "batch-expr", &items[OPTION_BATCH_EXPR]);
    write_string(out, "batch-field", job->batch.field.data, "batch");
    write_items(out, "discard", &items[OPTION_DISCARD]);
    write_items(out, "signal", &items[OPTION_SIGNAL]);
    write_switch(out, "ports", job->batch.has_ports);
    return arena_keep_draft(&job->arena, start).data;
}
