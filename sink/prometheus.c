// The samples of one metric must stand together, and each row has one for every metric. So the lines are gathered by
// metric, and written when the rows are all there.
#include "sink/prometheus.h"

#include "base/ascii.h"
#include "base/message.h"
#include "base/table.h"
#include "expr/convert.h"
#include "row/sources.h"
#include "json/walk.h"
#include "json/write.h"

#include <math.h>
#include <stdlib.h>

typedef enum { ROLE_LABEL, ROLE_METRIC, ROLE_HISTOGRAM } Role;

// What becomes of one field of the rows.
typedef struct {
    Role role;
    Text name;
    FieldSource source;
    Bytes lines;
} Column;

typedef struct {
    Writer writer;
    Arena arena;
    Column *columns;
    size_t column_count;
    Bytes labels; // of the current row, with a comma after each
    Pool pool;
    Table series; // the labels of the rows so far
} Prometheus;

static const char *const histogram_suffixes[] = {"_bucket", "_sum", "_count"};

static bool ends_with(Text name, const char *suffix) {
    size_t size = strlen(suffix);
    return name.size >= size && memcmp(name.data + name.size - size, suffix, size) == 0;
}

// Names may hold only ASCII letters, digits and underscores, and may not start with a digit.
static Text legal_name(Text name, Arena *arena) {
    if (name.size == 0 || is_digit(name.data[0]))
        bytes_push(&arena->draft, '_');
    for (size_t i = 0; i < name.size; i++) {
        char byte = name.data[i];
        if ((byte & 0xC0) != 0x80)
            bytes_push(&arena->draft, (char)(is_digit(byte) || is_ascii_letter(byte) ? byte : '_'));
    }
    return arena_keep_draft(arena, 0);
}

// A constant is a metric if it is a number, as in `up=1`, and otherwise a label, as in `site="oslo"`.
static Role role_of(const Job *job, FieldSource source) {
    size_t first_result = INPUT_FIRST_KEY + job->keys.count;
    if (source.input != NO_INPUT && source.input >= first_result &&
        strcmp(job->results.items[source.input - first_result].aggregate->name, "histogram") == 0)
        return ROLE_HISTOGRAM;
    bool is_number = source.expr->kind == EXPR_LITERAL && value_is_number(source.expr->literal);
    return source.measures || is_number ? ROLE_METRIC : ROLE_LABEL;
}

static Column *plan_columns(const Job *job, Arena *arena) {
    const ExprList *fields = job_written_fields(job);
    const FieldSource *sources = field_sources(job, arena);
    Column *columns = arena_allocate(arena, fields->count * sizeof *columns);
    for (size_t i = 0; i < fields->count; i++)
        columns[i] = (Column){role_of(job, sources[i]), legal_name(fields->items[i].name, arena), .source = sources[i]};
    return columns;
}

// Which jobs can be written

// Whether the second column's name is that of the first, or one that the first writes.
static bool takes_name_of(const Column *column, const Column *other) {
    Text name = column->name, taken = other->name;
    if (column->role == ROLE_HISTOGRAM && other->role == ROLE_LABEL)
        return text_equal(taken, text_of("le"));
    if ((column->role == ROLE_LABEL) != (other->role == ROLE_LABEL))
        return false;
    for (size_t i = 0; column->role == ROLE_HISTOGRAM && i < COUNT_OF(histogram_suffixes); i++) {
        if (ends_with(taken, histogram_suffixes[i]) &&
            text_equal(name, (Text){taken.data, taken.size - strlen(histogram_suffixes[i])}))
            return true;
    }
    return text_equal(name, taken);
}

static char *why_names_clash(const Column *columns, size_t count) {
    for (const Column *column = columns; column < columns + count; column++) {
        if (column->role == ROLE_LABEL && strncmp(column->name.data, "__", 2) == 0)
            return text_format("Prometheus keeps labels such as %s for itself; rename the field, as in NAME=EXPR",
                               excerpt(column->name).text);
        for (const Column *other = columns; other < columns + count; other++) {
            if (other != column && takes_name_of(column, other))
                return text_format("two fields would be written under the name %s; rename one, as in NAME=EXPR",
                                   excerpt(other->name).text);
        }
    }
    return NULL;
}

static char *why_columns_unfit(const Job *job, const Column *columns, size_t count) {
    bool has_metric = false;
    uint64_t labelled = 0;
    for (size_t i = 0; i < count; i++) {
        has_metric |= columns[i].role != ROLE_LABEL;
        labelled |= columns[i].role == ROLE_LABEL ? columns[i].source.keys : 0;
    }
    if (!has_metric)
        return text_format("the rows have labels but no metric; add an aggregate, such as count()");
    for (size_t i = 0; i < job->keys.count && (job->limit != 1 || job->per.count); i++) {
        if (!(labelled & key_bit(i)))
            return text_format("the rows do not show the key %s, so one series would come twice; keep it in them, or "
                               "take it out of -g",
                               excerpt(job->keys.items[i].name).text);
    }
    return why_names_clash(columns, count);
}

static char *prometheus_why_unfit(const Job *job) {
    const ExprList *fields = job_written_fields(job);
    if (job_has_trigger(job))
        return text_format("windows and other triggers flush a group again and again, so one series would come twice; "
                           "leave them out, and let Prometheus take the rate of the totals");
    if (job->append || (job->refresh && !job->replace))
        return text_format("with %s, one series would come twice; use --replace FILE",
                           job->append ? "--append" : "each --refresh");
    if (!names_are_known(fields) || job->step)
        return text_format("the metrics must be known beforehand, so they cannot come from `...` or --step; name each "
                           "in -o");
    Arena arena = {0};
    char *why = why_columns_unfit(job, plan_columns(job, &arena), fields->count);
    arena_free(&arena);
    return why;
}

// Writing

static void prometheus_open(Writer *writer) {
    Prometheus *prometheus = (Prometheus *)writer;
    prometheus->columns = plan_columns(writer->job, &prometheus->arena);
    prometheus->column_count = job_written_fields(writer->job)->count;
    prometheus->pool.entry_size = sizeof(Entry);
    prometheus->series.pool = &prometheus->pool;
}

// A label's value escapes quotes too, and a help text does not.
static void write_escaped(Bytes *out, Text text, bool escapes_quotes) {
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '\\' || byte == '\n' || (byte == '"' && escapes_quotes))
            bytes_push(out, '\\');
        bytes_push(out, (char)(byte == '\n' ? 'n' : byte));
    }
}

static Text spell_labels(Prometheus *prometheus, const Row *row) {
    Bytes *out = &prometheus->labels;
    bytes_clear(out);
    for (size_t i = 0; i < row->count; i++) {
        const Column *column = &prometheus->columns[i];
        if (column->role != ROLE_LABEL)
            continue;
        bytes_append(out, column->name.data, column->name.size);
        bytes_append_string(out, "=\"");
        write_escaped(out, writer_text_of(&prometheus->writer, row->values[i]), true);
        bytes_append_string(out, "\",");
    }
    return bytes_text(out);
}

// Prometheus refuses a number that is too large for a double.
static void write_number(Bytes *out, Value number) {
    size_t start = out->size;
    json_write(out, number);
    const char *text = bytes_text(out).data + start;
    if (UNLIKELY(strchr(text, 'e')) && isinf(strtod(text, NULL))) {
        const char *infinity = text[0] == '-' ? "-Inf" : "+Inf";
        out->size = start;
        bytes_append_string(out, infinity);
    }
}

// `bound` is that of a histogram's bucket, and otherwise NULL.
static void add_sample(Column *column, const char *suffix, Text labels, const char *bound, Value number) {
    Bytes *out = &column->lines;
    bytes_append(out, column->name.data, column->name.size);
    bytes_append_string(out, suffix);
    if (labels.size > 0 || bound) {
        bytes_push(out, '{');
        bytes_append(out, labels.data, labels.size);
        if (bound)
            bytes_format(out, "le=\"%s\",", bound);
        out->data[out->size - 1] = '}';
    }
    bytes_push(out, ' ');
    write_number(out, number);
    bytes_push(out, '\n');
}

// Each of Prometheus's buckets also counts those before it.
static void add_histogram(Writer *writer, Column *column, Text labels, Value buckets) {
    Value bucket, last = NULL_VALUE;
    int64_t count = 0;
    for (Walk walk = walk_begin(buckets); walk_element(&walk, &bucket); last = bucket) {
        Value bound = walk_find_member(bucket, text_of("le"));
        count += try_number(walk_find_member(bucket, text_of("count")), &writer->scratch).coefficient;
        add_sample(column, "_bucket", labels,
                   value_is_null(bound) ? "+Inf" : arena_copy(&writer->scratch, value_text(bound)).data,
                   value_of_small(count, 0));
    }
    add_sample(column, "_sum", labels, NULL, walk_find_member(last, text_of("sum")));
    add_sample(column, "_count", labels, NULL, value_of_small(count, 0));
}

// Null gives no sample, and a boolean gives 0 or 1.
static void add_metric(Writer *writer, Column *column, Text labels, const Row *row, size_t field) {
    Value value = row->values[field];
    value_tidy(&value, &writer->scratch);
    if (value.kind == VALUE_FALSE || value.kind == VALUE_TRUE)
        value = value_of_small(value.kind == VALUE_TRUE, 0);
    if (value_to_number(&value, &writer->scratch))
        writer_report(writer, FAILURE_VALUE, row,
                      text_format("in a row, %s is no number, so Prometheus gets no sample of it: %s; make it one, as "
                                  "time() does of a timestamp, or move it to -g for a label",
                                  excerpt(row->names[field].text).text, excerpt(writer_text_of(writer, value)).text));
    else if (!value_is_null(value))
        add_sample(column, "", labels, NULL, value);
}

static bool prometheus_row(Writer *writer, const Row *row) {
    Prometheus *prometheus = (Prometheus *)writer;
    Text labels = spell_labels(prometheus, row);
    size_t known = prometheus->series.count;
    table_find_or_add(&prometheus->series, labels, table_hash(labels));
    if (prometheus->series.count == known) {
        writer_report(writer, FAILURE_FORMAT, row,
                      text_format("a row is left out, since an earlier one has the same labels, {%s}; where keys such "
                                  "as 200 and \"200\" mean the same, group by to_string() of them",
                                  excerpt((Text){labels.data, labels.size - (labels.size > 0)}).text));
        return false;
    }
    for (size_t i = 0; i < row->count; i++) {
        Column *column = &prometheus->columns[i];
        if (column->role == ROLE_HISTOGRAM)
            add_histogram(writer, column, labels, row->values[i]);
        else if (column->role == ROLE_METRIC)
            add_metric(writer, column, labels, row, i);
    }
    return true;
}

// The type follows Prometheus's conventions for names. A gauge may not end as the parts of a histogram do.
static const char *type_of(const Column *column) {
    if (column->role == ROLE_HISTOGRAM)
        return "histogram";
    for (size_t i = 0; i < COUNT_OF(histogram_suffixes); i++) {
        if (ends_with(column->name, histogram_suffixes[i]))
            return "untyped";
    }
    return ends_with(column->name, "_total") ? "counter" : "gauge";
}

static void end_line(Writer *writer) {
    writer_make_harmless(writer, 0);
    writer_end_line(writer);
    arena_reset(&writer->scratch);
}

static void write_metric(Writer *writer, Column *column) {
    bytes_format(&writer->line, "# HELP %s ", column->name.data);
    write_escaped(&writer->line, column->source.expr->spelling, false);
    end_line(writer);
    bytes_format(&writer->line, "# TYPE %s %s", column->name.data, type_of(column));
    end_line(writer);
    for (const char *line = column->lines.data, *end = line + column->lines.size; line < end;) {
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        bytes_append(&writer->line, line, (size_t)(line_end - line));
        end_line(writer);
        line = line_end + 1;
    }
    bytes_clear(&column->lines);
}

static void forget_series(Prometheus *prometheus) {
    TABLE_EACH (Entry, entry, &prometheus->series)
        pool_give_back(&prometheus->pool, entry);
    table_abandon(&prometheus->series);
}

static void prometheus_pause(Writer *writer, Pause pause) {
    Prometheus *prometheus = (Prometheus *)writer;
    if (pause != PAUSE_REQUEST && pause != PAUSE_AFTER_VIEW)
        return;
    for (size_t i = 0; i < prometheus->column_count; i++) {
        if (prometheus->columns[i].lines.size > 0)
            write_metric(writer, &prometheus->columns[i]);
    }
    if (pause == PAUSE_AFTER_VIEW)
        forget_series(prometheus);
}

static void prometheus_close(Writer *writer) {
    Prometheus *prometheus = (Prometheus *)writer;
    forget_series(prometheus);
    pool_free(&prometheus->pool);
    for (size_t i = 0; i < prometheus->column_count; i++)
        bytes_free(&prometheus->columns[i].lines);
    bytes_free(&prometheus->labels);
    arena_free(&prometheus->arena);
}

const FormatType prometheus_format = {"prometheus",   sizeof(Prometheus), prometheus_why_unfit, prometheus_open,
                                      prometheus_row, prometheus_pause,   prometheus_close};
