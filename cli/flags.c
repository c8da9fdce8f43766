// The command line, through getopt_long.
#include "base/io.h"
#include "base/message.h"
#include "base/suggestion.h"
#include "cli/help.h"
#include "cli/settings.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

// What getopt_long gives for a FILE, and for the first long option.
enum { OPERAND_CODE = 1, FIRST_LONG_CODE = 256 };

typedef struct {
    char letters[sizeof "-:" + 2 * (size_t)NO_OPTION];
    struct option names[NO_OPTION + 1];
} GetoptTables;

static void fill_tables(GetoptTables *tables) {
    // "-" lets options follow files even under POSIXLY_CORRECT, and ":" leaves the messages to us.
    char *letter = stpcpy(tables->letters, "-:");
    for (OptionId id = 0; id < NO_OPTION; id++) {
        bool takes_value = options[id].kind != TAKES_NOTHING;
        tables->names[id] = (struct option){options[id].name, takes_value ? required_argument : no_argument, NULL,
                                            FIRST_LONG_CODE + (int)id};
        if (options[id].letter)
            *letter++ = options[id].letter;
        if (options[id].letter && takes_value)
            *letter++ = ':';
    }
}

static OptionId option_of_code(int code) {
    for (OptionId id = 0; id < NO_OPTION; id++)
        if (code == FIRST_LONG_CODE + (int)id || (code && code == options[id].letter))
            return id;
    return NO_OPTION;
}

// The option of aggr that does what this one does in jq or Miller, or a clause of this name in SQL. Otherwise NULL.
static const char *translate_option(Text typed) {
    static const struct {
        const char *foreign, *own;
    } TRANSLATIONS[] = {
        {"select", "output"},  {"filter", "where"},    {"order-by", "sort"},  {"sort-by", "sort"},
        {"top", "limit"},      {"head", "limit"},      {"unnest", "each"},    {"partition-by", "group-by"},
        {"timezone", "tz"},    {"time-zone", "tz"},    {"from-file", "job"},  {"raw-output", "format raw"},
        {"csv", "format csv"}, {"ocsv", "format csv"}, {"tsv", "format tsv"}, {"otsv", "format tsv"},
        {"opprint", "table"},
    };
    for (size_t i = 0; i < COUNT_OF(TRANSLATIONS); i++) {
        if (text_equal(typed, text_of(TRANSLATIONS[i].foreign)))
            return TRANSLATIONS[i].own;
    }
    return NULL;
}

// NULL if there is none. A name may be mistyped as well as cut short after its first word: grop for group-by.
static const char *mistyped_option(Text typed) {
    Suggestion whole = {.typed = typed}, first_word = {.typed = typed};
    for (OptionId id = 0; id < NO_OPTION; id++) {
        suggestion_offer(&whole, text_of(options[id].name));
        suggestion_offer(&first_word, (Text){options[id].name, strcspn(options[id].name, "-")});
    }
    return whole.best.data ?: first_word.best.data;
}

static void report_unknown_name(const char *argument) {
    Text typed = {argument + 2, strcspn(argument + 2, "=")};
    Bytes completions = {0};
    for (OptionId id = 0; id < NO_OPTION; id++) {
        if (typed.size && strncmp(options[id].name, typed.data, typed.size) == 0)
            bytes_format(&completions, "%s--%s", completions.size ? " or " : "", options[id].name);
    }
    const char *meant = translate_option(typed) ?: mistyped_option(typed);
    if (completions.size)
        report("--%s is ambiguous; write %s", excerpt(typed).text, bytes_text(&completions).data);
    else if (meant)
        report("unknown option --%s; did you mean --%s?", excerpt(typed).text, meant);
    else
        report("unknown option --%s; aggr --help lists them", excerpt(typed).text);
    bytes_free(&completions);
}

// Says why getopt_long turned down `argument`.
static void report_rejection(const char *argument) {
    OptionId id = option_of_code(optopt);
    if (id != NO_OPTION && options[id].placeholder)
        report("--%s needs a value: --%s %s", options[id].name, options[id].name, options[id].placeholder);
    else if (id != NO_OPTION)
        report("--%s takes no value; give it alone", options[id].name);
    else if (optopt)
        report("unknown option -%s; aggr --help lists them", excerpt((Text){&(char){(char)optopt}, 1}).text);
    else
        report_unknown_name(argument);
}

static _Noreturn void print_and_exit(OptionId id, const char *value) {
    Bytes out = {0};
    if (id == OPTION_HELP)
        write_help(&out);
    else if (id == OPTION_VERSION)
        bytes_append_string(&out, "aggr " AGGR_VERSION "\n");
    else if (!write_completions(&out, value))
        fatal("--completions: there are none for \"%s\"; choose bash, zsh or fish", excerpt(text_of(value)).text);
    if (!write_all(STDOUT_FILENO, out.data, out.size))
        fatal("cannot write to standard output: %s", strerror(errno));
    _exit(STATUS_OK);
}

static bool add_flag(Settings *settings, OptionId id, const char *value, Arena *arena) {
    Setting setting = {.text = value, .key = kept_format(arena, "--%s", options[id].name)};
    if (value && options[id].kind == TAKES_FILE && value[0] == '-' && value[1])
        return refuse(&setting, "needs a file, but %s looks like an option; for a file of that name, write ./%s", value,
                      value);
    // The thread count changes no result, so a wrapper may set one that its caller then replaces.
    if (id == OPTION_THREADS)
        settings->of[id].count = 0;
    const Setting *earlier = given(settings, id);
    if (!earlier || options[id].adds_up)
        LIST_ADD(settings->of[id], setting);
    else if (value && id == OPTION_POST && strcmp(value, earlier->text) != 0) // a URL may hold a password
        return refuse(&setting, "given twice; keep one");
    else if (value && strcmp(value, earlier->text) != 0)
        return refuse(&setting, "given twice, as \"%s\" and as \"%s\"; keep one", excerpt(text_of(earlier->text)).text,
                      excerpt(text_of(value)).text);
    return true;
}

bool read_flags(int argc, char **argv, Settings *settings, Job *job) {
    GetoptTables tables = {0};
    fill_tables(&tables);
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1;) {
        OptionId id = option_of_code(code);
        if (code == OPERAND_CODE) {
            LIST_ADD(job->files, optarg);
        } else if (id == NO_OPTION) {
            report_rejection(argv[optind - 1]);
            return false;
        } else if (id == OPTION_HELP || id == OPTION_VERSION || id == OPTION_COMPLETIONS) {
            print_and_exit(id, optarg);
        } else if (!add_flag(settings, id, options[id].kind == TAKES_NOTHING ? NULL : optarg, &job->arena)) {
            return false;
        }
    }
    for (int i = optind; i < argc; i++)
        LIST_ADD(job->files, argv[i]);
    if (!job->files.count)
        LIST_ADD(job->files, "-");
    return true;
}
