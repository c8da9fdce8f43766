#include "stream/extract.h"

#include "base/timestamp.h"
#include "expr/convert.h"
#include "expr/unusable.h"
#include "json/canonical.h"
#include "json/plain.h"
#include "json/scan.h"
#include "json/tiny_number.h"
#include "json/walk.h"

#include <stdlib.h>

// For the items of one block, with all that they own.
enum { ITEMS_BUDGET = 384 << 10 };

struct Extractor {
    const Job *job;
    LineScanner *scanner;
    Scope scope;
    Value *key_values;
    Items *items;
    // Of the record in hand
    Text text;
    uint32_t line_end_bytes; // inside it, if --max-bytes must leave them out
    bool starts_line;
    Fault *faults, **next_fault; // since its last item
    bool overflowed;
    // For extract_record
    Items own_items;
    Arena parent_arena;
    Watch *watch;
    void (*take)(void *context, const Items *items);
    void *context;
};

static void items_clear(Items *items) {
    bytes_clear(&items->bytes);
    arena_reset(&items->arena);
}

void items_free(Items *items) {
    bytes_free(&items->bytes);
    arena_free(&items->arena);
}

static void add_fault(Extractor *extractor, Fault fault) {
    Fault *kept = arena_allocate(extractor->scope.arena, sizeof *kept);
    *kept = fault;
    *extractor->next_fault = kept;
    extractor->next_fault = &kept->next;
}

static void drop_faults(Extractor *extractor) {
    extractor->faults = NULL;
    extractor->next_fault = &extractor->faults;
}

static void note_unusable(Scope *scope, const Expr *expr, Value value, const char *why) {
    const void *origin = value_is_computed(value) ? NULL : value.text;
    add_fault(scope->context, (Fault){.message = describe_unusable(scope->arena, expr, value, why), .origin = origin});
}

static void note_ambiguous(Scope *scope, const Expr *path) {
    add_fault(scope->context, (Fault){.ambiguous = path});
}

Extractor *extractor_new(const Job *job) {
    Extractor *extractor = allocate(sizeof *extractor);
    *extractor = (Extractor){
        .job = job,
        .scanner = line_scanner_new(job->paths.levels.items[0].wanted, job->learn_shapes),
        .scope = {.slots = allocate_zeroed(job->paths.slot_count, sizeof(Value)),
                  .unusable = note_unusable,
                  .ambiguous = note_ambiguous,
                  .context = extractor},
        .key_values = allocate_zeroed(job->keys.count, sizeof(Value)),
    };
    drop_faults(extractor);
    return extractor;
}

void extractor_free(Extractor *extractor) {
    line_scanner_free(extractor->scanner);
    scope_free(&extractor->scope);
    items_free(&extractor->own_items);
    arena_free(&extractor->parent_arena);
    free(extractor->scope.slots);
    free(extractor->key_values);
    free(extractor);
}

static inline Item *begin_item(Extractor *extractor) {
    Item *item = (Item *)bytes_reserve(&extractor->items->bytes, extractor->items->stride);
    item->text = extractor->text.data;
    item->text_size = (uint32_t)extractor->text.size;
    item->record.size = item->text_size - extractor->line_end_bytes;
    item->record.hash = 0;
    return item;
}

static inline void end_item(Extractor *extractor, Item *item, ItemKind kind) {
    item->kind = kind;
    item->starts_line = extractor->starts_line;
    item->faults = extractor->faults;
    if (UNLIKELY(extractor->faults))
        drop_faults(extractor);
    extractor->starts_line = false;
    extractor->items->bytes.size += extractor->items->stride;
}

static void end_bad_item(Extractor *extractor, Item *item, const char *message) {
    drop_faults(extractor);
    add_fault(extractor, (Fault){.message = message});
    end_item(extractor, item, ITEM_BAD);
}

// NULL, or why *value is no time.
static const char *read_time(Extractor *extractor, Value *value, Instant *time) {
    const Job *job = extractor->job;
    *value = expr_evaluate(job->time, &extractor->scope);
    if (value->kind == VALUE_STRING || value->kind == VALUE_NUMERAL)
        return timestamp_read(value_text(*value), job->time_format, time);
    if (value_is_computed(*value))
        return timestamp_read(canonical_text(*value, extractor->scope.arena), job->time_format, time);
    return value_is_null(*value) ? "means that the time is missing; check -t, or drop such records with --where"
                                 : "is not a timestamp; point -t at a string or a number";
}

static void end_filtered_item(Extractor *extractor, Item *item) {
    bool timed = false;
    if (extractor->job->time) {
        // It need not have a time, so trouble in reading one is no fault.
        Fault **end_of_faults = extractor->next_fault;
        Value value;
        timed = !read_time(extractor, &value, &item->record.time);
        *end_of_faults = NULL;
        extractor->next_fault = end_of_faults;
    }
    end_item(extractor, item, timed ? ITEM_FILTERED_WITH_TIME : ITEM_FILTERED);
}

static inline Value prepare_argument(Scope *scope, const Argument *argument) {
    Value value = expr_evaluate(argument->expr, scope);
    bool is_numeric = argument->form == ARGUMENT_NUMBER || argument->form == ARGUMENT_ORDERED;
    // What a path gives lies in a block or an arena, and so is padded.
    if (LIKELY(is_numeric && argument->expr->kind == EXPR_PATH && read_tiny_number(&value)))
        return value;
    if (argument->form == ARGUMENT_KEY && !value_is_null(value))
        return value.kind == VALUE_NAN ? NULL_VALUE : value_of_text(VALUE_STRING, canonical_text(value, scope->arena));
    if (!is_numeric)
        return value;
    Value number = value;
    if (LIKELY(!value_to_number(&number, scope->arena)) ||
        (argument->form == ARGUMENT_ORDERED && value.kind == VALUE_STRING))
        return number;
    return as_number(value, argument->expr, scope);
}

static void mark_only_as_data(Fault *fault) {
    for (; fault; fault = fault->next)
        fault->only_as_data = !fault->ambiguous;
}

// One record, with the slots of all levels filled.
static inline void extract_one(Extractor *extractor) {
    const Job *job = extractor->job;
    Scope *scope = &extractor->scope;
    Item *item = begin_item(extractor);
    if (job->where && !value_is_true(expr_evaluate(job->where, scope))) {
        end_filtered_item(extractor, item);
        return;
    }
    Value time;
    const char *why = job->time ? read_time(extractor, &time, &item->record.time) : NULL;
    if (UNLIKELY(why)) {
        end_bad_item(extractor, item, describe_unusable(scope->arena, job->time, time, why));
        return;
    }
    for (size_t i = 0; i < job->keys.count; i++)
        extractor->key_values[i] = expr_evaluate(job->keys.items[i].expr, scope);
    group_set_key(&item->record, extractor->key_values, job->keys.count, scope->arena);
    Fault **of_arguments = extractor->next_fault;
    for (size_t i = 0; i < job->arguments.count; i++)
        item->record.arguments[i] = prepare_argument(scope, &job->arguments.items[i]);
    if (UNLIKELY(extractor->faults) && job->batch.value && !job->batch.has_ports)
        mark_only_as_data(*of_arguments);
    end_item(extractor, item, ITEM_RECORD);
}

static size_t memory_of(const Items *items) {
    return items->bytes.size + items->arena.used;
}

// One record can have more elements than memory holds items. The fold can take them as they come; a worker gives up.
static void keep_within_budget(Extractor *extractor) {
    if (!extractor->take) {
        extractor->overflowed = memory_of(extractor->items) > 2 * (size_t)ITEMS_BUDGET;
    } else if (memory_of(extractor->items) > ITEMS_BUDGET) {
        extractor->take(extractor->context, extractor->items);
        items_clear(extractor->items);
    }
}

static void extract_levels(Extractor *extractor, size_t level);

static void extract_element(Extractor *extractor, size_t level, Value element) {
    wanted_fill(extractor->job->paths.levels.items[level].wanted, element, extractor->scope.slots);
    extract_levels(extractor, level + 1);
}

static void extract_levels(Extractor *extractor, size_t level) {
    const Paths *paths = &extractor->job->paths;
    if (extractor->watch)
        watch_look(extractor->watch, &extractor->scope, level);
    if (level == paths->levels.count) {
        extract_one(extractor);
        keep_within_budget(extractor);
        return;
    }
    Scope *scope = &extractor->scope;
    Value array = expr_peek_path(paths->levels.items[level].array, scope, scope->parent_arena), element;
    bool empty = value_is_null(array);
    if (array.kind == VALUE_ARRAY) {
        empty = true;
        for (Walk walk = walk_begin(array); !extractor->overflowed && walk_element(&walk, &element); empty = false)
            extract_element(extractor, level, element);
    } else if (!empty) {
        extract_element(extractor, level, array);
    }
    if (!empty)
        return;
    for (size_t deeper = level; deeper < paths->levels.count; deeper++) {
        wanted_fill(paths->levels.items[deeper].wanted, (Value){0}, scope->slots);
        if (extractor->watch)
            watch_look(extractor->watch, scope, deeper + 1);
    }
    end_filtered_item(extractor, begin_item(extractor));
}

static void reject_non_object(Extractor *extractor) {
    const char *why = "is no object, and the job reads named fields; remove it, or read it with . or .[0]";
    end_bad_item(extractor, begin_item(extractor),
                 describe_fault(extractor->scope.arena, "record", extractor->text, why));
}

static void use_items(Extractor *extractor, Items *items) {
    items_clear(items);
    items->stride = sizeof(Item) + extractor->job->arguments.count * sizeof(Value);
    extractor->items = items;
    extractor->scope.arena = extractor->scope.parent_arena = &items->arena;
}

static uint32_t count_line_end_bytes(Text text) {
    uint32_t count = 0;
    for (size_t i = 1; i < text.size; i++)
        count += text.data[i] == '\n' ? 1 + (text.data[i - 1] == '\r') : 0;
    return count;
}

void extract_record(Extractor *extractor, Value record, Watch *watch, void (*take)(void *context, const Items *items),
                    void *context) {
    const Paths *paths = &extractor->job->paths;
    use_items(extractor, &extractor->own_items);
    arena_reset(&extractor->parent_arena);
    extractor->scope.parent_arena = &extractor->parent_arena;
    extractor->watch = watch;
    extractor->take = take;
    extractor->context = context;
    extractor->text = value_source(record);
    extractor->line_end_bytes = extractor->job->max_bytes ? count_line_end_bytes(extractor->text) : 0;
    extractor->starts_line = true;
    if (record.kind != VALUE_OBJECT && paths->reads_named_field) {
        reject_non_object(extractor);
    } else {
        extract_element(extractor, 0, record);
        if (watch)
            watch_record(watch, record);
    }
    take(context, extractor->items);
    extractor->watch = NULL;
    extractor->take = NULL;
    extractor->line_end_bytes = 0;
}

static bool is_array_of_records(Value value) {
    Walk walk = walk_begin(value);
    while (is_json_space(*walk.next))
        walk.next++;
    return *walk.next == '{' || *walk.next == ']';
}

// False if the record is one for the framer after all.
static inline bool extract_scanned(Extractor *extractor, Value record) {
    const Job *job = extractor->job;
    extractor->text = LIKELY(record.kind == VALUE_OBJECT) ? value_text(record) : value_source(record);
    if (UNLIKELY(extractor->text.size > job->max_record || (record.kind == VALUE_ARRAY && is_array_of_records(record))))
        return false;
    if (UNLIKELY(record.kind != VALUE_OBJECT && job->paths.reads_named_field)) {
        reject_non_object(extractor);
    } else if (LIKELY(job->paths.levels.count == 1)) {
        extract_one(extractor);
    } else {
        size_t size_before = extractor->items->bytes.size;
        extract_levels(extractor, 1);
        if (extractor->overflowed) {
            extractor->overflowed = false;
            extractor->items->bytes.size = size_before;
            return false;
        }
    }
    return true;
}

static const char *pass_over_line(Extractor *extractor, const char *line, const char *end) {
    const char *line_end = memchr(line, '\n', (size_t)(end - line));
    extractor->text = (Text){line, 0};
    extractor->starts_line = true;
    bool blank = line_end == line || (line_end == line + 1 && *line == '\r');
    end_item(extractor, begin_item(extractor), blank ? ITEM_BLANK : ITEM_IRREGULAR);
    return line_end + 1;
}

size_t extract_lines(Extractor *extractor, Text lines, Items *items) {
    use_items(extractor, items);
    const char *line = lines.data, *end = line + lines.size;
    while (line < end && memory_of(items) <= ITEMS_BUDGET) {
        Value record;
        const char *next = scan_line(extractor->scanner, line, &record, extractor->scope.slots);
        extractor->starts_line = true;
        line = LIKELY(next && extract_scanned(extractor, record)) ? next : pass_over_line(extractor, line, end);
    }
    return (size_t)(line - lines.data);
}
