#include "record/extract.h"

#include "expr/unusable.h"
#include "record/docker_line.h"
#include "json/plain.h"
#include "json/scan.h"
#include "json/walk.h"

#include <stdlib.h>

// A job that reads very many fields gets fewer lanes, so that their slots stay in the cache.
enum { SLOTS_IN_ALL_LANES = 4096 };

struct Extractor {
    const Job *job;
    LineScanner *scanner, *object_scanner; // the second is made when first needed
    Lanes lanes;
    const char *line_starts[LANE_COUNT + 1]; // of the lanes, whose own starts are past any prefix
    size_t next_lane;
    Value *own_slots; // for a record that is in no lane
    ItemMaker maker;
    const SoughtPaths *sought;
    const Provenance *provenance;
    bool overflowed; // the record in hand has too many items for a worker
    // For extract_record
    Items own_items;
    Arena parent_arena;
    void (*take)(void *context, const Items *items);
    void *context;
};

Extractor *extractor_new(const Job *job) {
    Extractor *extractor = allocate(sizeof *extractor);
    size_t slot_count = job->paths.slot_count,
           most_lanes = LESSER(1 + SLOTS_IN_ALL_LANES / (slot_count + 1), LANE_COUNT);
    Value *own_slots = allocate_zeroed(slot_count, sizeof(Value));
    *extractor = (Extractor){
        .job = job,
        .scanner = line_scanner_new(job->paths.levels.items[0].wanted, job->learn_shapes),
        .lanes = {.slots = allocate_zeroed(most_lanes * slot_count, sizeof(Value)),
                  .slot_count = slot_count,
                  .most = most_lanes},
        .own_slots = own_slots,
    };
    item_maker_init(&extractor->maker, job);
    extractor->maker.scope.slots = own_slots;
    return extractor;
}

void extractor_free(Extractor *extractor) {
    line_scanner_free(extractor->scanner);
    if (extractor->object_scanner)
        line_scanner_free(extractor->object_scanner);
    item_maker_free(&extractor->maker);
    items_free(&extractor->own_items);
    arena_free(&extractor->parent_arena);
    free(extractor->own_slots);
    free(extractor->lanes.slots);
    free(extractor);
}

// One record can have more elements than memory holds items. The fold can take them as they come; a worker gives up.
static void keep_within_budget(Extractor *extractor) {
    if (!extractor->take) {
        extractor->overflowed = items_memory(extractor->maker.items) > 2 * (size_t)ITEMS_BUDGET;
    } else if (items_are_full(extractor->maker.items)) {
        extractor->take(extractor->context, extractor->maker.items);
        items_clear(extractor->maker.items);
    }
}

static bool has_path(Scope *scope, const Expr *path) {
    Value value = expr_peek_path(path, scope, scope->arena);
    return value.kind != VALUE_MISSING;
}

// Call it whenever the slots of a level have been filled, with the number of levels up to that one.
static void look_for_sought_paths(Extractor *extractor, size_t levels) {
    Scope *scope = &extractor->maker.scope;
    for (size_t i = 0; extractor->sought && i < extractor->sought->count; i++) {
        const Expr *path = extractor->sought->paths[i];
        if (path->levels_read == levels && has_path(scope, path))
            make_finding(&extractor->maker, path);
    }
}

static void extract_levels(Extractor *extractor, size_t level);

static void extract_element(Extractor *extractor, size_t level, Value element) {
    wanted_fill(extractor->job->paths.levels.items[level].wanted, element, extractor->maker.scope.slots);
    extract_levels(extractor, level + 1);
}

static void extract_levels(Extractor *extractor, size_t level) {
    const Paths *paths = &extractor->job->paths;
    if (level == 1 && extractor->job->dedupe.count)
        make_identity(&extractor->maker);
    if (level == 1 && extractor->maker.picks)
        picks_begin_record(extractor->maker.picks, extractor->maker.scope.slots, extractor->maker.text.size);
    look_for_sought_paths(extractor, level);
    if (level == paths->levels.count) {
        picks_next_element(extractor->maker.picks);
        make_item(&extractor->maker);
        keep_within_budget(extractor);
        return;
    }
    Scope *scope = &extractor->maker.scope;
    Value array = level_array(&paths->levels.items[level], scope), element;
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
        look_for_sought_paths(extractor, deeper + 1);
    }
    make_filtered_item(&extractor->maker);
}

static void reject_non_object(Extractor *extractor) {
    const char *why = "is no object, and the job reads named fields; remove it, or read it with . or .[0]";
    if (extractor->job->dedupe.count > 0)
        make_empty_identity(&extractor->maker);
    make_bad_item(&extractor->maker,
                  describe_fault(extractor->maker.scope.arena, "record", extractor->maker.text, why));
}

void extractor_begin(Extractor *extractor, Items *items, const SoughtPaths *sought, const Provenance *provenance) {
    extractor->sought = sought;
    extractor->provenance = provenance;
    extractor->lanes.count = 0;
    items_clear(items);
    items->stride = sizeof(Item) + extractor->job->arguments.count * sizeof(Value);
    extractor->maker.items = items;
    extractor->maker.scope.arena = extractor->maker.scope.parent_arena = &items->arena;
}

// Puts what file() and prefix() give in their slots, if the job calls them.
static void fill_provenance(Extractor *extractor, const Prefix *prefix, Value *slots) {
    const Paths *paths = &extractor->job->paths;
    if (LIKELY(!paths_read_provenance(paths)))
        return;
    Provenance provenance = *extractor->provenance;
    provenance.prefix = *prefix;
    if (paths->file_slot != NO_SLOT)
        slots[paths->file_slot] = provenance_file(&provenance, extractor->maker.scope.parent_arena);
    if (paths->prefix_slot != NO_SLOT)
        slots[paths->prefix_slot] = provenance_prefix(&provenance, extractor->maker.scope.parent_arena);
}

static uint32_t count_line_end_bytes(Text text) {
    uint32_t count = 0;
    for (size_t i = 1; i < text.size; i++)
        count += text.data[i] == '\n' ? 1 + (text.data[i - 1] == '\r') : 0;
    return count;
}

static const char *scan_object(Extractor *extractor, const char *start, Value *record) {
    const Job *job = extractor->job;
    if (!extractor->object_scanner)
        extractor->object_scanner = line_scanner_new(job->paths.levels.items[0].wanted, job->learn_shapes);
    return scan_value(extractor->object_scanner, start, record, extractor->maker.scope.slots);
}

void extract_record(Extractor *extractor, WrittenRecord record, const SoughtPaths *sought,
                    void (*take)(void *context, const Items *items), void *context) {
    const Paths *paths = &extractor->job->paths;
    extractor_begin(extractor, &extractor->own_items, sought, record.provenance);
    arena_reset(&extractor->parent_arena);
    extractor->maker.scope.parent_arena = &extractor->parent_arena;
    extractor->take = take;
    extractor->context = context;
    extractor->maker.text = record.written;
    fill_provenance(extractor, &record.provenance->prefix, extractor->maker.scope.slots);
    extractor->maker.line_end_bytes = extractor->job->max_bytes ? count_line_end_bytes(extractor->maker.text) : 0;
    if (record.value.kind != VALUE_OBJECT && paths->reads_named_field) {
        reject_non_object(extractor);
    } else if (record.value.kind == VALUE_OBJECT && scan_object(extractor, record.value.text, &(Value){0})) {
        // The object is known to be whole, so the scanner, which is faster than a walk, needs no NUL after it.
        extract_levels(extractor, 1);
    } else {
        extract_element(extractor, 0, record.value);
    }
    take(context, extractor->maker.items);
    extractor->take = NULL;
    extractor->maker.line_end_bytes = 0;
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
    extractor->maker.text = LIKELY(record.kind == VALUE_OBJECT) ? value_text(record) : value_source(record);
    if (UNLIKELY(extractor->maker.text.size > job->max_record || is_docker_piece(extractor->maker.text) ||
                 (record.kind == VALUE_ARRAY && is_array_of_records(record))))
        return false;
    if (UNLIKELY(record.kind != VALUE_OBJECT && job->paths.reads_named_field)) {
        reject_non_object(extractor);
    } else {
        size_t size_before = extractor->maker.items->bytes.size;
        extract_levels(extractor, 1);
        if (extractor->overflowed) {
            extractor->overflowed = false;
            extractor->maker.items->bytes.size = size_before;
            return false;
        }
    }
    return true;
}

static bool is_empty_line(const char *line) {
    return line[*line == '\r'] == '\n';
}

static void scan_unwrapped_lines(Extractor *extractor, Unwrapper unwrapper) {
    Lanes *lanes = &extractor->lanes;
    Unwrapped unwrapped[LANE_COUNT];
    size_t count = lanes->count;
    for (size_t lane = 0; lane < count; lane++) {
        const char *start = extractor->line_starts[lane], *line_end = extractor->line_starts[lane + 1] - 1;
        Text line = {start, (size_t)(line_end - start) - (line_end > start && line_end[-1] == '\r')};
        unwrapped[lane] = unwrapper.unwrap(unwrapper.context, extractor->job, line, extractor->maker.scope.arena);
        // A bare line end is no value, so the scanner leaves that lane empty.
        lanes->starts[lane] = unwrapped[lane].json ? unwrapped[lane].json : line_end;
    }
    scan_lines(extractor->scanner, lanes);
    for (size_t lane = 0; lane < count; lane++) {
        if (unwrapped[lane].written.data)
            lanes->records[lane] = value_of_text(VALUE_OBJECT, unwrapped[lane].written);
        fill_provenance(extractor, &unwrapped[lane].prefix, lane_slots(lanes, lane));
    }
}

// The lane of the line at the start of `lines`. Lanes outlast a call of extract_lines, or each irregular line would
// have the lines after it scanned anew.
static size_t lane_of_line(Extractor *extractor, Text lines, Unwrapper unwrapper) {
    Lanes *lanes = &extractor->lanes;
    for (size_t lane = extractor->next_lane; lane < lanes->count; lane++) {
        if (extractor->line_starts[lane] == lines.data)
            return lane;
    }
    if (unwrapper.unwrap)
        scan_find_lines(extractor->scanner, lines, lanes);
    else
        scan_next_lines(extractor->scanner, lines, lanes);
    memcpy(extractor->line_starts, lanes->starts, sizeof lanes->starts);
    if (unwrapper.unwrap) {
        scan_unwrapped_lines(extractor, unwrapper);
        return 0;
    }
    for (size_t lane = 0; lane < lanes->count && paths_read_provenance(&extractor->job->paths); lane++)
        fill_provenance(extractor, &(Prefix){0}, lane_slots(lanes, lane));
    return 0;
}

static bool has_sought_path(Extractor *extractor, Value *slots) {
    Scope *scope = &extractor->maker.scope;
    scope->slots = slots;
    for (size_t i = 0; i < extractor->sought->count; i++) {
        if (has_path(scope, extractor->sought->paths[i]))
            return true;
    }
    return false;
}

// How many lanes from `first` on hold a record that makes exactly one item. The text of an object, or of a number, is
// all of its record, and nothing in it needs a closer look.
static size_t count_plain_lanes(Extractor *extractor, size_t first) {
    const Job *job = extractor->job;
    const Lanes *lanes = &extractor->lanes;
    if (job->paths.levels.count > 1 || job->dedupe.count)
        return 0;
    unsigned plain_kinds = 1U << VALUE_OBJECT | (unsigned)!job->paths.reads_named_field << VALUE_NUMERAL;
    size_t end = first, longest = LESSER(job->max_record, DOCKER_PIECE_SIZE);
    while (end < lanes->count && plain_kinds >> lanes->records[end].kind & 1 &&
           (size_t)lanes->records[end].size <= longest)
        end++;
    for (size_t lane = first; UNLIKELY(extractor->sought) && lane < end; lane++) {
        if (has_sought_path(extractor, lane_slots(lanes, lane)))
            return lane - first;
    }
    return end - first;
}

// Returns how many lanes it dealt with, which is none if the first is neither empty nor one record.
static size_t extract_some_lanes(Extractor *extractor, size_t first) {
    const Lanes *lanes = &extractor->lanes;
    size_t count = count_plain_lanes(extractor, first);
    if (count > 0) {
        make_items(&extractor->maker, &lanes->records[first], lane_slots(lanes, first), count);
        return count;
    }
    if (lanes->records[first].kind == VALUE_MISSING)
        return is_empty_line(extractor->line_starts[first]);
    extractor->maker.scope.slots = lane_slots(lanes, first);
    return extract_scanned(extractor, lanes->records[first]);
}

size_t extract_lines(Extractor *extractor, Text lines, Unwrapper unwrapper, uint64_t *line_count) {
    const Lanes *lanes = &extractor->lanes;
    const char *line = lines.data, *end = line + lines.size;
    for (bool going_on = true; going_on && line < end;) {
        size_t first = lane_of_line(extractor, (Text){line, (size_t)(end - line)}, unwrapper), lane = first;
        for (size_t taken = 1; taken > 0 && lane < lanes->count && !items_are_full(extractor->maker.items);
             lane += taken)
            taken = extract_some_lanes(extractor, lane);
        going_on = lane == lanes->count;
        extractor->next_lane = lane;
        line = extractor->line_starts[lane];
        *line_count += lane - first;
    }
    extractor->maker.scope.slots = extractor->own_slots;
    return (size_t)(line - lines.data);
}

const char *extract_object(Extractor *extractor, const char *start) {
    const Job *job = extractor->job;
    Value record;
    const char *end = scan_object(extractor, start, &record);
    if (!end)
        return NULL;
    fill_provenance(extractor, &(Prefix){0}, extractor->maker.scope.slots);
    extractor->maker.line_end_bytes = job->max_bytes ? count_line_end_bytes(value_text(record)) : 0;
    bool taken = extract_scanned(extractor, record);
    extractor->maker.line_end_bytes = 0;
    return taken ? end : NULL;
}
