// --help: examples, the common options, the other options by topic, and the aggregates.
#include "cli/help.h"

#include "agg/agg.h"
#include "cli/options.h"

enum { WIDTH = 80, HELP_COLUMN = 28 };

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

// Most jobs need only these, so they come first and are left out of their topics.
static const OptionId common[] = {
    OPTION_GROUP_BY, OPTION_OUTPUT, OPTION_WHERE,    OPTION_TIME,   OPTION_WINDOW, OPTION_COUNT, OPTION_SORT,
    OPTION_LIMIT,    OPTION_TABLE,  OPTION_DESCRIBE, OPTION_FOLLOW, OPTION_STATE,  OPTION_JOB,
};

static const char notes[] = "\n"
                            "LIST is [NAME=]EXPR, with commas between several. EXPR is a path (ship.city,\n"
                            "tags[0], .\"user-agent\") or a formula (ms / 1000, status in [500, 503]).\n"
                            "D is a duration (250ms, 10s, 1h30m, 1d, 1w, 1mo). SIZE may end in K, M or G.\n"
                            "T is a timestamp (2024-05-01, 2024-05-01T10:00Z), or a duration before now.\n"
                            "PORT is start, data, end, discarded, error or all.\n"
                            "\n"
                            "Exit status: 0 if all went well, 1 if something was left out and reported,\n"
                            "2 if the job could not run or finish. For everything else: man aggr\n";

static void write_option(Bytes *out, const Option *option) {
    size_t start = out->size;
    if (option->letter)
        bytes_format(out, "  -%c, --%s", option->letter, option->name);
    else
        bytes_format(out, "      --%s", option->name);
    if (option->placeholder)
        bytes_format(out, " %s", option->placeholder);
    bytes_format(out, "%*s%s\n", HELP_COLUMN - (int)(out->size - start), "", option->help);
}

static void write_options(Bytes *out) {
    bool written[NO_OPTION] = {false};
    bytes_append_string(out, "\nCommon options:\n");
    for (size_t i = 0; i < COUNT_OF(common); i++) {
        write_option(out, &options[common[i]]);
        written[common[i]] = true;
    }
    for (OptionId id = 0; id < NO_OPTION; id++) {
        if (options[id].heading)
            bytes_format(out, "\n%s:\n", options[id].heading);
        if (!written[id])
            write_option(out, &options[id]);
    }
}

static void write_aggregates(Bytes *out) {
    bytes_append_string(out, "\nAggregates:");
    size_t column = WIDTH;
    for (const Aggregate *aggregate = aggregates; aggregate->name; aggregate++) {
        size_t size = strlen("  ") + strlen(aggregate->usage);
        if (column + size > WIDTH) {
            bytes_push(out, '\n');
            column = 0;
        }
        bytes_format(out, "  %s", aggregate->usage);
        column += size;
    }
    bytes_push(out, '\n');
}

void write_help(Bytes *out) {
    bytes_append_string(out, examples);
    write_options(out);
    write_aggregates(out);
    bytes_append_string(out, notes);
}
