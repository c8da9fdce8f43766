// Lines that are parts of one record, held until the last has come. Each stream of each source has its own, as
// the lines of several may alternate.
#pragma once

#include "base/codec.h"
#include "input/prefix.h"

typedef enum {
    PIECES_OF_LINE,     // which Kubernetes cut up
    PIECES_OF_INDENTED, // the lines of indented JSON
    PIECES_OF_DOCKER,   // their `log` members; the end of the first line takes the place of a prefix
} PiecesKind;

typedef struct {
    Bytes key;          // its kind, banner, source and stream
    uint64_t line;      // of the first piece
    Bytes text;         // the first piece with its prefix, and then the others without theirs
    size_t prefix_size; // in `text`
    bool too_long;      // so that later pieces were not kept
} Pieces;

// The oldest is first. Empty when zeroed.
typedef LIST(Pieces) PiecesList;

// NULL if the line's stream has none of that kind. It lasts until the list is changed.
Pieces *pieces_find(PiecesList *list, PiecesKind kind, Text banner, const Prefix *prefix);

// Begins them with the line's prefix, and as yet no text.
Pieces *pieces_begin(PiecesList *list, PiecesKind kind, Text banner, const Prefix *prefix, uint64_t line);
void pieces_add(Pieces *pieces, Text text, size_t most);

// Takes them out of the list. The caller frees the result.
Pieces pieces_remove(PiecesList *list, Pieces *pieces);
void pieces_free(Pieces *pieces);

static inline PiecesKind pieces_kind(const Pieces *pieces) {
    return (PiecesKind)pieces->key.data[0];
}

// Empty if their prefix names none.
Text pieces_stream(const Pieces *pieces);

// All of them as one line, which borrows from them.
PrefixedLine pieces_joined(Pieces *pieces);

void pieces_save(PiecesList *list, Bytes *out);
void pieces_load(PiecesList *list, Decoder *in);
