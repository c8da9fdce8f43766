// Job files. Each key becomes the settings that its flag would have made, so values are checked in one place for both.
#include "base/report.h"
#include "cli/settings.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>

enum { LARGEST_JOB_FILE = 1 << 20, DIGITS_OF_DOUBLE = 15 };

// The objects that may hold keys.
typedef enum {
    IN_TOP = 1,
    IN_AGGREGATE = 2,
    IN_SOURCE = 4,
    IN_ON_ERROR = 8,
    WITH_OPTIONS = IN_TOP | IN_AGGREGATE
} Place;

typedef struct {
    const char *file;
    Arena *arena;
    Settings settings;
    // The keys that need other keys or flags, if they were met.
    const char *timeout_trigger, *event_time, *then_dead_letter;
    bool has_timeout_type;
} JobFile;

// A value of the file, with the keys that lead to it.
typedef struct {
    json_t *json;
    Setting origin;
} Entry;

// A key that is not simply the name of an option.
typedef struct {
    const char *name;
    Place places;
    bool (*read)(JobFile *file, Entry entry); // NULL if it only describes the job
} SpecialKey;

static bool read_object(JobFile *file, Entry entry, Place place);

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_word(Entry entry, const char *word) {
    return json_is_string(entry.json) && strcmp(json_string_value(entry.json), word) == 0;
}

static Entry member_of(JobFile *file, Entry parent, const char *name, json_t *json) {
    const char *above = parent.origin.key;
    parent.origin.key = kept_format(file->arena, "%s%s%s", above, *above ? "." : "", excerpt(text_of(name)).text);
    return (Entry){json, parent.origin};
}

// The text that a flag would have had. NULL after a mistake.
static const char *scalar_text(JobFile *file, Entry entry) {
    if (json_is_string(entry.json))
        return arena_copy(file->arena, text_of(json_string_value(entry.json))).data;
    if (json_is_integer(entry.json))
        return kept_format(file->arena, "%" JSON_INTEGER_FORMAT, json_integer_value(entry.json));
    if (json_is_real(entry.json)) {
        const char *text = kept_format(file->arena, "%.*g", DIGITS_OF_DOUBLE, json_real_value(entry.json));
        if (strtod(text, NULL) == json_real_value(entry.json))
            return text;
    }
    refuse(&entry.origin, "must be a string; write the value in quotes, as it would follow the flag");
    return NULL;
}

static bool add_value(JobFile *file, OptionId id, Entry entry) {
    Setting setting = entry.origin;
    if (!(setting.text = scalar_text(file, entry)))
        return false;
    if (starts_with(setting.text, "{{"))
        setting.spelling = SPELLED_AS_TEMPLATE;
    LIST_ADD(file->settings.of[id], setting);
    return true;
}

static bool add_elements(JobFile *file, OptionId id, Entry array) {
    for (size_t i = 0; i < json_array_size(array.json); i++) {
        Entry element = {json_array_get(array.json, i), array.origin};
        element.origin.key = kept_format(file->arena, "%s[%zu]", array.origin.key, i);
        if (!add_value(file, id, element))
            return false;
    }
    return true;
}

static bool add_members(JobFile *file, OptionId id, Entry object) {
    for (void *next = json_object_iter(object.json); next; next = json_object_iter_next(object.json, next)) {
        const char *name = json_object_iter_key(next);
        Entry member = member_of(file, object, name, json_object_iter_value(next));
        member.origin.name = arena_copy(file->arena, text_of(name)).data;
        if (!add_value(file, id, member))
            return false;
    }
    return true;
}

static bool read_option(JobFile *file, OptionId id, Entry entry) {
    const Setting *earlier = given(&file->settings, id);
    if (earlier)
        return refuse(&entry.origin, "sets --%s, which %s has already set; keep one", options[id].name, earlier->key);
    if (options[id].kind == TAKES_NOTHING) {
        if (json_is_true(entry.json))
            LIST_ADD(file->settings.of[id], entry.origin);
        return json_is_boolean(entry.json) || refuse(&entry.origin, "must be true or false, without quotes");
    }
    if (json_is_array(entry.json) && options[id].adds_up)
        return add_elements(file, id, entry);
    if (json_is_object(entry.json) && options[id].kind == TAKES_LIST)
        return add_members(file, id, entry);
    return add_value(file, id, entry);
}

// Sets an option from a part of an entry, or to something that the entry stands for. It takes over `json`.
static bool read_derived(JobFile *file, OptionId id, Entry entry, json_t *json) {
    if (!json)
        out_of_memory();
    bool read = read_option(file, id, (Entry){json, entry.origin});
    json_decref(json);
    return read;
}

static bool read_aggregate(JobFile *file, Entry entry) {
    return read_object(file, entry, IN_AGGREGATE);
}

static bool read_source(JobFile *file, Entry entry) {
    return read_object(file, entry, IN_SOURCE);
}

static bool read_on_error(JobFile *file, Entry entry) {
    return read_object(file, entry, IN_ON_ERROR);
}

static bool read_mapping(JobFile *file, Entry entry) {
    return read_option(file, OPTION_MAP, entry);
}

static bool read_timeout_duration(JobFile *file, Entry entry) {
    return read_option(file, OPTION_WINDOW, entry);
}

static bool read_group_fields(JobFile *file, Entry entry) {
    entry.origin.spelling = SPELLED_AS_FIELD_NAME;
    return read_option(file, OPTION_GROUP_BY, entry);
}

static bool read_event_time_field(JobFile *file, Entry entry) {
    entry.origin.spelling = SPELLED_AS_FIELD_NAME;
    return read_option(file, OPTION_TIME, entry);
}

static bool read_trigger_type(JobFile *file, Entry entry) {
    file->timeout_trigger = entry.origin.key;
    return is_word(entry, "Timeout") ||
           refuse(&entry.origin, "must be \"Timeout\"; for other triggers, use keys such as \"count\" or \"batch\"");
}

static bool read_timeout_type(JobFile *file, Entry entry) {
    file->has_timeout_type = true;
    if (is_word(entry, "ProcessingTime"))
        return read_derived(file, OPTION_ALIGN, entry, json_true());
    file->event_time = entry.origin.key;
    return is_word(entry, "EventTime") || refuse(&entry.origin, "must be \"EventTime\" or \"ProcessingTime\"");
}

// retry = NUMBER ["x" ["exponential(" DURATION ")"]]
static bool read_retry(JobFile *file, Entry entry) {
    static const char opening[] = "exponential(";
    const char *text = scalar_text(file, entry);
    if (!text)
        return false;
    size_t digits = strspn(text, "0123456789");
    const char *rest = text + digits + (text[digits] == 'x');
    rest += strspn(rest, " ");
    bool has_backoff = starts_with(rest, opening) && rest[strlen(rest) - 1] == ')';
    if (!digits || (*rest && !has_backoff))
        return refuse(&entry.origin, "cannot read \"%s\"; write it like \"3x exponential(30s)\"",
                      excerpt(text_of(text)).text);
    if (!read_derived(file, OPTION_RETRY, entry, json_stringn(text, digits)))
        return false;
    return !has_backoff || read_derived(file, OPTION_BACKOFF, entry,
                                        json_stringn(rest + strlen(opening), strlen(rest) - strlen(opening) - 1));
}

static bool read_then(JobFile *file, Entry entry) {
    file->then_dead_letter = entry.origin.key;
    return is_word(entry, "dead-letter") || refuse(&entry.origin, "must be \"dead-letter\"");
}

static bool refuse_target(JobFile *file, Entry entry) {
    (void)file;
    return refuse(&entry.origin, "aggr has no connectors; deliver the rows with a command, as in "
                                 "\"exec\": \"curl -fsS --json @- URL\"");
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
    {"target", WITH_OPTIONS, refuse_target},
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

static bool read_member(JobFile *file, const char *name, Entry entry, Place place) {
    // A key without a value, as YAML allows, sets nothing.
    bool unset = json_is_null(entry.json);
    Suggestion nearest = {.typed = text_of(name)};
    for (OptionId id = 0; id < OPTION_JOB; id++) {
        Text key = key_of_option(id, file->arena);
        if (text_equal(key, nearest.typed) && place == IN_SOURCE)
            return refuse(&entry.origin, "does not belong here; move it into source.aggregate");
        if (text_equal(key, nearest.typed) && place & WITH_OPTIONS)
            return unset || read_option(file, id, entry);
        if (place & WITH_OPTIONS)
            suggestion_offer(&nearest, key);
    }
    for (const SpecialKey *key = special_keys; key < special_keys + COUNT_OF(special_keys); key++) {
        if (!(key->places & place))
            continue;
        if (strcmp(key->name, name) == 0)
            return unset || !key->read || key->read(file, entry);
        suggestion_offer(&nearest, text_of(key->name));
    }
    if (nearest.best.data)
        return refuse(&entry.origin, "unknown key; did you mean \"%s\"?", nearest.best.data);
    return refuse(&entry.origin, "unknown key; man aggr lists the keys of a job file");
}

static bool read_object(JobFile *file, Entry entry, Place place) {
    if (!json_is_object(entry.json))
        return refuse(&entry.origin, "must be an object");
    for (void *next = json_object_iter(entry.json); next; next = json_object_iter_next(entry.json, next)) {
        const char *name = json_object_iter_key(next);
        if (!read_member(file, name, member_of(file, entry, name, json_object_iter_value(next)), place))
            return false;
    }
    return true;
}

static bool is_standard_input(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
}

static bool read_whole(const char *path, const char *name, Bytes *text) {
    FILE *stream = is_standard_input(path) ? stdin : fopen(path, "r");
    if (stream)
        text->size = fread(bytes_reserve(text, LARGEST_JOB_FILE + 1), 1, LARGEST_JOB_FILE + 1, stream);
    bool failed = !stream || ferror(stream);
    if (failed)
        report("%s: cannot read the job file: %s", name, strerror(errno));
    else if (text->size > LARGEST_JOB_FILE)
        report("%s: a job file may have at most 1 MiB; if this is input, name it without -f", name);
    if (stream && stream != stdin)
        fclose(stream);
    return !failed && text->size <= LARGEST_JOB_FILE;
}

// NULL after a mistake.
static json_t *parse_object(Text text, const char *name) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    size_t skipped = starts_with(text.data, byte_order_mark) ? strlen(byte_order_mark) : 0;
    json_error_t error;
    json_t *json = json_loadb(text.data + skipped, text.size - skipped, JSON_REJECT_DUPLICATES, &error);
    if (json_is_object(json))
        return json;
    if (json)
        report("%s: a job file must be one JSON object, such as {\"window\": \"5m\"}", name);
    else if (json_error_code(&error) == json_error_duplicate_key)
        report("%s:%d: %s; keep one", name, error.line, error.text);
    else
        report("%s:%d: %s; a job file must be one JSON object in UTF-8 (yq turns YAML into that)", name, error.line,
               error.text);
    json_decref(json);
    return NULL;
}

// A job that comes through a descriptor has no folder, so its script is looked for in the current one.
static void locate_script(JobFile *file, const char *path) {
    SettingList *step = &file->settings.of[OPTION_STEP];
    const char *slash = strrchr(path, '/');
    if (!step->count || step->items->text[0] == '/' || !slash || is_standard_input(path) ||
        starts_with(path, "/dev/fd/") || starts_with(path, "/proc/self/fd/"))
        return;
    step->items->text = kept_format(file->arena, "%.*s/%s", (int)(slash - path), path, step->items->text);
}

// Moves over the file's settings for the options that no flag has replaced.
static void adopt_settings(Settings *flags, Settings *from_file) {
    // These two are alternatives, so a flag for either replaces both.
    if (given(flags, OPTION_OUTPUT) || given(flags, OPTION_STEP))
        from_file->of[OPTION_OUTPUT].count = from_file->of[OPTION_STEP].count = 0;
    for (OptionId id = 0; id < NO_OPTION; id++) {
        if (!given(flags, id)) {
            flags->of[id] = from_file->of[id];
            from_file->of[id] = (SettingList){0};
        }
    }
}

static bool check_needs(const JobFile *file, const Settings *settings) {
    const struct {
        const char *key;
        bool met;
        const char *complaint;
    } needs[] = {
        {file->timeout_trigger, file->has_timeout_type,
         "\"Timeout\" needs \"timeoutType\", which is \"EventTime\" or \"ProcessingTime\""},
        {file->timeout_trigger, given(settings, OPTION_WINDOW),
         "\"Timeout\" needs \"timeoutDuration\", such as \"1 hour\""},
        {file->event_time, given(settings, OPTION_TIME),
         "\"EventTime\" needs \"eventTimeField\", the field that holds each record's time"},
        {file->then_dead_letter, given(settings, OPTION_DEAD_LETTER),
         "\"dead-letter\" needs a file; name it with --dead-letter or the key \"dead_letter\""},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (needs[i].key && !needs[i].met)
            return refuse(&(Setting){.file = file->file, .key = needs[i].key}, "%s", needs[i].complaint);
    return true;
}

static bool reads_standard_input(const Job *job) {
    for (size_t i = 0; i < job->files.count; i++)
        if (is_standard_input(job->files.items[i]))
            return true;
    return false;
}

bool read_job_file(Settings *settings, Job *job) {
    const char *path = given_text(settings, OPTION_JOB);
    if (!path)
        return true;
    if (is_standard_input(path) && reads_standard_input(job))
        return refuse(given(settings, OPTION_JOB), "standard input cannot hold both the job and the records; name the "
                                                   "input files, or give the job as -f <(COMMAND)");
    JobFile file = {.file = is_standard_input(path) ? "stdin" : path, .arena = &job->arena};
    Bytes text = {0};
    json_t *json = read_whole(path, file.file, &text) ? parse_object(bytes_text(&text), file.file) : NULL;
    bool read = json && read_object(&file, (Entry){json, {.file = file.file, .key = ""}}, IN_TOP);
    if (read) {
        locate_script(&file, path);
        adopt_settings(settings, &file.settings);
    }
    settings_free(&file.settings);
    json_decref(json);
    bytes_free(&text);
    return read && check_needs(&file, settings);
}
