#include "record/provenance.h"

#include "json/write.h"

// A file's name need not be UTF-8, as a string must.
Value provenance_file(const Provenance *provenance, Arena *arena) {
    size_t start = arena->draft.size;
    json_write_string(&arena->draft, provenance->file);
    Value value = value_of_json(arena_keep_draft(arena, start));
    value_tidy(&value, arena);
    return value;
}

static Text without_colours(Text text, Arena *arena) {
    if (LIKELY(!memchr(text.data, '\033', text.size)))
        return text;
    size_t start = arena->draft.size;
    for (size_t at = 0; at < text.size;) {
        size_t skipped = control_sequence_size((Text){text.data + at, text.size - at});
        if (skipped == 0)
            bytes_push(&arena->draft, text.data[at]);
        at += GREATER(skipped, 1);
    }
    return arena_keep_draft(arena, start);
}

static void write_member(Bytes *out, const char *label, Text text) {
    if (!text.data)
        return;
    bytes_append_string(out, label);
    json_write_string(out, text);
    bytes_push(out, ',');
}

Value provenance_prefix(const Provenance *provenance, Arena *arena) {
    const Prefix *prefix = &provenance->prefix;
    Text text = prefix->text.data ? without_colours(prefix->text, arena) : text_of("");
    while (text.size > 0 && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    if (text.size == 0 && provenance->banner.size == 0)
        return NULL_VALUE;
    Bytes *out = &arena->draft;
    size_t start = out->size;
    bytes_push(out, '{');
    write_member(
        out, "\"source\":", prefix->source.data || provenance->banner.size == 0 ? prefix->source : provenance->banner);
    write_member(out, "\"time\":", prefix->time);
    write_member(out, "\"stream\":", prefix->stream);
    write_member(out, "\"text\":", text);
    out->data[out->size - 1] = '}'; // in place of the last comma
    return value_of_text(VALUE_OBJECT, arena_keep_draft(arena, start));
}
