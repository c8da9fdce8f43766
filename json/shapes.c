#include "json/shapes.h"

#include "json/walk.h"

enum {
    MOST_BYTES = 512 << 10,
    MOST_ALTERNATIVES = 24,
    MOST_NAMES = 256, // in one object
    DEEPEST = 32,
    LONGEST_GAP = 512,
};

// Where the scan stands: the gaps that may come next, and the gaps that lead here.
typedef struct {
    Gap *first;
    size_t count;
} Junction;

typedef struct Node {
    Text name; // as spelled; data is NULL for the elements of an array
    const Wanted *wanted;
    struct Node *children, *sibling;
    size_t child_count;
    bool irregular; // its names keep changing, as in a map from IDs, so it is left to the general scanner
    Junction after_value, inside;
} Node;

typedef struct {
    Shapes *shapes;
    LineLayout layout;
    Junction *junction;
    Gap **link;            // where the gap that led to the junction points at its first one
    const char *gap_start; // the end of the last value
    bool reshaped;         // a place has become irregular, so what was learned below it is out of date
} Learner;

static Node *child_place(Learner *learner, Node *parent, Text name, const Wanted *wanted) {
    for (Node *child = parent->children; child; child = child->sibling) {
        if (child->name.data && name.data ? text_equal(child->name, name) : child->name.data == name.data)
            return child;
    }
    if (parent->child_count == MOST_NAMES || name.size > LONGEST_GAP)
        return NULL;
    Arena *arena = &learner->shapes->arena;
    Node *child = arena_allocate(arena, sizeof *child);
    *child = (Node){.name = name.data ? arena_copy(arena, name) : name, .wanted = wanted, .sibling = parent->children};
    parent->children = child;
    parent->child_count++;
    return child;
}

// Finds or adds the gap that ends at `end`. Later gaps are tried later, so the commonest tends to be first.
static Gap *add_gap(Learner *learner, const char *end, Sequel sequel, const Wanted *wanted, size_t depth) {
    Text bytes = {learner->gap_start, (size_t)(end - learner->gap_start)};
    Junction *junction = learner->junction;
    Gap **link = &junction->first;
    while (*link && !((*link)->sequel == sequel && text_equal((Text){(*link)->bytes, (*link)->size}, bytes)))
        link = &(*link)->alternative;
    if (!*link) {
        Arena *arena = &learner->shapes->arena;
        if (junction->count == MOST_ALTERNATIVES || bytes.size > LONGEST_GAP || arena->used > MOST_BYTES)
            return NULL;
        Gap *gap = arena_allocate(arena, sizeof *gap + bytes.size);
        *gap = (Gap){.wanted = wanted,
                     .size = (uint32_t)bytes.size,
                     .slot = wanted ? wanted->slot : NO_SLOT,
                     .depth = (uint16_t)depth,
                     .sequel = sequel,
                     .layout = learner->layout};
        memcpy(gap->bytes, bytes.data, bytes.size);
        *link = gap;
        junction->count++;
    }
    *learner->link = junction->first;
    return *link;
}

static bool go_through(Learner *learner, Gap *gap, Junction *junction, const char *next_gap_start) {
    if (!gap)
        return false;
    learner->junction = junction;
    learner->link = &gap->next;
    learner->gap_start = next_gap_start;
    return true;
}

static bool learn_value(Learner *learner, Node *place, Value value, size_t depth);

static bool learn_contents(Learner *learner, Node *place, Value container, size_t depth) {
    Value name = {0}, value;
    Walk walk = walk_begin(container);
    while (container.kind == VALUE_OBJECT ? walk_member(&walk, &name, &value) : walk_element(&walk, &value)) {
        const Wanted *wanted = place->wanted && name.text ? wanted_child(place->wanted, name) : NULL;
        Node *child = child_place(learner, place, value_text(name), wanted);
        if (!child || !learn_value(learner, child, value, depth + 1))
            return false;
    }
    return true;
}

static Sequel sequel_for(const Node *place, Value value, size_t depth) {
    const Wanted *wanted = place->wanted;
    if (wanted && wanted->children.count > 0) {
        bool is_kept_whole = wanted->slot != NO_SLOT && !wanted->needs_no_object;
        return value.kind == VALUE_OBJECT && !is_kept_whole && depth < DEEPEST ? THEN_ENTER : THEN_ANY;
    }
    if (value.kind > VALUE_STRING)
        return THEN_ANY;
    if (value.kind == VALUE_STRING)
        return wanted ? THEN_WANTED_STRING : THEN_STRING;
    return wanted ? THEN_WANTED_BARE : THEN_BARE;
}

static bool learn_value(Learner *learner, Node *place, Value value, size_t depth) {
    Sequel sequel = place->irregular ? THEN_ANY : sequel_for(place, value, depth);
    bool opens = value.kind > VALUE_STRING && !place->wanted && !place->irregular && depth < DEEPEST;
    if (sequel == THEN_ENTER) {
        Gap *gap = add_gap(learner, value.text + 1, sequel, place->wanted, depth);
        if (!go_through(learner, gap, &place->inside, value.text + 1))
            return false;
    } else if (!opens) {
        Text source = value_source(value);
        Gap *gap = add_gap(learner, sequel == THEN_ANY ? source.data : value.text, sequel, place->wanted, depth);
        return go_through(learner, gap, &place->after_value, source.data + source.size);
    }
    if (learn_contents(learner, place, value, depth))
        return true;
    place->irregular |= !learner->reshaped;
    learner->reshaped = true;
    return false;
}

// Drops the gaps but keeps the places, with what is known about them.
static void forget_gaps(Node *place) {
    place->after_value = place->inside = (Junction){0};
    if (place->irregular)
        place->children = NULL;
    for (Node *child = place->children; child; child = child->sibling)
        forget_gaps(child);
}

bool shapes_learn(Shapes *shapes, const Wanted *wanted, Value record, LineLayout layout) {
    shapes->ranked = false;
    if (!shapes->root) {
        shapes->root = arena_zeroed(&shapes->arena, sizeof *shapes->root);
        shapes->root->wanted = wanted;
    }
    Learner learner = {shapes, layout, &shapes->root->inside, &shapes->first, record.text, false};
    if (!learn_contents(&learner, shapes->root, record, 0)) {
        if (learner.reshaped && shapes->arena.used <= MOST_BYTES) {
            forget_gaps(shapes->root);
            shapes->first = NULL;
        }
        return false;
    }
    const char *record_end = record.text + record.size, *line_end = record_end;
    while (layout == ONE_LINE && *line_end++ != '\n') {
    }
    Gap *last = add_gap(&learner, line_end, THEN_END, NULL, 0);
    if (last)
        last->margin = (uint16_t)(line_end - record_end);
    return last != NULL;
}

// A place gets its rank after all that can follow it have got higher ones. MOST_BYTES bounds the recursion.
static void rank_from(Gap *first, uint32_t ranking, uint32_t *next_rank) {
    if (!first || first->ranked_in == ranking)
        return;
    first->ranked_in = ranking;
    for (Gap *gap = first; gap; gap = gap->alternative)
        rank_from(gap->next, ranking, next_rank);
    first->rank = (*next_rank)--;
}

void shapes_rank(Shapes *shapes) {
    if (!shapes->ranked)
        rank_from(shapes->first, ++shapes->rankings, &(uint32_t){UINT32_MAX});
    shapes->ranked = true;
}

void shapes_forget(Shapes *shapes) {
    arena_free(&shapes->arena);
    *shapes = (Shapes){0};
}
