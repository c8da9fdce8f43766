#include "sink/format.h"

#include "expr/convert.h"
#include "sink/cell.h"
#include "sink/delimited.h"
#include "sink/live_table.h"
#include "sink/prometheus.h"
#include "sink/table_view.h"

#include <stdlib.h>
#include <unistd.h>

static bool json_row(Writer *writer, const Row *row) {
    row_write_json(&writer->line, row);
    writer_end_line(writer);
    return true;
}

// A mark is one more word.
static bool raw_row(Writer *writer, const Row *row) {
    for (size_t i = 0; i < row->count; i++) {
        if (i > 0)
            bytes_push(&writer->line, ' ');
        Text text = writer_text_of(writer, row->values[i]);
        bytes_append(&writer->line, text.data, text.size);
    }
    if (row->mark)
        bytes_format(&writer->line, " %s", mark_name(row->mark));
    writer_make_harmless(writer, 0);
    writer_end_line(writer);
    return true;
}

static const FormatType json_format = {"json", sizeof(Writer), .row = json_row};
static const FormatType raw_format = {"raw", sizeof(Writer), .row = raw_row};

const FormatType *format_type(Format format) {
    static const FormatType *const types[FORMAT_COUNT] = {
        [FORMAT_JSON] = &json_format,
        [FORMAT_CSV] = &csv_format,
        [FORMAT_TSV] = &tsv_format,
        [FORMAT_RAW] = &raw_format,
        [FORMAT_PROMETHEUS] = &prometheus_format,
        [FORMAT_TABLE] = &table_format,
    };
    return types[format];
}

Writer *writer_open(Writer setup) {
    setup.on_terminal = isatty(setup.destination->screen);
    setup.type = live_table_is_wanted(&setup) ? &live_table_format : format_type(setup.job->format);
    Writer *writer = allocate_zeroed(1, setup.type->size);
    *writer = setup;
    if (writer->type->open)
        writer->type->open(writer);
    return writer;
}

void writer_pause(Writer *writer, Pause pause) {
    if (writer->type->pause)
        writer->type->pause(writer, pause);
    if (pause == PAUSE_BEFORE_VIEW || pause == PAUSE_AFTER_VIEW)
        writer->in_view = pause == PAUSE_BEFORE_VIEW;
}

void writer_close(Writer *writer) {
    if (writer->type->close)
        writer->type->close(writer);
    bytes_free(&writer->line);
    arena_free(&writer->scratch);
    free(writer);
}

void writer_make_harmless(Writer *writer, size_t start) {
    if (!writer->on_terminal)
        return;
    Text line = bytes_text(&writer->line);
    Text text = arena_copy(&writer->scratch, (Text){line.data + start, line.size - start});
    writer->line.size = start;
    write_harmless(&writer->line, text);
}

Text writer_text_of(Writer *writer, Value value) {
    value_tidy(&value, &writer->scratch);
    return value_text(as_string(value, &writer->scratch));
}

void writer_report(Writer *writer, FailureKind kind, const Row *row, char *message) {
    report_row(writer->on_failure, writer->context, kind, row, message);
}
