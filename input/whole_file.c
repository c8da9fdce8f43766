#include "input/whole_file.h"

#include "base/message.h"
#include "base/utf8.h"
#include "input/diagnosis.h"
#include "input/feed.h"
#include "input/lookalike.h"
#include "json/plain.h"
#include "json/scan.h"
#include "json/syntax.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

bool refuse_file(const char *path, uint64_t line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *why = text_format_list(format, arguments), *name = source_name(path);
    va_end(arguments);
    if (line > 0)
        report("%s:%ju: %s", name, (uintmax_t)line, why);
    else
        report("%s: %s", name, why);
    free(name);
    free(why);
    return false;
}

// Gives `take` the bytes in chunks, each with a NUL and padding after it, for as long as it returns true.
static bool read_chunks(const char *path, bool (*take)(void *context, Text bytes), void *context) {
    Source source = {.path = path, .fd = -1, .start = FILE_START};
    Feed feed;
    Block block = {.kind = BLOCK_DATA};
    bool going_on =
        feed_open(&feed, &source, NULL, (HeadStart){0}) || refuse_file(path, 0, "cannot read it: %s", strerror(errno));
    while (going_on && block.kind == BLOCK_DATA) {
        block.claimed_size = block.data.size = 0;
        if (!feed_next(&feed, &block, USUAL_BLOCK_SIZE)) {
            poll(&(struct pollfd){.fd = source.fd, .events = POLLIN}, 1, -1);
            continue;
        }
        block_load(&block);
        if (block.kind == BLOCK_DATA)
            going_on = take(context, block.data);
        else if (block.kind == BLOCK_FAILED)
            going_on = refuse_file(path, 0, "cannot read it: %s", strerror(block.error));
        else if (block.kind == BLOCK_DAMAGED)
            going_on = refuse_file(path, 0, "%s", block.damage);
    }
    block_free(&block);
    feed_close(&feed);
    source_close(&source);
    return going_on;
}

static bool refuse_foreign(const char *path, Foreign foreign) {
    return refuse_file(path, 0, "this is %s, not JSON; convert it with `%s`", foreign.format, foreign.converter);
}

// The framer's advice for plain text names options that apply only to the job's input.
static void refuse_bad_text(const char *path, const BadText *bad) {
    const char *lookalike = bad->line == 1 ? lookalike_of(bad->text) : NULL;
    if (lookalike)
        refuse_file(path, bad->line, "%s", lookalike);
    else if (starts_like_record(bad->text) || !strstr(bad->why, "; --"))
        refuse_file(path, bad->line, "%s", bad->why);
    else
        refuse_file(path, bad->line, "not JSON; mend or remove it: %s", excerpt(bad->text).text);
}

typedef struct {
    const char *path;
    const RecordReader *reader;
    Framer *framer;
    LineScanner *scanner;
    Value *slots;
    bool failed;
} Reading;

static void hand_over(Reading *reading, Value record, uint64_t line) {
    char *why = reading->reader->on_record(reading->reader->context, record, reading->slots, line);
    reading->failed = why && !refuse_file(reading->path, line, "%s", why);
    free(why);
}

static void on_frame(void *context, const Frame *frame) {
    Reading *reading = context;
    if (reading->failed)
        return;
    if (frame->kind == FRAME_RECORD) {
        wanted_fill(reading->reader->wanted, frame->record, reading->slots);
        hand_over(reading, frame->record, frame->line);
        return;
    }
    reading->failed = true;
    if (frame->kind == FRAME_FOREIGN)
        refuse_foreign(reading->path, frame->foreign);
    else
        refuse_bad_text(reading->path, &frame->bad);
}

// Takes the lines at the start of the text that are one object each, which is quicker than the framer. Returns where
// they end.
static const char *take_plain_lines(Reading *reading, Text lines) {
    uint64_t first_line = framer_position(reading->framer).line, count = 0;
    const char *line = lines.data, *end = line + lines.size;
    Value record;
    for (const char *next; line < end && *line == '{' && !reading->failed; line = next, count++) {
        next = scan_line(reading->scanner, line, &record, reading->slots);
        if (!next || (size_t)record.size > reading->reader->max_record)
            break;
        hand_over(reading, record, first_line + count);
    }
    if (count > 0)
        framer_skip(reading->framer, (Text){lines.data, (size_t)(line - lines.data)}, count);
    return line;
}

static bool take_records(void *context, Text bytes) {
    Reading *reading = context;
    const char *p = bytes.data, *end = p + bytes.size, *end_of_lines = end;
    while (end_of_lines > p && end_of_lines[-1] != '\n')
        end_of_lines--;
    while (p < end && !reading->failed) {
        if (p < end_of_lines && *p == '{' && framer_expects_record(reading->framer, false))
            p = take_plain_lines(reading, (Text){p, (size_t)(end_of_lines - p)});
        const char *line_end = memchr(p, '\n', (size_t)(end - p)), *next = line_end ? line_end + 1 : end;
        if (next > p)
            framer_push(reading->framer, (Text){p, (size_t)(next - p)});
        p = next;
    }
    return !reading->failed;
}

bool read_all_records(const char *path, const RecordReader *reader) {
    Reading reading = {.path = path,
                       .reader = reader,
                       .scanner = line_scanner_new(reader->wanted, true),
                       .slots = allocate_zeroed(reader->slot_count, sizeof(Value))};
    reading.framer = framer_new(reader->max_record, NULL, on_frame, &reading);
    framer_begin(reading.framer, FILE_START);
    bool is_read = read_chunks(path, take_records, &reading);
    if (is_read)
        framer_finish(reading.framer, false);
    framer_free(reading.framer);
    line_scanner_free(reading.scanner);
    free(reading.slots);
    return is_read && !reading.failed;
}

static bool keep_bytes(void *context, Text bytes) {
    bytes_append(context, bytes.data, bytes.size);
    return true;
}

bool read_only_value(const char *path, Bytes *text, Value *value) {
    if (!read_chunks(path, keep_bytes, text))
        return false;
    Text all = bytes_text(text);
    size_t start = skip_json_spaces(all, utf8_byte_order_mark_size(all.data));
    if (start == all.size)
        return refuse_file(path, 0, "is empty; it must hold one JSON value");
    Foreign foreign = foreign_identify(all);
    if (foreign.format)
        return refuse_foreign(path, foreign);
    Syntax syntax;
    syntax_begin(&syntax, start, 0, JSON_MAX_DEPTH);
    SyntaxResult result = syntax_check(&syntax, (Text){all.data + start, all.size - start}, true);
    size_t stop =
        result == SYNTAX_COMPLETE ? skip_json_spaces(all, syntax.position) : LESSER(syntax.position, all.size - 1);
    uint64_t line = 1 + text_count((Text){all.data, stop}, '\n');
    const char *lookalike = stop < all.size ? lookalike_of((Text){all.data, strcspn(all.data, "\n")}) : NULL;
    if (lookalike)
        return refuse_file(path, 1, "%s", lookalike);
    if (result != SYNTAX_COMPLETE)
        return refuse_file(path, line, "not JSON: %s; mend it",
                           result == SYNTAX_BROKEN     ? diagnose_syntax(all, &syntax)
                           : result == SYNTAX_TOO_DEEP ? "it is nested too deeply"
                                                       : "the value is cut short");
    if (stop < all.size)
        return refuse_file(path, line,
                           "more follows the first value; for a table of records, name their key, as in "
                           "--lookup 'NAME[KEY]=FILE'");
    *value = value_of_json((Text){all.data + start, syntax.position - start});
    return true;
}
