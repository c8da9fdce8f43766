// A path has one *route* to its value, and source.x has two: x, then source.x. A route starts at one level, the record
// or an element of --each, and has a *spelling* for each way to cut its leading names into keys (a.b.c, a."b.c",
// "a.b".c, "a.b.c"). Each spelling is a slot that the scanner fills, and the steps that remain are walked at run time.
//
// No record is ever built for an element of --each. A path that leads into the element reads the element's slots, and
// any other reads the parent's. Only a path that holds the element, such as `.`, pays for *splicing* it in.
#include "expr/paths.h"

#include "expr/convert.h"
#include "expr/steps.h"
#include "json/write.h"

#include <stdlib.h>

// n names have 2^(n-1) spellings. Past this many names only the first key gets slots, and the rest is walked: that
// finds the same values, more slowly.
enum { MOST_SCANNED_NAMES = 6 };

typedef struct {
    int32_t slot;
    Steps rest;
} Spelling;

// Where a level's element stands: under its name, or at either route of its array's path.
typedef struct {
    Steps places[2];
    size_t place_count;
    bool named;
} Target;

typedef struct {
    size_t level;
    int32_t element; // the slot of all of it
    Target target;   // from the value that it is spliced into
} Splice;

typedef struct {
    size_t level;
    bool in_parent;      // of a further level
    Spelling *spellings; // the preferred first
    size_t spelling_count;
    Splice *splices; // the last level's first
    size_t splice_count;
    int32_t replaced; // with splices, a spare slot for what the first of them replaces
} Route;

typedef struct PathBinding {
    Route plain;
    Route own_source; // without spellings unless the path was typed as source.x
} PathBinding;

void paths_init(Paths *paths) {
    *paths = (Paths){0};
    paths_add_each(paths, (Text){0}, NULL);
}

void paths_free(Paths *paths) {
    for (size_t i = 0; i < paths->levels.count; i++)
        wanted_free(paths->levels.items[i].wanted);
    free(paths->levels.items);
    free(paths->bound.items);
    *paths = (Paths){0};
}

void paths_add_each(Paths *paths, Text name, const Expr *array) {
    LIST_ADD(paths->levels, (PathLevel){wanted_new(), array, name});
}

// Looking up

typedef struct {
    const Route *route;
    Value value; // before splicing
    Value *slot; // NULL unless the value is all of one
} Found;

static Found follow(const Route *route, Value *slots) {
    for (size_t i = 0; i < route->spelling_count; i++) {
        const Spelling *spelling = &route->spellings[i];
        Value *slot = &slots[spelling->slot];
        Value value = spelling->rest.count ? steps_find(*slot, spelling->rest) : *slot;
        if (value.kind != VALUE_MISSING)
            return (Found){route, value, spelling->rest.count ? NULL : slot};
    }
    return (Found){.route = route};
}

static Found find(const PathBinding *binding, Value *slots) {
    Found found = follow(&binding->plain, slots);
    return found.value.kind == VALUE_MISSING ? follow(&binding->own_source, slots) : found;
}

// Unlike json_write(), this leaves a stray byte for value_tidy() to notice.
static void write_unmended(Bytes *out, Value value) {
    if (value.flags & VALUE_RAW)
        bytes_append(out, value_source(value).data, value_source(value).size);
    else
        json_write(out, value);
}

static void write_replaced(Bytes *out, Text parent, Text old, Value element) {
    bytes_append(out, parent.data, (size_t)(old.data - parent.data));
    write_unmended(out, element);
    bytes_append(out, old.data + old.size, (size_t)(parent.data + parent.size - (old.data + old.size)));
}

// A parent that is no object has no members to keep.
static void write_extended(Bytes *out, Value parent, Text name, Value element) {
    if (parent.kind == VALUE_OBJECT && parent.text[strspn(parent.text, "{ \t\r\n")] != '}') {
        bytes_append(out, parent.text, (size_t)parent.size - 1);
        bytes_push(out, ',');
    } else {
        bytes_push(out, '{');
    }
    json_write_string(out, name);
    bytes_push(out, ':');
    write_unmended(out, element);
    bytes_push(out, '}');
}

// *old is what the element replaces. It is searched for unless an earlier call has found it in this text.
static Value splice_into(Value parent, const Target *target, Value element, Value *old, Arena *arena) {
    if (old->kind != VALUE_MISSING && (uintptr_t)old->text - (uintptr_t)parent.text >= (size_t)parent.size)
        *old = (Value){0};
    for (size_t i = 0; i < target->place_count && old->kind == VALUE_MISSING; i++)
        *old = steps_find(parent, target->places[i]);
    size_t start = arena->draft.size;
    if (old->kind != VALUE_MISSING)
        write_replaced(&arena->draft, value_text(parent), value_source(*old), element);
    else if (target->named)
        write_extended(&arena->draft, parent, target->places[0].items[0].name, element);
    else
        return parent;
    return value_of_json(arena_keep_draft(arena, start));
}

static Value spliced(Found found, Value *slots, Arena *arena) {
    for (size_t i = found.route->splice_count; i > 0; i--) {
        const Splice *splice = &found.route->splices[i - 1];
        Value *old = i == found.route->splice_count ? &slots[found.route->replaced] : &(Value){0};
        found.value = splice_into(found.value, &splice->target, slots[splice->element], old, arena);
    }
    return found.value;
}

Value expr_peek_path(const Expr *path, Scope *scope, Arena *arena) {
    return spliced(find(path->path.bound, scope->slots), scope->slots, arena);
}

Value path_origin(const Expr *path, Scope *scope) {
    return find(path->path.bound, scope->slots).value;
}

static Value evaluate_any_path(const Expr *path, Scope *scope) {
    const PathBinding *binding = path->path.bound;
    Found found = follow(&binding->plain, scope->slots), rival = follow(&binding->own_source, scope->slots);
    if (found.value.kind == VALUE_MISSING)
        found = rival;
    else if (rival.value.kind != VALUE_MISSING && scope->ambiguous)
        scope->ambiguous(scope, path);
    if (found.value.kind == VALUE_MISSING)
        return NULL_VALUE;
    Value value = spliced(found, scope->slots, scope->arena);
    bool kept = found.slot && found.route->splice_count == 0;
    bool intact = value_tidy(&value, kept && found.route->in_parent ? scope->parent_arena : scope->arena);
    if (kept)
        *found.slot = value;
    if (!intact)
        report_unusable(scope, path, value, NOT_UTF8);
    return value;
}

static inline bool is_ready(Value value) {
    return value.kind != VALUE_MISSING && !(value.flags & VALUE_RAW);
}

// The usual case: the preferred spelling is all of a slot, and is there, and is tidy.
static Value evaluate_slot(const Expr *path, Scope *scope) {
    Value value = scope->slots[path->path.slot];
    return LIKELY(is_ready(value)) ? value : evaluate_any_path(path, scope);
}

static Value evaluate_slot_after_source(const Expr *path, Scope *scope) {
    const Route *rival = &path->path.bound->own_source;
    for (size_t i = 0; i < rival->spelling_count; i++) {
        if (UNLIKELY(scope->slots[rival->spellings[i].slot].kind != VALUE_MISSING))
            return evaluate_any_path(path, scope);
    }
    return evaluate_slot(path, scope);
}

// Binding

static Target target_of(const PathLevel *level, Arena *arena) {
    if (level->name.data) {
        Steps name = {&(PathStep){.name = level->name, .quoted = true}, 1};
        return (Target){.places = {steps_lay_out(NULL, name, arena)}, .place_count = 1, .named = true};
    }
    const Path *array = &level->array->path;
    return (Target){
        .places = {steps_lay_out(NULL, steps_of(array), arena), steps_lay_out("source", steps_of(array), arena)},
        .place_count = array->after_source ? 2 : 1};
}

// If the steps lead into the element, leaves only those within it.
static bool enter_target(const Target *target, Steps *steps) {
    for (size_t i = 0; i < target->place_count; i++) {
        if (steps_start_with(*steps, target->places[i])) {
            *steps = steps_after(*steps, target->places[i].count);
            return true;
        }
    }
    return false;
}

// The target as seen from where the steps lead. It has no places if the element is not in there.
static Target target_within(const Target *target, Steps steps) {
    Target within = {.named = target->named};
    for (size_t i = 0; i < target->place_count; i++) {
        if (steps_start_with(target->places[i], steps))
            within.places[within.place_count++] = steps_after(target->places[i], steps.count);
    }
    return within;
}

typedef struct {
    Paths *paths;
    Route *route;
    Text keys[MOST_SCANNED_NAMES];
    size_t most_keys;
} Speller;

static void add_spellings(Speller *speller, size_t key_count, Steps rest) {
    size_t joinable = key_count < speller->most_keys ? steps_joinable(rest) : 0;
    for (size_t count = 1; count <= joinable; count++) {
        speller->keys[key_count] = steps_key(rest, count);
        add_spellings(speller, key_count + 1, steps_after(rest, count));
    }
    if (joinable == 0) {
        Route *route = speller->route;
        Wanted *wanted = speller->paths->levels.items[route->level].wanted;
        int32_t slot = wanted_add(wanted, speller->keys, key_count, &speller->paths->slot_count);
        route->spellings[route->spelling_count++] = (Spelling){slot, rest};
    }
}

static void spell(Paths *paths, Route *route, Steps steps, Arena *arena) {
    size_t names = 0;
    while (names < steps.count && steps.items[names].name.data)
        names++;
    bool scanned = names <= MOST_SCANNED_NAMES;
    route->spellings = arena_allocate(arena, (scanned ? (size_t)1 << names : names) * sizeof(Spelling));
    add_spellings(&(Speller){.paths = paths, .route = route, .most_keys = scanned ? names : 1}, 0, steps);
}

static Route plan_route(Paths *paths, Steps steps, Arena *arena) {
    Route route = {.level = paths->levels.count - 1};
    route.splices = arena_allocate(arena, route.level * sizeof(Splice));
    for (; route.level > 0; route.level--) {
        const PathLevel *level = &paths->levels.items[route.level];
        Target target = target_of(level, arena);
        if (enter_target(&target, &steps))
            break;
        target = target_within(&target, steps);
        if (target.place_count > 0)
            route.splices[route.splice_count++] =
                (Splice){route.level, wanted_add(level->wanted, NULL, 0, &paths->slot_count), target};
    }
    if (route.splice_count > 0)
        route.replaced = wanted_add_spare(paths->levels.items[route.level].wanted, &paths->slot_count);
    route.in_parent = route.level + 1 < paths->levels.count;
    spell(paths, &route, steps, arena);
    return route;
}

static size_t levels_read(const Route *route) {
    return 1 + (route->splice_count > 0 ? route->splices[0].level : route->level);
}

static bool same_path(const Path *a, const Path *b) {
    return a->slot == b->slot && a->after_source == b->after_source && a->step_count == b->step_count &&
           steps_start_with(steps_of(a), steps_of(b));
}

static void remember(Paths *paths, const Expr *path) {
    for (size_t i = 0; i < paths->bound.count; i++) {
        if (same_path(&paths->bound.items[i]->path, &path->path))
            return;
    }
    LIST_ADD(paths->bound, path);
}

bool paths_bind(Paths *paths, Expr *expr, Arena *arena) {
    Path *path = &expr->path;
    PathBinding *binding = path->bound = arena_zeroed(arena, sizeof *binding);
    const Route *plain = &binding->plain;
    binding->plain = plan_route(paths, steps_lay_out(NULL, steps_of(path), arena), arena);
    // An element is always there, and what stands in its place is not a rival.
    if (path->after_source && plain->level == 0)
        binding->own_source = plan_route(paths, steps_lay_out("source", steps_of(path), arena), arena);
    path->slot = plain->spellings[0].slot;
    expr->levels_read = GREATER(levels_read(plain), levels_read(&binding->own_source));

    if (plain->spellings[0].rest.count > 0 || plain->splice_count > 0)
        expr->evaluate = evaluate_any_path;
    else
        expr->evaluate = binding->own_source.spelling_count > 0 ? evaluate_slot_after_source : evaluate_slot;
    if (plain->level == 0 && path->step_count > 0 && path->steps[0].name.data)
        paths->reads_named_field = true;
    if (plain->splice_count == 0 && binding->own_source.splice_count == 0)
        remember(paths, expr);
    return paths->slot_count <= MOST_FIELDS && paths->bound.count <= MOST_FIELDS;
}
