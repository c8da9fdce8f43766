// The records of one source. Its bytes go to a framer, which hands over whole each line that has a prefix or is plain
// text. This takes such lines apart, joins their pieces, and frames what is left of them.
#pragma once

#include "base/codec.h"
#include "input/framer.h"

// What lines besides JSON and known prefixes are accepted.
typedef struct {
    size_t max_record;
    bool prefixed;         // --prefixed
    const char *text_name; // --text, or NULL
} FramingRules;

typedef struct Framing Framing;

// The handler never gets a FRAME_LINE.
Framing *framing_new(FramingRules rules, FrameHandler *on_frame, void *context);
void framing_free(Framing *framing);

// The framer to give the bytes to. End them by framing_finish, not by framer_finish.
Framer *framing_framer(Framing *framing);

// The input ends here, so pieces whose last has not come are bad. See framer_finish for `cut`.
void framing_finish(Framing *framing, bool cut);

// Whether pieces are waiting, so that the next line may not be a record of its own even if it looks like one.
bool framing_holds_pieces(const Framing *framing);

// How much of these lines, each of which is empty or one record, comes before the first that would be joined to them.
size_t framing_count_unawaited(Framing *framing, Text lines);

// The name in the last banner, or empty.
Text framing_banner(const Framing *framing);

// What it carries from line to line, which are the banner and the pieces. It belongs with the framer's position.
// Loading is for a new framing.
void framing_save(Framing *framing, Bytes *out);
void framing_load(Framing *framing, Decoder *in);
