// --help: examples first, then the options and the aggregates, each from its table.
#include "cli/help.h"

#include "agg/agg.h"
#include "cli/options.h"

enum { WIDTH = 80, HELP_COLUMN = 28 };

static const char examples[] = "Usage: aggr [OPTION]... [FILE]...\n"
                               "Summarise JSON lines from files, or from standard input as they arrive.\n"
                               "\n"
                               "Examples:\n"
                               "  aggr -g status access.ndjson\n"
                               "  aggr -g customer -o 'orders=count(), spent=sum(price * quantity)' orders.json\n"
                               "  aggr -g path -o 'p99=percentile(ms, 99)' --sort -p99 --limit 10 --table log\n"
                               "  zcat log.*.gz | aggr -t time -w 1h --where 'status >= 500'\n"
                               "  tail -F events.ndjson | aggr -w 5s -c 100 -o 'events=collect()'\n";

static const char notes[] = "\n"
                            "LIST is [NAME=]EXPR, with commas between several. EXPR is a path (ship.city,\n"
                            "tags[0], .\"user-agent\") or a formula (ms / 1000, status in [500, 503]).\n"
                            "D is a duration (250ms, 10s, 1h30m, 1d, 1w, 1mo). SIZE may end in K, M or G.\n"
                            "PORT is start, data, end, discarded, error or all.\n"
                            "\n"
                            "Exit status: 0 if all went well, 1 if something was left out and reported,\n"
                            "2 if the job could not run or finish. For everything else: man aggr\n";

static void write_option(Bytes *out, const Option *option) {
    if (option->heading)
        bytes_format(out, "\n%s:\n", option->heading);
    size_t start = out->size;
    if (option->letter)
        bytes_format(out, "  -%c, --%s", option->letter, option->name);
    else
        bytes_format(out, "      --%s", option->name);
    if (option->placeholder)
        bytes_format(out, " %s", option->placeholder);
    bytes_format(out, "%*s%s\n", HELP_COLUMN - (int)(out->size - start), "", option->help);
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
    for (OptionId id = 0; id < NO_OPTION; id++)
        write_option(out, &options[id]);
    write_aggregates(out);
    bytes_append_string(out, notes);
}
