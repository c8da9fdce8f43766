#include "row/sources.h"

typedef struct {
    const Job *job;
    const FieldSource *outputs; // NULL while those are being traced
    const FieldSource *items;   // of --map, so far
    size_t item_count;
} Tracer;

static uint64_t all_key_bits(const Job *job) {
    return job->keys.count >= 64 ? UINT64_MAX : key_bit(job->keys.count) - 1;
}

// NULL unless one of the first `count` fields has the name.
static const FieldSource *find(const NamedExpr *fields, const FieldSource *sources, size_t count, Text name) {
    for (size_t i = 0; i < count; i++) {
        if (text_equal(fields[i].name, name))
            return &sources[i];
    }
    return NULL;
}

static FieldSource source_of_unknown(const Job *job, Text name) {
    for (size_t i = 0; i < job->keys.count; i++) {
        if (text_equal(job->keys.items[i].name, name))
            return (FieldSource){.keys = key_bit(i), .input = NO_INPUT};
    }
    return (FieldSource){.measures = true, .input = NO_INPUT};
}

static FieldSource trace_input(const Tracer *tracer, size_t input) {
    size_t first_result = INPUT_FIRST_KEY + tracer->job->keys.count;
    if (tracer->outputs)
        return (FieldSource){.measures = true, .input = NO_INPUT}; // in --map, an input is a row call
    FieldSource source = {.measures = input >= first_result, .input = input};
    if (input == INPUT_GROUP_KEY)
        source.keys = all_key_bits(tracer->job);
    else if (input >= INPUT_FIRST_KEY && input < first_result)
        source.keys = key_bit(input - INPUT_FIRST_KEY);
    return source;
}

static FieldSource trace_path(const Tracer *tracer, const Expr *path) {
    const Job *job = tracer->job;
    // A name with dots in it is spelled as a path of several steps.
    Text names[] = {path->path.step_count ? path->path.steps[0].name : path->spelling, path->spelling};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const FieldSource *found = find(job->fields.items, tracer->outputs, job->fields.count, names[i])
                                       ?: find(job->map.items, tracer->items, tracer->item_count, names[i]);
        if (found && (i > 0 || path->path.step_count == 1))
            return *found;
        if (found)
            return (FieldSource){found->measures, found->keys, NO_INPUT, path};
    }
    return source_of_unknown(job, names[0]);
}

static FieldSource trace(const Tracer *tracer, const Expr *expr) {
    FieldSource source = {.input = NO_INPUT};
    if (expr->kind == EXPR_INPUT)
        source = trace_input(tracer, expr->input);
    else if (expr->kind == EXPR_PATH)
        source = trace_path(tracer, expr);
    for (size_t i = 0; i < expr->operand_count; i++) {
        FieldSource operand = trace(tracer, expr->operands[i]);
        source.measures |= operand.measures;
        source.keys |= operand.keys;
    }
    source.expr = source.expr ?: expr;
    return source;
}

static const FieldSource *trace_list(Tracer tracer, const ExprList *list, Arena *arena) {
    FieldSource *sources = arena_allocate(arena, list->count * sizeof *sources);
    tracer.items = sources;
    for (; tracer.item_count < list->count; tracer.item_count++)
        sources[tracer.item_count] = trace(&tracer, list->items[tracer.item_count].expr);
    return sources;
}

const FieldSource *field_sources(const Job *job, Arena *arena) {
    const FieldSource *outputs = trace_list((Tracer){.job = job}, &job->fields, arena);
    return job->map.count ? trace_list((Tracer){.job = job, .outputs = outputs}, &job->map, arena) : outputs;
}

FieldSource source_of_name(const Job *job, const FieldSource *sources, Text name) {
    const ExprList *fields = job_written_fields(job);
    const FieldSource *found = find(fields->items, sources, fields->count, name);
    return found ? *found : source_of_unknown(job, name);
}
