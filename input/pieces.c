#include "input/pieces.h"

#include <stdlib.h>

static Bytes key_of(PiecesKind kind, Text banner, const Prefix *prefix) {
    Bytes key = {0};
    bytes_push(&key, (char)kind);
    put_text(&key, banner);
    put_text(&key, prefix->source);
    put_text(&key, prefix->stream);
    return key;
}

static Decoder key_parts(const Pieces *pieces) {
    return (Decoder){.next = pieces->key.data + 1, .end = pieces->key.data + pieces->key.size};
}

static bool has_key(const Pieces *pieces, PiecesKind kind, Text banner, const Prefix *prefix) {
    Decoder key = key_parts(pieces);
    return pieces_kind(pieces) == kind && text_equal(take_text(&key), banner) &&
           text_equal(take_text(&key), prefix->source) && text_equal(take_text(&key), prefix->stream);
}

Pieces *pieces_find(PiecesList *list, PiecesKind kind, Text banner, const Prefix *prefix) {
    for (size_t i = 0; i < list->count; i++) {
        if (has_key(&list->items[i], kind, banner, prefix))
            return &list->items[i];
    }
    return NULL;
}

Pieces *pieces_begin(PiecesList *list, PiecesKind kind, Text banner, const Prefix *prefix, uint64_t line) {
    Pieces pieces = {.key = key_of(kind, banner, prefix), .line = line, .prefix_size = prefix->text.size};
    bytes_append(&pieces.text, prefix->text.data, prefix->text.size);
    LIST_ADD(*list, pieces);
    return &list->items[list->count - 1];
}

void pieces_add(Pieces *pieces, Text text, size_t most) {
    size_t held = pieces->text.size - pieces->prefix_size, room = most - LESSER(held, most);
    pieces->too_long |= text.size > room;
    bytes_append(&pieces->text, text.data, LESSER(text.size, room));
}

Pieces pieces_remove(PiecesList *list, Pieces *pieces) {
    Pieces removed = *pieces;
    memmove(pieces, pieces + 1, (size_t)(list->items + --list->count - pieces) * sizeof *pieces);
    return removed;
}

void pieces_free(Pieces *pieces) {
    bytes_free(&pieces->key);
    bytes_free(&pieces->text);
}

Text pieces_stream(const Pieces *pieces) {
    Decoder key = key_parts(pieces);
    take_text(&key);
    take_text(&key);
    Text stream = take_text(&key);
    return stream.data ? stream : text_of("");
}

PrefixedLine pieces_joined(Pieces *pieces) {
    Text text = bytes_text(&pieces->text);
    PrefixedLine line = prefix_split((Text){text.data, pieces->prefix_size});
    prefix_extend(&line, line.rest.size);
    line.rest.size = text.size - pieces->prefix_size;
    line.is_piece = false;
    return line;
}

void pieces_save(PiecesList *list, Bytes *out) {
    put_unsigned(out, list->count);
    for (size_t i = 0; i < list->count; i++) {
        Pieces *pieces = &list->items[i];
        put_text(out, bytes_text(&pieces->key));
        put_unsigned(out, pieces->line);
        put_text(out, bytes_text(&pieces->text));
        put_unsigned(out, pieces->prefix_size);
        put_unsigned(out, pieces->too_long);
    }
}

static Bytes take_bytes(Decoder *in) {
    Bytes bytes = {0};
    Text text = take_text(in);
    bytes_append(&bytes, text.data, text.size);
    return bytes;
}

void pieces_load(PiecesList *list, Decoder *in) {
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        Pieces pieces = {.key = take_bytes(in)};
        pieces.line = take_at_most(in, INT64_MAX);
        pieces.text = take_bytes(in);
        pieces.prefix_size = take_at_most(in, pieces.text.size);
        pieces.too_long = take_at_most(in, 1);
        in->failed |= pieces.key.size == 0 || (unsigned char)pieces.key.data[0] > PIECES_OF_DOCKER;
        LIST_ADD(*list, pieces);
    }
}
