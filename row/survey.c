// The paths form a tree, with a node for each key of an object and one for all the elements of an array.
//
// Input may use ids as keys, so the tree has limits. The keys of an object that come too late for a node of their own
// share one, which is shown as `*`.
#include "row/survey.h"

#include "base/table.h"
#include "expr/retype.h"
#include "row/profile.h"
#include "json/embedded.h"
#include "json/walk.h"

#include <stdlib.h>

enum { MOST_TOP_KEYS = 1000, MOST_NESTED_KEYS = 250, MOST_NODES = 4000, LONGEST_KEY = 200, DEEPEST_PATH = 32 };

const char *const survey_field_names[] = {"path", "records", "types", "distinct", "min", "max", "example", "timestamp"};

typedef enum { STEP_ROOT, STEP_KEY, STEP_OTHER_KEYS, STEP_ELEMENTS } StepKind;

typedef struct Node Node;

struct Node {
    Entry entry; // its key in the table is the parent's id, the kind of step, and for STEP_KEY the key
    Node *parent;
    StepKind step;
    size_t depth, key_count;
    bool is_leaf; // the limits leave no room for what is inside its values
    // Most records have their keys in the order of the last one, so these guesses save a look-up.
    Node *first_member, *next_member;
    Node *elements;
    uint64_t records, last_record;
    Profile profile;
};

enum { TABLE_KEY_HEAD = sizeof(uint32_t) + 1 };

typedef struct {
    Pool pool;
    Table table;
    LIST(Node *) nodes; // in order of appearance
    uint64_t records;
    Arena scratch; // for one record
} Survey;

typedef struct {
    char bytes[TABLE_KEY_HEAD + LONGEST_KEY];
} TableKey;

static Text table_key(TableKey *room, const Node *parent, StepKind step, Text key) {
    memcpy(room->bytes, parent ? &parent->entry.id : &(uint32_t){0}, sizeof(uint32_t));
    room->bytes[TABLE_KEY_HEAD - 1] = (char)step;
    if (key.size > 0)
        memcpy(room->bytes + TABLE_KEY_HEAD, key.data, key.size);
    return (Text){room->bytes, TABLE_KEY_HEAD + key.size};
}

static Text key_of(const Node *node) {
    Text whole = entry_key(&node->entry);
    return (Text){whole.data + TABLE_KEY_HEAD, whole.size - TABLE_KEY_HEAD};
}

static Node *find_node(const Survey *survey, const Node *parent, StepKind step, Text key) {
    Text whole = table_key(&(TableKey){0}, parent, step, key);
    return table_find(&survey->table, whole, table_hash(whole));
}

static Node *add_node(Survey *survey, Node *parent, StepKind step, Text key) {
    TableKey room;
    Text whole = table_key(&room, parent, step, key);
    Node *node = table_add(&survey->table, whole, table_hash(whole));
    node->parent = parent;
    node->step = step;
    node->depth = parent ? parent->depth + 1 : 0;
    node->is_leaf = node->depth >= DEEPEST_PATH || survey->nodes.count >= MOST_NODES;
    LIST_ADD(survey->nodes, node);
    return node;
}

static Node *node_for_key(Survey *survey, Node *parent, Text key) {
    Node *node = key.size <= LONGEST_KEY ? find_node(survey, parent, STEP_KEY, key) : NULL;
    if (node)
        return node;
    bool has_room = parent->step == STEP_ROOT
                        ? parent->key_count < MOST_TOP_KEYS
                        : parent->key_count < MOST_NESTED_KEYS && survey->nodes.count < MOST_NODES;
    if (!has_room || key.size > LONGEST_KEY)
        return find_node(survey, parent, STEP_OTHER_KEYS, (Text){0})
                   ?: add_node(survey, parent, STEP_OTHER_KEYS, (Text){0});
    parent->key_count++;
    return add_node(survey, parent, STEP_KEY, key);
}

static void visit(Survey *survey, Node *node, Value value);

static void visit_members(Survey *survey, Node *parent, Value object) {
    Node **guess = &parent->first_member;
    Value name, value;
    for (Walk walk = walk_begin(object); walk_member(&walk, &name, &value); guess = &(*guess)->next_member) {
        if (UNLIKELY(name.flags & VALUE_RAW))
            value_tidy(&name, &survey->scratch);
        Node *node = *guess;
        if (UNLIKELY(!node || node->step != STEP_KEY || key_of(node).size != (size_t)name.size ||
                     !same_key_bytes(key_of(node).data, name.text, (size_t)name.size)))
            node = *guess = node_for_key(survey, parent, value_text(name));
        visit(survey, node, value);
    }
}

static void visit_elements(Survey *survey, Node *parent, Value array) {
    Value element;
    for (Walk walk = walk_begin(array); walk_element(&walk, &element);) {
        if (!parent->elements)
            parent->elements = add_node(survey, parent, STEP_ELEMENTS, (Text){0});
        visit(survey, parent->elements, element);
    }
}

// Turns a string that holds an object or an array into that value, tidy.
static bool open_string(Value *value, Arena *arena) {
    bool holds_json =
        value->kind == VALUE_STRING && (embedded_parse(*value, VALUE_OBJECT, arena, value) == EMBEDDED_JSON ||
                                        embedded_parse(*value, VALUE_ARRAY, arena, value) == EMBEDDED_JSON);
    if (holds_json)
        value_tidy(value, arena);
    return holds_json;
}

static void visit(Survey *survey, Node *node, Value value) {
    node->records += node->last_record != survey->records;
    node->last_record = survey->records;
    // What lies in a tidy array or object is tidy already, but for the escapes in its strings.
    if (value.kind != VALUE_STRING)
        value.flags = 0;
    else if (value.flags & VALUE_RAW)
        value_tidy(&value, &survey->scratch);
    bool is_one_value = profile_add(&node->profile, value, &survey->scratch);
    if (node->is_leaf || (is_one_value && !open_string(&value, &survey->scratch)))
        return;
    if (value.kind == VALUE_OBJECT)
        visit_members(survey, node, value);
    else
        visit_elements(survey, node, value);
}

static int64_t add_to_survey(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    Survey **place = state, *survey = *place;
    if (UNLIKELY(!survey)) {
        survey = *place = allocate(sizeof *survey);
        *survey = (Survey){.pool = {.entry_size = sizeof(Node)}, .table = {.pool = &survey->pool}};
        add_node(survey, NULL, STEP_ROOT, (Text){0});
    }
    survey->records++;
    visit(survey, survey->nodes.items[0], arguments[0]);
    if (survey->scratch.used)
        arena_reset(&survey->scratch);
    return 0;
}

static void release_survey(void *state) {
    Survey *survey = *(Survey **)state;
    if (!survey)
        return;
    table_abandon(&survey->table);
    for (size_t i = 0; i < survey->nodes.count; i++) {
        profile_free(&survey->nodes.items[i]->profile);
        pool_give_back(&survey->pool, survey->nodes.items[i]);
    }
    pool_free(&survey->pool);
    free(survey->nodes.items);
    arena_free(&survey->scratch);
    free(survey);
}

const Accumulator survey_accumulator = {
    .name = "survey",
    .size = sizeof(Survey *),
    .arguments = {ARGUMENT_ANY},
    .add = add_to_survey,
    .release = release_survey,
};

// A key such as id.orig_h can be typed without quotes, unless the same path also leads into a nested object.
static bool is_plain_dotted_key(const Survey *survey, const Node *node) {
    Text key = key_of(node);
    for (size_t size = 0; size < key.size; size++) {
        if (key.data[size] == '.' && find_node(survey, node->parent, STEP_KEY, (Text){key.data, size}))
            return false;
    }
    return is_dotted_name(key);
}

static void write_path(Bytes *out, const Survey *survey, const Node *node) {
    bool is_first = node->depth <= 1;
    if (!is_first)
        write_path(out, survey, node->parent);
    if (node->step == STEP_ROOT) {
        bytes_push(out, '.');
    } else if (node->step == STEP_ELEMENTS) {
        bytes_append_string(out, is_first ? ".[]" : "[]");
    } else if (node->step == STEP_OTHER_KEYS) {
        bytes_append_string(out, is_first ? "*" : ".*");
    } else {
        Text key = key_of(node);
        const char *dot = is_plain_dotted_key(survey, node) ? memchr(key.data, '.', key.size) : NULL;
        size_t first_size = dot ? (size_t)(dot - key.data) : key.size;
        retype_key(out, (Text){key.data, first_size}, is_first);
        bytes_append(out, key.data + first_size, key.size - first_size);
    }
}

bool survey_next_row(void *state, size_t *position, Value values[SURVEY_FIELD_COUNT], Arena *arena) {
    Survey *survey = *(Survey **)state;
    // That records are objects goes without saying.
    if (survey && *position == 0 && profile_has_only_objects(&survey->nodes.items[0]->profile))
        ++*position;
    if (!survey || *position == survey->nodes.count)
        return false;
    Node *node = survey->nodes.items[(*position)++];
    size_t start = arena->draft.size;
    write_path(&arena->draft, survey, node);
    values[SURVEY_PATH] = value_of_text(VALUE_STRING, arena_keep_draft(arena, start));
    values[SURVEY_RECORDS] = value_of_small((int64_t)node->records, 0);
    values[SURVEY_TYPES] = profile_types(&node->profile, arena);
    values[SURVEY_DISTINCT] = profile_distinct(&node->profile, arena);
    values[SURVEY_MIN] = sample_value(&node->profile.least);
    values[SURVEY_MAX] = sample_value(&node->profile.greatest);
    values[SURVEY_EXAMPLE] = sample_value(&node->profile.example);
    values[SURVEY_TIMESTAMP] = value_of_bool(node->profile.distinct && !node->profile.has_non_timestamp);
    return true;
}
