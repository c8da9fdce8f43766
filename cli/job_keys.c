#include "cli/job_keys.h"

#include "base/message.h"
#include "base/suggestion.h"
#include "json/write.h"

#include <stdlib.h>
#include <strings.h>

enum { DIGITS_OF_DOUBLE = 15, MOST_MISTAKES = 100 };

// The objects that may hold keys.
typedef enum {
    IN_TOP = 1,
    IN_AGGREGATE = 2,
    IN_SOURCE = 4,
    IN_ON_ERROR = 8,
    IN_TARGET = 16,
    WITH_OPTIONS = IN_TOP | IN_AGGREGATE
} Nesting;

typedef struct {
    const Document *document;
    Arena *arena;
    Text option_keys[OPTION_JOB];
    bool by_processing_time; // eventTimeField is then ignored
    bool is_groovy;
    JobKeys keys;
} KeyReader;

// A value of the file, with the keys that lead to it.
typedef struct {
    json_t *json;
    Setting origin;
} Entry;

// A key that is no option's name, or that takes more than its option does.
typedef struct {
    const char *name;
    Nesting places;
    void (*read)(KeyReader *reader, Entry entry); // NULL if it only describes the job
} SpecialKey;

static void read_object(KeyReader *reader, Entry entry, Nesting place);

// Reports a mistake, and goes on to find the others.
__attribute__((format(printf, 3, 4))) static void complain(KeyReader *reader, Entry entry, const char *format, ...) {
    if (reader->keys.mistakes++ >= MOST_MISTAKES)
        return;
    va_list arguments;
    va_start(arguments, format);
    refuse_with(&entry.origin, text_format_list(format, arguments));
    va_end(arguments);
}

static bool is_word(Entry entry, const char *word) {
    return json_is_string(entry.json) && strcmp(json_string_value(entry.json), word) == 0;
}

static Entry placed(KeyReader *reader, Entry entry, const char *place) {
    if (place)
        entry.origin.file = arena_copy(reader->arena, text_of(place)).data;
    return entry;
}

static Entry member_of(KeyReader *reader, Entry parent, void *iterator) {
    const char *above = parent.origin.key, *name = json_object_iter_key(iterator);
    Entry member = {json_object_iter_value(iterator), parent.origin};
    member.origin.key = kept_format(reader->arena, "%s%s%s", above, *above ? "." : "", excerpt(text_of(name)).text);
    return placed(reader, member, document_place(reader->document, parent.json, name, 0));
}

static Entry element_of(KeyReader *reader, Entry array, size_t index) {
    Entry element = {json_array_get(array.json, index), array.origin};
    element.origin.key = kept_format(reader->arena, "%s[%zu]", array.origin.key, index);
    return placed(reader, element, document_place(reader->document, array.json, NULL, index));
}

// The text that a flag would have had. NULL after a mistake.
static const char *scalar_text(KeyReader *reader, Entry entry) {
    if (json_is_string(entry.json))
        return arena_copy(reader->arena, text_of(json_string_value(entry.json))).data;
    if (json_is_integer(entry.json))
        return kept_format(reader->arena, "%" JSON_INTEGER_FORMAT, json_integer_value(entry.json));
    if (json_is_boolean(entry.json) && entry.origin.name)
        return json_is_true(entry.json) ? "true" : "false";
    if (json_is_real(entry.json)) {
        const char *text = kept_format(reader->arena, "%.*g", DIGITS_OF_DOUBLE, json_real_value(entry.json));
        if (strtod(text, NULL) == json_real_value(entry.json))
            return text;
    }
    complain(reader, entry, "must be a string; write the value in quotes, as it would follow the flag");
    return NULL;
}

static bool opens_placeholder(const char *text) {
    return text[0] == '{' && text[1] == '{';
}

// No expression has {{ outside its own quotes, so a named value that has is text with expressions in it.
static bool is_template(const char *text, bool is_named) {
    const char *p = text;
    for (; is_named && *p && !opens_placeholder(p); p++) {
        const char *closing_quote = *p == '"' || *p == '\'' ? strchr(p + 1, *p) : NULL;
        if (closing_quote)
            p = closing_quote;
    }
    return opens_placeholder(p);
}

// Puts a template in quotes. Only its text is escaped: what stands between {{ and }} is already an expression.
static void write_template(Bytes *out, const char *template) {
    size_t open_braces = 0;
    char open_quote = 0;
    bytes_push(out, '"');
    for (const char *p = template; *p; bytes_push(out, *p++)) {
        if (open_braces == 0) {
            open_braces = opens_placeholder(p) && p[2] != '{';
            if (*p == '"' || *p == '\\')
                bytes_push(out, '\\');
        } else if (open_quote) {
            if (*p == '\\' && p[1])
                bytes_push(out, *p++);
            else if (*p == open_quote)
                open_quote = 0;
        } else if (*p == '"' || *p == '\'') {
            open_quote = *p;
        } else {
            open_braces = open_braces + (*p == '{') - (*p == '}');
        }
    }
    bytes_push(out, '"');
}

// Spells a named value as one expression: objects and arrays as literals, with an expression for each scalar in them.
static void write_expression(KeyReader *reader, Entry entry, Bytes *out) {
    if (json_is_object(entry.json)) {
        bytes_push(out, '{');
        for (void *first = json_object_iter(entry.json), *next = first; next;
             next = json_object_iter_next(entry.json, next)) {
            bytes_append_string(out, next == first ? "" : ", ");
            json_write_string(out, text_of(json_object_iter_key(next)));
            bytes_append_string(out, ": ");
            write_expression(reader, member_of(reader, entry, next), out);
        }
        bytes_push(out, '}');
    } else if (json_is_array(entry.json)) {
        bytes_push(out, '[');
        for (size_t i = 0; i < json_array_size(entry.json); i++) {
            bytes_append_string(out, i == 0 ? "" : ", ");
            write_expression(reader, element_of(reader, entry, i), out);
        }
        bytes_push(out, ']');
    } else {
        const char *text = json_is_null(entry.json) ? "null" : scalar_text(reader, entry) ?: "null";
        if (is_template(text, true))
            write_template(out, text);
        else
            bytes_append_string(out, text);
    }
}

static void add_value(KeyReader *reader, OptionId id, Entry entry) {
    Setting setting = entry.origin;
    if (setting.name && id != OPTION_HEADER && (json_is_object(entry.json) || json_is_array(entry.json))) {
        Bytes expression = {0};
        write_expression(reader, entry, &expression);
        setting.text = arena_copy(reader->arena, bytes_text(&expression)).data;
        bytes_free(&expression);
    } else if (!(setting.text = scalar_text(reader, entry))) {
        return;
    } else if (is_template(setting.text, setting.name)) {
        setting.spelling = SPELLED_AS_TEMPLATE;
    }
    LIST_ADD(reader->keys.settings.of[id], setting);
}

static void add_members(KeyReader *reader, OptionId id, Entry object) {
    for (void *next = json_object_iter(object.json); next; next = json_object_iter_next(object.json, next)) {
        Entry member = member_of(reader, object, next);
        member.origin.name = arena_copy(reader->arena, text_of(json_object_iter_key(next))).data;
        add_value(reader, id, member);
    }
}

static void read_option(KeyReader *reader, OptionId id, Entry entry) {
    const Setting *earlier = given(&reader->keys.settings, id);
    bool takes_names = options[id].kind == TAKES_LIST || id == OPTION_HEADER;
    if (earlier) {
        complain(reader, entry, "sets --%s, which %s has already set; keep one", options[id].name, earlier->key);
    } else if (options[id].kind == TAKES_NOTHING) {
        if (json_is_true(entry.json))
            LIST_ADD(reader->keys.settings.of[id], entry.origin);
        else if (!json_is_false(entry.json))
            complain(reader, entry, "must be true or false, without quotes");
    } else if (json_is_array(entry.json) && options[id].adds_up) {
        // In YAML, `- name: value` in a list is an object.
        for (size_t i = 0; i < json_array_size(entry.json); i++) {
            Entry element = element_of(reader, entry, i);
            (takes_names && json_is_object(element.json) ? add_members : add_value)(reader, id, element);
        }
    } else {
        (takes_names && json_is_object(entry.json) ? add_members : add_value)(reader, id, entry);
    }
}

// Sets an option from a part of an entry, or to something that the entry stands for. It takes over `json`.
static void read_derived(KeyReader *reader, OptionId id, Entry entry, json_t *json) {
    read_option(reader, id, (Entry){json, entry.origin});
    json_decref(json);
}

static void read_aggregate(KeyReader *reader, Entry entry) {
    read_object(reader, entry, IN_AGGREGATE);
}

static void read_source(KeyReader *reader, Entry entry) {
    reader->keys.settings.has_source_block = true;
    read_object(reader, entry, IN_SOURCE);
}

static void read_on_error(KeyReader *reader, Entry entry) {
    read_object(reader, entry, IN_ON_ERROR);
}

static void read_mapping(KeyReader *reader, Entry entry) {
    read_option(reader, OPTION_MAP, entry);
}

static void read_timeout_duration(KeyReader *reader, Entry entry) {
    read_option(reader, OPTION_WINDOW, entry);
}

static void read_group_fields(KeyReader *reader, Entry entry) {
    entry.origin.spelling = SPELLED_AS_FIELD_NAME;
    read_option(reader, OPTION_GROUP_BY, entry);
}

static void read_event_time_field(KeyReader *reader, Entry entry) {
    entry.origin.spelling = SPELLED_AS_FIELD_NAME;
    read_option(reader, OPTION_TIME, entry);
}

// A form that writes job files leaves the fields that were not filled in as empty strings.
static bool is_blank(Entry entry) {
    const char *text = json_string_value(entry.json);
    return text && !text[strspn(text, " \t\r\n")];
}

static void read_batch_expr(KeyReader *reader, Entry entry) {
    if (!is_blank(entry))
        read_option(reader, OPTION_BATCH_EXPR, entry);
}

static void read_discard(KeyReader *reader, Entry entry) {
    if (!is_blank(entry))
        read_option(reader, OPTION_DISCARD, entry);
}

static void read_language(KeyReader *reader, Entry entry) {
    const char *name = json_string_value(entry.json);
    if (!name || (strcasecmp(name, "javascript") != 0 && strcasecmp(name, "groovy") != 0))
        complain(reader, entry, "must be \"javascript\" or \"groovy\"; either means aggr's own expressions");
    reader->is_groovy = name && strcasecmp(name, "groovy") == 0;
}

static void read_trigger_type(KeyReader *reader, Entry entry) {
    if (is_word(entry, "Timeout"))
        reader->keys.timeout_trigger = entry.origin;
    else
        complain(reader, entry, "must be \"Timeout\"; for other triggers, use keys such as \"count\" or \"batch\"");
}

static void read_timeout_type(KeyReader *reader, Entry entry) {
    reader->keys.has_timeout_type = true;
    if (is_word(entry, "EventTime")) {
        reader->keys.event_time = entry.origin;
    } else if (is_word(entry, "ProcessingTime")) {
        reader->by_processing_time = true;
        read_derived(reader, OPTION_ALIGN, entry, json_true());
    } else {
        complain(reader, entry, "must be \"EventTime\" or \"ProcessingTime\"");
    }
}

// retry = NUMBER ["x" ["exponential(" DURATION ")"]]
static void read_retry(KeyReader *reader, Entry entry) {
    static const char opening[] = "exponential(";
    const char *text = scalar_text(reader, entry);
    if (!text)
        return;
    size_t digits = strspn(text, "0123456789");
    const char *rest = text + digits + (text[digits] == 'x');
    rest += strspn(rest, " ");
    bool has_backoff = text_starts_with(text_of(rest), text_of(opening)) && rest[strlen(rest) - 1] == ')';
    if (!digits || (*rest && !has_backoff)) {
        complain(reader, entry, "cannot read \"%s\"; write it like \"3x exponential(30s)\"",
                 excerpt(text_of(text)).text);
        return;
    }
    read_derived(reader, OPTION_RETRY, entry, json_stringn_nocheck(text, digits));
    if (has_backoff)
        read_derived(reader, OPTION_BACKOFF, entry,
                     json_stringn_nocheck(rest + strlen(opening), strlen(rest) - strlen(opening) - 1));
}

static void read_then(KeyReader *reader, Entry entry) {
    if (is_word(entry, "dead-letter"))
        reader->keys.then_dead_letter = entry.origin;
    else
        complain(reader, entry, "must be \"dead-letter\"");
}

static void read_target(KeyReader *reader, Entry entry) {
    Setting *whole = &reader->keys.settings.target.whole;
    if (whole->key)
        complain(reader, entry, "%s has already set the target; keep one", whole->key);
    *whole = entry.origin;
    read_object(reader, entry, IN_TARGET);
}

static void read_target_part(KeyReader *reader, Entry entry, Setting *part) {
    *part = entry.origin;
    part->text = scalar_text(reader, entry);
}

static void read_connector(KeyReader *reader, Entry entry) {
    read_target_part(reader, entry, &reader->keys.settings.target.connector);
}

static void read_endpoint(KeyReader *reader, Entry entry) {
    read_target_part(reader, entry, &reader->keys.settings.target.endpoint);
}

static void read_method(KeyReader *reader, Entry entry) {
    read_target_part(reader, entry, &reader->keys.settings.target.method);
}

static const SpecialKey special_keys[] = {
    {"aggregate", IN_TOP | IN_SOURCE, read_aggregate},
    {"source", IN_TOP, read_source},
    {"on_error", WITH_OPTIONS, read_on_error},
    {"mapping", WITH_OPTIONS, read_mapping},
    {"timeoutDuration", WITH_OPTIONS, read_timeout_duration},
    {"groupFields", WITH_OPTIONS, read_group_fields},
    {"eventTimeField", WITH_OPTIONS, read_event_time_field},
    {"triggerType", WITH_OPTIONS, read_trigger_type},
    {"timeoutType", WITH_OPTIONS, read_timeout_type},
    {"retry", IN_ON_ERROR, read_retry},
    {"then", IN_ON_ERROR, read_then},
    {"batch_expr", WITH_OPTIONS, read_batch_expr},
    {"discard", WITH_OPTIONS, read_discard},
    {"language", WITH_OPTIONS, read_language},
    {"target", WITH_OPTIONS, read_target},
    {"connector", IN_TARGET, read_connector},
    {"endpoint", IN_TARGET, read_endpoint},
    {"method", IN_TARGET, read_method},
    {"name", WITH_OPTIONS | IN_SOURCE, NULL},
    {"description", WITH_OPTIONS | IN_SOURCE, NULL},
    {"flow", WITH_OPTIONS | IN_SOURCE, NULL},
    {"version", WITH_OPTIONS | IN_SOURCE, NULL},
    {"connector", IN_SOURCE, NULL},
    {"trigger", IN_SOURCE, NULL},
    {"event", IN_SOURCE, NULL},
};

static Text key_of_option(OptionId id, Arena *arena) {
    size_t start = arena->draft.size;
    for (const char *p = options[id].name; *p; p++)
        bytes_push(&arena->draft, (char)(*p == '-' ? '_' : *p));
    return arena_keep_draft(arena, start);
}

static void refuse_unknown_key(KeyReader *reader, const char *name, Entry entry, Nesting place) {
    Suggestion nearest = {.typed = text_of(name)};
    for (OptionId id = 0; id < OPTION_JOB && place & WITH_OPTIONS; id++)
        suggestion_offer(&nearest, reader->option_keys[id]);
    for (const SpecialKey *key = special_keys; key < special_keys + COUNT_OF(special_keys); key++) {
        if (key->places & place)
            suggestion_offer(&nearest, text_of(key->name));
    }
    if (nearest.best.data)
        complain(reader, entry, "unknown key; did you mean \"%s\"?", nearest.best.data);
    else
        complain(reader, entry, "unknown key; man aggr lists the keys of a job file");
}

// A key without a value, as YAML allows, sets nothing.
static void read_member(KeyReader *reader, const char *name, Entry entry, Nesting place) {
    for (const SpecialKey *key = special_keys; key < special_keys + COUNT_OF(special_keys); key++) {
        if (key->places & place && strcmp(key->name, name) == 0) {
            if (key->read && !json_is_null(entry.json))
                key->read(reader, entry);
            return;
        }
    }
    OptionId id = 0;
    while (id < OPTION_JOB && !text_equal(reader->option_keys[id], text_of(name)))
        id++;
    if (id < OPTION_JOB && place == IN_SOURCE)
        complain(reader, entry, "does not belong here; move it into source.aggregate");
    else if (id == OPTION_JOB || !(place & WITH_OPTIONS))
        refuse_unknown_key(reader, name, entry, place);
    else if (!json_is_null(entry.json))
        read_option(reader, id, entry);
}

static void read_object(KeyReader *reader, Entry entry, Nesting place) {
    if (!json_is_object(entry.json))
        complain(reader, entry, "must be an object");
    for (void *next = json_object_iter(entry.json); next && reader->keys.mistakes < MOST_MISTAKES;
         next = json_object_iter_next(entry.json, next))
        read_member(reader, json_object_iter_key(next), member_of(reader, entry, next), place);
}

// Groovy fills in "${x}", which would here be the same text for every record. In a replacement it names a group.
static void refuse_interpolation(KeyReader *reader, OptionId id) {
    const SettingList *settings = &reader->keys.settings.of[id];
    if (options[id].kind != TAKES_LIST && options[id].kind != TAKES_EXPRESSION && options[id].kind != TAKES_CONDITION)
        return;
    for (const Setting *setting = settings->items; setting < LIST_END(*settings); setting++) {
        if (strstr(setting->text, "${") && !strstr(setting->text, "${{") && !strstr(setting->text, "sub("))
            complain(reader, (Entry){.origin = *setting}, "${x} is not filled in; write {{x}}");
    }
}

JobKeys job_keys_read(const Document *document, const char *name, Arena *arena) {
    KeyReader reader = {.document = document, .arena = arena};
    for (OptionId id = 0; id < OPTION_JOB; id++)
        reader.option_keys[id] = key_of_option(id, arena);
    read_object(&reader, (Entry){document->root, {.file = name, .key = ""}}, IN_TOP);
    for (OptionId id = 0; reader.is_groovy && id < OPTION_JOB; id++)
        refuse_interpolation(&reader, id);
    SettingList *time = &reader.keys.settings.of[OPTION_TIME];
    if (reader.by_processing_time && time->count && time->items->spelling != SPELLED_AS_FLAG)
        time->count = 0;
    return reader.keys;
}
