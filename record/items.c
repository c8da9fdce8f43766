#include "record/items.h"

#include "expr/unusable.h"
#include "record/argument.h"
#include "time/timestamp.h"
#include "json/canonical.h"
#include "json/scan.h"
#include "json/value_time.h"

#include <stdlib.h>

// A part of a key is copied with a fixed size, which its padding covers.
enum { LONGEST_COPIED_PART = 48 };

bool items_are_full(const Items *items) {
    return items->bytes.size > 0 && items_memory(items) > ITEMS_BUDGET;
}

void items_clear(Items *items) {
    deferrals_trim(items->deferrals, &items->arena);
    bytes_clear(&items->bytes);
    arena_reset(&items->arena);
    items->has_exceptions = false;
    items->unusual_forms = 0;
}

void items_free(Items *items) {
    bytes_free(&items->bytes);
    arena_free(&items->arena);
    deferrals_free(items->deferrals);
}

static void add_fault(ItemMaker *maker, Fault fault) {
    Fault *kept = arena_allocate(maker->scope.arena, sizeof *kept);
    *kept = fault;
    *maker->next_fault = kept;
    maker->next_fault = &kept->next;
}

static void drop_faults(ItemMaker *maker) {
    maker->faults = NULL;
    maker->next_fault = &maker->faults;
}

static void note_unusable(Scope *scope, const Expr *expr, Value value, const char *why) {
    const void *origin = value_is_computed(value) ? NULL : value.text;
    add_fault(scope->context, (Fault){.message = describe_unusable(scope->arena, expr, value, why), .origin = origin});
}

static void note_hint(Scope *scope, const Expr *expr) {
    add_fault(scope->context, (Fault){.hint = expr->hint});
}

// NULL unless there are keys, and each is a plain field.
static int32_t *find_key_slots(const ExprList *keys) {
    for (size_t i = 0; i < keys->count; i++) {
        if (path_plain_slot(keys->items[i].expr) == NO_SLOT)
            return NULL;
    }
    int32_t *slots = keys->count ? allocate(keys->count * sizeof *slots) : NULL;
    for (size_t i = 0; i < keys->count; i++)
        slots[i] = path_plain_slot(keys->items[i].expr);
    return slots;
}

void item_maker_init(ItemMaker *maker, const Job *job) {
    *maker = (ItemMaker){
        .job = job,
        .scope = {.unusable = note_unusable, .hint = note_hint, .context = maker},
        .key_slots = find_key_slots(&job->keys),
        .read_numbers = scan_number_reader(),
        .picks = picks_new(job),
        .key_values = allocate_zeroed(GREATER(job->keys.count, job->dedupe.count), sizeof(Value)),
    };
    drop_faults(maker);
}

void item_maker_free(ItemMaker *maker) {
    scope_free(&maker->scope);
    picks_free(maker->picks);
    free(maker->key_slots);
    free(maker->key_values);
}

static inline Item *begin_item(ItemMaker *maker) {
    Item *item = (Item *)bytes_reserve(&maker->items->bytes, maker->items->stride);
    item->text = maker->text.data;
    item->text_size = (uint32_t)maker->text.size;
    item->record.size = item->text_size - maker->line_end_bytes;
    item->record.hash = 0;
    return item;
}

static inline void end_item(ItemMaker *maker, Item *item, ItemKind kind) {
    item->kind = kind;
    maker->items->has_exceptions = true;
    item->faults = maker->faults;
    if (UNLIKELY(maker->faults))
        drop_faults(maker);
    maker->items->bytes.size += maker->items->stride;
}

void make_bad_item(ItemMaker *maker, const char *message) {
    drop_faults(maker);
    add_fault(maker, (Fault){.message = message});
    end_item(maker, begin_item(maker), ITEM_BAD);
}

void make_finding(ItemMaker *maker, const Expr *sought_path) {
    add_fault(maker, (Fault){.found = sought_path});
    end_item(maker, begin_item(maker), ITEM_FINDING);
}

// NULL, or why *value is no time.
static const char *read_time(ItemMaker *maker, Value *value, Instant *time) {
    const Job *job = maker->job;
    *value = expr_evaluate(job->time, &maker->scope);
    return value_is_null(*value) ? "means that the time is missing; check -t, or drop such records with --where"
                                 : value_to_instant(*value, job->time_format, maker->scope.arena, time);
}

// A record that is filtered out need not have a time, so trouble in reading one is no fault.
static ItemKind kind_when_filtered(ItemMaker *maker, Item *item) {
    if (!maker->job->time)
        return ITEM_FILTERED;
    Fault **end_of_faults = maker->next_fault;
    Value value;
    bool timed = !read_time(maker, &value, &item->record.time);
    *end_of_faults = NULL;
    maker->next_fault = end_of_faults;
    return timed ? ITEM_FILTERED_WITH_TIME : ITEM_FILTERED;
}

void make_filtered_item(ItemMaker *maker) {
    Item *item = begin_item(maker);
    end_item(maker, item, kind_when_filtered(maker, item));
}

static void excuse_unless_data(Fault *fault) {
    for (; fault; fault = fault->next)
        fault->only_as_data = !fault->hint;
}

// Records whose slots are filled, each with its item. Every step is taken for all of them before the next, in a loop
// so short that the CPU works on several records at once. One record alone is a column too.
typedef struct {
    Value *slots; // of the first record; those of the others follow
    size_t slot_count;
    char *items;
    size_t stride;
    uint64_t kept; // a bit for each record that is neither filtered out nor bad
} Column;

static ALWAYS_INLINE Item *item_of(Column column, size_t lane) {
    return (Item *)(column.items + lane * column.stride);
}

static ALWAYS_INLINE Value *slots_of(Column column, size_t lane) {
    return column.slots + lane * column.slot_count;
}

static ALWAYS_INLINE Scope *scope_of(ItemMaker *maker, Column column, size_t lane) {
    maker->scope.slots = slots_of(column, lane);
    return &maker->scope;
}

// Adds the faults of the latest step to those that the item has.
static ALWAYS_INLINE void hand_faults_to(ItemMaker *maker, Item *item) {
    if (LIKELY(!maker->faults))
        return;
    Fault **end = &item->faults;
    while (*end)
        end = &(*end)->next;
    *end = maker->faults;
    maker->items->has_exceptions = true;
    drop_faults(maker);
}

// This and the next return the records that are still kept.
static ALWAYS_INLINE uint64_t filter_column(ItemMaker *maker, Column column) {
    const Expr *where = maker->job->where;
    uint64_t passed = 0;
    EACH_LANE (lane, column.kept) {
        passed |= (uint64_t)value_is_true(expr_evaluate(where, scope_of(maker, column, lane))) << lane;
        hand_faults_to(maker, item_of(column, lane));
    }
    EACH_LANE (lane, column.kept & ~passed) {
        scope_of(maker, column, lane);
        item_of(column, lane)->kind = kind_when_filtered(maker, item_of(column, lane));
    }
    return passed;
}

// Sets the times that are a field as it stands, and in range. Returns the other records.
static ALWAYS_INLINE uint64_t set_plain_times(const Job *job, Column column, int32_t slot) {
    uint64_t others = 0;
    EACH_LANE (lane, column.kept) {
        Value value = slots_of(column, lane)[slot];
        Instant *time = &item_of(column, lane)->record.time;
        if (UNLIKELY(!(value.flags & VALUE_QUOTED || value.kind == VALUE_NUMERAL) ||
                     timestamp_read(value_text(value), job->time_format, time) || *time < job->since ||
                     *time >= job->until))
            others |= 1ULL << lane;
    }
    return others;
}

static ALWAYS_INLINE uint64_t set_times(ItemMaker *maker, Column column) {
    int32_t slot = path_plain_slot(maker->job->time);
    EACH_LANE (lane, slot == NO_SLOT ? column.kept : set_plain_times(maker->job, column, slot)) {
        Item *item = item_of(column, lane);
        Scope *scope = scope_of(maker, column, lane);
        Value time;
        const char *why = read_time(maker, &time, &item->record.time);
        if (UNLIKELY(why)) {
            drop_faults(maker);
            add_fault(maker, (Fault){.message = describe_unusable(scope->arena, maker->job->time, time, why)});
            item->faults = NULL;
            item->kind = ITEM_BAD;
            column.kept ^= 1ULL << lane;
        } else if (UNLIKELY(item->record.time < maker->job->since || item->record.time >= maker->job->until)) {
            item->kind = ITEM_FILTERED_WITH_TIME;
            column.kept ^= 1ULL << lane;
        }
        hand_faults_to(maker, item);
    }
    return column.kept;
}

static void set_key(ItemMaker *maker, Scope *scope, Item *item) {
    const ExprList *keys = &maker->job->keys;
    for (size_t i = 0; i < keys->count; i++)
        maker->key_values[i] = expr_evaluate(keys->items[i].expr, scope);
    item->record.key = group_key(maker->key_values, keys->count, scope->arena);
    hand_faults_to(maker, item);
}

// What canonical_as_is gives, for a value with padding after it.
static ALWAYS_INLINE Text slot_as_key(Value value) {
    if (value.kind != VALUE_NUMERAL || value.size > LONGEST_SHORT_KEY)
        return canonical_as_is(value);
    // Of the bytes in a valid number, only digits have the bit 0x10. The others have the bit 4, but for the plus sign,
    // which comes only after an e.
    ShortKey text = padded_short_key(value_text(value));
    uint64_t non_digits = (text.words[0] << 2 & ~text.words[0]) | (text.words[1] << 2 & ~text.words[1]);
    return non_digits & EVERY_BYTE(0x10) ? (Text){0} : value_text(value);
}

// Makes and hashes the keys that are one very short field as it stands, and returns the other records.
static ALWAYS_INLINE uint64_t set_short_keys(ItemMaker *maker, Column column) {
    ShortKey *next = arena_allocate(maker->scope.arena, (size_t)__builtin_popcountll(column.kept) * sizeof *next);
    const Value *slots = column.slots + maker->key_slots[0];
    uint64_t others = 0;
    EACH_LANE (lane, column.kept) {
        Text key = slot_as_key(slots[lane * column.slot_count]);
        if (UNLIKELY(!key.data || key.size > LONGEST_SHORT_KEY)) {
            others |= 1ULL << lane;
            continue;
        }
        Record *record = &item_of(column, lane)->record;
        record->hash = table_hash_padded(key);
        record->key = (Text){memmove(next++, key.data, sizeof *next), key.size};
    }
    return others;
}

// Makes the keys that are short fields as they stand, and returns the other records. Even a single field is copied:
// another core may read the keys, and finds them much sooner side by side than strewn over the input.
static ALWAYS_INLINE uint64_t copy_plain_keys(ItemMaker *maker, Column column, size_t parts) {
    size_t most = (size_t)__builtin_popcountll(column.kept) * parts * (LONGEST_COPIED_PART + 1);
    char *start = arena_reserve(maker->scope.arena, most), *next = start;
    uint64_t others = 0;
    EACH_LANE (lane, column.kept) {
        char *key = next;
        for (size_t i = 0; i < parts; i++) {
            Text part = slot_as_key(slots_of(column, lane)[maker->key_slots[i]]);
            if (UNLIKELY(!part.data || part.size > LONGEST_COPIED_PART)) {
                others |= 1ULL << lane;
                break;
            }
            // A part that lies in the arena can end just before `next`, and what is read past it then overlaps.
            if (LIKELY(part.size <= LONGEST_SHORT_KEY))
                memmove(next, part.data, LONGEST_SHORT_KEY);
            else
                memmove(next, part.data, LONGEST_COPIED_PART);
            next += part.size;
            *next++ = ',';
        }
        item_of(column, lane)->record.key = (Text){key, (size_t)(next - key) - 1};
    }
    arena_allocate(maker->scope.arena, (size_t)(next - start));
    return others;
}

static ALWAYS_INLINE void set_keys(ItemMaker *maker, Column column) {
    size_t parts = maker->job->keys.count;
    if (maker->key_slots && parts == 1 && !(column.kept = set_short_keys(maker, column)))
        return;
    uint64_t others = maker->key_slots ? copy_plain_keys(maker, column, parts) : column.kept;
    EACH_LANE (lane, others)
        set_key(maker, scope_of(maker, column, lane), item_of(column, lane));
    EACH_LANE (lane, column.kept)
        item_of(column, lane)->record.hash = table_hash_padded(item_of(column, lane)->record.key);
}

// Returns the records whose slot holds anything but a modest number.
static ALWAYS_INLINE uint64_t set_numbers(ItemMaker *maker, Column column, int32_t slot, size_t index) {
    NumberColumn numbers = {(const char *)(column.slots + slot), (char *)&item_of(column, 0)->record.arguments[index],
                            column.slot_count * sizeof(Value), column.stride};
    return maker->read_numbers(&numbers, column.kept);
}

static ALWAYS_INLINE void set_arguments(ItemMaker *maker, Column column, size_t index) {
    const Job *job = maker->job;
    const Argument *argument = &job->arguments.items[index];
    bool is_numeric = argument->form == ARGUMENT_NUMBER || argument->form == ARGUMENT_ORDERED;
    int32_t slot = is_numeric ? path_plain_slot(argument->expr) : NO_SLOT;
    uint64_t unusual = slot == NO_SLOT ? column.kept : set_numbers(maker, column, slot, index);
    EACH_LANE (lane, unusual) {
        Item *item = item_of(column, lane);
        item->record.arguments[index] = argument_evaluate(argument, scope_of(maker, column, lane));
        if (is_numeric && UNLIKELY(!value_is_modest(item->record.arguments[index])))
            maker->items->unusual_forms |= 1U << argument->form;
        if (UNLIKELY(maker->faults) && job->batch.value && !job->batch.has_ports)
            excuse_unless_data(maker->faults);
        hand_faults_to(maker, item);
    }
}

// It is compiled twice, so that one record alone pays for no loops.
static ALWAYS_INLINE void make_column(ItemMaker *maker, const Value *records, Value *slots, size_t count) {
    const Job *job = maker->job;
    Items *items = maker->items;
    Column column = {slots, job->paths.slot_count, bytes_reserve(&items->bytes, count * items->stride), items->stride,
                     first_lanes(count)};
    items->bytes.size += count * items->stride;
    uint32_t line_end_bytes = maker->line_end_bytes;
    for (size_t lane = 0; lane < count; lane++) {
        Item *item = item_of(column, lane);
        uint32_t size = (uint32_t)records[lane].size;
        item->text = records[lane].text;
        item->faults = NULL;
        item->text_size = size;
        item->kind = ITEM_RECORD;
        item->record.size = size - line_end_bytes;
        item->record.hash = 0;
    }
    hand_faults_to(maker, item_of(column, 0));
    if (UNLIKELY(job->lookups.count > 0) && count > 1)
        lookups_prefetch(&job->lookups, slots, column.slot_count, count, maker->scope.arena);
    if (job->where)
        column.kept = filter_column(maker, column);
    if (job->time)
        column.kept = set_times(maker, column);
    items->has_exceptions |= column.kept != first_lanes(count);
    set_keys(maker, column);
    for (size_t i = 0; i < job->arguments.count; i++)
        if (LIKELY(!maker->picks) || !column.kept ||
            !picks_stand_in(maker->picks, i, &maker->scope, &items->deferrals,
                            &item_of(column, 0)->record.arguments[i]))
            set_arguments(maker, column, i);
}

void make_items(ItemMaker *maker, const Value *records, Value *slots, size_t count) {
    make_column(maker, records, slots, count);
}

void make_item(ItemMaker *maker) {
    Value record = value_of_text(VALUE_OBJECT, maker->text);
    make_column(maker, &record, maker->scope.slots, 1);
}

static void add_identity(ItemMaker *maker, Text key) {
    Item *item = begin_item(maker);
    item->record.key = key;
    item->record.hash = table_hash(key);
    end_item(maker, item, ITEM_IDENTITY);
}

void make_identity(ItemMaker *maker) {
    const ExprList *parts = &maker->job->dedupe;
    bool all_null = true;
    for (size_t i = 0; i < parts->count; i++) {
        maker->key_values[i] = expr_evaluate(parts->items[i].expr, &maker->scope);
        // NaN, which pandas writes for a missing id, is null as a key.
        all_null &= value_is_null(maker->key_values[i]) || maker->key_values[i].kind == VALUE_NAN;
    }
    bool has_none = all_null || has_real_fault(maker->faults);
    add_identity(maker, has_none ? text_of("") : group_key(maker->key_values, parts->count, maker->scope.arena));
}

void make_empty_identity(ItemMaker *maker) {
    add_identity(maker, text_of(""));
}
