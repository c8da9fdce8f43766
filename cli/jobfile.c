// A job file: its text is read as JSON or YAML, its keys become settings, and the flags then replace those.
#include "base/message.h"
#include "base/utf8.h"
#include "cli/job_keys.h"
#include "input/diagnosis.h"
#include "input/magic.h"
#include "json/plain.h"
#include "json/scan.h"

#include <errno.h>
#include <stdlib.h>

enum { LARGEST_JOB_FILE = 1 << 20 };

static bool is_standard_input(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
}

// A job that comes through a descriptor has no name or folder of its own.
static bool is_descriptor(const char *path) {
    return is_standard_input(path) || strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) == 0;
}

static const char *suffix_of(const char *path) {
    const char *dot = strrchr(path, '.');
    bool is_known = dot && (strcmp(dot, ".json") == 0 || strcmp(dot, ".yaml") == 0 || strcmp(dot, ".yml") == 0);
    return is_known ? dot : path + strlen(path);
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

// The text near the fault is left out, since it may be a header's secret.
static void refuse_json(Text text, const char *name, const json_error_t *error) {
    static const char remedy[] = "this must be one JSON object in UTF-8, or for YAML be named *.yaml";
    size_t start = skip_json_spaces(text, 0);
    Syntax syntax;
    syntax_begin(&syntax, start, 0, JSON_MAX_DEPTH);
    bool is_broken =
        start < text.size && syntax_check(&syntax, (Text){text.data + start, text.size - start}, true) == SYNTAX_BROKEN;
    const char *near = strstr(error->text, " near '");
    Foreign foreign = foreign_identify(text);
    if (start == text.size)
        report("%s: the job file is empty", name);
    else if (foreign.format)
        report("%s: this is %s; convert it with `%s`", name, foreign.format, foreign.converter);
    else if (json_error_code(error) == json_error_duplicate_key)
        report("%s:%d: %s; keep one", name, error->line, error->text);
    else if (is_broken)
        report("%s:%d: %s; %s", name, error->line, diagnose_syntax(text, &syntax), remedy);
    else
        report("%s:%d: %.*s at column %d; %s", name, error->line,
               near ? (int)(near - error->text) : JSON_ERROR_TEXT_LENGTH, error->text, error->column, remedy);
}

// A file whose name does not say which it is counts as JSON if it is that, and otherwise as YAML.
static Document parse(Text text, const char *name) {
    size_t mark = utf8_byte_order_mark_size(text.data);
    text = (Text){text.data + mark, text.size - mark};
    bool is_json = strcmp(suffix_of(name), ".json") == 0;
    if (*suffix_of(name) && !is_json)
        return yaml_read(text, name);
    json_error_t error;
    json_t *root = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &error);
    if (!root && !is_json)
        return yaml_read(text, name);
    if (!root)
        refuse_json(text, name, &error);
    return (Document){.root = root};
}

static void locate_script(Settings *settings, const char *path, Arena *arena) {
    SettingList *step = &settings->of[OPTION_STEP];
    const char *slash = strrchr(path, '/');
    if (step->count && step->items->text[0] != '/' && slash && !is_descriptor(path))
        step->items->text = kept_format(arena, "%.*s/%s", (int)(slash - path), path, step->items->text);
}

static void name_dead_letter(JobKeys *keys, const char *path, Arena *arena) {
    if (!keys->then_dead_letter.key || given(&keys->settings, OPTION_DEAD_LETTER) || is_descriptor(path))
        return;
    Setting setting = keys->then_dead_letter;
    setting.text = kept_format(arena, "%.*s.dead.ndjson", (int)(suffix_of(path) - path), path);
    LIST_ADD(keys->settings.of[OPTION_DEAD_LETTER], setting);
}

// Moves over the file's settings for the options that no flag has replaced.
static void adopt_settings(Settings *flags, Settings *from_file) {
    // A flag for either of such a pair replaces both.
    static const OptionId alternatives[][2] = {
        {OPTION_OUTPUT, OPTION_STEP}, {OPTION_EXEC, OPTION_POST}, {OPTION_APPEND, OPTION_REPLACE}};
    for (size_t i = 0; i < COUNT_OF(alternatives); i++) {
        if (given(flags, alternatives[i][0]) || given(flags, alternatives[i][1]))
            from_file->of[alternatives[i][0]].count = from_file->of[alternatives[i][1]].count = 0;
    }
    if (given(flags, OPTION_EXEC))
        from_file->of[OPTION_HEADER].count = 0;
    for (OptionId id = 0; id < NO_OPTION; id++) {
        if (!given(flags, id)) {
            flags->of[id] = from_file->of[id];
            from_file->of[id] = (SettingList){0};
        }
    }
    flags->target = from_file->target;
}

// Returns the number of mistakes.
static size_t check_needs(const JobKeys *keys, const Settings *settings) {
    const struct {
        const Setting *setting;
        bool met;
        const char *complaint;
    } needs[] = {
        {&keys->timeout_trigger, keys->has_timeout_type,
         "\"Timeout\" needs \"timeoutType\", which is \"EventTime\" or \"ProcessingTime\""},
        {&keys->timeout_trigger, given(settings, OPTION_WINDOW),
         "\"Timeout\" needs \"timeoutDuration\", such as \"1 hour\""},
        {&keys->event_time, given(settings, OPTION_TIME),
         "\"EventTime\" needs \"eventTimeField\", the field that holds each record's time"},
        {&keys->then_dead_letter, given(settings, OPTION_DEAD_LETTER),
         "\"dead-letter\" needs a file, as this job has no name to give it; name one with --dead-letter"},
        {&settings->target.whole, given(settings, OPTION_POST) || given(settings, OPTION_EXEC),
         "needs --post URL or --exec COMMAND, since aggr has no connectors; --exec cat shows the rows"},
    };
    size_t mistakes = 0;
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (needs[i].setting->key && !needs[i].met) {
            refuse(needs[i].setting, "%s", needs[i].complaint);
            mistakes++;
        }
    }
    return mistakes;
}

static const char *name_in_messages(const char *path) {
    return is_standard_input(path) ? "stdin" : path;
}

// Text that was pasted from a web page may have them in place of spaces, where nobody can see the difference.
static void point_out_no_break_space(Text text, const char *name) {
    const char *space = memmem(text.data, text.size, "\xC2\xA0", 2);
    if (space)
        report("%s:%zu: this line has a no-break space, which may be the cause; type a plain one", name,
               1 + text_count((Text){text.data, (size_t)(space - text.data)}, '\n'));
}

bool read_job_text(Settings *settings, Text text, const char *path, Arena *arena) {
    const char *name = name_in_messages(path);
    Document document = parse(text, name);
    bool is_object = json_is_object(document.root);
    if (is_object) {
        JobKeys keys = job_keys_read(&document, name, arena);
        locate_script(&keys.settings, path, arena);
        name_dead_letter(&keys, path, arena);
        adopt_settings(settings, &keys.settings);
        settings->has_source_block = keys.settings.has_source_block;
        settings->has_mistakes = document.mistakes + keys.mistakes + check_needs(&keys, settings) > 0;
        settings_free(&keys.settings);
    } else if (document.root) {
        report("%s: a job file must be one JSON object, such as {\"window\": \"5m\"}, or YAML, such as window: 5m",
               name);
    }
    if (!is_object || settings->has_mistakes)
        point_out_no_break_space(text, name);
    document_free(&document);
    return is_object;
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
    Bytes text = {0};
    bool read = read_whole(path, name_in_messages(path), &text) &&
                read_job_text(settings, bytes_text(&text), path, &job->arena);
    bytes_free(&text);
    return read;
}
