// A state machine over the bytes not yet dealt with. Each step does what it can and says whether to go on; a step that
// needs bytes which have not come changes nothing that it cannot take up again.
//
// A value is a record only if the rest of its line is sound: `404 not found` is one bad line. So values are held until
// their line ends, or an object is followed by another, or so many have come that the line is plainly made of them.
#include "input/framer.h"

#include "input/bad_text.h"
#include "input/magic.h"
#include "json/plain.h"
#include "json/scan.h"
#include "json/syntax.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_HELD = 32, SHORTEST_SCANNED = 128, LONGEST_RESCANNED = 8 << 10, LEAST_BAD_TEXT_KEPT = 1 << 20 };

static const char junk_after_value[] = "other text follows a value";
static const Text byte_order_mark = {"\xEF\xBB\xBF", 3};

typedef enum {
    AT_FILE_START,
    BETWEEN_VALUES,
    AFTER_BRACKET,
    IN_CUT_LINE,
    IN_VALUE,
    AFTER_VALUE,
    IN_CLAIMED_LINE,
    IN_BAD_TEXT,
    GIVEN_UP
} Phase;

typedef struct {
    uint64_t start, end;
} Extent;

struct Framer {
    LineClaimer *claim;
    FrameHandler *on_frame;
    void *context;
    size_t max_record;
    Phase phase;
    bool last, cut; // no more bytes will come; and that is not where the writer stopped
    Bytes pending;
    uint64_t pending_start; // the offset of its first byte
    FramerPosition at;      // all before this is dealt with
    size_t indent;          // of the line that `at` is in
    bool in_margin;         // only spaces precede `at` on that line
    uint64_t cursor;        // how far the current step has looked
    uint64_t value_start, value_line;
    Extent held[MOST_HELD];
    size_t held_count;
    Syntax *syntax, *failed; // the check under way, and the failed one that got furthest
    BadReader bad;
    Wanted *no_fields; // these two are made when first needed
    LineScanner *scanner;
};

Framer *framer_new(size_t max_record, LineClaimer *claim, FrameHandler *on_frame, void *context) {
    Framer *framer = allocate(sizeof *framer);
    *framer = (Framer){.claim = claim,
                       .on_frame = on_frame,
                       .context = context,
                       .max_record = max_record,
                       .syntax = allocate(sizeof(Syntax)),
                       .failed = allocate(sizeof(Syntax)),
                       .bad.most_kept = GREATER(max_record, LEAST_BAD_TEXT_KEPT)};
    framer_begin(framer, FILE_START);
    return framer;
}

void framer_free(Framer *framer) {
    bytes_free(&framer->pending);
    bytes_free(&framer->bad.text);
    if (framer->scanner) {
        line_scanner_free(framer->scanner);
        wanted_free(framer->no_fields);
    }
    free(framer->syntax);
    free(framer->failed);
    free(framer);
}

void framer_begin(Framer *framer, FramerPosition position) {
    framer->phase = position.offset == 0 ? AT_FILE_START : BETWEEN_VALUES;
    framer->last = framer->cut = false;
    framer->pending.size = framer->held_count = framer->indent = 0;
    bytes_reserve(&framer->pending, 0);
    framer->pending_start = position.offset;
    framer->at = position;
    framer->in_margin = true;
    syntax_begin(framer->failed, 0, 0, 0);
}

static Text text_from(const Framer *framer, uint64_t offset) {
    size_t skipped = offset - framer->pending_start;
    return (Text){framer->pending.data + skipped, framer->pending.size - skipped};
}

// Follows the margin through bytes that have no line end.
static void move_along_line(Framer *framer, const char *p, const char *end) {
    for (; framer->in_margin && p < end; p++) {
        framer->in_margin = is_json_space(*p);
        framer->indent += *p == ' ' || *p == '\t';
    }
}

static void move_over(Framer *framer, Text bytes, uint64_t line_ends) {
    const char *end = bytes.data + bytes.size, *line = line_ends > 0 ? end : bytes.data;
    if (line_ends > 0) {
        while (line[-1] != '\n')
            line--;
        framer->indent = 0;
        framer->in_margin = true;
    }
    move_along_line(framer, line, end);
    framer->at.offset += bytes.size;
    framer->at.line += line_ends;
}

static void move_to(Framer *framer, uint64_t offset) {
    Text bytes = {text_from(framer, framer->at.offset).data, offset - framer->at.offset};
    move_over(framer, bytes, text_count(bytes, '\n'));
}

static void release_held(Framer *framer) {
    for (size_t i = 0; i < framer->held_count; i++) {
        Extent extent = framer->held[i];
        move_to(framer, extent.start);
        Text json = {text_from(framer, extent.start).data, extent.end - extent.start};
        Frame frame = {FRAME_RECORD, framer->at.line, FORM_LINES, value_of_json(json), .text = json};
        bool starts_line = framer->in_margin;
        move_to(framer, extent.end);
        if (json.data[0] == '{' && (!starts_line || framer->at.line > frame.line || framer->at.array != ARRAY_NONE))
            frame.form = FORM_OBJECTS;
        framer->on_frame(framer->context, &frame);
    }
    framer->held_count = 0;
}

// The bad text starts at `at`, and so takes in whatever is held.
static bool begin_bad(Framer *framer, Breakage breakage, uint64_t fault_offset, uint64_t fault_line) {
    breakage.start = framer->at;
    breakage.indent = framer->indent;
    breakage.fault_offset = fault_offset - framer->at.offset;
    breakage.fault_line = fault_line;
    bad_reader_begin(&framer->bad, breakage);
    framer->held_count = 0;
    framer->phase = IN_BAD_TEXT;
    return true;
}

static bool step_in_bad_text(Framer *framer) {
    bool ended;
    size_t taken = bad_reader_take(&framer->bad, text_from(framer, framer->at.offset), framer->last, &ended);
    move_to(framer, framer->at.offset + taken);
    if (!ended)
        return false;
    BadText bad = bad_reader_result(&framer->bad);
    framer->on_frame(framer->context, &(Frame){FRAME_BAD, bad.line, .bad = bad});
    free((char *)bad.why);
    if (framer->at.array != ARRAY_NONE) {
        framer->at.array = framer->bad.closed_array ? ARRAY_NONE : ARRAY_TAKES_EITHER;
        framer->at.array_broken |= !framer->bad.whole_element;
    }
    framer->phase = BETWEEN_VALUES;
    return true;
}

static void swap_checks(Framer *framer) {
    Syntax *other = framer->failed;
    framer->failed = framer->syntax;
    framer->syntax = other;
}

// The value that has been checked, which ends where the check has got to.
static bool hold_value(Framer *framer) {
    Extent extent = {framer->value_start, framer->syntax->position};
    if (framer->held_count == MOST_HELD || extent.start - framer->at.offset > framer->max_record) {
        release_held(framer);
        move_to(framer, extent.start);
    }
    framer->held[framer->held_count++] = extent;
    framer->cursor = extent.end;
    framer->phase = AFTER_VALUE;
    if (framer->at.array != ARRAY_NONE) {
        release_held(framer);
        framer->at.array = ARRAY_WANTS_COMMA;
        framer->phase = BETWEEN_VALUES;
    }
    return true;
}

// The scanner checks an object several times as fast, if it is whole and valid.
static bool passes_scanner(Framer *framer) {
    bytes_text(&framer->pending);
    Text text = text_from(framer, framer->value_start);
    if (text.size < SHORTEST_SCANNED || text.data[0] != '{')
        return false;
    if (!framer->scanner)
        framer->scanner = line_scanner_new(framer->no_fields = wanted_new(), false);
    const char *end = scan_value(framer->scanner, text.data, &(Value){0}, &(Value){0});
    if (!end || (size_t)(end - text.data) > framer->max_record)
        return false;
    text.size = (size_t)(end - text.data);
    framer->syntax->position += text.size;
    framer->syntax->line += text_count(text, '\n');
    return true;
}

static bool begin_check(Framer *framer) {
    if (syntax_restart(framer->failed, framer->value_start)) {
        swap_checks(framer);
        syntax_begin(framer->failed, 0, 0, 0);
    } else {
        syntax_begin(framer->syntax, framer->value_start, framer->value_line, JSON_MAX_DEPTH);
        if (passes_scanner(framer))
            return hold_value(framer);
        Text text = text_from(framer, framer->value_start);
        if (!framer->last && text.data[0] == '{' && text.size < LONGEST_RESCANNED &&
            !memchr(text.data, '\n', text.size)) {
            framer->phase = IN_CUT_LINE;
            return false;
        }
    }
    framer->phase = IN_VALUE;
    return true;
}

// A line that the end of a block has cut is nearly always whole after the next push, and the scanner can then take it.
static bool step_in_cut_line(Framer *framer) {
    framer->phase = IN_VALUE;
    return !passes_scanner(framer) || hold_value(framer);
}

static bool begin_value(Framer *framer, uint64_t start, uint64_t line) {
    framer->value_start = start;
    framer->value_line = line;
    framer->cursor = start + 1;
    bool may_open_array = framer->at.array == ARRAY_NONE || (framer->at.array_broken && framer->indent == 0);
    if (!may_open_array || text_from(framer, start).data[0] != '[')
        return begin_check(framer);
    framer->phase = AFTER_BRACKET;
    return true;
}

// What follows the bracket tells an array of records from a record that is an array.
static bool step_after_bracket(Framer *framer) {
    Text rest = text_from(framer, framer->cursor);
    size_t spaces = 0;
    while (spaces < rest.size && is_json_space(rest.data[spaces]))
        spaces++;
    framer->cursor += spaces;
    bool too_far = framer->cursor - framer->value_start > framer->max_record;
    if (spaces == rest.size && !framer->last && !too_far)
        return false;
    if (too_far || spaces == rest.size || (rest.data[spaces] != '{' && rest.data[spaces] != ']'))
        return begin_check(framer);
    release_held(framer);
    move_to(framer, framer->cursor);
    framer->at.array = ARRAY_TAKES_EITHER;
    framer->at.array_broken = false;
    framer->phase = BETWEEN_VALUES;
    return true;
}

void word_record_limit(char *message, size_t max_record) {
    snprintf(message, LONGEST_LIMIT_MESSAGE, "the record is too long, over %zu bytes; raise --max-record", max_record);
}

static bool fail_check(Framer *framer, SyntaxResult result) {
    const Syntax *syntax = framer->syntax;
    Breakage breakage = {.fault_in_string = syntax_in_string(syntax)};
    if (result == SYNTAX_BROKEN) {
        bool is_junk = framer->held_count > 0 && syntax->depth == 0 && !breakage.fault_in_string;
        breakage.cause = is_junk ? junk_after_value : syntax->error;
        breakage.unfinished = text_from(framer, syntax->position).size == 0;
    } else if (result == SYNTAX_TOO_DEEP) {
        snprintf(breakage.limit, sizeof breakage.limit, "the record is nested over %d deep; flatten it",
                 JSON_MAX_DEPTH);
    } else {
        word_record_limit(breakage.limit, framer->max_record);
    }
    begin_bad(framer, breakage, syntax->position, syntax->line);
    if (syntax->position > framer->failed->position)
        swap_checks(framer);
    return true;
}

static bool step_in_value(Framer *framer) {
    Text text = text_from(framer, framer->value_start);
    bool too_long = text.size > framer->max_record;
    text.size = LESSER(text.size, framer->max_record + 1);
    SyntaxResult result = syntax_check(framer->syntax, text, framer->last && !too_long && !framer->cut);
    if (result == SYNTAX_NEEDS_MORE && !too_long && !framer->last)
        return false;
    if (result == SYNTAX_NEEDS_MORE && !too_long)
        result = SYNTAX_BROKEN;
    if (result != SYNTAX_COMPLETE || framer->syntax->position - framer->value_start > framer->max_record)
        return fail_check(framer, result);
    return hold_value(framer);
}

// Whether the text, which is not empty, starts with a byte order mark. Sets *undecided if more bytes must tell.
static bool starts_with_bom(const Framer *framer, Text text, bool *undecided) {
    size_t size = LESSER(text.size, byte_order_mark.size);
    bool alike = memcmp(text.data, byte_order_mark.data, size) == 0;
    *undecided = alike && size < byte_order_mark.size && !framer->last;
    return alike && size == byte_order_mark.size;
}

static char last_held_byte(const Framer *framer) {
    return text_from(framer, framer->held[framer->held_count - 1].end - 1).data[0];
}

static bool step_after_value(Framer *framer) {
    Text rest = text_from(framer, framer->cursor);
    for (; rest.size > 0 && (rest.data[0] == ' ' || rest.data[0] == '\t'); framer->cursor++)
        rest = (Text){rest.data + 1, rest.size - 1};
    uint64_t spaces = framer->cursor - framer->held[framer->held_count - 1].end;
    char closer = last_held_byte(framer), next = (char)(rest.size > 0 ? rest.data[0] : '\n');
    bool undecided = rest.size == 0 && !framer->last && spaces <= framer->max_record;
    bool has_bom = rest.size > 0 && starts_with_bom(framer, rest, &undecided);
    if (undecided)
        return false;
    if (has_bom || next == '\n' || next == '\r' || next == RECORD_SEPARATOR || (closer == '}' && next == '{') ||
        spaces > framer->max_record) {
        release_held(framer);
        framer->phase = BETWEEN_VALUES;
        return true;
    }
    uint64_t line = framer->syntax->line;
    if (next == ',')
        return begin_bad(framer, (Breakage){.cause = "a comma follows a value outside any array"}, framer->cursor,
                         line);
    if (spaces == 0 && closer != '}' && closer != ']' && closer != '"')
        return begin_bad(framer, (Breakage){.cause = junk_after_value}, framer->cursor, line);
    return begin_value(framer, framer->cursor, line);
}

static void report_break_in_array(Framer *framer, const char *why) {
    bool unfinished = text_from(framer, framer->at.offset).size == 0;
    BadText bad = {.line = framer->at.line, .why = why, .text = text_of(""), .unfinished = unfinished};
    framer->on_frame(framer->context, &(Frame){FRAME_BAD, bad.line, .bad = bad});
    framer->at.array_broken = true;
}

static bool step_in_array(Framer *framer, char next) {
    FramerPosition *at = &framer->at;
    if (next == ']' || (next == ',' && at->array != ARRAY_WANTS_ELEMENT)) {
        if (next == ']' && at->array == ARRAY_WANTS_ELEMENT)
            report_break_in_array(framer, "not JSON: a trailing comma stands before the array's ']'; remove it");
        // A comma after a sound element shows that the array goes on, so a later break is news again.
        at->array_broken &= at->array != ARRAY_WANTS_COMMA;
        at->array = next == ']' ? ARRAY_NONE : ARRAY_WANTS_ELEMENT;
        move_to(framer, at->offset + 1);
        return true;
    }
    if (at->array != ARRAY_WANTS_COMMA)
        return begin_value(framer, at->offset, at->line);
    // A second break in a row means that the array was torn, and that what follows is not part of it.
    if (at->array_broken) {
        at->array = ARRAY_NONE;
    } else if (next == '{' || next == '[') {
        report_break_in_array(framer, "not JSON: the array is cut short or lacks a comma; add ',' or ']' before this");
        at->array = ARRAY_TAKES_EITHER;
    } else {
        begin_bad(framer, (Breakage){.cause = "expected ',' or ']' in the array"}, at->offset, at->line);
    }
    return true;
}

static Text without_carriage_return(Text line) {
    return (Text){line.data, line.size - (line.size > 0 && line.data[line.size - 1] == '\r')};
}

static bool step_in_claimed_line(Framer *framer) {
    Text rest = text_from(framer, framer->at.offset);
    size_t longest = framer->max_record + LONGEST_PREFIX, seen = framer->cursor - framer->at.offset;
    const char *line_end = memchr(rest.data + seen, '\n', LESSER(rest.size, longest + 1) - seen);
    if (!line_end && rest.size > longest) {
        Breakage breakage = {0};
        word_record_limit(breakage.limit, framer->max_record);
        return begin_bad(framer, breakage, framer->at.offset, framer->at.line);
    }
    framer->cursor = framer->at.offset + rest.size;
    if (!line_end && !framer->last)
        return false;
    Text line = {rest.data, line_end ? (size_t)(line_end - rest.data) : rest.size};
    framer->on_frame(framer->context, &(Frame){FRAME_LINE, framer->at.line, .text = without_carriage_return(line),
                                               .is_cut = !line_end && framer->cut});
    move_to(framer, framer->at.offset + line.size);
    framer->phase = BETWEEN_VALUES;
    return true;
}

// `rest` starts a line, and is not empty.
static LineClaim offer_line(const Framer *framer, Text rest) {
    const char *line_end = memchr(rest.data, '\n', LESSER(rest.size, LONGEST_PREFIX));
    Text start = {rest.data, line_end ? (size_t)(line_end - rest.data) : LESSER(rest.size, LONGEST_PREFIX)};
    bool is_enough = line_end || start.size == LONGEST_PREFIX || framer->last;
    return framer->claim(framer->context, is_enough ? without_carriage_return(start) : start, is_enough);
}

// Takes the spaces up to the next value or line, and returns whether there were any.
static bool skip_spaces(Framer *framer, Text rest) {
    size_t size = 0;
    for (bool line_ended = false; !line_ended && size < rest.size; size++) {
        if (!is_json_space(rest.data[size]) && rest.data[size] != RECORD_SEPARATOR)
            break;
        line_ended = rest.data[size] == '\n' || rest.data[size] == '\r';
    }
    move_to(framer, framer->at.offset + size);
    return size > 0;
}

static bool step_between_values(Framer *framer) {
    Text rest = text_from(framer, framer->at.offset);
    bool undecided = true;
    if (rest.size > 0 && starts_with_bom(framer, rest, &undecided)) {
        framer->at.offset += byte_order_mark.size;
        return true;
    }
    if (undecided)
        return false;
    bool starts_line = framer->in_margin && framer->indent == 0 && rest.data[0] != '\r';
    LineClaim claim =
        framer->claim && starts_line && framer->at.array == ARRAY_NONE ? offer_line(framer, rest) : LINE_IS_JSON;
    if (claim != LINE_IS_JSON) {
        framer->cursor = framer->at.offset;
        framer->phase = claim == LINE_CLAIMED ? IN_CLAIMED_LINE : BETWEEN_VALUES;
        return claim == LINE_CLAIMED;
    }
    if (skip_spaces(framer, rest))
        return true;
    if (framer->at.array != ARRAY_NONE)
        return step_in_array(framer, rest.data[0]);
    return begin_value(framer, framer->at.offset, framer->at.line);
}

static bool step_at_file_start(Framer *framer) {
    Text start = text_from(framer, 0);
    if (!framer->last && !foreign_can_tell(start))
        return false;
    Foreign foreign = foreign_identify(start);
    if (foreign.format)
        framer->on_frame(framer->context, &(Frame){FRAME_FOREIGN, .foreign = foreign});
    framer->phase = foreign.format ? GIVEN_UP : BETWEEN_VALUES;
    return true;
}

static bool step_given_up(Framer *framer) {
    framer->at.offset = framer->pending_start + framer->pending.size;
    return false;
}

static void run(Framer *framer) {
    static bool (*const steps[])(Framer *) = {
        [AT_FILE_START] = step_at_file_start,     [BETWEEN_VALUES] = step_between_values,
        [AFTER_BRACKET] = step_after_bracket,     [IN_VALUE] = step_in_value,
        [AFTER_VALUE] = step_after_value,         [IN_BAD_TEXT] = step_in_bad_text,
        [IN_CLAIMED_LINE] = step_in_claimed_line, [GIVEN_UP] = step_given_up,
        [IN_CUT_LINE] = step_in_cut_line,
    };
    while (steps[framer->phase](framer)) {
    }
    Text rest = text_from(framer, framer->at.offset);
    if (rest.size > framer->pending.size / 2)
        return;
    memmove(framer->pending.data, rest.data, rest.size);
    framer->pending.size = rest.size;
    framer->pending_start = framer->at.offset;
    if (rest.size == 0) {
        bytes_clear(&framer->pending);
        bytes_reserve(&framer->pending, 0);
    }
}

void framer_push(Framer *framer, Text bytes) {
    if (framer->pending.size == 0)
        framer->pending_start = framer->at.offset;
    bytes_append(&framer->pending, bytes.data, bytes.size);
    run(framer);
}

bool framer_expects_record(Framer *framer, bool in_array) {
    // The object that comes next shows the one that is held to be a record.
    if (framer->phase == AFTER_VALUE && last_held_byte(framer) == '}' && text_from(framer, framer->cursor).size == 0) {
        release_held(framer);
        framer->phase = BETWEEN_VALUES;
        run(framer);
    }
    ArrayState array = framer->at.array;
    bool fits =
        in_array ? array != ARRAY_NONE && array != ARRAY_WANTS_COMMA && !framer->at.array_broken : array == ARRAY_NONE;
    return fits && framer->pending.size == 0 && (framer->phase == BETWEEN_VALUES || framer->phase == AT_FILE_START);
}

void framer_skip(Framer *framer, Text bytes, uint64_t line_ends) {
    framer->phase = BETWEEN_VALUES;
    move_over(framer, bytes, line_ends);
    if (framer->at.array != ARRAY_NONE)
        framer->at.array = ARRAY_WANTS_COMMA;
}

FramerPosition framer_position(const Framer *framer) {
    return framer->at;
}

uint64_t framer_last_line(const Framer *framer) {
    if (framer->pending.size == 0)
        return framer->at.offset == 0 ? 0 : framer->at.line;
    return framer->at.line + text_count(text_from(framer, framer->at.offset), '\n');
}

static void run_to_end(Framer *framer) {
    framer->last = true;
    framer_push(framer, (Text){0});
}

void framer_finish(Framer *framer, bool cut) {
    framer->cut = cut;
    run_to_end(framer);
    if (framer->at.array == ARRAY_NONE || framer->at.array_broken)
        return;
    framer->at.line -= framer->in_margin && framer->indent == 0 && framer->at.line > 1;
    report_break_in_array(framer, "not JSON: the input ends inside the array, so records may be missing; add the ']'");
}

FramerPosition framer_unfinished(const Framer *framer, Bytes *leftover) {
    bool in_bad_text = framer->phase == IN_BAD_TEXT;
    if (in_bad_text)
        bytes_append(leftover, framer->bad.text.data, framer->bad.text.size);
    if (framer->pending.size > 0) {
        Text rest = text_from(framer, framer->at.offset);
        bytes_append(leftover, rest.data, rest.size);
    }
    return in_bad_text ? framer->bad.breakage.start : framer->at;
}

// Pretty-printers give an opening bracket a line to itself; any other whole line that is unfinished is a torn one.
static bool is_torn_for_good(Text text) {
    if (text.size == 0 || text.data[text.size - 1] != '\n')
        return false;
    size_t at = text.data[0] == '{' || text.data[0] == '[';
    while (at > 0 && text.data[at] != '\n' && is_json_space(text.data[at]))
        at++;
    return text.data[at] != '\n';
}

FramerPosition framer_pause(Framer *framer, Bytes *leftover) {
    framer_push(framer, (Text){0});
    if (framer->phase == AFTER_VALUE && (last_held_byte(framer) == '}' || last_held_byte(framer) == ']')) {
        release_held(framer);
        framer->phase = BETWEEN_VALUES;
    }
    FramerPosition position = framer_unfinished(framer, leftover);
    if (!is_torn_for_good(bytes_text(leftover)))
        return position;
    leftover->size = 0;
    run_to_end(framer);
    return framer->at;
}
