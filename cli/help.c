// --help: examples, the common options, the names of the others by topic, and the aggregates.
#include "cli/help.h"

#include "agg/agg.h"
#include "cli/options.h"

enum { WIDTH = 80, HELP_COLUMN = 24, TOPIC_COLUMN = 10 };

static const char examples[] = "Usage: aggr [OPTION]... [FILE]...\n"
                               "Summarise JSON lines from files and folders, compressed or not, or from\n"
                               "standard input as they arrive.\n"
                               "\n"
                               "Examples:\n"
                               "  aggr --describe --table app.log\n"
                               "  aggr -g status app.log\n"
                               "  aggr -g path -o 'count(), p99(ms)' --sort -count --limit 10 --table app.log\n"
                               "  aggr -t time -w 1h --where 'status >= 500' app.log.*.gz\n"
                               "  aggr -F -t time -w 1m -g status app.log\n"
                               "  aggr --state web.state -t time -w 1h --append hourly.ndjson app.log\n";

// Most jobs need only these, so only these are explained.
static const OptionId common[] = {
    OPTION_GROUP_BY, OPTION_OUTPUT, OPTION_WHERE,  OPTION_TIME,     OPTION_WINDOW, OPTION_COUNT, OPTION_SORT,
    OPTION_LIMIT,    OPTION_TABLE,  OPTION_FORMAT, OPTION_DESCRIBE, OPTION_FOLLOW, OPTION_STATE, OPTION_JOB,
};

static const char notes[] = "\n"
                            "LIST is [NAME=]EXPR, with commas between several. EXPR is a path (ship.city,\n"
                            "tags[0], .\"user-agent\") or a formula (ms / 1000, status in [500, 503]).\n"
                            "D is a duration (250ms, 1h30m, 1d, 1mo), and T a timestamp or a D before now.\n"
                            "\n"
                            "Exit status: 0 if all went well, 1 if something was left out and reported,\n"
                            "2 if the job could not run or finish.\n";

static void write_usage(Bytes *out, const Option *option) {
    if (option->letter)
        bytes_format(out, "-%c, ", option->letter);
    bytes_format(out, "--%s", option->name);
    if (option->placeholder)
        bytes_format(out, " %s", option->placeholder);
}

static size_t column_of(const Bytes *out) {
    size_t start = out->size;
    while (out->data[start - 1] != '\n')
        start--;
    return out->size - start;
}

static void pad_to(Bytes *out, size_t column) {
    while (column_of(out) < column)
        bytes_push(out, ' ');
}

// Adds it to the line after two spaces, or else to a new one with this margin.
static void write_in_list(Bytes *out, const char *item, size_t margin) {
    if (column_of(out) + strlen("  ") + strlen(item) > WIDTH)
        bytes_push(out, '\n');
    pad_to(out, margin);
    bytes_format(out, "  %s", item);
}

static void write_options(Bytes *out) {
    bool written[NO_OPTION] = {false};
    bytes_append_string(out, "\nCommon options:\n");
    for (size_t i = 0; i < COUNT_OF(common); i++) {
        const Option *option = &options[common[i]];
        bytes_append_string(out, option->letter ? "  " : "      ");
        write_usage(out, option);
        pad_to(out, HELP_COLUMN);
        bytes_format(out, "%s\n", option->help);
        written[common[i]] = true;
    }
    bytes_append_string(out, "\nMore options, which `man aggr` explains:");
    Bytes usage = {0};
    for (OptionId id = 0; id < NO_OPTION; id++) {
        if (options[id].heading)
            bytes_format(out, "\n  %s", options[id].heading);
        usage.size = 0;
        write_usage(&usage, &options[id]);
        if (!written[id])
            write_in_list(out, bytes_text(&usage).data, TOPIC_COLUMN);
    }
    bytes_free(&usage);
    bytes_push(out, '\n');
}

static void write_aggregates(Bytes *out) {
    bytes_append_string(out, "\nAggregates:\n");
    for (const Aggregate *aggregate = aggregates; aggregate->name; aggregate++)
        write_in_list(out, aggregate->usage, 0);
    bytes_push(out, '\n');
}

void write_help(Bytes *out) {
    bytes_append_string(out, examples);
    write_options(out);
    write_aggregates(out);
    bytes_append_string(out, notes);
}
