// Follows the routes of a bound path to its value.
#include "expr/route.h"

#include "expr/convert.h"
#include "expr/remedy.h"
#include "json/deferred.h"
#include "json/embedded.h"
#include "json/write.h"

#include <stdlib.h>

typedef struct {
    const Route *route;
    Value value; // before splicing
    Value *slot; // NULL unless the value is all of one
    Trail trail;
} Found;

// What is left in the slots of a level must last through the elements of all later levels.
static Arena *arena_for_slots(const Route *route, Scope *scope) {
    return route->level + 1 < route->paths->levels.count ? scope->parent_arena : scope->arena;
}

static void open_strings(const Route *route, Scope *scope) {
    Value *slots = scope->slots;
    for (const Parent *parent = route->parents; parent < route->parents + route->parent_count; parent++) {
        Value string = slots[parent->wanted->slot];
        if (LIKELY(string.kind != VALUE_STRING) || slots[parent->wanted->opened_slot].kind != VALUE_MISSING)
            continue;
        Embedded found = embedded_scan(&scope->embedded, parent->wanted, string, slots, arena_for_slots(route, scope));
        slots[parent->wanted->opened_slot] = found == EMBEDDED_BROKEN ? string : value_of_bool(true);
    }
}

// No spelling is there, so the path may ask for a length, or may have met a broken string.
static void look_at_parents(Found *found, const Value *slots) {
    const Route *route = found->route;
    for (const Parent *parent = route->parents; parent < route->parents + route->parent_count; parent++) {
        Value value = slots[parent->wanted->slot];
        if (steps_ask_length(parent->rest, value))
            found->value = length_of(value, found->trail.arena);
        else if (slots[parent->wanted->opened_slot].kind == VALUE_STRING)
            found->trail.broken = slots[parent->wanted->opened_slot];
    }
}

static inline void follow(const Route *route, Scope *scope, Arena *arena, Found *found) {
    *found = (Found){.route = route, .trail.arena = arena};
    open_strings(route, scope);
    for (size_t i = 0; i < route->spelling_count && found->value.kind == VALUE_MISSING; i++) {
        const Spelling *spelling = &route->spellings[i];
        Value *slot = &scope->slots[spelling->slot];
        found->value = spelling->rest.count ? steps_find(*slot, spelling->rest, &found->trail) : *slot;
        found->slot = spelling->rest.count || slot->kind == VALUE_MISSING ? NULL : slot;
    }
    if (found->value.kind == VALUE_MISSING)
        look_at_parents(found, scope->slots);
}

static bool led_nowhere(const Found *found) {
    return found->value.kind == VALUE_MISSING && found->trail.broken.kind == VALUE_MISSING;
}

static Found find(const PathBinding *binding, Scope *scope, Arena *arena) {
    Found found;
    follow(&binding->plain, scope, arena, &found);
    if (led_nowhere(&found) && binding->own_source.spelling_count > 0)
        follow(&binding->own_source, scope, arena, &found);
    return found;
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
        *old = steps_find(parent, target->places[i], NULL);
    size_t start = arena->draft.size;
    if (old->kind != VALUE_MISSING)
        write_replaced(&arena->draft, value_text(parent), value_source(*old), element);
    else if (target->named)
        write_extended(&arena->draft, parent, target->places[0].items[0].name, element);
    else
        return parent;
    return value_of_json(arena_keep_draft(arena, start));
}

static inline Value spliced(const Found *found, Value *slots, Arena *arena) {
    const Route *route = found->route;
    Value value = found->value;
    for (size_t i = route->splice_count; i > 0; i--) {
        const Splice *splice = &route->splices[i - 1];
        Value *old = i == route->splice_count ? &slots[route->replaced] : &(Value){0};
        value = splice_into(value, &splice->target, slots[splice->element], old, arena);
    }
    return value;
}

// The parts are the element of each splice, and then the value before splicing.
static Value splice_parts(const void *plan, const Value *parts, Arena *arena) {
    const Route *route = plan;
    Value value = parts[route->splice_count];
    for (size_t i = route->splice_count; i-- > 0;)
        value = splice_into(value, &route->splices[i].target, parts[i], &(Value){0}, arena);
    return value;
}

bool path_defer(const Expr *path, Scope *scope, Deferrals **deferrals, Value *out) {
    const Route *route = &path->path.bound->plain;
    Found found;
    follow(route, scope, scope->arena, &found);
    if (path->path.bound->own_source.spelling_count > 0) {
        Found rival;
        follow(&path->path.bound->own_source, scope, scope->arena, &rival);
        if (!led_nowhere(&rival))
            return false;
    }
    if (found.value.kind < VALUE_STRING || found.value.size < SMALLEST_WORTH_SHARING ||
        found.trail.broken.kind != VALUE_MISSING)
        return false;
    Value *parts = arena_allocate(scope->arena, (route->splice_count + 1) * sizeof *parts);
    for (size_t i = 0; i < route->splice_count; i++)
        parts[i] = scope->slots[route->splices[i].element];
    parts[route->splice_count] = found.value;
    return defer_value(deferrals, splice_parts, route, parts, route->splice_count + 1, out);
}

Value expr_peek_path(const Expr *path, Scope *scope, Arena *arena) {
    Found found = find(path->path.bound, scope, arena);
    return found.trail.elements_lack ? (Value){0} : spliced(&found, scope->slots, arena);
}

Value path_origin(const Expr *path, Scope *scope, Value value) {
    Value origin = find(path->path.bound, scope, scope->arena).value;
    bool is_same = origin.kind == value.kind || (origin.kind == VALUE_NUMERAL && value_is_computed(value));
    return is_same && !path_takes_elements(&path->path) ? origin : value;
}

// source.x has found both x and source.x. If they agree, it makes no difference which was meant.
static bool is_ambiguous(const Expr *path, Value plain, Value own, Scope *scope) {
    Value origin = plain;
    value_tidy(&plain, scope->arena);
    value_tidy(&own, scope->arena);
    if (value_equal(plain, own, scope->arena))
        return false;
    Excerpt typed = bare_spelling(path);
    const char *rest = typed.text + strlen("source");
    char *why = text_format("is one of two values that this could mean; write %s%s for that one, or .%s for the one in "
                            "the record's own source",
                            *rest == '.' ? "" : ".", rest, typed.text);
    scope->unusable(scope, path, origin, why);
    free(why);
    return true;
}

// False if the path is ambiguous.
static bool find_and_report(const Expr *path, Scope *scope, Found *found) {
    const PathBinding *binding = path->path.bound;
    follow(&binding->plain, scope, scope->arena, found);
    if (UNLIKELY(binding->own_source.spelling_count > 0)) {
        Found rival;
        follow(&binding->own_source, scope, scope->arena, &rival);
        if (led_nowhere(found))
            *found = rival;
        else if (rival.value.kind != VALUE_MISSING && is_ambiguous(path, found->value, rival.value, scope))
            return false;
    }
    if (UNLIKELY(found->trail.broken.kind != VALUE_MISSING) && !value_is_computed(found->value))
        scope->unusable(scope, path, found->trail.broken, BROKEN_JSON);
    return true;
}

Value expr_evaluate_raw(const Expr *expr, Scope *scope) {
    if (expr->kind != EXPR_PATH)
        return expr_evaluate(expr, scope);
    Found found;
    return find_and_report(expr, scope, &found) ? spliced(&found, scope->slots, scope->arena) : NULL_VALUE;
}

Value level_array(const PathLevel *level, Scope *scope) {
    Arena *element_arena = scope->arena;
    scope->arena = scope->parent_arena;
    Value array = expr_evaluate_raw(level->array, scope);
    scope->arena = element_arena;
    return array;
}

static Value evaluate_any_path(const Expr *path, Scope *scope) {
    Found found;
    if (!find_and_report(path, scope, &found) || found.value.kind == VALUE_MISSING)
        return NULL_VALUE;
    Value value = spliced(&found, scope->slots, scope->arena);
    bool kept = found.slot && found.route->splice_count == 0;
    bool intact = value_tidy(&value, kept ? arena_for_slots(found.route, scope) : scope->arena);
    if (kept)
        *found.slot = value;
    if (!intact)
        scope->unusable(scope, path, kept ? value : found.value, NOT_UTF8);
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

int32_t path_plain_slot(const Expr *expr) {
    return expr->evaluate == evaluate_slot ? expr->path.slot : NO_SLOT;
}

void path_choose_evaluation(Expr *path) {
    const PathBinding *binding = path->path.bound;
    if (binding->plain.spellings[0].rest.count > 0 || binding->plain.splice_count > 0)
        path->evaluate = evaluate_any_path;
    else
        path->evaluate = binding->own_source.spelling_count > 0 ? evaluate_slot_after_source : evaluate_slot;
}
