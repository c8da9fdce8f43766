#include "input/tracking.h"

static void push(Source *source, Bytes *bytes) {
    framer_push(framing_framer(source->framing), bytes_text(bytes));
    bytes_clear(bytes);
}

// The file before this one in its log that is not empty, or NULL.
static Position *earlier_content(const Position *position) {
    Position *before = position->before;
    while (before && before->digest.all.size == 0)
        before = before->before;
    return before;
}

// A container's log can be rotated between the pieces of one line.
static void load_carried(Source *source) {
    Position *position = source->position, *before = earlier_content(position);
    Position *carrier = position->digest.all.size == 0 && before && before->holds_pieces ? before : position;
    Text carried = bytes_text(&carrier->carried);
    if (carried.size > 0)
        framing_load(source->framing,
                     &(Decoder){.next = carried.data, .end = carried.data + carried.size, .format = 2});
    carrier->carried.size = 0;
    carrier->holds_pieces = false;
}

// Copying and truncating takes no notice of where the writer is, so a file can start in the middle of a line. Its
// first line is therefore gathered in the leftover, if the file before it has an unfinished one.
void tracking_begin(Source *source) {
    Position *position = source->position;
    const Position *before = earlier_content(position);
    load_carried(source);
    framer_begin(framing_framer(source->framing), position->resume);
    source->gathers_first_line =
        !source->ending && before && before->leftover.size > 0 && position->digest.line_count == 0;
    if (!source->gathers_first_line)
        push(source, &position->leftover);
}

static bool makes_record(Text start, Text rest) {
    Bytes line = {0};
    Arena arena = {0};
    bytes_append(&line, start.data, start.size);
    bytes_append(&line, rest.data, rest.size);
    bool valid = value_parse(bytes_text(&line), &arena, &(Value){0});
    arena_free(&arena);
    bytes_free(&line);
    return valid;
}

static void frame_first_line(Source *source, bool is_whole) {
    Bytes *start = &earlier_content(source->position)->leftover, *rest = &source->position->leftover;
    if (is_whole && !makes_record(text_of(""), bytes_text(rest)) && makes_record(bytes_text(start), bytes_text(rest)))
        push(source, start);
    push(source, rest);
    source->gathers_first_line = false;
}

size_t tracking_take(Source *source, Text bytes, size_t max_record) {
    Position *position = source->position;
    digest_add(&position->digest, bytes);
    if (!source->gathers_first_line)
        return 0;
    const char *line_end = memchr(bytes.data, '\n', bytes.size);
    size_t size = line_end ? (size_t)(line_end + 1 - bytes.data) : bytes.size;
    bytes_append(&position->leftover, bytes.data, size);
    if (line_end || position->leftover.size > max_record)
        frame_first_line(source, line_end != NULL);
    return size;
}

static void note_carried(Source *source) {
    Position *position = source->position;
    position->holds_pieces = framing_holds_pieces(source->framing);
    position->carried.size = 0;
    if (position->holds_pieces || framing_banner(source->framing).size > 0)
        framing_save(source->framing, &position->carried);
}

void tracking_note(Source *source) {
    Position *position = source->position;
    if (!source->gathers_first_line) {
        position->leftover.size = 0;
        position->resume = framer_unfinished(framing_framer(source->framing), &position->leftover);
    }
    note_carried(source);
}

void tracking_end(Source *source, ReadExtent extent) {
    Position *position = source->position;
    Framer *framer = framing_framer(source->framing);
    if (extent == EXTENT_PART) {
        tracking_note(source);
        return;
    }
    if (source->gathers_first_line)
        frame_first_line(source, false);
    position->leftover.size = 0;
    if (source->ending && source->ending != ENDING_GONE && position->extent != EXTENT_WHOLE) {
        position->resume = framer_unfinished(framer, &position->leftover);
    } else if (source->ending) {
        framing_finish(source->framing, source->ending != ENDING_TRUE);
        position->resume = framer_position(framer);
    } else {
        position->resume = framer_pause(framer, &position->leftover);
        position->extent = extent;
    }
    note_carried(source);
    if (position->leftover.size == 0)
        bytes_free(&position->leftover);
}
