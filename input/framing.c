#include "input/framing.h"

#include "base/message.h"
#include "input/pieces.h"
#include "record/docker_line.h"
#include "json/plain.h"

#include <stdlib.h>

// Beyond so many streams with pieces, the oldest is taken to have been torn.
enum { MOST_STREAMS_WAITING = 256 };

struct Framing {
    FramingRules rules;
    FrameHandler *on_frame;
    void *context;
    Framer *framer;
    Framer *rest_framer; // for what follows a prefix; made when first needed
    Bytes banner;
    PiecesList pieces;
    Bytes text_record;
    const PrefixedLine *line; // whose rest is being framed
    InputForm form;           // of that line
};

// The prefix and the rest lie side by side.
static Text whole_line(const PrefixedLine *line) {
    return (Text){line->rest.data - line->prefix.text.size, line->prefix.text.size + line->rest.size};
}

// A bad line goes to the dead letter with its prefix, so that it can be mended and read again.
static void on_frame_of_rest(void *context, const Frame *inner) {
    Framing *framing = context;
    Frame frame = *inner;
    frame.form = framing->form;
    frame.prefix = framing->line->prefix;
    if (frame.kind == FRAME_BAD && frame.bad.text.size == framing->line->rest.size)
        frame.bad.text = whole_line(framing->line);
    framing->on_frame(framing->context, &frame);
}

static void frame_as_json(Framing *framing, const PrefixedLine *line, uint64_t number, bool cut) {
    if (!framing->rest_framer)
        framing->rest_framer = framer_new(framing->rules.max_record, NULL, on_frame_of_rest, framing);
    framing->line = line;
    // An offset past 0 says that this is not the start of a file.
    framer_begin(framing->rest_framer, (FramerPosition){.offset = 1, .line = number});
    framer_push(framing->rest_framer, line->rest);
    framer_finish(framing->rest_framer, cut);
}

static void give_bad(Framing *framing, const PrefixedLine *line, BadText bad) {
    char *why = text_format("%s: %s", bad.why, excerpt(line->rest).text);
    bad.why = why;
    bad.text = whole_line(line);
    framing->on_frame(framing->context, &(Frame){FRAME_BAD, bad.line, FORM_PREFIXED, .bad = bad});
    free(why);
}

static void give_too_long(Framing *framing, const PrefixedLine *line, uint64_t number, bool truncated) {
    char why[LONGEST_LIMIT_MESSAGE];
    word_record_limit(why, framing->rules.max_record);
    give_bad(framing, line, (BadText){number, why, .truncated = truncated});
}

static void give_as_text(Framing *framing, const PrefixedLine *line, uint64_t number, bool cut) {
    if (line->rest.size > framing->rules.max_record) {
        give_too_long(framing, line, number, false);
    } else if (cut) {
        give_bad(framing, line, (BadText){number, "the line is cut short; complete or remove it", .unfinished = true});
    } else {
        Bytes *json = &framing->text_record;
        bytes_clear(json);
        write_text_record(json, framing->rules.text_name, line->rest);
        Value record = value_of_json((Text){json->data, json->size - 1});
        framing->on_frame(framing->context,
                          &(Frame){FRAME_RECORD, number, FORM_PREFIXED, record, line->rest, .prefix = line->prefix});
    }
}

static Text without_trailing_spaces(Text text) {
    while (text.size > 0 &&
           (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t' || text.data[text.size - 1] == '\r'))
        text.size--;
    return text;
}

// The line is whole, and its known prefixes are off.
static void take_rest(Framing *framing, PrefixedLine line, uint64_t number, bool cut) {
    if (without_trailing_spaces(line.rest).size == 0)
        return;
    PrefixedLine json = line;
    json.rest = without_closing_colours(line.rest);
    bool is_json = starts_like_record(json.rest);
    if (!is_json && framing->rules.prefixed) {
        size_t object = find_last_object(json.rest, &(bool){false});
        is_json = object < json.rest.size;
        prefix_extend(&json, is_json ? object : 0);
    }
    if (!is_json && framing->rules.text_name)
        give_as_text(framing, &line, number, cut);
    else
        frame_as_json(framing, is_json ? &json : &line, number, cut);
}

static void end_indented(Framing *framing, Pieces *held, bool cut) {
    Pieces pieces = pieces_remove(&framing->pieces, held);
    PrefixedLine line = pieces_joined(&pieces);
    if (pieces.too_long)
        give_too_long(framing, &line, pieces.line, true);
    else
        frame_as_json(framing, &line, pieces.line, cut);
    pieces_free(&pieces);
}

// The record is that of the first piece, with all of the log in it.
static void end_docker_line(Framing *framing, Pieces *held) {
    Pieces pieces = pieces_remove(&framing->pieces, held);
    Bytes record = {0};
    bytes_append_string(&record, DOCKER_OPENING);
    bytes_append(&record, pieces.text.data + pieces.prefix_size, pieces.text.size - pieces.prefix_size);
    bytes_append(&record, pieces.text.data, pieces.too_long ? 0 : pieces.prefix_size);
    PrefixedLine line = {.rest = bytes_text(&record)};
    framing->form = FORM_LINES;
    if (pieces.too_long)
        give_too_long(framing, &line, pieces.line, true);
    else
        frame_as_json(framing, &line, pieces.line, false);
    framing->form = FORM_PREFIXED;
    bytes_free(&record);
    pieces_free(&pieces);
}

// Their last piece has not come, and is not waited for any longer.
static void abandon_oldest_pieces(Framing *framing, bool cut) {
    if (pieces_kind(framing->pieces.items) == PIECES_OF_INDENTED) {
        end_indented(framing, framing->pieces.items, cut);
        return;
    }
    // Docker writes no last piece for a program that ends in the middle of a line, and each is a valid record.
    if (pieces_kind(framing->pieces.items) == PIECES_OF_DOCKER) {
        end_docker_line(framing, framing->pieces.items);
        return;
    }
    Pieces pieces = pieces_remove(&framing->pieces, framing->pieces.items);
    PrefixedLine line = pieces_joined(&pieces);
    const char *why = "this line is in pieces, and the last one, tagged F, never came; complete or remove it";
    give_bad(framing, &line, (BadText){pieces.line, why, .truncated = pieces.too_long, .unfinished = true});
    pieces_free(&pieces);
}

static Pieces *begin_pieces(Framing *framing, PiecesKind kind, const PrefixedLine *line, uint64_t number) {
    if (framing->pieces.count >= MOST_STREAMS_WAITING)
        abandon_oldest_pieces(framing, false);
    return pieces_begin(&framing->pieces, kind, framing_banner(framing), &line->prefix, number);
}

// A pretty-printer gives the opening bracket a line to itself, indents what follows, and ends at the margin. Returns
// whether the line was a part of such a record.
static bool gather_indented(Framing *framing, const PrefixedLine *line, uint64_t number) {
    Text rest = without_trailing_spaces(line->rest);
    char first = (char)(rest.size > 0 ? rest.data[0] : ' ');
    bool closes = first == '}' || first == ']';
    Pieces *pieces = pieces_find(&framing->pieces, PIECES_OF_INDENTED, framing_banner(framing), &line->prefix);
    if (pieces && !closes && first != ' ' && first != '\t') {
        end_indented(framing, pieces, false);
        pieces = NULL;
    }
    if (pieces)
        pieces_add(pieces, text_of("\n"), framing->rules.max_record);
    else if (rest.size == 1 && (first == '{' || first == '['))
        pieces = begin_pieces(framing, PIECES_OF_INDENTED, line, number);
    else
        return false;
    pieces_add(pieces, rest, framing->rules.max_record);
    if (closes)
        end_indented(framing, pieces, false);
    return true;
}

// A container that runs tail has its banners behind a prefix. If that prefix names a source, the lines of other sources
// may come next, so the banner names nothing.
static void take_whole_line(Framing *framing, PrefixedLine line, uint64_t number, bool cut) {
    Text banner = prefix_banner(line.rest);
    if (banner.data && !line.prefix.source.data) {
        framing->banner.size = 0;
        bytes_append(&framing->banner, banner.data, banner.size);
    }
    if (!banner.data && !(line.prefix.text.data && gather_indented(framing, &line, number)))
        take_rest(framing, line, number, cut);
}

static void take_piece(Framing *framing, Pieces *held, const PrefixedLine *line, const Frame *frame) {
    held = held ? held : begin_pieces(framing, PIECES_OF_LINE, line, frame->line);
    pieces_add(held, line->rest, framing->rules.max_record);
    if (line->is_piece)
        return;
    Pieces pieces = pieces_remove(&framing->pieces, held);
    PrefixedLine joined = pieces_joined(&pieces);
    if (pieces.too_long)
        give_too_long(framing, &joined, pieces.line, true);
    else
        take_whole_line(framing, joined, pieces.line, frame->is_cut);
    pieces_free(&pieces);
}

static Pieces *find_docker_pieces(Framing *framing, const DockerLine *line) {
    return pieces_find(&framing->pieces, PIECES_OF_DOCKER, framing_banner(framing), &(Prefix){.stream = line->stream});
}

// False if the record is no part of a line that Docker has cut up.
static bool gather_docker_line(Framing *framing, const Frame *frame) {
    DockerLine line;
    if ((!framing_holds_pieces(framing) && frame->text.size <= DOCKER_PIECE_SIZE) ||
        !docker_line_split(frame->text, &line))
        return false;
    Pieces *held = find_docker_pieces(framing, &line);
    bool goes_on = docker_line_goes_on(&line);
    if (!held && !goes_on)
        return false;
    PrefixedLine first = {.prefix = {.text = line.closing, .stream = line.stream}};
    held = held ? held : begin_pieces(framing, PIECES_OF_DOCKER, &first, frame->line);
    pieces_add(held, line.log, framing->rules.max_record);
    if (!goes_on)
        end_docker_line(framing, held);
    return true;
}

static void on_outer_frame(void *context, const Frame *frame) {
    Framing *framing = context;
    if (frame->kind != FRAME_LINE) {
        if (frame->kind != FRAME_RECORD || !gather_docker_line(framing, frame))
            framing->on_frame(framing->context, frame);
        return;
    }
    PrefixedLine line = prefix_split(frame->text);
    Pieces *held = pieces_find(&framing->pieces, PIECES_OF_LINE, framing_banner(framing), &line.prefix);
    if (held || line.is_piece)
        take_piece(framing, held, &line, frame);
    else
        take_whole_line(framing, line, frame->line, frame->is_cut);
}

static LineClaim claim_line(void *context, Text start, bool is_enough) {
    const Framing *framing = context;
    if (!framing->rules.prefixed && !framing->rules.text_name) {
        if (!prefix_may_begin(start))
            return LINE_IS_JSON;
        if (!is_enough)
            return LINE_UNDECIDED;
        return prefix_banner(start).data || prefix_split(start).prefix.text.data ? LINE_CLAIMED : LINE_IS_JSON;
    }
    // A record is not kept waiting for the end of its line, which a top-level array may not have for gigabytes.
    Text visible = without_trailing_spaces(start);
    bool has_brace = starts_like_record(start) && memchr(start.data, '{', start.size);
    if (has_brace || (start.size > 0 && start.data[0] == RECORD_SEPARATOR))
        return LINE_IS_JSON;
    if (!is_enough)
        return LINE_UNDECIDED;
    return visible.size == 0 || starts_like_record(start) ? LINE_IS_JSON : LINE_CLAIMED;
}

Framing *framing_new(FramingRules rules, FrameHandler *on_frame, void *context) {
    Framing *framing = allocate(sizeof *framing);
    *framing = (Framing){.rules = rules, .on_frame = on_frame, .context = context, .form = FORM_PREFIXED};
    framing->framer = framer_new(rules.max_record, claim_line, on_outer_frame, framing);
    return framing;
}

void framing_free(Framing *framing) {
    framer_free(framing->framer);
    if (framing->rest_framer)
        framer_free(framing->rest_framer);
    for (size_t i = 0; i < framing->pieces.count; i++)
        pieces_free(&framing->pieces.items[i]);
    free(framing->pieces.items);
    bytes_free(&framing->banner);
    bytes_free(&framing->text_record);
    free(framing);
}

Framer *framing_framer(Framing *framing) {
    return framing->framer;
}

void framing_finish(Framing *framing, bool cut) {
    framer_finish(framing->framer, cut);
    while (framing->pieces.count > 0)
        abandon_oldest_pieces(framing, cut);
}

bool framing_holds_pieces(const Framing *framing) {
    return framing->pieces.count > 0;
}

static bool is_awaited(Framing *framing, Text line) {
    DockerLine docker;
    size_t margin = skip_json_spaces(line, 0);
    if (docker_line_split((Text){line.data + margin, line.size - margin}, &docker))
        return find_docker_pieces(framing, &docker);
    Prefix prefix = prefix_split(line).prefix;
    return prefix.text.data && (pieces_find(&framing->pieces, PIECES_OF_LINE, framing_banner(framing), &prefix) ||
                                pieces_find(&framing->pieces, PIECES_OF_INDENTED, framing_banner(framing), &prefix));
}

// If only one stream has pieces, the lines that lack its name need no closer look.
static const char *find_awaited_stream(const Framing *framing, const char *from, const char *end) {
    Text name = pieces_stream(&framing->pieces.items[0]);
    for (size_t i = 1; i < framing->pieces.count; i++) {
        if (!text_equal(name, pieces_stream(&framing->pieces.items[i])))
            return from;
    }
    const char *found = memmem(from, (size_t)(end - from), name.data, name.size);
    return found ? found : end;
}

size_t framing_count_unawaited(Framing *framing, Text lines) {
    const char *end = lines.data + lines.size;
    for (const char *next = lines.data, *found; (found = find_awaited_stream(framing, next, end)) < end;) {
        const char *start = found, *line_end = memchr(found, '\n', (size_t)(end - found));
        while (start > next && start[-1] != '\n')
            start--;
        if (is_awaited(framing, (Text){start, (size_t)((line_end ? line_end : end) - start)}))
            return (size_t)(start - lines.data);
        next = line_end ? line_end + 1 : end;
    }
    return lines.size;
}

Text framing_banner(const Framing *framing) {
    return (Text){framing->banner.data, framing->banner.size};
}

void framing_save(Framing *framing, Bytes *out) {
    put_text(out, framing_banner(framing));
    pieces_save(&framing->pieces, out);
}

void framing_load(Framing *framing, Decoder *in) {
    Text banner = take_text(in);
    in->failed |= banner.size >= LONGEST_PREFIX;
    bytes_append(&framing->banner, banner.data, in->failed ? 0 : banner.size);
    pieces_load(&framing->pieces, in);
}
