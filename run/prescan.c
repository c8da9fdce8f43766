#include "run/prescan.h"

#include "input/prefix.h"
#include "json/plain.h"

#include <stdlib.h>

// A guess that fails may have cost a scan to the end of the block.
enum { MOST_FAILED_GUESSES = 64 };

void prescan_free(Prescan *prescan) {
    items_free(&prescan->items);
    free(prescan->stretches.items);
}

static void add_stretch(Prescan *prescan, Stretch stretch) {
    size_t count = prescan->stretches.count;
    stretch.items_end = prescan->items.bytes.size;
    if (stretch.items_end > (count ? prescan->stretches.items[count - 1].items_end : 0))
        LIST_ADD(prescan->stretches, stretch);
}

// The start of the line after the one that `at` is in, or the end of the data.
static size_t next_line(Text data, size_t at) {
    const char *line_end = memchr(data.data + at, '\n', data.size - at);
    return line_end ? (size_t)(line_end + 1 - data.data) : data.size;
}

static size_t line_start(Text data, size_t at, size_t earliest) {
    while (at > earliest && data.data[at - 1] != '\n')
        at--;
    return at;
}

static bool stop_if_full(Prescan *prescan, size_t at) {
    prescan->overflowed = items_are_full(&prescan->items);
    if (prescan->overflowed)
        prescan->end = at;
    return prescan->overflowed;
}

// Whether a line without an object is certain to be a record of --text. The framer decides the doubtful ones.
static bool is_plainly_text(Text rest) {
    rest.size = LESSER(rest.size, LONGEST_PREFIX);
    size_t at = 0;
    while (at < rest.size && is_json_space(rest.data[at]))
        at++;
    return at < rest.size && !starts_like_record(rest) && !prefix_banner(rest).data;
}

// The framer passes over these, and a byte order mark, before it looks at a line.
static bool starts_with_filler(Text line) {
    return line.data[0] == '\r' || line.data[0] == RECORD_SEPARATOR || line.data[0] == '\xEF';
}

// What input/framing.c does for any line, for those that need nothing from the lines around them.
static Unwrapped unwrap_line(void *context, const Job *job, Text text, Arena *arena) {
    Prescan *prescan = context;
    if (LIKELY(text.data[0] == '{') || text.size == 0)
        return (Unwrapped){.json = text.data};
    PrefixedLine line = prefix_split(text);
    prescan->needed_form |= line.prefix.text.data != NULL;
    if (line.is_piece || text.size > job->max_record || line.rest.size == 0 || starts_with_filler(text))
        return (Unwrapped){0};
    if (line.rest.data[0] != '{' && job->prefixed && !starts_like_record(line.rest)) {
        size_t object = find_first_object(line.rest);
        prefix_extend(&line, object < line.rest.size ? object : 0);
    }
    if (line.rest.data[0] == '{')
        return (Unwrapped){.json = line.rest.data, .prefix = line.prefix};
    if (!job->text_name || !is_plainly_text(line.rest))
        return (Unwrapped){0};
    size_t start = arena->draft.size;
    write_text_record(&arena->draft, job->text_name, line.rest);
    return (Unwrapped){arena_keep_draft(arena, start).data, line.rest, line.prefix};
}

static void prescan_lines(Prescan *prescan, Extractor *extractor, const Block *block, size_t from) {
    Text data = block->data;
    // At the true end of a source, the NUL after the data gives way to the line end that the last line may lack.
    if (block->ends_source && data.data[data.size - 1] != '\n')
        ((char *)data.data)[data.size++] = '\n';
    // Only the framer can tell whether a file that starts with anything but an object is text at all.
    bool starts_line = from > 0 ? data.data[from - 1] == '\n' : block->starts_source && data.data[0] == '{';
    size_t at = starts_line ? from : next_line(data, from), lines_end = line_start(data, data.size, at);
    Unwrapper unwrapper = {prescan->expected.form == FORM_PREFIXED ? unwrap_line : NULL, prescan};
    for (; at < lines_end; at = next_line(data, at)) {
        Stretch stretch = {.start = at};
        at += extract_lines(extractor, (Text){data.data + at, lines_end - at}, unwrapper, &stretch.line_ends);
        stretch.end = LESSER(at, block->data.size);
        stretch.line_ends -= at - stretch.end;
        add_stretch(prescan, stretch);
        if (at < lines_end && stop_if_full(prescan, at))
            break;
    }
    if (data.size > block->data.size)
        ((char *)data.data)[block->data.size] = '\0';
}

// The next brace that could open a record, since it is not the value of a member.
static size_t guess_object(Text data, size_t from) {
    for (const char *brace = data.data + from; (brace = memchr(brace, '{', (size_t)(data.data + data.size - brace)));
         brace++) {
        const char *before = brace;
        while (before > data.data && is_json_space(before[-1]))
            before--;
        if (before == data.data || before[-1] == ',' || before[-1] == '[' || before[-1] == '}')
            return (size_t)(brace - data.data);
    }
    return data.size;
}

// Adds the objects that follow one another from the stretch's start, and returns where to look for more. What comes
// after an object tells whether it is a record, and whether it is in an array.
static size_t extend_stretch(Prescan *prescan, Extractor *extractor, Text data, Stretch *stretch, size_t *objects) {
    for (size_t at = stretch->start; data.data[at] == '{' && !stop_if_full(prescan, at);) {
        size_t items_before = prescan->items.bytes.size;
        const char *object_end = extract_object(extractor, data.data + at);
        if (!object_end)
            return at + 1;
        size_t end = (size_t)(object_end - data.data), next = skip_json_spaces(data, end);
        bool in_array = data.data[next] == ',' || data.data[next] == ']';
        bool is_record =
            in_array || data.data[next] == '{' || (next == data.size && memchr(object_end, '\n', next - end));
        if (!is_record || (at > stretch->start && in_array != stretch->in_array)) {
            prescan->items.bytes.size = items_before;
            return end;
        }
        stretch->in_array = in_array;
        stretch->end = end;
        ++*objects;
        at = data.data[next] == ',' ? skip_json_spaces(data, next + 1) : next;
    }
    return stretch->end;
}

static void prescan_objects(Prescan *prescan, Extractor *extractor, Text data, size_t at) {
    for (size_t failed = 0; failed < MOST_FAILED_GUESSES && !prescan->overflowed;) {
        at = guess_object(data, at);
        if (at == data.size)
            return;
        Stretch stretch = {.start = at, .end = at};
        size_t objects = 0;
        at = extend_stretch(prescan, extractor, data, &stretch, &objects);
        failed += objects == 0;
        stretch.line_ends = text_count((Text){data.data + stretch.start, stretch.end - stretch.start}, '\n');
        prescan->needed_form |= objects > 0 && (stretch.in_array || stretch.line_ends + 1 != objects);
        add_stretch(prescan, stretch);
    }
}

void prescan_block(Prescan *prescan, Extractor *extractor, const Block *block, size_t from,
                   const Expectation *expected) {
    prescan->expected = *expected;
    prescan->stretches.count = prescan->next_stretch = prescan->next_item = 0;
    prescan->end = block->data.size;
    prescan->overflowed = prescan->needed_form = false;
    if (block->data.size == 0)
        return;
    prescan->provenance = (Provenance){.file = text_of(source_path(block->source)),
                                       .banner = {prescan->expected.banner, expected->banner_size}};
    extractor_begin(extractor, &prescan->items, expected->sought, &prescan->provenance);
    if (expected->form == FORM_OBJECTS)
        prescan_objects(prescan, extractor, block->data, from);
    else
        prescan_lines(prescan, extractor, block, from);
}

size_t prescan_seek(Prescan *prescan, const Block *block, size_t at) {
    const Items *items = &prescan->items;
    for (; prescan->next_stretch < prescan->stretches.count; prescan->next_stretch++) {
        const Stretch *stretch = &prescan->stretches.items[prescan->next_stretch];
        if (stretch->start >= at)
            return stretch->start;
        for (; prescan->next_item < stretch->items_end; prescan->next_item += items->stride) {
            size_t text = (size_t)(item_at(items, prescan->next_item)->text - block->data.data);
            size_t start =
                prescan->expected.form == FORM_OBJECTS ? text : line_start(block->data, text, stretch->start);
            if (start >= at)
                return start;
        }
    }
    return prescan->end;
}
