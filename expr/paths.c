// Plans the routes (expr/route.h) of a job's paths, and asks the scanner for the slots that they read.
#include "expr/route.h"

#include <stdlib.h>

// n names have 2^(n-1) spellings. Past this many names only the first key gets slots, and the rest is walked: that
// finds the same values, more slowly.
enum { MOST_SCANNED_NAMES = 6 };

void paths_init(Paths *paths) {
    *paths = (Paths){.file_slot = NO_SLOT, .prefix_slot = NO_SLOT};
    paths_add_level(paths, (PathLevel){0});
}

void paths_free(Paths *paths) {
    for (size_t i = 0; i < paths->levels.count; i++)
        wanted_free(paths->levels.items[i].wanted);
    free(paths->levels.items);
    free(paths->bound.items);
    *paths = (Paths){0};
}

void paths_add_level(Paths *paths, PathLevel level) {
    level.wanted = wanted_new();
    LIST_ADD(paths->levels, level);
}

bool path_reaches_outside_element(const Expr *path) {
    const Route *route = &path->path.bound->plain;
    return route->level + 1 < route->paths->levels.count;
}

static bool may_mean_own_source(const Paths *paths, const Path *path) {
    return path->after_source && !paths->source_is_record;
}

static Target target_of(const Paths *paths, const PathLevel *level, Arena *arena) {
    if (level->name.data) {
        Steps name = {&(PathStep){.name = level->name, .quoted = true}, 1};
        return (Target){.places = {steps_lay_out(NULL, name, arena)}, .place_count = 1, .named = true};
    }
    const Path *array = &level->place;
    return (Target){
        .places = {steps_lay_out(NULL, steps_of(array), arena), steps_lay_out("source", steps_of(array), arena)},
        .place_count = may_mean_own_source(paths, array) ? 2 : 1};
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

static void add_parent(Speller *speller, size_t key_count, Steps rest) {
    Paths *paths = speller->paths;
    Route *route = speller->route;
    const Wanted *wanted =
        wanted_add_parent(paths->levels.items[route->level].wanted, speller->keys, key_count, &paths->slot_count);
    route->parents[route->parent_count++] = (Parent){wanted, rest};
}

static void add_spellings(Speller *speller, size_t key_count, Steps rest) {
    size_t joinable = key_count < speller->most_keys ? steps_joinable(rest) : 0;
    // An element may be a string. A record that is one is a bad line.
    if (joinable > 0 && (key_count > 0 || speller->route->level > 0))
        add_parent(speller, key_count, rest);
    for (size_t count = 1; count <= joinable; count++) {
        speller->keys[key_count] = steps_key(rest, count);
        add_spellings(speller, key_count + 1, steps_after(rest, count));
    }
    if (joinable == 0) {
        Route *route = speller->route;
        Wanted *wanted = speller->paths->levels.items[route->level].wanted;
        size_t slots_before = speller->paths->slot_count;
        int32_t slot = wanted_add(wanted, speller->keys, key_count, &speller->paths->slot_count);
        speller->paths->spelling_count += speller->paths->slot_count - slots_before;
        route->spellings[route->spelling_count++] = (Spelling){slot, rest};
    }
}

static void spell(Paths *paths, Route *route, Steps steps, Arena *arena) {
    size_t names = 0;
    while (names < steps.count && steps.items[names].name.data)
        names++;
    bool scanned = names <= MOST_SCANNED_NAMES;
    size_t most = scanned ? (size_t)1 << names : names;
    route->spellings = arena_allocate(arena, most * sizeof(Spelling));
    route->parents = arena_allocate(arena, most * sizeof(Parent));
    add_spellings(&(Speller){.paths = paths, .route = route, .most_keys = scanned ? names : 1}, 0, steps);
}

static Route plan_route(Paths *paths, Steps steps, Arena *arena) {
    Route route = {.paths = paths, .level = paths->levels.count - 1};
    route.splices = arena_allocate(arena, route.level * sizeof(Splice));
    for (; route.level > 0; route.level--) {
        const PathLevel *level = &paths->levels.items[route.level];
        Target target = target_of(paths, level, arena);
        if (enter_target(&target, &steps))
            break;
        target = target_within(&target, steps);
        if (target.place_count > 0)
            route.splices[route.splice_count++] =
                (Splice){route.level, wanted_add(level->wanted, NULL, 0, &paths->slot_count), target};
    }
    if (route.splice_count > 0)
        route.replaced = wanted_add_spare(paths->levels.items[route.level].wanted, &paths->slot_count);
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
        if (!same_path(&paths->bound.items[i]->path, &path->path))
            continue;
        if (paths->bound.items[i]->has_default && !path->has_default)
            paths->bound.items[i] = path;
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
    if (may_mean_own_source(paths, path) && plain->level == 0)
        binding->own_source = plan_route(paths, steps_lay_out("source", steps_of(path), arena), arena);
    path->slot = plain->spellings[0].slot;
    expr->levels_read = GREATER(levels_read(plain), levels_read(&binding->own_source));
    path_choose_evaluation(expr);

    if (plain->level == 0 && path->step_count > 0 && path->steps[0].name.data)
        paths->reads_named_field = true;
    if (plain->splice_count == 0 && binding->own_source.splice_count == 0)
        remember(paths, expr);
    return paths->spelling_count <= MOST_FIELDS && paths->bound.count <= MOST_FIELDS;
}
