// An alias shares the node of its anchor, so the tree stays as small as the text. What it would come to if it were
// written out is bounded too, for the sake of those who walk it.
#include "cli/yaml.h"

#include "base/message.h"

#include <stdlib.h>
#include <yaml.h>

enum { DEEPEST = 32, MOST_WRITTEN_OUT = 4 << 20, NODE_SIZE = 2, MOST_MISTAKES = 100 };

typedef struct {
    const char *name;
    Text text;
    yaml_parser_t parser;
    yaml_event_t event; // the one in hand
    json_t *anchors;    // for each name, [node, its size written out]
    size_t written_out;
    bool stopped;
    Document document;
} YamlReader;

static json_t *read_node(YamlReader *reader, int depth);

static void complain(YamlReader *reader, yaml_mark_t at, const char *what, const char *more) {
    report("%s:%zu:%zu: %s%s", reader->name, at.line + 1, at.column + 1, what, more);
    reader->stopped |= ++reader->document.mistakes == MOST_MISTAKES;
}

static void stop(YamlReader *reader, const char *why) {
    complain(reader, reader->event.start_mark, why, "");
    reader->stopped = true;
}

// For bytes that are no text, libyaml gives only an offset.
static yaml_mark_t mark_at(Text text, size_t offset) {
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < LESSER(offset, text.size); i++) {
        mark.line += text.data[i] == '\n';
        mark.column = text.data[i] == '\n' ? 0 : mark.column + ((text.data[i] & 0xC0) != 0x80);
    }
    return mark;
}

static void report_syntax(YamlReader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        out_of_memory();
    Bytes more = {0};
    if (parser->context)
        bytes_format(&more, " %s from line %zu", parser->context, parser->context_mark.line + 1);
    if (parser->error != YAML_READER_ERROR)
        bytes_append_string(&more, text_starts_with(reader->text, text_of("```"))
                                       ? "; remove the Markdown code fence around the job"
                                       : "; indent with spaces, and put quotes around a value that has \": \" in it or "
                                         "starts with punctuation");
    complain(reader,
             parser->error == YAML_READER_ERROR ? mark_at(reader->text, parser->problem_offset) : parser->problem_mark,
             parser->problem, bytes_text(&more).data);
    bytes_free(&more);
    reader->stopped = true;
}

// False if reading has stopped, or if the next event is `end`.
static bool advance_unless(YamlReader *reader, yaml_event_type_t end) {
    yaml_event_delete(&reader->event);
    if (!reader->stopped && !yaml_parser_parse(&reader->parser, &reader->event))
        report_syntax(reader);
    return !reader->stopped && reader->event.type != end;
}

static char *place_key(const json_t *container, const char *key, size_t index) {
    return key ? text_format("%p.%s", (const void *)container, key)
               : text_format("%p[%zu", (const void *)container, index);
}

static void note_place(YamlReader *reader, const json_t *container, const char *key, yaml_mark_t at) {
    char *name = place_key(container, key, json_array_size(container));
    char *place = text_format("%s:%zu:%zu", reader->name, at.line + 1, at.column + 1);
    json_object_set_new(reader->document.places, name, json_string_nocheck(place));
    free(place);
    free(name);
}

const char *document_place(const Document *document, const json_t *container, const char *key, size_t index) {
    char *name = place_key(container, key, index);
    const char *place = json_string_value(json_object_get(document->places, name));
    free(name);
    return place;
}

static bool is_one_of(const char *text, const char *lower, const char *capital, const char *upper) {
    return strcmp(text, lower) == 0 || strcmp(text, capital) == 0 || strcmp(text, upper) == 0;
}

static json_t *read_scalar(YamlReader *reader, bool is_key) {
    const char *text = (const char *)reader->event.data.scalar.value;
    reader->written_out += reader->event.data.scalar.length;
    if (strlen(text) != reader->event.data.scalar.length)
        complain(reader, reader->event.start_mark, "a value cannot hold the character NUL", "");
    if (!is_key && reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !reader->event.data.scalar.tag) {
        if (!*text || strcmp(text, "~") == 0 || is_one_of(text, "null", "Null", "NULL"))
            return json_null();
        if (is_one_of(text, "true", "True", "TRUE") || is_one_of(text, "false", "False", "FALSE"))
            return json_boolean(*text == 't' || *text == 'T');
    }
    return json_string_nocheck(text);
}

static json_t *read_sequence(YamlReader *reader, int depth) {
    json_t *array = json_array();
    while (advance_unless(reader, YAML_SEQUENCE_END_EVENT)) {
        note_place(reader, array, NULL, reader->event.start_mark);
        json_array_append_new(array, read_node(reader, depth + 1));
    }
    return array;
}

// `<<` gives a mapping the members of another, or of each in a list, unless it has its own of that name.
static void merge(YamlReader *reader, json_t *object, json_t *others, yaml_mark_t at) {
    for (size_t i = 0; i < (json_is_array(others) ? json_array_size(others) : 1) && !reader->stopped; i++) {
        json_t *other = json_is_array(others) ? json_array_get(others, i) : others;
        if (!json_is_object(other))
            complain(reader, at, "<< takes a mapping, or a list of them", "");
        for (void *next = json_object_iter(other); next; next = json_object_iter_next(other, next)) {
            const char *key = json_object_iter_key(next);
            if (!json_object_get(object, key)) {
                note_place(reader, object, key, at);
                json_object_set_nocheck(object, key, json_object_iter_value(next));
            }
        }
    }
}

// `own` has the keys that the mapping itself has had so far.
static void read_member(YamlReader *reader, json_t *object, json_t *own, int depth) {
    yaml_mark_t at = reader->event.start_mark;
    bool is_scalar = reader->event.type == YAML_SCALAR_EVENT;
    bool merges = is_scalar && reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                  strcmp((const char *)reader->event.data.scalar.value, "<<") == 0;
    json_t *key = is_scalar ? read_scalar(reader, true) : read_node(reader, depth + 1);
    json_t *value = advance_unless(reader, YAML_NO_EVENT) ? read_node(reader, depth + 1) : NULL;
    const char *name = json_string_value(key);
    if (reader->stopped) {
        // What was read of the member is of no use.
    } else if (!name) {
        complain(reader, at, "a key must be text; put quotes around a value that starts with {{", "");
    } else if (merges) {
        merge(reader, object, value, at);
    } else if (json_object_get(own, name)) {
        complain(reader, at, "duplicate key; keep one: ", excerpt(text_of(name)).text);
    } else {
        note_place(reader, object, name, at);
        json_object_set_nocheck(own, name, json_true());
        json_object_set_nocheck(object, name, value);
    }
    json_decref(key);
    json_decref(value);
}

static json_t *read_mapping(YamlReader *reader, int depth) {
    json_t *object = json_object(), *own = json_object();
    size_t mistakes = reader->document.mistakes;
    while (advance_unless(reader, YAML_MAPPING_END_EVENT))
        read_member(reader, object, own, depth);
    json_decref(own);
    // An unquoted {{template}} leaves an empty mapping, which must not be reported a second time.
    if (json_object_size(object) > 0 || reader->document.mistakes == mistakes)
        return object;
    json_decref(object);
    return json_string("null");
}

static json_t *read_alias(YamlReader *reader) {
    json_t *anchor = json_object_get(reader->anchors, (const char *)reader->event.data.alias.anchor);
    if (!anchor) {
        stop(reader, "this alias has no complete anchor before it; put quotes around a value that starts with *");
        return json_null();
    }
    reader->written_out += (size_t)json_integer_value(json_array_get(anchor, 1));
    return json_incref(json_array_get(anchor, 0));
}

// An expression such as !paid would otherwise pass for a tag and an empty value.
static void check_tag(YamlReader *reader, const char *tag) {
    if (tag && strcmp(tag, YAML_STR_TAG) != 0 && strcmp(tag, YAML_SEQ_TAG) != 0 && strcmp(tag, YAML_MAP_TAG) != 0)
        stop(reader, "tags have no meaning here; put quotes around a value that starts with !");
}

// Reads the node that the event in hand begins. What it returns once reading has stopped is incomplete.
static json_t *read_node(YamlReader *reader, int depth) {
    const yaml_event_t *event = &reader->event;
    size_t start = reader->written_out;
    reader->written_out += NODE_SIZE;
    if (depth > DEEPEST) {
        stop(reader, "this is nested more than 32 deep");
        return json_null();
    }
    json_t *node, *anchor = NULL;
    if (event->type == YAML_ALIAS_EVENT) {
        node = read_alias(reader);
    } else if (event->type == YAML_SCALAR_EVENT) {
        anchor = json_string_nocheck((const char *)event->data.scalar.anchor);
        check_tag(reader, (const char *)event->data.scalar.tag);
        node = read_scalar(reader, false);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = json_string_nocheck((const char *)event->data.sequence_start.anchor);
        check_tag(reader, (const char *)event->data.sequence_start.tag);
        node = read_sequence(reader, depth);
    } else {
        anchor = json_string_nocheck((const char *)event->data.mapping_start.anchor);
        check_tag(reader, (const char *)event->data.mapping_start.tag);
        node = read_mapping(reader, depth);
    }
    if (anchor)
        json_object_set_new(reader->anchors, json_string_value(anchor),
                            json_pack("[OI]", node, (json_int_t)(reader->written_out - start)));
    json_decref(anchor);
    if (reader->written_out > MOST_WRITTEN_OUT && !reader->stopped)
        stop(reader, "with its aliases written out, the file would have more than 4 MiB");
    return node;
}

Document yaml_read(Text text, const char *name) {
    YamlReader reader = {.name = name, .text = text, .anchors = json_object(), .document.places = json_object()};
    if (!yaml_parser_initialize(&reader.parser))
        out_of_memory();
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.data, text.size);
    json_t *root = json_null();
    while (advance_unless(&reader, YAML_STREAM_END_EVENT)) {
        if (reader.event.type != YAML_DOCUMENT_START_EVENT || !advance_unless(&reader, YAML_NO_EVENT))
            continue;
        yaml_mark_t at = reader.event.start_mark;
        json_t *node = read_node(&reader, 0);
        if (json_is_null(root)) {
            root = node;
            continue;
        }
        if (!json_is_null(node) && !reader.stopped)
            complain(&reader, at, "this is a second document; give each job a file of its own", "");
        json_decref(node);
    }
    if (reader.stopped)
        json_decref(root);
    else
        reader.document.root = root;
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    json_decref(reader.anchors);
    return reader.document;
}

void document_free(Document *document) {
    json_decref(document->root);
    json_decref(document->places);
}
