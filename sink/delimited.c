// The columns are the job's fields. Where only the rows tell their names, the first row decides: a later one may lack
// some of its fields, which are then null, but one with a further field is left out and reported.
#include "sink/delimited.h"

#include "base/ascii.h"
#include "base/message.h"
#include "json/write.h"

#include <stdlib.h>

#define MARK_COLUMN "mark"

typedef struct {
    char separator;
    const char *null;
    uint64_t special[2]; // a bit for each ASCII character that `write_text` must see, a backslash among them
    void (*write_text)(Bytes *out, Text text);
} Dialect;

typedef struct {
    Writer writer;
    const Dialect *dialect;
    bool knows_columns, has_mark_column, has_header;
    LIST(Text) columns;
    Arena names;
} Delimited;

#define BIT(character) ((uint64_t)1 << (character) % 64)

// A spreadsheet would run such text.
static bool may_be_formula(Text text) {
    return text.size > 0 && text.data[0] && strchr("=+-@\t\r", text.data[0]);
}

// Empty text has quotes, which tell it from null.
static void write_csv_text(Bytes *out, Text text) {
    bool quoted = text.size == 0;
    for (size_t i = 0; i < text.size && !quoted; i++)
        quoted = text.data[i] == ',' || text.data[i] == '"' || text.data[i] == '\n' || text.data[i] == '\r';
    if (quoted)
        bytes_push(out, '"');
    if (may_be_formula(text) && decimal_parse(text, &(Decimal){0}) != DECIMAL_OK)
        bytes_push(out, '\'');
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"')
            bytes_push(out, '"');
        bytes_push(out, text.data[i]);
    }
    if (quoted)
        bytes_push(out, '"');
}

static void write_tsv_text(Bytes *out, Text text) {
    static const char *const escapes[] = {
        ['\0'] = "\\000", ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r", ['\\'] = "\\\\"};
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < COUNT_OF(escapes) && escapes[byte])
            bytes_append_string(out, escapes[byte]);
        else
            bytes_push(out, (char)byte);
    }
}

static const Dialect csv = {',', "", {BIT(',') | BIT('"') | BIT('\n') | BIT('\r'), BIT('\\')}, write_csv_text};
static const Dialect tsv = {'\t', "\\N", {BIT('\0') | BIT('\t') | BIT('\n') | BIT('\r'), BIT('\\')}, write_tsv_text};

// Most strings can be copied as they stand, raw or not. False if this one cannot.
static inline bool copy_if_plain(Bytes *out, const Dialect *dialect, Text text) {
    if (text.size == 0 || (text.data[0] <= '@' && !is_digit(text.data[0]) && may_be_formula(text)))
        return false;
    char *copy = bytes_reserve(out, text.size);
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (UNLIKELY(byte < 128 && dialect->special[byte / 64] & BIT(byte)))
            return false;
        copy[i] = (char)byte;
    }
    out->size += text.size;
    return true;
}

// Each cell is followed by a separator.
static inline void write_cell(Delimited *delimited, Value value) {
    Writer *writer = &delimited->writer;
    Bytes *out = &writer->line;
    size_t start = out->size;
    if (value_is_null(value))
        bytes_append_string(out, delimited->dialect->null);
    else if (value.kind < VALUE_STRING)
        json_write(out, value);
    else if (!copy_if_plain(out, delimited->dialect, value_text(value)))
        delimited->dialect->write_text(out, writer_text_of(writer, value));
    if (UNLIKELY(writer->on_terminal))
        writer_make_harmless(writer, start);
    bytes_push(out, delimited->dialect->separator);
}

static void write_word(Delimited *delimited, Text word) {
    write_cell(delimited, value_of_text(VALUE_STRING, arena_copy(&delimited->writer.scratch, word)));
}

static inline void drop_last_separator(Delimited *delimited) {
    Bytes *line = &delimited->writer.line;
    line->size -= line->size > 0;
    // Readers of CSV take an empty line for no row at all.
    if (UNLIKELY(line->size == 0) && delimited->dialect == &csv)
        bytes_append_string(line, "\"\"");
}

static void write_header(Delimited *delimited) {
    Writer *writer = &delimited->writer;
    for (size_t i = 0; i < delimited->columns.count; i++)
        write_word(delimited, delimited->columns.items[i]);
    if (delimited->has_mark_column)
        write_word(delimited, text_of(MARK_COLUMN));
    drop_last_separator(delimited);
    destination_header(writer->destination, bytes_text(&writer->line));
    bytes_clear(&writer->line);
    delimited->has_header = true;
}

static void open_with(Writer *writer, const Dialect *dialect) {
    Delimited *delimited = (Delimited *)writer;
    const ExprList *fields = job_written_fields(writer->job);
    delimited->dialect = dialect;
    delimited->has_mark_column = job_expects_marks(writer->job, writer->live);
    delimited->knows_columns = names_are_known(fields);
    for (size_t i = 0; delimited->knows_columns && i < fields->count; i++)
        LIST_ADD(delimited->columns, fields->items[i].name);
    if (delimited->has_mark_column && expr_named(fields, text_of(MARK_COLUMN)))
        fatal("--format %s ends this job's rows with a column named \"" MARK_COLUMN
              "\"; rename the field of that name, as in NAME=EXPR",
              writer->type->name);
}

static void csv_open(Writer *writer) {
    open_with(writer, &csv);
}

static void tsv_open(Writer *writer) {
    open_with(writer, &tsv);
}

// Rows mostly repeat their names in order, so the search starts at `likely`. NO_FIELD if there is none.
static size_t find_column(const Delimited *delimited, Text name, size_t likely) {
    for (size_t tried = 0, count = delimited->columns.count; tried < count; tried++) {
        if (text_equal(delimited->columns.items[(likely + tried) % count], name))
            return (likely + tried) % count;
    }
    return NO_FIELD;
}

// The row's values in the order of the columns, or NULL if it does not fit them.
static const Value *arrange(Delimited *delimited, const Row *row) {
    Writer *writer = &delimited->writer;
    for (size_t i = 0; !delimited->knows_columns && i < row->count; i++)
        LIST_ADD(delimited->columns, arena_copy(&delimited->names, row->names[i].text));
    delimited->knows_columns = true;
    Value *values = arena_zeroed(&writer->scratch, delimited->columns.count * sizeof *values);
    for (size_t i = 0, likely = 0; i < row->count; i++) {
        size_t column = find_column(delimited, row->names[i].text, likely);
        if (column == NO_FIELD) {
            writer_report(writer, FAILURE_FORMAT, row,
                          text_format("a row is left out, since the header, which follows the first row, has no column "
                                      "\"%s\"; list the columns with --map",
                                      excerpt(row->names[i].text).text));
            return NULL;
        }
        values[column] = row->values[i];
        likely = column + 1;
    }
    return values;
}

static bool delimited_row(Writer *writer, const Row *row) {
    Delimited *delimited = (Delimited *)writer;
    const Value *values = UNLIKELY(row->names_vary) ? arrange(delimited, row) : row->values;
    if (!values)
        return false;
    if (UNLIKELY(!delimited->has_header))
        write_header(delimited);
    for (size_t i = 0; i < delimited->columns.count; i++)
        write_cell(delimited, values[i]);
    if (delimited->has_mark_column && row->mark)
        write_word(delimited, text_of(mark_name(row->mark)));
    else if (delimited->has_mark_column)
        write_cell(delimited, NULL_VALUE);
    drop_last_separator(delimited);
    writer_end_line(writer);
    return true;
}

static void delimited_pause(Writer *writer, Pause pause) {
    Delimited *delimited = (Delimited *)writer;
    if ((pause == PAUSE_REQUEST || pause == PAUSE_AFTER_VIEW) && delimited->knows_columns && !delimited->has_header)
        write_header(delimited);
    if (pause == PAUSE_AFTER_VIEW && writer->job->replace)
        delimited->has_header = false;
}

static void delimited_close(Writer *writer) {
    Delimited *delimited = (Delimited *)writer;
    free(delimited->columns.items);
    arena_free(&delimited->names);
}

const FormatType csv_format = {"csv",         sizeof(Delimited), NULL,           csv_open,
                               delimited_row, delimited_pause,   delimited_close};
const FormatType tsv_format = {"tsv",         sizeof(Delimited), NULL,           tsv_open,
                               delimited_row, delimited_pause,   delimited_close};
