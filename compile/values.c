// Numbers, sizes, durations and names, from the settings and the environment into the job. Each reader leaves the
// default alone when its setting is NULL.
#include "compile/values.h"

#include "base/message.h"
#include "time/timestamp.h"
#include "time/zone.h"
#include "time/zone_file.h"
#include "json/measure.h"
#include "json/scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { DEFAULT_MAX_RECORD = 64 << 20, LARGEST_RECORD = 1 << 30, DEFAULT_POST_RETRIES = 3 };
#define DEFAULT_POST_TIMEOUT (30 * SECOND)

static Excerpt shown(const Setting *setting) {
    return excerpt(text_of(setting->text));
}

static bool is_word(const Setting *setting, const char *word) {
    return setting && strcmp(setting->text, word) == 0;
}

static Text trimmed(Text text) {
    while (text.size && text.data[0] == ' ')
        text = (Text){text.data + 1, text.size - 1};
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

Text take_entry(const char **cursor) {
    const char *start = *cursor, *p = start;
    for (int depth = 0; *p && (*p != ',' || depth > 0); p++) {
        depth += (*p == '(' || *p == '[') - (*p == ')' || *p == ']');
        const char *closing_quote = *p == '"' || *p == '\'' ? strchr(p + 1, *p) : NULL;
        if (closing_quote)
            p = closing_quote;
    }
    *cursor = *p ? p + 1 : NULL;
    return trimmed((Text){start, (size_t)(p - start)});
}

static bool read_whole(const Setting *setting, int64_t least, uint64_t *out) {
    if (!setting)
        return true;
    Decimal number;
    int64_t whole;
    if (decimal_parse(text_of(setting->text), &number) != DECIMAL_OK || !decimal_to_integer(number, &whole) ||
        whole < least)
        return refuse(setting, "\"%s\" will not do; give a whole number of %d or more, with at most 18 digits",
                      shown(setting).text, (int)least);
    *out = (uint64_t)whole;
    return true;
}

// size = NUMBER [("K" | "M" | "G") ["i"]] ["B"]
static bool parse_size(const char *text, int64_t *bytes) {
    static const char units[] = "KMG";
    Text digits = {text, strspn(text, "0123456789. ")};
    const char *suffix = text + digits.size, *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix)) : NULL;
    if (unit)
        suffix += suffix[1] == 'i' ? 2 : 1;
    Decimal number, factor = decimal_of(unit ? 1024 << 10 * (unit - units) : 1);
    if ((*suffix && strcasecmp(suffix, "B") != 0) || decimal_parse(digits, &number) != DECIMAL_OK)
        return false;
    return decimal_to_integer(unit ? decimal_round(decimal_multiply(number, factor), 0, ROUND_FLOOR) : number, bytes);
}

static bool read_size(const Setting *setting, uint64_t *out) {
    if (!setting)
        return true;
    int64_t bytes;
    if (!parse_size(setting->text, &bytes) || bytes < 1)
        return refuse(setting, "\"%s\" will not do; give 1 or more bytes, or a size with K, M or G, such as 64K",
                      shown(setting).text);
    *out = (uint64_t)bytes;
    return true;
}

// A size that must fit in memory at once.
static bool read_memory_size(const Setting *setting, size_t *out) {
    uint64_t bytes = *out;
    if (!read_size(setting, &bytes))
        return false;
    *out = (size_t)bytes;
    return bytes <= LARGEST_RECORD || refuse(setting, "%s is too large; give at most 1G", shown(setting).text);
}

static bool read_duration(const Setting *setting, Duration *out) {
    const char *why = setting ? duration_parse(setting->text, out) : NULL;
    return !why || refuse(setting, "\"%s\": %s", shown(setting).text, why);
}

static bool read_positive_duration(const Setting *setting, Duration *out) {
    return read_duration(setting, out) &&
           (!setting || out->length > 0 || refuse(setting, "must be longer than 0; give a duration such as 10s"));
}

static bool read_elapsed(const Setting *setting, Instant *out) {
    Duration duration = {.length = *out};
    bool read = read_duration(setting, &duration);
    *out = duration.length;
    return read;
}

static bool read_file_name(const Setting *setting, const char **out) {
    if (is_word(setting, "-"))
        return refuse(setting, "needs a file, and - is none; for a file of that name, write ./-");
    *out = setting ? setting->text : NULL;
    return true;
}

// An unset shell variable is the usual cause, and no option has a use for the result.
static bool check_not_empty(const Settings *settings) {
    for (OptionId id = 0; id < NO_OPTION; id++) {
        for (size_t i = 0; i < settings->of[id].count; i++) {
            const Setting *setting = &settings->of[id].items[i];
            if (setting->text && !trimmed(text_of(setting->text)).size)
                return refuse(setting, "the value is empty; give one, or leave the option out");
        }
    }
    return true;
}

static void read_switches(const Settings *settings, Job *job) {
    job->fill = given(settings, OPTION_FILL);
    job->strict = given(settings, OPTION_STRICT);
    job->quiet = given(settings, OPTION_QUIET);
    job->stats = given(settings, OPTION_STATS);
    job->follow = given(settings, OPTION_FOLLOW);
    job->drain = given(settings, OPTION_DRAIN);
    job->peek = given(settings, OPTION_PEEK);
    job->partial = given(settings, OPTION_PARTIAL);
    job->describe = given(settings, OPTION_DESCRIBE);
    job->merge = given(settings, OPTION_MERGE);
}

// Fills `setting` and returns it, or returns NULL if the variable is unset or empty.
static const Setting *from_environment(const char *name, Setting *setting) {
    *setting = (Setting){.text = getenv(name), .key = name};
    return setting->text && *setting->text ? setting : NULL;
}

static bool read_environment(Job *job) {
    Setting setting;
    job->learn_shapes = !is_word(from_environment("AGGR_SHAPES", &setting), "0");
    if (from_environment("AGGR_VECTOR", &setting) && !scan_select(setting.text))
        return refuse(&setting, "\"%s\" is not available on this CPU; unset it, or choose portable",
                      shown(&setting).text);
    return read_memory_size(from_environment("AGGR_BLOCK_SIZE", &setting), &job->block_size);
}

static bool read_input(const Settings *settings, Job *job) {
    uint64_t threads = 0;
    if (!read_whole(given(settings, OPTION_THREADS), 1, &threads))
        return false;
    if (!threads)
        threads = usable_cpus();
    job->threads = LESSER(threads, MOST_THREADS);
    job->prefixed = given(settings, OPTION_PREFIXED);
    job->text_name = given_text(settings, OPTION_TEXT);
    // One partial line can hold all the values of a group.
    job->max_record = job->merge ? LARGEST_RECORD : DEFAULT_MAX_RECORD;
    return read_memory_size(given(settings, OPTION_MAX_RECORD), &job->max_record) &&
           read_size(given(settings, OPTION_MEMORY), &job->memory);
}

static bool read_dedupe(const Settings *settings, Job *job) {
    Duration lifetime = {0};
    bool read = read_positive_duration(given(settings, OPTION_DEDUPE_FOR), &lifetime);
    job->dedupe_for = lifetime.length;
    return read;
}

static bool read_limits(const Settings *settings, Job *job) {
    return read_whole(given(settings, OPTION_COUNT), 1, &job->count) &&
           read_whole(given(settings, OPTION_MAX_BUFFER), 0, &job->max_buffer) &&
           read_size(given(settings, OPTION_MAX_BYTES), &job->max_bytes) &&
           read_whole(given(settings, OPTION_MAX_GROUPS), 1, &job->max_groups);
}

static WindowKind window_kind(const Settings *settings) {
    // Sorting and limiting need the rows of all groups at one time, which timers of their own would not give.
    static const OptionId aligning[] = {OPTION_TIME, OPTION_ALIGN, OPTION_OFFSET, OPTION_SLIDE,
                                        OPTION_FILL, OPTION_SORT,  OPTION_LIMIT};
    if (given(settings, OPTION_GAP))
        return WINDOWS_GAP;
    if (!given(settings, OPTION_WINDOW))
        return WINDOWS_NONE;
    for (size_t i = 0; i < COUNT_OF(aligning); i++)
        if (given(settings, aligning[i]))
            return WINDOWS_ALIGNED;
    return WINDOWS_TIMER;
}

static bool read_windows(const Settings *settings, Job *job) {
    const Setting *window = given(settings, OPTION_WINDOW), *slide = given(settings, OPTION_SLIDE),
                  *offset = given(settings, OPTION_OFFSET);
    Calendar *calendar = &job->calendar;
    Duration gap = {0};
    if (!read_positive_duration(window, &calendar->length) ||
        !read_positive_duration(slide ? slide : window, &calendar->slide) ||
        !read_positive_duration(given(settings, OPTION_GAP), &gap) || !read_duration(offset, &calendar->offset))
        return false;
    job->gap = gap.length;
    job->slides =
        calendar->slide.length != calendar->length.length || calendar->slide.months != calendar->length.months;
    job->windows = window_kind(settings);
    if (job->windows != WINDOWS_ALIGNED)
        return true;
    const char *why = calendar_check(calendar);
    if (why)
        return refuse(slide ? slide : window, "%s", why);
    why = calendar_check_offset(calendar);
    return !why || refuse(offset, "%s", why);
}

// journalctl writes a time in the past as -1h, and that can mean nothing else here.
static bool read_time_ago(const Setting *setting, Duration *ago) {
    return !duration_parse(setting->text + (setting->text[0] == '-'), ago);
}

bool is_time_ago(const Setting *setting) {
    return setting && read_time_ago(setting, &(Duration){0});
}

static bool read_bound(const Setting *setting, const Job *job, Instant *out) {
    Duration ago;
    if (!setting)
        return true;
    if (read_time_ago(setting, &ago)) {
        *out = job->started - ago.length;
        return true;
    }
    Text text = text_of(setting->text);
    // As 1714557600 under epoch_ms, which may have been copied from a record or have come from `date +%s`.
    Instant by_itself;
    if (!timestamp_read(text, NULL, &by_itself) && !timestamp_read(text, job->time_format, out) && *out != by_itself)
        return refuse(setting,
                      "\"%s\" is one time by itself and another by --time-format; write it as in "
                      "2024-05-01T10:00:00Z",
                      shown(setting).text);
    return !timestamp_read_date(text, out) || !timestamp_read(text, job->time_format, out) ||
           read_start_of_period(text, out) ||
           refuse(
               setting,
               "\"%s\" will not do; give a time such as 2024-05-01T10:00, or a duration such as 2h for that long ago",
               shown(setting).text);
}

// The zone and the format of times must be known.
static bool read_range(const Settings *settings, Job *job) {
    const Setting *since = given(settings, OPTION_SINCE), *until = given(settings, OPTION_UNTIL);
    job->since = LONG_AGO;
    job->until = NEVER;
    if (!read_bound(since, job, &job->since) || !read_bound(until, job, &job->until))
        return false;
    return job->since < job->until ||
           refuse(until, "is not after %s, so no record could count; give a later time", since->key);
}

static bool read_on_late(const Setting *setting, Job *job) {
    job->on_late = is_word(setting, "revise") ? ON_LATE_REVISE : ON_LATE_ADD;
    return !setting || is_word(setting, "add") || is_word(setting, "revise") ||
           refuse(setting, "\"%s\" will not do; give add or revise", shown(setting).text);
}

static bool refuse_zone(const Setting *zone) {
    if (zone_file_is_damaged(zone->text))
        return refuse(zone, "the file of the time zone \"%s\" is damaged; install tzdata again", shown(zone).text);
    return refuse(zone, "unknown time zone \"%s\"; give an IANA name such as Europe/Paris", shown(zone).text);
}

static bool read_time(const Settings *settings, Job *job) {
    const Setting *zone = given(settings, OPTION_TZ), *format = given(settings, OPTION_TIME_FORMAT),
                  *lateness = given(settings, OPTION_LATENESS);
    if (!zone_select(given_text(settings, OPTION_TZ)))
        return refuse_zone(zone);
    job->time_format = given_text(settings, OPTION_TIME_FORMAT);
    const char *why = format ? timestamp_check_format(format->text) : NULL;
    if (why)
        return refuse(format, "\"%s\": %s", shown(format).text, why);
    job->lateness_kind = !lateness ? LATENESS_DEFAULT : is_word(lateness, "end") ? LATENESS_END : LATENESS_GIVEN;
    return job->lateness_kind != LATENESS_GIVEN || read_elapsed(lateness, &job->lateness);
}

// entry = (PORT | "all") ["=" FILE]. A port that is named by itself keeps its own destination beside "all".
static bool read_port(const Setting *setting, Text entry, bool named[PORT_COUNT + 1], Job *job) {
    const char *equals = memchr(entry.data, '=', entry.size), *end = entry.data + entry.size;
    Text name = trimmed((Text){entry.data, (size_t)((equals ? equals : end) - entry.data)});
    Text file = equals ? trimmed((Text){equals + 1, (size_t)(end - equals - 1)}) : text_of("-");
    Port chosen = 0;
    while (chosen < PORT_COUNT && !text_equal(name, text_of(port_name(chosen))))
        chosen++;
    if (chosen == PORT_COUNT && !text_equal(name, text_of("all")))
        return refuse(setting, "unknown port \"%s\"; choose from start, data, end, discarded and error, or all",
                      excerpt(name).text);
    if (named[chosen])
        return refuse(setting, "\"%s\" is named twice; keep one", excerpt(name).text);
    if (!file.size)
        return refuse(setting, "\"%s\" lacks its file; write PORT=FILE", excerpt(entry).text);
    for (Port port = 0; port < PORT_COUNT; port++) {
        if (port == chosen || (chosen == PORT_COUNT && !named[port])) {
            job->batch.ports[port].written = true;
            job->batch.ports[port].file = text_equal(file, text_of("-")) ? NULL : arena_copy(&job->arena, file).data;
        }
    }
    named[chosen] = true;
    return true;
}

static bool read_batch(const Settings *settings, Job *job) {
    const Setting *field = given(settings, OPTION_BATCH_FIELD);
    const SettingList *ports = &settings->of[OPTION_PORTS];
    job->batch.field = arena_copy(&job->arena, text_of(field ? field->text : "batch"));
    job->batch.has_ports = ports->count > 0;
    if (ports->count && (is_word(field, "_port") || is_word(field, "_error")))
        return refuse(field, "events already have a field named %s; choose another name", field->text);
    bool named[PORT_COUNT + 1] = {0};
    for (size_t i = 0; i < ports->count; i++)
        for (const char *cursor = ports->items[i].text; cursor;)
            if (!read_port(&ports->items[i], take_entry(&cursor), named, job))
                return false;
    return true;
}

static bool read_delivery(const Settings *settings, Job *job) {
    bool posts = given(settings, OPTION_POST);
    Duration timeout = {.length = posts ? DEFAULT_POST_TIMEOUT : 0};
    job->retries = posts ? DEFAULT_POST_RETRIES : 0;
    job->backoff = SECOND;
    if (!read_positive_duration(given(settings, OPTION_TIMEOUT), &timeout))
        return false;
    job->timeout = timeout.length;
    return read_file_name(given(settings, OPTION_STEP), &job->step) &&
           read_whole(given(settings, OPTION_LIMIT), 1, &job->limit) &&
           read_file_name(given(settings, OPTION_APPEND), &job->append) &&
           read_file_name(given(settings, OPTION_REPLACE), &job->replace) && read_receiver(settings, job) &&
           read_whole(given(settings, OPTION_RETRY), 0, &job->retries) &&
           read_elapsed(given(settings, OPTION_BACKOFF), &job->backoff);
}

static bool read_faults(const Settings *settings, Job *job) {
    const Setting *max_bad = given(settings, OPTION_MAX_BAD);
    if (is_word(max_bad, "any"))
        job->max_bad = UINT64_MAX;
    else if (!read_whole(max_bad, 0, &job->max_bad))
        return false;
    return read_file_name(given(settings, OPTION_DEAD_LETTER), &job->dead_letter);
}

static bool read_refresh(const Settings *settings, Job *job) {
    Duration period = {0};
    bool is_read = read_duration(given(settings, OPTION_REFRESH), &period);
    job->refresh = period.length;
    return is_read;
}

bool read_values(const Settings *settings, Job *job) {
    read_switches(settings, job);
    return check_not_empty(settings) && read_environment(job) && read_input(settings, job) &&
           read_dedupe(settings, job) && read_limits(settings, job) && read_windows(settings, job) &&
           read_time(settings, job) && read_range(settings, job) &&
           read_on_late(given(settings, OPTION_ON_LATE), job) && read_batch(settings, job) &&
           read_format(settings, job) && read_refresh(settings, job) && read_delivery(settings, job) &&
           read_faults(settings, job) && read_file_name(given(settings, OPTION_STATE), &job->state);
}
